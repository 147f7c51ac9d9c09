"""How the risks compared with what then happened, on disks whose fate the model had not seen."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from healthcheck.clock import to_date
from healthcheck.plan import poisson
from healthcheck.plan.planner import Plan
from healthcheck.risk.bands import risk_bands
from healthcheck.state.disks import Disk
from healthcheck.store import runs
from healthcheck.store.database import Store
from healthcheck.store.model_card import ModelCard, RiskBand
from healthcheck.store.runs import HORIZON
from healthcheck.store.weeks import Week

Grade = Literal["untested", "holds", "too high", "too low"]
FEWEST_FAILURES = 10
RISKY = 0.05
# Forecasts this far apart share hardly any failures.
_APART_DAYS = 28
_BADLY_OFF = 2


@dataclass(frozen=True, slots=True)
class Reckoning:
    """Some bands taken together. `low` and `high` bound the observed share, nine times in ten.

    `each` is what one failure adds to that share.
    """

    failures: int
    predicted: float
    observed: float
    low: float
    high: float
    each: float

    @property
    def grade(self) -> Grade:
        """Badly off means by a factor of two, which chance would give once in a hundred times."""
        fewest, most = (bound * self.each for bound in poisson.mean_interval(self.failures, 0.99))
        if self.predicted > _BADLY_OFF * self.observed:
            return "too high" if self.predicted > most else "untested"
        if self.predicted < self.observed / _BADLY_OFF:
            return "too low" if self.predicted < fewest and self.failures > 2 else "untested"
        return "holds" if self.failures >= FEWEST_FAILURES else "untested"


@dataclass(frozen=True, slots=True)
class Trust:
    """`issued` says that the bands are of issued weeks, and not of the model's own trial."""

    issued: bool
    first_day: str
    last_day: str
    failures: int
    bands: tuple[RiskBand, ...]

    @property
    def overall(self) -> Reckoning:
        return reckon(self.bands, self.failures)

    @property
    def risky(self) -> Reckoning | None:
        bands = [band for band in self.bands if band.lowest >= RISKY]
        return reckon(bands, self.failures) if bands else None

    @property
    def foreseen(self) -> float:
        """The share of failures that came among the risky disks."""
        failed = [(band.observed * band.forecasts, band.lowest >= RISKY) for band in self.bands]
        return sum(n for n, risky in failed if risky) / (sum(n for n, _ in failed) or 1)


def reckon(bands: Sequence[RiskBand], most_failures: int) -> Reckoning:
    """A disk that failed may have passed through several bands, and is one failure all the same."""
    forecasts = sum(band.forecasts for band in bands)
    predicted = sum(band.predicted * band.forecasts for band in bands) / forecasts
    observed = sum(band.observed * band.forecasts for band in bands) / forecasts
    failures = min(sum(band.failures for band in bands), most_failures)
    each = observed / failures if failures else 1 / forecasts
    low, high = (min(bound * each, 1) for bound in poisson.mean_interval(failures, 0.9))
    return Reckoning(failures, predicted, observed, low, high, each)


def measure_trust(store: Store, plan: Plan, disks: Sequence[Disk]) -> Trust | None:
    """By whichever rests on more failures. What was really issued wins a tie."""
    tests = [*_of_issued_weeks(store, plan, disks), *_of_trials(plan.run.card)]
    return max(tests, key=lambda trust: trust.failures, default=None)


def _of_trials(card: ModelCard | None) -> Iterator[Trust]:
    for kind in card.kinds.values() if card else ():
        if (trial := kind.recent_trial) and kind.method != "rules":
            used = trial.baseline if kind.refit_rejected else trial.refit
            if used.bands:
                yield Trust(False, trial.first_day, trial.last_day, trial.failures, used.bands)


def _of_issued_weeks(store: Store, plan: Plan, disks: Sequence[Disk]) -> Iterator[Trust]:
    weeks: list[Week] = []
    for week in reversed(plan.ledger.weeks):
        ripe = HORIZON <= plan.fleet.day - week.day <= 365
        if ripe and (not weeks or weeks[-1].day - week.day >= _APART_DAYS):
            weeks.append(week)
    rows = {disk.last.id: row for row, disk in enumerate(disks)}
    given = [
        (rows[disk_id], week.day, week.moment, risk)
        for week in weeks
        for disk_id, risk in runs.forecasts(store, week.run_id)
        if disk_id in rows
    ]
    if not given:
        return
    row, day, moment, risk = np.array(given).T
    disk = row.astype(np.intp)
    failed_at = np.array([d.failure.moment if d.failure else np.inf for d in disks])[disk]
    failed_on = np.array([d.failure.day if d.failure else np.inf for d in disks])[disk]
    seen_until = np.array([d.last.day for d in disks])[disk]
    failed = failed_on <= day + HORIZON
    # A disk that was swapped or went unread counts for the part of the 30 days that it was seen.
    weight = np.where(failed, 1, np.clip((seen_until - day) / HORIZON, 0, 1))
    working = failed_at > moment
    if bands := risk_bands(risk[working], weight[working], failed[working], disk[working]):
        first, last = (str(to_date(week.day)) for week in (weeks[-1], weeks[0]))
        yield Trust(True, first, last, len(np.unique(disk[working & failed])), bands)
