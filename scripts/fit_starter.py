"""Fit the starter scorecard on homes that hold Backblaze's history.

Usage:
    python scripts/fit_starter.py --fleet MIXED 2014-10-01 2015-03-31 \\
        --fleet ONE_MODEL 2018-01-01 2018-04-01 > starter.json
    mv starter.json healthcheck/risk/

Each fleet is a home, and the first and last day to learn from. Earlier readings only give each disk
its past. benchmarks/replay.py makes these homes, as home-early and home-2018, and judges only
later weeks.
"""

import argparse
import json
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import date
from pathlib import Path

from healthcheck.clock import moment_of, to_day
from healthcheck.config.settings import Settings
from healthcheck.home import Home
from healthcheck.risk.population import Population, read_population
from healthcheck.risk.samples import failures_in
from healthcheck.risk.starter_fit import fit_starter, starter_samples
from healthcheck.state.fleet import observe

CREDIT = "Backblaze Drive Stats, collected and labelled by Backblaze"


@contextmanager
def population_on(home: Path, day: date) -> Iterator[Population]:
    with Home(home).read() as store:
        yield read_population(store, observe(store, Settings(), moment_of(day)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--fleet", nargs=3, metavar=("HOME", "FROM", "THROUGH"), action="append", required=True
    )
    fleets, periods, disks = [], [], 0
    for home, start, through in parser.parse_args().fleet:
        first, last = map(date.fromisoformat, (start, through))
        with population_on(Path(home), last) as population:
            if population.disks.empty:
                parser.error(f"{home} has no readings up to {through}")
            fleets.append(starter_samples(population, to_day(first)))
        periods.append((start, through))
        disks += int((population.disks.last_read >= to_day(first)).sum())
    scorecard = fit_starter(fleets)
    starter = {
        "source": {
            "credit": CREDIT,
            "drive_models": sorted({model for samples in fleets for model in samples.model}),
            "from": min(first for first, _ in periods),
            "through": max(last for _, last in periods),
            "periods": periods,
            "disks": disks,
            "failures": sum(map(failures_in, fleets)),
        },
        "intercept": round(scorecard.intercept, 3),
        "coefficients": {name: round(value, 3) for name, value in scorecard.coefficients.items()},
    }
    print(json.dumps(starter, indent=2))


if __name__ == "__main__":
    main()
