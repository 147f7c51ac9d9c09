"""What a replay achieved. Every interval is 95%, and takes disks, not disk-weeks, as its unit."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.stats import binom, binomtest

from healthcheck.resampling.arrays import Floats
from healthcheck.risk.samples import HORIZON

WEEKLY_BUDGET = 10
_BANDS = (0, 0.002, 0.01, 0.05, 0.15, 1)
_RESAMPLES = 200


class Figure(NamedTuple):
    value: float
    low: float
    high: float


@dataclass(frozen=True)
class Policy:
    """What swapping each disk on the first Monday that it is flagged would have done.

    A failure is pre-empted if its disk was swapped on any earlier Monday. Precision is stricter:
    it is the share of swaps that were within 30 days of failing.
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
    """The curves are pairs of arrays: recall and precision; swaps and failures pre-empted."""

    average_precision: Figure
    hits: int
    overall: Figure
    top: Figure
    bands: tuple[Band, ...]
    precision_curve: tuple[Floats, Floats]
    swap_curve: tuple[Floats, Floats]


def policy(rows: pd.DataFrame, flagged: "pd.Series[bool]") -> Policy:
    swaps = rows[flagged].drop_duplicates("disk")
    lead = np.sort((swaps.failed_on - swaps.day)[_fails(swaps, rows)].to_numpy())
    useful = _share(len(lead), len(swaps)) if len(lead) else None
    median = None
    if len(lead):
        low = max(int(binom.ppf(0.025, len(lead), 0.5)) - 1, 0)
        median = Figure(float(np.median(lead)), lead[low], lead[-1 - low])
    return Policy(
        swaps=len(swaps),
        lead_days=lead,
        precision=_share(swaps.fails_soon.sum(), swaps.known.sum()),
        recall=_share(len(lead), failures(rows)),
        median_lead=median,
        swaps_each=Figure(1 / useful.value, 1 / useful.high, 1 / useful.low) if useful else None,
    )


def failures(rows: pd.DataFrame) -> int:
    return rows.disk[_fails(rows, rows)].nunique()


def by_rank(rows: pd.DataFrame, column: str) -> pd.DataFrame:
    """Highest first. Shuffled beforehand, so that the order of serial numbers cannot break ties."""
    shuffled = rows[rows[column].notna()].sample(frac=1, random_state=0)
    return shuffled.sort_values(column, ascending=False, kind="stable")


def ranking(rows: pd.DataFrame, column: str) -> Ranking | None:
    """None unless a disk that has a value in this column failed within 30 days of it."""
    ranked = by_rank(rows, column)
    known = ranked[ranked.known]
    risk, failed, disk = (known[name].to_numpy() for name in (column, "fails_soon", "disk"))
    if not failed.any():
        return None
    band, top = np.digitize(risk, _BANDS[1:-1]), max(len(risk) // 1000, 1)
    bands = len(_BANDS) - 1
    # Disks with one score stand or fall together.
    last_tied = np.searchsorted(-risk, -risk[failed], "right") - 1

    def measure(weight: Floats) -> Floats:
        hit = weight * failed
        precision = np.cumsum(hit)[last_tied] / np.maximum(np.cumsum(weight)[last_tied], 1)
        over = [precision @ hit[failed], weight @ risk, weight[:top] @ risk[:top]]
        under = [hit.sum(), hit.sum(), hit[:top].sum(), *np.bincount(band, weight, bands)]
        return np.asarray(np.r_[over, np.bincount(band, hit, bands)] / np.maximum(under, 1))

    rng = np.random.default_rng(0)
    draws = [measure(rng.poisson(size=disk.max() + 1)[disk] * 1.0) for _ in range(_RESAMPLES)]
    lows, highs = np.percentile(draws, [2.5, 97.5], axis=0)
    precision, overall, at_top, *rates = map(Figure, measure(np.ones(len(risk))), lows, highs)
    caught = np.arange(1.0, failed.sum() + 1)
    swaps = np.flatnonzero(_fails(ranked.drop_duplicates("disk"), rows)) + 1.0
    return Ranking(
        precision,
        _hits(ranked),
        overall,
        at_top,
        tuple(
            Band(_BANDS[at], _BANDS[at + 1], int((band == at).sum()), risk[band == at].mean(), rate)
            for at, rate in enumerate(rates)
            if (band == at).any()
        ),
        (caught / caught[-1], caught / (np.flatnonzero(failed) + 1)),
        (swaps, np.arange(1.0, len(swaps) + 1)),
    )


def _fails(some: pd.DataFrame, rows: pd.DataFrame) -> "pd.Series[bool]":
    """Whether each disk failed by 30 days after the last replayed Monday."""
    fails: pd.Series[bool] = some.failed_on <= rows.day.max() + HORIZON
    return fails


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
