"""Bad days for the machine and for the fleet."""

import gzip
import http.client
import json
import resource
import shlex
import subprocess
import zipfile
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import closing, suppress

import numpy as np
import openpyxl
import pytest

from healthcheck import clock
from healthcheck.home import Home
from healthcheck.report.issue import on_demand
from healthcheck.service.backup import daily_backup
from healthcheck.simulation.running import Simulation
from tests.collect import samples
from tests.collect.sshd import free_port, sshd  # noqa: F401
from tests.collect.standin import Host, configure
from tests.drills.conftest import assert_sound, call, history
from tests.estate import dump
from tests.processes import command, until


def with_own_mounts(script):
    """Run a shell script whose mounts no other process sees."""
    isolate = ["unshare", "--map-root-user", "--mount", "sh", "-ec"]
    if subprocess.run(["sh", "-c", shlex.join([*isolate, "true"])], capture_output=True).returncode:
        pytest.skip("this system does not allow a private mount namespace")
    return subprocess.run([*isolate, script], capture_output=True, text=True, check=True)


@pytest.mark.parametrize(("verb", "room"), [("import", 700), ("weekly", 150)])
def test_a_full_disk_is_named_and_a_rerun_with_room_completes(home, tmp_path, verb, room):
    words = [verb, history(tmp_path / "days", 2000, 12)] if verb == "import" else [verb]
    small, after = Home(tmp_path / "small"), Home(tmp_path / "after")
    small.path.mkdir()
    size = home.database.stat().st_size + room * 1024
    done = with_own_mounts(
        f"mount -t tmpfs -o size={size} tmpfs {small.path}; cp {home.database} {small.path}\n"
        f"{shlex.join(command(small, *words))} || echo status $?; cp -r {small.path} {after.path}"
    )
    assert "status 1" in done.stdout
    assert "disk is full" in done.stderr or "No space left" in done.stderr
    assert "Traceback" not in done.stderr
    assert_sound(after)
    call(after, *words)
    if verb == "import":
        call(home, *words)
    assert dump(after) == dump(home)


def test_a_read_only_home_is_named_and_unchanged(home):
    before = home.database.read_bytes()
    done = with_own_mounts(
        f"mount --bind -o ro {home.path} {home.path}\n"
        f"{shlex.join(command(home, 'weekly'))} || echo status $?"
    )
    assert "status 1" in done.stdout
    assert "mount of its folder" in done.stderr
    assert home.database.read_bytes() == before


def test_a_corrupt_database_gives_no_report_and_a_backup_mends_it(home, tmp_path):
    call(home, "backup", tmp_path / "backup.zip")
    before = dump(home)
    with home.database.open("r+b") as file:
        file.seek(home.database.stat().st_size // 8)
        file.write(b"\xff" * (home.database.stat().st_size * 3 // 4))
    assert "corrupt" in call(home, "report", status=1).stderr
    assert "corrupt" in call(home, "backup", tmp_path / "backup.zip", status=1).stderr
    call(home, "restore", tmp_path / "backup.zip")
    assert_sound(home)
    assert dump(home) == before


def test_a_lost_database_stops_the_jobs_and_costs_no_backup(home):
    backup = daily_backup(home, str(clock.today()))
    before, saved = dump(home), backup.read_bytes()
    home.database.unlink()
    for words in (["jobs", "--run"], ["serve", "--port", 0]):
        assert f"restore {backup}" in call(home, *words, status=1).stderr
    assert (home.database.exists(), backup.read_bytes()) == (False, saved)
    call(home, "restore", home.backups)
    assert_sound(home)
    assert dump(home) == before


def test_a_backup_under_load_restores_to_the_same_report(home, tmp_path):
    """The load is dated today, so it cannot change yesterday's report."""
    host = Host(tmp_path / "host")
    host.add("sda", samples.ata("LIVE1"))
    configure(home, host.array("live"))
    rows = "".join(f"{clock.today()},L{n},Bulk 8,0,{n}\n" for n in range(3000))
    for n in range(12):
        (tmp_path / f"load{n}.csv").write_text(
            "date,serial_number,model,failure,smart_9_raw\n" + rows.replace(",L", f",L{n}-")
        )
    load = [command(home, "import", *tmp_path.glob("load*.csv")), command(home, "collect")]
    running = [subprocess.Popen(words, stdout=subprocess.DEVNULL) for words in load]
    with home.read() as store:
        begun = "SELECT 1 FROM disks WHERE serial LIKE 'L%-%'"
        until(lambda: store.value(begun) or running[0].poll())
    call(home, "backup", tmp_path / "backup.zip")
    assert [process.wait() for process in running] == [0, 0]

    other = Home(tmp_path / "other")
    call(other, "restore", tmp_path / "backup.zip")
    assert_sound(other)
    yesterday = clock.to_date(clock.to_day(clock.today()) - 1)
    for each in (home, other):
        call(each, "report", "--as-of", yesterday, "--out", each.path / "out")
    for name in ("actions.csv", "disks.csv", "report.html"):
        assert (other.path / "out" / name).read_text() == (home.path / "out" / name).read_text()


@pytest.fixture
def fleet(tmp_path):
    home, today = Home(tmp_path / "fleet"), clock.to_day(clock.today())
    with home.write() as store:
        simulation = Simulation(store, 2000, 30, today)
        simulation.run_until(today - 4)
        yield home, simulation
        assert store.rows("PRAGMA integrity_check") == [("ok",)]


def test_half_the_fleet_silent_is_one_message_and_no_failures(fleet):
    home, simulation = fleet
    for array in simulation.arrays[::2]:
        simulation.silent.add(array.name)
        simulation.absent[array.slots] = True
    simulation.run_until(simulation.end)
    report = on_demand(home, clock.today())
    assert report.verdict.startswith("Incomplete data: 40 arrays are silent and only")
    assert not [d for d in report.disks if d.array in simulation.silent and d.state == "missing"]
    assert len(report.work) + len(report.backlog) + len(report.findings) < 10
    assert all(a.safety.answer != "safe" for a in report.work if a.disk.array in simulation.silent)


def test_a_tenth_of_the_disks_swapped_in_a_day_raises_no_alarms(fleet):
    home, simulation = fleet
    old = np.random.default_rng(0).choice(simulation.ids, 200, replace=False).tolist()
    sound = [i for i in old if simulation.disks.fails_on[simulation.ids == i] > simulation.end]
    simulation.swap(old)
    simulation.run_until(simulation.end)
    report = on_demand(home, clock.today())
    swapped = [report.plan.fleet.disks[disk_id] for disk_id in sound]
    assert {(disk.state, disk.failure) for disk in swapped} == {("replaced", None)}
    assert (report.coverage.fresh, report.coverage.silent) == (report.coverage.expected, [])
    assert len(report.work) + len(report.backlog) + len(report.findings) < 10


def capped():
    resource.setrlimit(resource.RLIMIT_DATA, (1 << 30, 1 << 30))
    resource.setrlimit(resource.RLIMIT_CPU, (20, 20))


def test_hostile_sizes_are_refused_within_a_gibibyte_and_20_cpu_seconds(home, tmp_path):
    start = (
        json.dumps({"healthcheck_capture": 1, "host": "h", "at": clock.now() - 60}).encode() + b"\n"
    )
    zeros = gzip.compress(b"0" * (32 << 20), 1)
    with zipfile.ZipFile(tmp_path / "bomb.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("day.csv", b"0" * (64 << 20))
    with (tmp_path / "oversized.jsonl").open("wb") as file:
        file.write(start)
        file.truncate(4 << 30)
    (tmp_path / "bomb.csv.gz").write_bytes(
        gzip.compress(b"date,serial_number,model,failure\n") + zeros * 100
    )
    (tmp_path / "bomb.jsonl.gz").write_bytes(gzip.compress(start) + zeros * 100)
    (tmp_path / "nested.jsonl").write_bytes(start + b'{"kind":' + b"[" * 10**6 + b"\n")
    (tmp_path / "nested.json").write_bytes(
        b'{"json_format_version":[1,0],"smartctl":' + b"[" * 10**6
    )
    files = [path for path in tmp_path.iterdir() if path.is_file()]
    errors = call(home, "import", *files, status=1, preexec_fn=capped).stderr
    for path in files:
        [line, *_] = [line for line in errors.splitlines() if f"{path}:" in line]
        assert "limit" in line or "nested" in path.name
    assert_sound(home)


def test_oversized_tables_are_read_or_refused_under_the_same_caps(home, tmp_path):
    def table(name, header, rows, more=0, above=""):
        extra = "".join(f",c{n}" for n in range(more))
        (tmp_path / name).write_text(f"{above}{header}{extra}\n{rows}")
        return tmp_path / name

    history = "date,serial_number,model,failure"
    files = [
        table("short.csv", history, "2024-03-01,A,M,0\n" * 100_000, more=1000),
        table("wide.csv", history, "", more=30_000),
        table("titled.csv", history, "2024-03-01,B,M,0\n", above="a, " * 70_000 + "\n"),
    ]
    done = call(home, "import", *files, status=3, preexec_fn=capped)
    assert "Imported 1 readings" in done.stdout
    assert "99,980 more bad rows" in done.stderr and "limit of 4,096 columns" in done.stderr
    long = table("long.csv", "serial,slot", "A,1\n" * 2_000_001)
    assert "2,000,000 rows" in call(home, "inventory", long, status=1, preexec_fn=capped).stderr
    short = table("short.csv", "serial,slot", "A,1\n" * 100_000, more=1000)
    assert "Listed 1 disk" in call(home, "inventory", short, preexec_fn=capped).stdout

    book = openpyxl.Workbook()
    book.active.append(["serial", "slot"])
    for row in range(2, 12_000):
        book.active.cell(row, 1, f"S{row}")
        book.active.cell(row, 16_384).number_format = "0.00"
    book.save(tmp_path / "far.xlsx")
    assert "11,998" in call(home, "inventory", tmp_path / "far.xlsx", preexec_fn=capped).stdout


def test_an_endless_ssh_reply_is_cut_off_under_the_same_caps(home, tmp_path, sshd):  # noqa: F811
    host = Host(tmp_path / "host")
    endless = host.program("endless", "#!/bin/sh\nexec cat /dev/zero\n")
    configure(home, host.array("tank", **sshd.settings | {"python": str(endless)}))
    done = call(home, "collect", status=1, preexec_fn=capped)
    assert "too large" in done.stdout + done.stderr
    assert_sound(home)


def test_collect_import_report_record_and_the_dashboard_all_at_once(home, tmp_path):
    host, port = Host(tmp_path / "host"), free_port()
    host.add("sda", samples.ata("LIVE1"))
    configure(home, host.array("live"))
    token = call(home, "token", "create", "reader").stdout.strip()
    serial = json.loads(call(home, "disks", "--json").stdout)[0]["serial"]

    def ask(path):
        with closing(http.client.HTTPConnection("127.0.0.1", port, timeout=60)) as connection:
            connection.request("GET", path, headers={"Authorization": f"Bearer {token}"})
            return connection.getresponse().status

    def listening():
        with suppress(ConnectionError):
            return ask("/healthz")

    work = [
        ["import", history(tmp_path / "days", 4000, 12)],
        ["collect"],
        ["report"],
        ["record", "retired", serial],
    ]
    serve = command(home, "serve", "--no-schedule", "--port", port)
    with subprocess.Popen(serve, stdout=subprocess.DEVNULL) as server:
        try:
            until(listening)
            with ThreadPoolExecutor(len(work)) as pool:
                running, answers = [pool.submit(call, home, *words) for words in work], set()
                while wait(running, timeout=0.1).not_done:
                    answers |= {ask("/api/v1/summary"), ask("/api/v1/disks?sort=-risk")}
        finally:
            server.terminate()
    assert ([done.result().returncode for done in running], answers) == ([0] * len(work), {200})
    assert_sound(home)
    states = {d["serial"]: d["state"] for d in json.loads(call(home, "disks", "--json").stdout)}
    assert [states[name] for name in ("LIVE1", "H1", serial)] == ["working", "failed", "retired"]
