"""What people wait for, side by side with the previous release or with a plain script.

Usage: python -m benchmarks.waits DATA WORK [entry check poll weekly report backtest import week]
"""

import mailbox
import os
import shutil
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from urllib.parse import urlsplit

import requests
from aiosmtpd.controller import Controller
from aiosmtpd.handlers import Mailbox

from benchmarks.measure import HEALTHCHECK, Cost, compare, measure
from benchmarks.replay import JUDGED
from benchmarks.workspace import BASELINE, Site, Workspace
from healthcheck import clock
from healthcheck.home import Home
from healthcheck.report import archive
from healthcheck.store import weeks
from lab.checkouts import RELEASE
from tests.collect.samples import ata
from tests.collect.sshd import free_port
from tests.collect.standin import Host, configure, sd

LARGE, SMALL, HOST_DISKS, GROUP = 40_000, 4_000, 500, 10
PARTS = ("entry", "check", "poll", "weekly", "report", "backtest", "import", "week")


class Waits(Workspace):
    def sides(self, disks: int) -> Iterator[Site]:
        """This version and then the release, each with its own copy of a scored fleet."""
        made = self.work / f"demo-{disks}-{clock.today()}"
        if not made.exists():
            demo = [*self.release(), "demo", "--disks", str(disks), "--days", "365", "--out", made]
            subprocess.run(demo, check=True, capture_output=True)
        for program in (HEALTHCHECK, self.release()):
            self.clear()
            site = Site(shutil.copytree(made / "home", self.scratch / "home"), program)
            site.run("report")
            yield site

    def both(self, work: str, disks: int, cost: Callable[[Site], Cost]) -> None:
        compare(f"{work}, against {RELEASE}", *map(cost, self.sides(disks)))

    def host(self, site: Site, delay: str = "", more: str = "") -> Host:
        host = Host(self.scratch / "host")
        for number in range(HOST_DISKS):
            host.add(sd(number), ata(f"WAIT{number}"), delay, slot=number)
        host.md("md0", "raid6", [f"{sd(number)}1" for number in range(GROUP)])
        configure(
            Home(site.home), host.array("bench"), more=f"[schedule]\nbackups_kept = 0\n{more}"
        )
        return host

    def run_entry(self) -> None:
        for disks in (LARGE, SMALL):
            self.both(f"An entry to the next page, {disks:,} disks", disks, _entry)

    def run_check(self) -> None:
        def cost(site: Site) -> Cost:
            self.host(site, "0.1")
            site.run("collect")
            return measure(*site.command("check", "WAIT0"), runs=5)

        self.both(f"`check` on a host of {HOST_DISKS} disks that take 100 ms each", LARGE, cost)

    def run_poll(self) -> None:
        def cost(site: Site) -> Cost:
            with _mail_server(self.scratch / "mail") as (settings, inbox):
                host, numbers = self.host(site, more=settings), count(GROUP)
                site.run("jobs", "--run")

                def poll() -> None:
                    inbox.clear()
                    number = next(numbers)
                    host.answer(sd(number), ata(f"WAIT{number}", passed=False))
                    site.run("collect")
                    site.sql("DELETE FROM jobs WHERE name IN ('score', 'notices')")

                found = measure(*site.command("jobs", "--run"), runs=5, before=poll)
                if not any("failed" in message["Subject"] for message in inbox):
                    raise SystemExit("No notice of the failed disk was mailed.")
                return found

        self.both("A new poll, to its scores and its mailed notice", LARGE, cost)

    def run_weekly(self) -> None:
        site = self.fleet(LARGE, 365)
        week = site.time_week()
        baseline = measure(*BASELINE, "weekly", site.home, self.scratch, runs=3)
        compare("The weekly run, against `read_sql` and a balanced forest", week, baseline)

    def run_report(self) -> None:
        self.both(
            "`report`, already scored", LARGE, lambda site: measure(*site.command("report"), runs=5)
        )

    def run_backtest(self) -> None:
        def cost(program: tuple[str, ...]) -> Cost:
            self.clear()
            site = Site(self.scratch, program)
            site.run("import", self.input("mixed", "mixed", self.data))
            return measure(*site.command("backtest", *JUDGED["mixed"]), runs=1)

        work = f"A backtest of 35 weeks: every day, against Mondays only in {RELEASE}"
        compare(work, cost(HEALTHCHECK), cost(self.release()))

    def run_import(self) -> None:
        for days, what in ((31, "a month"), (1, "one day")):
            work = f"Import of {what} in 14 columns, against `read_csv` and `to_sql`"
            compare(work, *self.time_imports("narrow", days, runs=9))
        *month, next_day = sorted(self.input("narrow", "narrow-32", self.data, 32).iterdir())
        today, earlier = self.work / "next-day", self.work / "earlier"
        today.mkdir(exist_ok=True)
        shutil.copy(next_day, today)
        shutil.rmtree(earlier, ignore_errors=True)
        Site(earlier).run("import", *month)
        measure(*BASELINE, "import", self.work / "narrow-31", earlier / "db", runs=1)

        def restore() -> None:
            self.clear()
            shutil.copytree(earlier, self.scratch, dirs_exist_ok=True)
            os.sync()

        ours, theirs = Site(self.scratch).command("import"), (*BASELINE, "import")
        compare(
            "Import of the next day on top of that month, against the same",
            measure(*ours, today, runs=9, before=restore),
            measure(*theirs, today, self.scratch / "db", runs=9, before=restore),
        )

    def run_week(self) -> None:
        site = next(self.sides(LARGE))
        home = Home(site.home)
        with home.read() as store:
            week = weeks.issued(store)[-1]
        folder = archive.week_folder(home, week.monday)
        plain = sum(file.stat().st_size for file in folder.iterdir())
        archive.pack(home, week)
        packed = sum(file.stat().st_size for file in folder.iterdir())
        sizes = f"{packed / 1e6:.1f} MB | {plain / 1e6:.1f} MB | {plain / packed:.1f}x"
        print(f"| The files of a week that is a month old, against {RELEASE} | {sizes} |")


@contextmanager
def _mail_server(folder: Path) -> Iterator[tuple[str, mailbox.Maildir]]:
    """The settings that send mail to it, and what it has received."""
    handler = Mailbox(folder)
    server = Controller(handler, "127.0.0.1", free_port())
    server.start()
    try:
        settings = f"""[email]
host = "127.0.0.1"
port = {server.port}
security = "none"
sender = "storage@example.org"
to = ["team@example.org"]
"""
        yield settings, handler.mailbox
    finally:
        server.stop()


def _entry(site: Site) -> Cost:
    """From sending a deferral until the work page that follows it has arrived."""
    token = site.run("token", "create", "bench", "--role", "operator").split()[0]
    serve = site.command("serve", "--port", 0, "--no-schedule")
    with subprocess.Popen(
        serve, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True
    ) as server:
        try:
            link = next(line for line in server.stdout or () if "?key=" in line).split()[-1]
            address, browser = f"http://{urlsplit(link).netloc}", requests.Session()
            browser.get(link).raise_for_status()
            bearer = {"Authorization": f"Bearer {token}"}
            listed = requests.get(f"{address}/api/v1/actions", headers=bearer).json()["actions"]
            times = []
            for action in [action for action in listed if action["action"] == "replace"][:5]:
                entry = {"serial": action["serial"], "kind": "deferred", "reason": "change freeze"}
                time.sleep(5)
                start = time.perf_counter()
                sent = requests.post(f"{address}/api/v1/entries", json=entry, headers=bearer)
                sent.raise_for_status()
                browser.get(f"{address}/work").raise_for_status()
                times.append(time.perf_counter() - start)
            status = Path(f"/proc/{server.pid}/status").read_text()
            return Cost(statistics.median(times), int(status.split("VmHWM:")[1].split()[0]) / 1024)
        finally:
            server.terminate()


def main(data: str, work: str, *parts: str) -> None:
    waits = Waits(Path(data), Path(work))
    print("| Work | This version | The other | Ratio |\n|---|---|---|---|")
    for part in parts or PARTS:
        getattr(waits, f"run_{part}")()


if __name__ == "__main__":
    main(*sys.argv[1:]) if len(sys.argv) > 2 else sys.exit(__doc__)
