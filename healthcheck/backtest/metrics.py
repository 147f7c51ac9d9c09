"""What a replay achieved. Every interval is 95%, and takes disks, not disk-weeks, as its unit."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import sparse
from scipy.stats import binom, binomtest

from healthcheck.backtest.replay import Calls, Replay
from healthcheck.backtest.team import SWAP_DAYS
from healthcheck.numeric import Floats
from healthcheck.risk.bands import EDGES
from healthcheck.store.runs import HORIZON

WEEKLY_BUDGET = 10
_RESAMPLES = 200


class Figure(NamedTuple):
    value: float
    low: float
    high: float


@dataclass(frozen=True)
class Policy:
    """What swapping each disk as soon as a tool called for it would have done.

    A disk that failed before its swap was done counts for nothing. Any other that failed, however
    much later, was pre-empted. Precision is stricter: it is the share of swaps that were within 30
    days of failing. Recall is over the failures up to 30 days after the replay.
    """

    swaps: int
    lead_days: Floats
    precision: Figure | None
    recall: Figure | None
    median_lead: Figure | None
    swaps_each: Figure | None


@dataclass(frozen=True)
class Band:
    lowest: float
    highest: float
    disk_weeks: int
    predicted: float
    observed: Figure


@dataclass(frozen=True)
class Ranking:
    """The curve is a pair of arrays: recall and precision.

    `redrawn_precision` is in each of the `redrawn` fleets, so two models can be compared pairwise.
    """

    average_precision: Figure
    redrawn_precision: Floats
    hits: int
    overall: Figure
    top: Figure
    bands: tuple[Band, ...]
    precision_curve: tuple[Floats, Floats]


def policy(replay: Replay, calls: Calls) -> Policy:
    swaps = replay.disks.loc[list(calls)].assign(day=list(calls.values()))
    swaps = swaps[swaps.failed_on > swaps.day + SWAP_DAYS]
    lead = (swaps.failed_on - swaps.day).to_numpy()
    lead = np.sort(lead[np.isfinite(lead)])
    known = (swaps.failed_on <= swaps.day + HORIZON) | (swaps.left_on >= swaps.day + HORIZON)
    useful = _share(len(lead), len(swaps)) if len(lead) else None
    median = None
    if len(lead):
        low = max(int(binom.ppf(0.025, len(lead), 0.5)) - 1, 0)
        median = Figure(float(np.median(lead)), lead[low], lead[-1 - low])
    return Policy(
        swaps=len(swaps),
        lead_days=lead,
        precision=_share((lead <= HORIZON).sum(), known.sum()),
        recall=_share(_in_period(swaps, replay).sum(), failures(replay)),
        median_lead=median,
        swaps_each=Figure(1 / useful.value, 1 / useful.high, 1 / useful.low) if useful else None,
    )


def failures(replay: Replay) -> int:
    return int(_in_period(replay.disks, replay).sum())


def _in_period(disks: pd.DataFrame, replay: Replay) -> "pd.Series[bool]":
    return disks.failed_on.between(replay.days[0] + 1, replay.days[-1] + HORIZON)


def redrawn(disks: int) -> Floats:
    """How many times each disk counts: first once, then in each of many fleets drawn from it."""
    drawn = np.random.default_rng(0).poisson(size=(disks, _RESAMPLES))
    return np.column_stack([np.ones(disks), drawn])


def figure(values: Floats) -> Figure:
    """From a quantity's value in each of the `redrawn` fleets."""
    return Figure(values[0], *np.percentile(values[1:], [2.5, 97.5]))


def by_rank(rows: pd.DataFrame, column: str) -> pd.DataFrame:
    """Highest first. Shuffled beforehand, so that the order of serial numbers cannot break ties."""
    shuffled = rows[rows[column].notna()].sample(frac=1, random_state=0)
    return shuffled.sort_values(column, ascending=False, kind="stable")


def ranking(rows: pd.DataFrame, column: str) -> Ranking | None:
    """None unless a disk that has a value in this column failed within 30 days of it."""
    ranked = by_rank(rows[["day", "disk", "known", "fails_soon", column]], column)
    known = ranked[ranked.known]
    risk, failed, disk = (known[name].to_numpy() for name in (column, "fails_soon", "disk"))
    if not failed.any():
        return None
    band, top = np.digitize(risk, EDGES[1:-1]), max(len(risk) // 1000, 1)
    bands = len(EDGES) - 1
    # Disks with one score stand or fall together.
    last_tied = np.searchsorted(-risk, -risk[failed], "right") - 1

    copies = redrawn(disk.max() + 1)

    def total(group: ArrayLike, groups: int, values: ArrayLike = 1) -> Floats:
        """Each group's sum of the rows' values, in each redrawn fleet."""
        cells = np.broadcast_arrays(values, group, disk)
        table = sparse.csr_array((cells[0] * 1.0, tuple(cells[1:])), (groups, len(copies)))
        return np.asarray(table @ copies)

    def through_each_failure(values: ArrayLike) -> Floats:
        stretch = np.searchsorted(last_tied, np.arange(len(risk)))
        return total(stretch, len(last_tied) + 1, values).cumsum(axis=0)[:-1]

    def ratios(over: Floats, under: Floats) -> Floats:
        return np.atleast_2d(over / np.maximum(under, 1))

    hits, lower = copies[disk[failed]], (np.arange(len(risk)) >= top) * 1
    precisions = ratios(through_each_failure(failed), through_each_failure(1))
    [average] = ratios((precisions * hits).sum(axis=0), hits.sum(axis=0))
    predicted, observed = total(lower, 2, risk), total(lower, 2, failed)
    [overall] = map(figure, ratios(predicted.sum(axis=0), observed.sum(axis=0)))
    at_top = figure(ratios(predicted, observed)[0])
    rates = map(figure, ratios(total(band, bands, failed), total(band, bands)))
    caught = np.arange(1.0, failed.sum() + 1)
    return Ranking(
        figure(average),
        average,
        _hits(ranked),
        overall,
        at_top,
        tuple(
            Band(EDGES[at], EDGES[at + 1], int((band == at).sum()), risk[band == at].mean(), rate)
            for at, rate in enumerate(rates)
            if (band == at).any()
        ),
        (caught / caught[-1], caught / (np.flatnonzero(failed) + 1)),
    )


def _hits(ranked: pd.DataFrame) -> int:
    """Swap the riskiest few each week, and count those that were within 30 days of failing."""
    swapped: set[int] = set()
    hits = 0
    for _, week in ranked.groupby("day"):
        chosen = week[~week.disk.isin(swapped)].head(WEEKLY_BUDGET)
        swapped.update(chosen.disk)
        hits += int(chosen.fails_soon.sum())
    return hits


def _share(part: int, whole: int) -> Figure | None:
    if not whole:
        return None
    low, high = binomtest(int(part), int(whole)).proportion_ci(method="wilson")
    return Figure(part / whole, low, high)
