"""The demo: a simulated fleet and team, run through the same code as a real one."""

import shutil
from collections.abc import Callable, Sequence
from datetime import date
from pathlib import Path

from collectors.errors import HealthcheckError
from healthcheck import clock
from healthcheck.home import Home
from healthcheck.plan.followups import follow_up
from healthcheck.report.files import write_files
from healthcheck.report.issue import Issued, issue_week
from healthcheck.simulation.estate import PRODUCTS
from healthcheck.simulation.faults import script_faults, spoil_a_batch
from healthcheck.simulation.running import Simulation
from healthcheck.store.database import Store

_MARK = ".simulated"
_EARLIER_WEEKS = 2


def run_demo(
    out: Path, disks: int, days: int, advance: Callable[[float, float], None]
) -> tuple[Home, Issued]:
    """Issue a few weeks, with most advice followed, and copy the last report to `out`."""
    home = _fresh_home(out / "home", disks)
    today = clock.to_day(clock.today())
    start = today - days
    mondays = [clock.monday_of(today) - 7 * weeks for weeks in range(_EARLIER_WEEKS, 0, -1)]
    with home.write() as store:
        sim = Simulation(store, disks, days, today)
        script_faults(sim)
        spoil_a_batch(sim)
        for day in [*(monday for monday in mondays if monday > start), today]:
            sim.run_until(day, lambda day: advance(day - start, days))
            issued = issue_week(home, clock.to_date(day))
            assert issued.report is not None
            if day < today:
                safe = [a.disk.last.id for a in issued.report.work if a.safety.answer == "safe"]
                # One in four is left in, so that the report has open and overdue swaps.
                swapped = [disk_id for number, disk_id in enumerate(safe) if number % 4 != 1]
                sim.swap(swapped)
                _follow_up(store, swapped, clock.to_date(day + 1))
    write_files({f.name: f.read_bytes() for f in issued.folder.iterdir() if f.suffix}, out)
    return home, issued


def _follow_up(store: Store, swapped: Sequence[int], on: date) -> None:
    """The team tests the first few disks that it pulled, and claims for them."""
    for disk_id, claim in zip(swapped, ("accepted", "filed", "filed"), strict=False):
        follow_up(store, disk_id, "bench", "faulty", actor="simulated team", on=on)
        follow_up(store, disk_id, "claim", claim, actor="simulated team", on=on)


def _fresh_home(path: Path, disks: int) -> Home:
    if path.exists():
        if any(path.iterdir()) and not (path / _MARK).exists():
            raise HealthcheckError(
                f"{path} is not a demo's home and was left alone; choose another --out"
            )
        shutil.rmtree(path)
    path.mkdir(parents=True)
    (path / _MARK).touch()
    home = Home(path.absolute())
    stock = "".join(
        f'\n[[stock]]\ninterface = "{product.protocol.replace("ATA", "SATA")}"\n'
        f'medium = "{product.medium}"\ncapacity_tb = {product.terabytes}\n'
        f"count = {4 + disks // 2000}\non_order = {disks // 4000}\n"
        for product in PRODUCTS
    )
    report = '[report]\ndashboard_url = "http://127.0.0.1:8080"\ncurrency = "EUR"\n'
    home.config_file.write_text(report + stock, encoding="utf-8")
    return home
