"""What each part of the model adds, and how the starter does on a maker that it has not seen.

Usage: python -m benchmarks.parts HOME --from DATE --to DATE [--starter-homes EARLY ONE_MODEL]

On each Monday every variant is fitted on the same samples, with no trial to set it aside, and
scores every working disk. Intervals are 95%, from fleets redrawn disk by disk.
"""

import argparse
from collections.abc import Mapping, Sequence
from datetime import date
from pathlib import Path

import numpy as np
import pandas as pd

from healthcheck.backtest import metrics
from healthcheck.clock import monday_of, to_date, to_day, today
from healthcheck.numeric import Floats
from healthcheck.risk.calibration import temper
from healthcheck.risk.learning import fit_intensity
from healthcheck.risk.model import Recipe
from healthcheck.risk.population import HARD_DISK
from healthcheck.risk.samples import WEEK, RiskFunction, fates, training_set
from healthcheck.risk.starter import Starter, load_starter
from healthcheck.risk.starter_fit import fit_starter, starter_samples
from healthcheck.store.runs import HORIZON
from scripts.fit_starter import population_on

RECIPES = {"default": Recipe(), "random draws": Recipe(power=0), "scorecard": Recipe(rounds=0)}
# Hitachi's disk business became HGST.
MAKERS = {"Seagate": "ST", "HGST": "HGST|Hitachi", "WD": "WDC"}


def blind_starters(homes: Sequence[Path]) -> dict[str, RiskFunction]:
    """For each maker, the starter as fitted without its disks."""
    fleets = []
    for home, period in zip(homes, load_starter().source["periods"], strict=True):
        first, last = map(date.fromisoformat, period)
        with population_on(home, last) as population:
            fleets.append(starter_samples(population, to_day(first)))
    blind: dict[str, RiskFunction] = {}
    for maker, prefix in MAKERS.items():
        others = (samples[~samples.model.str.match(prefix)] for samples in fleets)
        blind[maker] = Starter(fit_starter([each for each in others if len(each)]), {}).risk
    return blind


def monday(home: Path, day: int, blind: Mapping[str, RiskFunction]) -> pd.DataFrame:
    """Each variant's risk for each working disk that was read on the day."""
    starter = load_starter()
    with population_on(home, to_date(day)) as population:
        disks = population.disks
        hard = (disks.kind == HARD_DISK).to_numpy()
        samples = training_set(population, hard, starter.risk, seed=0)
        at = np.flatnonzero(hard & (disks.last_read == day) & np.isinf(disks.failed_on))
        signals = population.signals(at, population.readings(at, np.full(len(at), day), within=0))
    week = pd.DataFrame({"id": disks.id.to_numpy()[at], "day": day, "maker": ""})
    for name, recipe in RECIPES.items():
        week[name] = temper(fit_intensity(samples, starter.scorecard, recipe, seed=0)(signals))
    week["starter"] = temper(starter.risk(signals))
    for maker, risk in blind.items():
        theirs = signals.model.str.match(MAKERS[maker])
        week.loc[theirs, "maker"] = maker
        week.loc[theirs, "left out"] = temper(risk(signals[theirs]))
    return week


def compare(rows: pd.DataFrame, names: Sequence[str]) -> None:
    """Print each model's figures, and its difference from the first model's."""
    copies, first = metrics.redrawn(rows.disk.max() + 1), None
    weeks = np.bincount(rows.disk) @ copies
    for name in names:
        if ranking := metrics.ranking(rows, name):
            losses = -1000 * np.log(rows[name].where(rows.fails_soon, 1 - rows[name]))
            precision, loss = ranking.redrawn_precision, np.bincount(rows.disk, losses) @ copies
            first = first or (precision, loss)
            print(
                f"  {name}: average precision {precision[0]:.4f}, {more(precision - first[0])}; "
                f"log loss x 1000 {loss[0] / weeks[0]:.3f}, {more((loss - first[1]) / weeks)}; "
                f"predicted / observed {ranking.overall.value:.2f}, "
                f"in the top 0.1% {ranking.top.value:.2f}",
                flush=True,
            )


def more(difference: Floats) -> str:
    return "{:+.4f} ({:+.4f} to {:+.4f})".format(*metrics.figure(difference))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("home", type=Path)
    parser.add_argument("--from", dest="start", type=date.fromisoformat, required=True)
    parser.add_argument("--to", dest="end", type=date.fromisoformat, required=True)
    parser.add_argument("--starter-homes", nargs=2, type=Path, help="Those it was fitted on.")
    args = parser.parse_args()

    blind = blind_starters(args.starter_homes) if args.starter_homes else {}
    days = range(monday_of(to_day(args.start) + WEEK - 1), to_day(args.end) + 1, WEEK)
    rows = pd.concat((monday(args.home, day, blind) for day in days), ignore_index=True)
    with population_on(args.home, today()) as population:
        rows["disk"] = pd.Index(population.disks.id).get_indexer(pd.Index(rows.id))
        failed_on, left_on = (each[rows.disk] for each in fates(population.disks))
    rows["fails_soon"] = failed_on <= rows.day + HORIZON
    rows = rows[rows.fails_soon | (left_on >= rows.day + HORIZON)].assign(known=True)
    print("Every disk")
    compare(rows, [*RECIPES, "starter"])
    for maker in blind:
        theirs = rows[rows.maker == maker]
        print(f"{maker}, with {theirs.disk[theirs.fails_soon].nunique()} failures")
        compare(theirs, ["starter", "left out"])


if __name__ == "__main__":
    main()
