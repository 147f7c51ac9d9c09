"""Page times with 40,000 disks and a year of history, alone and with 20 readers under load.

    python -m benchmarks.dashboard [--home DEMO_HOME]

It works on a copy. The load is a poll of every disk through stand-in hosts, then the weekly run.
"""

import argparse
import http.client
import json
import shutil
import sqlite3
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace
from itertools import cycle
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from benchmarks.measure import HEALTHCHECK
from benchmarks.workspace import Site
from healthcheck.home import Home
from tests.collect.samples import ata, nvme, sas
from tests.collect.standin import Host, configure, sd

READERS, LIMIT_MS = 20, 200


def stand_in(host: Host, disks: list[dict[str, Any]]) -> None:
    """Give the host these disks of the simulated fleet, under their own names."""
    for slot, disk in enumerate(disks):
        serial, model = disk["serial"], disk["model"]
        if disk["protocol"] == "NVMe":
            host.add(f"nvme{slot}", nvme(serial, model=model))
        elif disk["protocol"] == "SAS":
            sample = sas(serial)
            names = dict.fromkeys(("scsi_model_name", "scsi_product"), model)
            document = sample.document | names | {"scsi_vendor": ""}
            host.add(sd(slot), replace(sample, document=document), slot=slot)
        else:
            host.add(sd(slot), ata(serial, model, ssd=disk["medium"] == "ssd"), slot=slot)


def prepare(home: Home, folder: Path) -> dict[str, list[str]]:
    """Take back the last week so that it is due, add hosts to poll, and choose the pages."""
    by_array, arrays = defaultdict(list), []
    for disk in json.loads(Site(home.path).run("disks", "--json")):
        if disk["in_service"]:
            by_array[disk["array"]].append(disk)
    for name, disks in by_array.items():
        stand_in(host := Host(folder / name), disks)
        arrays.append(host.array(name))
    configure(home, *arrays, more="[schedule]\nbackups_kept = 0\n")
    with closing(sqlite3.connect(home.database)) as db, db:
        for table in ("advice", "weeks"):
            db.execute(f"DELETE FROM {table} WHERE monday = (SELECT max(monday) FROM weeks)")
        db.execute("DELETE FROM jobs")
        serials = [s for (s,) in db.execute("SELECT serial FROM disks WHERE id % 397 = 1")]
        names = [a for (a,) in db.execute("SELECT DISTINCT array FROM polls")]
        [(week,)] = db.execute("SELECT date(max(monday) * 86400, 'unixepoch') FROM weeks")
    plain = ("/", "/work", "/work?list=watch", "/arrays", "/disks", "/model", "/collection")
    return {path: [path] for path in (*plain, "/reports")} | {
        "/reports/MONDAY": [f"/reports/{week}"],
        "/arrays/NAME": [f"/arrays/{name}" for name in names],
        "/disks/SERIAL": [f"/disks/{serial}" for serial in serials],
        "/disks/SERIAL?days=365": [f"/disks/{serial}?days=365" for serial in serials],
        "/disks?q=": [f"/disks?q={serial[:6]}" for serial in serials],
        "/disks?sort=": [f"/disks?sort=-{s}&page=300" for s in ("pending", "risk", "serial")],
    }


def get(port: int, path: str, cookie: str = "") -> tuple[http.client.HTTPResponse, float]:
    started = time.perf_counter()
    with closing(http.client.HTTPConnection("127.0.0.1", port, timeout=60)) as connection:
        connection.request("GET", path, headers={"Cookie": cookie})
        response = connection.getresponse()
        response.read()
    return response, 1000 * (time.perf_counter() - started)


def p95(times: list[float]) -> float:
    return statistics.quantiles(times, n=20, method="inclusive")[-1]


def measure(home: Home, pages: dict[str, list[str]], link: str, samples: int) -> bool:
    address = urlsplit(link)
    port = address.port or 0
    cookie = get(port, f"{address.path}?{address.query}")[0].headers["Set-Cookie"].split(";")[0]
    good = True
    print(f"{'page':28}{'median ms':>10}{'p95 ms':>10}")
    for name, paths in pages.items():
        answers = [get(port, paths[n % len(paths)], cookie) for n in range(samples)]
        times = [took for _, took in answers]
        good &= p95(times) < LIMIT_MS and all(answer.status == 200 for answer, _ in answers)
        print(f"{name:28}{statistics.median(times):10.0f}{p95(times):10.0f}", flush=True)

    def read(number: int) -> list[tuple[int, float]]:
        seen, paths = [], cycle([p[number % len(p)] for p in pages.values()])
        for _ in range(number):
            next(paths)
        while load.poll() is None:
            answer, took = get(port, next(paths), cookie)
            seen.append((answer.status, took))
            time.sleep(1)
        return seen

    started = time.perf_counter()
    load = subprocess.Popen(Site(home.path).command("jobs", "--run"))
    with ThreadPoolExecutor(READERS) as pool:
        results = [result for seen in pool.map(read, range(READERS)) for result in seen]
    errors, times = sum(status != 200 for status, _ in results), [took for _, took in results]
    figures = {"seconds": time.perf_counter() - started, "pages": len(results), "errors": errors}
    figures |= {"median_ms": statistics.median(times), "p95_ms": p95(times), "max_ms": max(times)}
    rounded = {name: round(value) for name, value in figures.items()}
    print(f"{READERS} readers, a page a second each, under load: {json.dumps(rounded)}")
    return good and not errors and load.returncode == 0


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--home", type=Path, help="a demo's home to copy, instead of making one")
    parser.add_argument("--samples", type=int, default=60, help="requests for each page")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        home = Home(Path(folder, "home"))
        if arguments.home:
            shutil.copytree(arguments.home, home.path, ignore=shutil.ignore_patterns("backups"))
        else:
            size = ["--disks", "40000", "--days", "365"]
            subprocess.run([*HEALTHCHECK, "demo", *size, "--out", folder], check=True)
        pages = prepare(home, Path(folder))
        serve = Site(home.path).command("serve", "--port", "0", "--no-schedule")
        with subprocess.Popen(serve, stdout=subprocess.PIPE, text=True) as server:
            try:
                link = next(line for line in server.stdout or () if "?key=" in line).split()[-1]
                return int(not measure(home, pages, link, arguments.samples))
            finally:
                server.terminate()


if __name__ == "__main__":
    sys.exit(main())
