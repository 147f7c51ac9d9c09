"""Training samples: disks as they stood on past Mondays, and what became of them in 30 days.

The set adds these columns to the signals:

- `weight`: the disk-weeks that the row stands for. Quiet disks are thinned hardest.
- `known`: whether the outcome was seen. It is not for a disk that left or was swapped.
- `outcome`: 1 for a failure and 0 for a survivor. A disk that left while at risk is neither. It
  takes the baseline's estimate, since dropping it would hide just the disks that we pick.
"""

from collections.abc import Callable

import numpy as np
import pandas as pd

from healthcheck.numeric import Floats, Indices, Mask
from healthcheck.risk.population import ERRORS, Population
from healthcheck.store.runs import HORIZON

WEEK = 7
MONDAY = 4  # Day 0 was a Thursday.

RiskFunction = Callable[[pd.DataFrame], Floats]

# The window is a year, or as much longer as it takes to hold this many failures.
_SHORTEST, _LONGEST, _FAILURES_WANTED = 365, 5 * 365, 400
# The most rows kept of: quiet disks, old errors, fresh errors, and disks about to fail or be lost.
_QUOTAS = np.array([15_000, 8_000, 12_000, 8_000])
# Each kind of disk gets its share of the quotas, or this much.
_SMALLEST_SHARE = 0.2
_LONGEST_SILENCE = 14
_AT_RISK = 0.01


def training_set(
    population: Population, among: Mask, baseline: RiskFunction, seed: int
) -> pd.DataFrame:
    """Samples of the chosen disks whose 30 days have passed."""
    failed_on, left_on = fates(population.disks)
    # A disk that is read once a week has not left because its next reading is still to come.
    newest = population.read_days.max(initial=0)
    awaited = (left_on > newest - WEEK) & np.isinf(population.disks.removed_on.to_numpy())
    left_on = np.where(awaited & np.isinf(failed_on), newest, left_on)
    rows, days, weight = _draw(population, np.flatnonzero(among), failed_on, left_on, seed)
    readings = population.readings(rows, days, within=WEEK - 1)
    read = readings.day.notna().to_numpy()
    samples = population.signals(rows[read], readings[read]).assign(weight=weight[read])
    samples = samples[samples.watched.notna()].reset_index(drop=True)

    rows, days = samples.disk.to_numpy(), samples.day.to_numpy()
    failed = failed_on[rows] <= days + HORIZON
    samples["known"] = failed | (left_on[rows] >= days + HORIZON)
    samples["outcome"] = failed.astype(float)

    gone = np.flatnonzero(~samples.known)
    last_day = left_on[rows[gone]].astype(np.intp)
    last_seen = population.readings(rows[gone], last_day, within=HORIZON + WEEK)
    risk = baseline(population.signals(rows[gone], last_seen))
    samples.loc[~samples.known, "outcome"] = 1 - (1 - risk) ** (
        1 - (last_day - days[gone]) / HORIZON
    )
    return samples.drop(gone[risk < _AT_RISK]).reset_index(drop=True)


def fates(disks: pd.DataFrame) -> tuple[Floats, Floats]:
    """The day each disk failed in service, if it did, and the last day it was seen in service."""
    # What happens to a disk after it is taken out says nothing of disks in service.
    failed_on = np.where(disks.failed_on <= disks.removed_on, disks.failed_on, np.inf)
    return failed_on, np.minimum(disks.last_read.to_numpy(), disks.removed_on.to_numpy())


def failures_in(samples: pd.DataFrame) -> int:
    """Disks, not disk-weeks."""
    return samples.disk[samples.known & (samples.outcome == 1)].nunique()


def _mondays(population: Population, failed_on: Floats) -> Indices:
    latest = np.sort(failed_on[failed_on <= population.day])[-_FAILURES_WANTED:]
    enough = latest[0] if len(latest) == _FAILURES_WANTED else -np.inf
    start = np.clip(enough, population.day - _LONGEST, population.day - _SHORTEST) - HORIZON
    last_read = population.read_days[-1]
    days = np.arange(max(int(start), population.read_days[0]), last_read - HORIZON + 1)
    days = days[days % WEEK == MONDAY]
    # While nothing is collected, failures go unrecorded and only the survivors come back.
    silent = np.flatnonzero(np.diff(population.read_days) > _LONGEST_SILENCE)
    begins, ends = population.read_days[silent], population.read_days[silent + 1]
    clear: Indices = days[
        ~((days[:, None] + HORIZON > begins) & (days[:, None] < ends)).any(axis=1)
    ]
    return clear


def _draw(
    population: Population, rows: Indices, failed_on: Floats, left_on: Floats, seed: int
) -> tuple[Indices, Indices, Floats]:
    """The disk, day and weight of each sample, thinned within each stratum to its quota."""
    mondays, disks = _mondays(population, failed_on[rows]), population.disks
    traces = [population.traces[name] for name in ERRORS]
    troubled = np.min([trace.troubled_from(len(disks)) for trace in traces], axis=0)
    stratum = (troubled[:, None] <= mondays).astype(np.int8)
    for disk, day in (trace.rises() for trace in traces):
        rise, week = np.nonzero((mondays >= day[:, None]) & (mondays <= day[:, None] + HORIZON))
        stratum[disk[rise], week] = 2
    ends = np.minimum(failed_on, np.where(troubled <= left_on, left_on + 1, np.inf))
    stratum[ends[:, None] <= mondays + HORIZON] = 3

    end = np.minimum(failed_on - 1, np.minimum(left_on + WEEK - 1, disks.removed_on.to_numpy()))
    serving = (disks.first_day.to_numpy()[rows, None] <= mondays) & (mondays <= end[rows, None])
    at, week = np.nonzero(serving)
    stratum = stratum[rows[at], week]
    quotas = _QUOTAS * max(len(rows) / len(disks), _SMALLEST_SHARE)
    chance = np.minimum(quotas / np.maximum(np.bincount(stratum, minlength=4), 1), 1)[stratum]
    # Hashed, not drawn, so that a sample kept this week is kept next week and scores stay steady.
    names = pd.util.hash_array(disks.serial.to_numpy(dtype=object)[rows], categorize=False)
    luck = pd.util.hash_array(names[at] + pd.util.hash_array(mondays + (seed << 20))[week])
    kept = luck / 2.0**64 < chance
    return rows[at[kept]], mondays[week[kept]], 1 / chance[kept]
