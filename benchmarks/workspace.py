"""The scratch folder in which inputs and the previous release are made once, and kept."""

import io
import shutil
import sqlite3
import subprocess
import sys
import tarfile
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from benchmarks.measure import HEALTHCHECK, Cost, measure
from healthcheck import clock
from lab import checkouts

BASELINE = (sys.executable, "-m", "benchmarks.baselines")


@dataclass(frozen=True)
class Site:
    """A home, and the version of the product that works on it."""

    home: Path
    program: Sequence[str] = HEALTHCHECK

    def command(self, *words: object) -> list[str]:
        return [*self.program, "--home", str(self.home), *map(str, words)]

    def run(self, *words: object) -> str:
        done = subprocess.run(self.command(*words), capture_output=True, text=True)
        if done.returncode not in (0, 3):
            raise SystemExit(f"{words} failed:\n{done.stderr}")
        return done.stdout

    def sql(self, statement: str) -> list[Any]:
        with closing(sqlite3.connect(self.home / "healthcheck.db")) as conn, conn:
            return conn.execute(statement).fetchall()

    def time_week(self, runs: int = 3) -> Cost:
        """From readings alone: no stored fit, scores or week."""

        def unissue() -> None:
            shutil.rmtree(self.home / "reports", ignore_errors=True)
            for table in ("advice", "weeks", "openings", "scores", "runs", "fits"):
                self.sql(f"DELETE FROM {table}")

        return measure(*self.command("weekly"), runs=runs, before=unissue)


class Workspace:
    def __init__(self, data: Path, work: Path) -> None:
        self.data, self.work = data.resolve(), work.resolve()
        self.scratch = self.work / "scratch"

    def clear(self) -> None:
        shutil.rmtree(self.scratch, ignore_errors=True)
        self.scratch.mkdir(parents=True)

    def input(self, kind: str, name: str, *more: object) -> Path:
        path = self.work / name
        if not path.exists():
            shutil.rmtree(f"{path}.part", ignore_errors=True)
            make = [sys.executable, "-m", "benchmarks.inputs", kind, path, *map(str, more)]
            subprocess.run(make, check=True, stdout=sys.stderr)
        return path

    def fleet(self, disks: int, days: int) -> Site:
        return Site(self.input("fleet", f"fleet-{disks}-{days}-{clock.today()}", disks, days))

    def time_imports(self, kind: str, days: int, runs: int = 5) -> tuple[Cost, Cost]:
        """Ours and the baseline's, each into a new database. Ours stays in `scratch`."""
        files = self.input(kind, f"{kind}-{days}", self.data, days)
        plain = (*BASELINE, "import", files, self.scratch / "db")
        theirs = measure(*plain, runs=runs, before=self.clear)
        ours = Site(self.scratch).command("import", files)
        return measure(*ours, runs=runs, before=self.clear), theirs

    def release(self) -> tuple[str]:
        """Its command, installed with the versions of the libraries that it was tested with."""
        tree = self.work / f"release-{checkouts.RELEASE}"
        program = tree / ".venv/bin/healthcheck"
        if not program.exists():
            if (found := checkouts.release()) is None:
                raise SystemExit(
                    f"This clone lacks version {checkouts.RELEASE}: fetch its history."
                )
            with tarfile.open(fileobj=io.BytesIO(found.archive)) as archive:
                archive.extractall(tree, filter="data")
            subprocess.run([tree / "run", "--version"], check=True, capture_output=True)
        return (str(program),)
