"""How time, memory and size grow with the fleet, its history and its files.

Usage: python -m benchmarks.scale DATA WORK [import array large years quick export growth]
"""

import sys
from pathlib import Path

from benchmarks.measure import compare, measure
from benchmarks.workspace import Site, Workspace

PARTS = ("import", "array", "large", "years", "quick", "export", "growth")


class Scale(Workspace):
    def run_import(self) -> None:
        for kind, days in (("wide", 14), ("narrow", 90)):
            costs = self.time_imports(kind, days, runs=3)
            compare(f"Import {days} daily CSVs, {kind}: {_size(Site(self.scratch))}", *costs)

    def run_array(self) -> None:
        site = self.fleet(40_000, 365)
        week = site.time_week(runs=1)
        one = measure(*site.command("report", "--array", "north-03"), runs=5)
        compare("One array's report, against the weekly run", one, week)

    def run_large(self) -> None:
        small, large = (self.fleet(disks, 90) for disks in (40_000, 400_000))
        compare("Weekly run, 40,000 against 400,000 disks", small.time_week(), large.time_week())
        for work, words in (("Scored report", ["report"]), ("`disks --json`", ["disks", "--json"])):
            costs = (measure(*site.command(*words), runs=1) for site in (small, large))
            compare(f"{work}, 40,000 against 400,000 disks", *costs)

    def run_years(self) -> None:
        costs = (self.fleet(40_000, days).time_week() for days in (365, 1095))
        compare("Weekly run, one year against three", *costs)

    def run_quick(self) -> None:
        site = self.fleet(40_000, 365)
        heavy = measure(sys.executable, "-c", "import pandas, sklearn", runs=9)
        [(serial,)] = site.sql("SELECT serial FROM disks ORDER BY id DESC LIMIT 1")
        for words in (["--help"], ["disk", serial]):
            ours = measure(*site.command(*words), runs=9)
            compare(f"`{words[0]}`, against importing pandas and scikit-learn", ours, heavy)

    def run_export(self) -> None:
        site, out = self.fleet(40_000, 90), self.scratch / "out"
        there = measure(*site.command("export", out), runs=1, before=self.clear)
        size = sum(path.stat().st_size for path in out.rglob("*.parquet"))
        back = measure(*Site(self.scratch / "home").command("import", out), runs=1)
        print(f"| Export, 3.6 million readings, {size / 1e6:.0f} MB | {there} | import {back} | |")

    def run_growth(self) -> None:
        site, backup = self.fleet(40_000, 365), self.scratch / "backup.zip"
        site.time_week(runs=1)
        cost = measure(*site.command("backup", backup), runs=1, before=self.clear)
        print(f"| Backup of {_size(site)} | {cost} | {backup.stat().st_size / 1e6:,.0f} MB | |")
        [(stored,)] = site.sql("SELECT sum(pgsize) FROM dbstat WHERE name IN ('scores', 'advice')")
        print(f"| An issued week's scores and advice in the database | {stored / 1e6:.1f} MB | | |")


def _size(site: Site) -> str:
    [(readings,)] = site.sql("SELECT count(*) FROM readings")
    each = (site.home / "healthcheck.db").stat().st_size / readings
    return f"{readings:,} readings of {each:.0f} bytes"


def main(data: str, work: str, *parts: str) -> None:
    scale = Scale(Path(data), Path(work))
    print("| Work | Ours | Compared with | Ratio |\n|---|---|---|---|")
    for part in parts or PARTS:
        getattr(scale, f"run_{part}")()


if __name__ == "__main__":
    main(*sys.argv[1:]) if len(sys.argv) > 2 else sys.exit(__doc__)
