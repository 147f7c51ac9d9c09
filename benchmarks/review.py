"""How often the fleet review's intervals held, and how often it names a group by chance.

Usage: python -m benchmarks.review failures|avoided HOME FROM TO
       python -m benchmarks.review chance
"""

import sys
from collections import defaultdict
from collections.abc import Sequence
from datetime import date
from pathlib import Path

import numpy as np
import pandas as pd

from healthcheck import clock
from healthcheck.backtest.replay import OURS, Replay, replay
from healthcheck.backtest.team import SWAP_DAYS
from healthcheck.home import Home
from healthcheck.plan.spares import Need, failure_interval
from healthcheck.review.benefit import failures_avoided
from healthcheck.review.budget import forecast_budget
from healthcheck.review.spells import YEAR, Spells, read_spells
from healthcheck.review.standouts import compare
from healthcheck.state.fleet import observe
from healthcheck.store.runs import HORIZON

AHEAD = 90


def show(what: str, rows: Sequence[tuple[str, Need, int]]) -> None:
    for when, need, seen in rows:
        print(f"{when:12}{need.expected:8.1f} ({need.low} to {need.high}), and then {seen}")
    print(f"{what}: {tally(rows)}\n")


def tally(rows: Sequence[tuple[str, Need, int]]) -> str:
    held = sum(need.low <= seen <= need.high for _, need, seen in rows)
    expected, seen = sum(row[1].expected for row in rows), sum(row[2] for row in rows)
    return f"held {held} of {len(rows)} times; {expected:,.0f} expected and {seen:,} seen in all"


def failures(home: Home, start: date, end: date) -> None:
    """On the first of each month, the failures of the next 90 days among the disks in service."""
    fleets, models = [], []
    with home.read() as store:
        later = observe(store, home.settings, clock.now()).disks
        failed_on = {i: disk.failure.day for i, disk in later.items() if disk.failure}
        for first in pd.date_range(start, end, freq="MS").date:
            fleet = observe(store, home.settings, clock.moment_of(first))
            spells = read_spells(fleet, list(fleet.disks.values()))
            groups = defaultdict(list)
            for disk in fleet.disks.values():
                if disk.in_service and not disk.failure:
                    groups[""].append(disk)
                    groups[disk.last.model].append(disk)
            for model, disks in groups.items():
                budget = forecast_budget(fleet, disks, spells, days=AHEAD)
                assert budget is not None
                seen = sum(failed_on.get(d.last.id, np.inf) <= fleet.day + AHEAD for d in disks)
                if not model or budget.total.failures.expected >= 5:
                    (models if model else fleets).append((str(first), budget.total.failures, seen))
    show("The fleet's failures in 90 days", fleets)
    print(f"Each drive model with 5 or more expected: {tally(models)}")


def avoided(home: Home, start: date, end: date) -> None:
    with home.read() as store:
        replayed = replay(store, start, end, home.settings, with_paper=False, cost_ratios=())
    judge_swaps(replayed, home.settings.plan.cost_ratio)
    judge_spares(replayed, home.settings.plan.cost_ratio)


def judge_spares(replayed: Replay, cost_ratio: float) -> None:
    """The weekly report's 90 days, every fourth Monday, for the disks not worth a swap."""
    rows, found = replayed.rows, []
    weeks = rows[rows.judged & (rows.risk < 1 / cost_ratio)].groupby("day")
    for _, week in list(weeks)[::4]:
        day = int(week.day.iloc[0])
        if day + AHEAD <= replayed.disks.left_on.max():
            mean = float((1 - (1 - week.risk) ** (AHEAD / HORIZON)).sum())
            seen = int((week.failed_on <= day + AHEAD).sum())
            found.append(
                (str(clock.to_date(day)), Need(mean, *failure_interval(mean, AHEAD)), seen)
            )
    show("The spares table's failures in 90 days", found)


def judge_swaps(replayed: Replay, cost_ratio: float) -> None:
    """Nobody swapped the disks that the replay advised, so what they then did is known."""
    calls = replayed.calls[OURS]
    swaps = replayed.disks.loc[list(calls)].assign(
        day=list(calls.values()), risk=[replayed.risks[i] or 1 / cost_ratio for i in calls]
    )
    swaps["failed"] = swaps.failed_on <= swaps.day + HORIZON
    in_time = swaps.failed_on > swaps.day + SWAP_DAYS
    swaps = swaps[in_time & (swaps.failed | (swaps.left_on >= swaps.day + HORIZON))]

    def row(name: str, some: pd.DataFrame) -> tuple[str, Need, int]:
        return name, failures_avoided(some.risk.tolist()), int(some.failed.sum())

    months = swaps.groupby(swaps.day.map(lambda day: f"{clock.to_date(day):%Y-%m}"))
    show("Failures avoided, by month of advice", [row(str(m), some) for m, some in months])
    show(f"All {len(swaps)} swaps", [row("all", swaps)])
    print(f"{np.isfinite(swaps.failed_on).sum()} of these disks failed at some later time.")


def fair_fleet(random: np.random.Generator, disks: int, annual_rate: float) -> Spells:
    """A simulated year in which all disks fail at one rate, in shelves that hold one model."""
    shelf = np.arange(disks) // 60
    model = shelf % 6
    batch = model * 5 + random.integers(5, size=disks)
    codes = {
        "drive model": model,
        "purchase batch": batch,
        "firmware": model * 3 + random.integers(3, size=disks),
        "age band": batch % 5,
        "enclosure": shelf,
        "rack": shelf // 8,
    }
    first = random.integers(YEAR, size=disks) * (random.random(disks) < 0.3)
    dies = first + random.exponential(YEAR / annual_rate, disks).astype(np.intp)
    names = {trait: list(map(str, range(each.max() + 1))) for trait, each in codes.items()}
    failed = dies < YEAR
    return Spells(first, np.minimum(dies, YEAR - 1), failed, ~failed, model < 0, codes, names)  # type: ignore[arg-type]


def chance(fleets: int = 300) -> None:
    random = np.random.default_rng(0)
    for disks, rate in ((2_000, 0.015), (8_000, 0.05), (40_000, 0.015)):
        named = sum(bool(compare(fair_fleet(random, disks, rate)).standouts) for _ in range(fleets))
        print(f"{disks:,} simulated disks at {rate:.1%}: {named} of {fleets} reviews name a group")


if __name__ == "__main__":
    if sys.argv[1:] == ["chance"]:
        chance()
    elif len(sys.argv) == 5 and sys.argv[1] in ("failures", "avoided"):
        measure = failures if sys.argv[1] == "failures" else avoided
        measure(Home(Path(sys.argv[2])), *map(date.fromisoformat, sys.argv[3:]))
    else:
        sys.exit(__doc__)
