"""Makes the benchmarks' inputs once, in a process apart from the ones that are measured.

Usage: python -m benchmarks.inputs fleet HOME DISKS DAYS | narrow|wide FOLDER DATA DAYS
       | mixed FOLDER DATA
"""

import subprocess
import sys
from datetime import date, timedelta
from pathlib import Path

import pandas as pd

from healthcheck import clock
from healthcheck.home import Home
from healthcheck.simulation.faults import script_faults
from healthcheck.simulation.running import Simulation


def fleet(home: Path, disks: str, days: str) -> None:
    """The demo's simulated fleet, with no week issued."""
    today = clock.to_day(clock.today())
    with Home(home).write() as store:
        simulation = Simulation(store, int(disks), int(days), today)
        script_faults(simulation)
        simulation.run_until(today)


def narrow(folder: Path, data: str, days: str) -> None:
    """The first real days of 2018, one file each: 14 columns."""
    rows = pd.read_parquet(Path(data, "backblaze-2018", "2018-q1.parquet"), dtype_backend="pyarrow")
    for day, readings in rows[rows.date < date(2018, 1, 1) + timedelta(int(days))].groupby("date"):
        readings.to_csv(folder / f"{day}.csv", index=False)


def wide(folder: Path, data: str, days: str) -> None:
    """Real rows in the full schema of 2024, dealt out to 40,000 invented serials."""
    real = pd.read_csv(Path(data, "backblaze-samples", "2024-q1.failed-only.csv"), low_memory=False)
    rows = real.sample(40_000, replace=True, random_state=0).convert_dtypes()
    rows = rows.assign(serial_number=[f"SIM{n:07}" for n in range(len(rows))], failure=0)
    for number in range(int(days)):
        day = date(2024, 4, 1) + timedelta(number)
        daily = rows.assign(date=day, smart_9_raw=rows.smart_9_raw + 24 * number)
        daily.to_csv(folder / f"{day}.csv", index=False)


def mixed(folder: Path, data: str, *dates: str) -> None:
    """The real mixed fleet as daily rows, from October 2014 unless other dates are given."""
    changes = Path(data, "backblaze-2014-2015", "changes.parquet")
    expand = [sys.executable, Path(data, "../tools/expand_history.py"), changes, folder]
    subprocess.run([*expand, *(dates or ("--from", "2014-10-01"))], check=True)


if __name__ == "__main__":
    kind, target, *more = sys.argv[1:]
    draft = Path(target + ".part")
    draft.mkdir(parents=True)
    {"fleet": fleet, "narrow": narrow, "wide": wide, "mixed": mixed}[kind](draft, *more)
    draft.rename(target)
