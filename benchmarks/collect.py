"""Collection at full size, on simulated hosts.

Usage: python -m benchmarks.collect fleet|parse|host|fuzz [--size N]
"""

import argparse
import json
import os
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from random import Random
from typing import Any

from healthcheck.home import Home
from healthcheck.ingest.files import import_paths
from healthcheck.ingest.tally import Options
from tests.collect import mutate, samples, sshd
from tests.collect.standin import Host, configure, sd

REAL = Path(__file__).resolve().parents[2] / "shared" / "data"
DISKS_PER_HOST = 500


def cpu_seconds() -> float:
    return sum(os.times()[:4])


def timed(label: str, work: Callable[[], Any]) -> tuple[float, float]:
    wall, cpu = time.perf_counter(), cpu_seconds()
    result = work()
    wall, cpu = time.perf_counter() - wall, cpu_seconds() - cpu
    print(f"{label}: {wall:.1f} s, {cpu:.1f} s of CPU, {result:,} disks", flush=True)
    return wall, cpu


def compare(peer: tuple[float, float], ours: tuple[float, float]) -> None:
    print(f"{peer[0] / ours[0]:.1f}x by the clock, {peer[1] / ours[1]:.1f}x by CPU time")


def sample(number: int) -> samples.Sample:
    serial = f"Z{number:07}"
    if number % 10 < 6:
        return samples.ata(serial, raw={5: number % 7})
    return samples.sas(serial, defects=number % 7)


def run_collect(home: Home) -> int:
    command = [sys.executable, "-m", "healthcheck", "--home", str(home.path), "collect"]
    print(subprocess.run(command, capture_output=True, text=True).stdout.splitlines()[-1])
    with home.read() as store:
        return int(store.value("SELECT count(DISTINCT disk_id) FROM readings"))


def fleet(folder: Path, disks: int) -> None:
    """Hosts of 500 disks over SSH, every fourth with a hung disk; 3 more are dead and 2 hang."""
    home, arrays, expected = Home(folder / "home"), [], {}
    with sshd.serve(folder) as server:
        for index in range(disks // DISKS_PER_HOST):
            host = Host(folder / f"host{index}")
            for bay in range(DISKS_PER_HOST):
                number = index * DISKS_PER_HOST + bay
                hangs = bay == 7 and index % 4 == 0
                host.add(sd(bay), sample(number), "hangs" * hangs, slot=bay)
                if not hangs:
                    expected[sample(number).serial] = (number % 7, f"a{index}", str(bay))
            arrays.append(host.array(f"a{index}", **server.settings, disk_timeout=20))
        stuck = host.program("stuck", "#!/bin/sh\nwhile echo; do sleep 1; done\n")
        faults = [{"port": sshd.free_port()}] * 3 + [{"python": str(stuck), "host_timeout": 20}] * 2
        for index, fault in enumerate(faults):
            name = f"bad{index}"
            arrays.insert(index * 3, {"name": name, **server.settings, "hosts": [name], **fault})
        configure(home, *arrays)
        timed("collect, with its ssh clients", lambda: run_collect(home))
    peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss >> 10
    with home.read() as store:
        rows = store.rows("SELECT serial, reallocated, array, slot FROM daily")
        print(dict(store.rows("SELECT outcome, count(*) FROM polls GROUP BY 1")))
    found = {serial: tuple(rest) for serial, *rest in rows}
    wrong = sum(found.get(serial) != values for serial, values in expected.items())
    print(f"{wrong} of {len(expected):,} good readings lost or wrong; peak memory {peak} MiB")
    print(f"database: {home.database.stat().st_size >> 20} MiB")
    if wrong or peak >= 1024:
        sys.exit(1)


def parse(folder: Path, disks: int) -> None:
    """Files to database: our captures, against pySMART and insert_all on text reports."""
    from pySMART import Device
    from pySMART.smartctl import Smartctl
    from sqlite_utils import Database

    class Saved(Smartctl):
        def __init__(self, text: str) -> None:
            super().__init__(smartctl_path=None)
            self.lines = text.splitlines()

        def generic_call(self, params: list[str], pass_options: bool = False) -> Any:
            return (self.lines, 0) if "--all" in params else ([], 1)

    for name in ("captures", "texts"):
        (folder / name).mkdir()
    for first in range(0, disks, DISKS_PER_HOST):
        lines = [{"healthcheck_capture": 1, "host": f"h{first}", "at": int(time.time())}]
        for number in range(first, first + DISKS_PER_HOST):
            report = sample(number)
            (folder / "texts" / f"{number}.{report.type}").write_text(report.text)
            path = [f"/dev/{sd(number - first)}", report.type]
            lines.append({"kind": "disk", "paths": [path], "output": report.json})
        capture = "".join(json.dumps(line) + "\n" for line in [*lines, {"kind": "end"}])
        (folder / "captures" / f"{first}.jsonl").write_text(capture)

    def rows() -> Iterator[dict[str, Any]]:
        for file in (folder / "texts").iterdir():
            device = Device("sda", file.suffix[1:], smartctl=Saved(file.read_text()))
            row = {name: getattr(device, name) for name in ("serial", "model", "assessment")}
            row |= {"temperature": device.temperature, "capacity": device.size}
            if device.diagnostics:
                row["defects"] = device.diagnostics.Reallocated_Sector_Ct
            counters = (device.attributes[number] for number in (5, 9, 187, 188, 197, 198, 199))
            yield row | {f"smart_{found.num}": found.raw_int for found in counters if found}

    def theirs() -> int:
        return Database(folder / "peer.db")["readings"].insert_all(rows(), alter=True).count

    def ours() -> int:
        with Home(folder / "home").write() as store:
            return import_paths(store, [folder / "captures"], Options()).readings

    compare(timed("pySMART and insert_all", theirs), timed("healthcheck", ours))


def host(folder: Path, disks: int) -> None:
    """One host whose smartctl takes 100 ms a call, against pySMART's DeviceList."""
    from pySMART import DeviceList
    from pySMART.smartctl import Smartctl

    simulated, home = Host(folder / "host"), Home(folder / "home")
    # SATA disks, for which pySMART makes its fewest calls.
    for number in range(DISKS_PER_HOST):
        simulated.add(sd(number), samples.ata(f"Z{number:07}"), "0.1")
    configure(home, simulated.array("tank"))
    smartctl = Smartctl(str(simulated.smartctl))
    compare(
        timed("DeviceList", lambda: len(DeviceList(smartctl=smartctl).devices)),
        timed("healthcheck collect", lambda: run_collect(home)),
    )


def fuzz(folder: Path, cases: int) -> None:
    """Damaged copies of the real files. Any exception ends the run."""
    files = [*sorted(REAL.glob("smartctl/[jt]*/*")), *sorted(REAL.glob("raid/*_*"))]
    if not files:
        sys.exit("real data is not present in ../shared")
    random, slowest = Random(7), (0.0, "")
    for number in range(cases):
        file = files[number % len(files)]
        text = mutate.damage(random, file.read_text(errors="replace"))
        start = time.process_time()
        if file.parent.name == "raid":
            mutate.check_raid(text)
        else:
            mutate.check_report(text.encode("utf-8", "replace"))
        slowest = max(slowest, (time.process_time() - start, file.name))
    print(f"{cases:,} cases from {len(files)} files, no crash; slowest {slowest[0]:.2f} s")


if __name__ == "__main__":
    runs = {run.__name__: run for run in (fleet, parse, host, fuzz)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("run", choices=runs)
    parser.add_argument("--size", type=int, default=40_000, help="disks, or fuzzing cases")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        runs[arguments.run](Path(scratch), arguments.size)
