"""Which disks meet the rules that a site has written under [[model.rules]]."""

from collections.abc import Iterable
from fnmatch import fnmatchcase

import numpy as np
import pandas as pd

from collectors.counters import COUNTERS, HEALTH
from healthcheck.config.risk import SiteRule
from healthcheck.numeric import Floats, Mask
from healthcheck.risk.population import Population
from healthcheck.risk.trace import MONTH
from healthcheck.store import history
from healthcheck.words import count

# A counter of use that this many readings in a row lack is taken to be unknown.
_BLANK_READINGS = 3


def site_flags(population: Population, rules: Iterable[SiteRule], day: int) -> dict[str, Mask]:
    """By each rule's name, the rows of `population.disks` that met it on a day up to its own."""
    return {rule.name: ~np.isnan(measure(population, rule, day)) for rule in rules}


def measure(population: Population, rule: SiteRule, day: int) -> Floats:
    """For each disk, the count or the rise with which it met the rule, or blank if it did not."""
    disks, pattern = population.disks, rule.drive_model.casefold()
    named = [model for model in disks.model.unique() if fnmatchcase(model.casefold(), pattern)]
    disks = disks[disks.model.isin(named) & (disks.first_day <= np.minimum(disks.last_read, day))]
    since = day - (rule.within_days or 0)
    if rule.counter in HEALTH:
        read = history.changes(population.store, day, [rule.counter])
    else:
        # A counter of use never stands still, so only the readings at each end are fetched.
        read = pd.concat(_read_by(population, disks, end, rule.counter) for end in {since, day})
    read = read[read.disk_id.isin(disks.id)].dropna().sort_values("day")
    values = read.groupby("disk_id")[rule.counter]
    found = values.last()
    if rule.within_days:
        before = read[read.day <= since].groupby("disk_id")[rule.counter].last()
        # What a disk had at its first reading is not a rise.
        found -= before.reindex(found.index).fillna(values.first())
    met = found > rule.above if rule.above is not None else found < rule.below
    measured: Floats = found[met].reindex(population.disks.id).to_numpy(dtype=float)
    return measured


def _read_by(population: Population, disks: pd.DataFrame, day: int, counter: str) -> pd.DataFrame:
    """Each disk's latest readings up to a day, or its first if that came later."""
    ids, days = (
        disks.id.to_numpy(),
        disks.last_read.clip(upper=day).clip(disks.first_day).to_numpy(),
    )
    found = []
    for _ in range(_BLANK_READINGS):
        read = history.latest_readings(population.store, ids, days, [counter], within=MONTH)
        found.append(read.assign(disk_id=ids))
        blank = (read.day.notna() & read[counter].isna()).to_numpy()
        ids, days = ids[blank], read.day[blank].to_numpy(dtype=int) - 1
    return pd.concat(found)


def statement(rule: SiteRule, measured: float, protocol: str) -> str:
    label = COUNTERS[rule.counter].label_for(protocol)
    seen = f"{measured:,.0f}"
    if rule.within_days:
        seen = f"rose by {seen} within {count(rule.within_days, 'day')}"
    limit = f"above {rule.above:,}" if rule.above is not None else f"below {rule.below:,}"
    return f'This site\'s rule "{rule.name}" applies: {label} {seen}, which is {limit}'
