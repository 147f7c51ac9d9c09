"""All that is known of the fleet on one day, and each disk's signals on any day up to it."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from operator import attrgetter
from typing import Any

import numpy as np
import pandas as pd

from collectors.counters import COUNTERS, of_kind
from healthcheck.clock import DAY
from healthcheck.numeric import Floats, Indices
from healthcheck.risk.onsets import Onsets
from healthcheck.risk.trace import MONTH, Trace
from healthcheck.state.fleet import Fleet
from healthcheck.store import history
from healthcheck.store.database import Store

HARD_DISK = "SATA hard disk"
# What a drive itself counts as it decays.
ERRORS = of_kind("media", "timeout", "fault")
GAUGES = ("verdict", *of_kind("gauge"))
USAGE = ("power_on_hours", "temperature_c", "load_cycles", "bytes_read", "bytes_written")
# Without one of these a reading says nothing of the state of the media.
_EVIDENCE = (*of_kind("media"), "wear_percent", "spare_percent")
_WEAR_WINDOW = 180
_CHANGING = ["last_read", "failed_on", "removed_on", "legible", "kind"]


@dataclass(frozen=True)
class Population:
    """`disks` has each disk's fate as the fleet's state gives it, and its `kind`.

    `last_read`, `failed_on` and `removed_on` are days, of which the last two may be infinite.
    `legible` marks a disk whose counters are current. `blanks` traces readings that had none.
    A disk is named by its row in `disks`, never by its id, which differs between homes.
    """

    store: Store
    day: int
    read_days: Indices
    disks: pd.DataFrame
    traces: Mapping[str, Trace]
    blanks: Trace
    onsets: Onsets

    def readings(self, disks: Indices, days: Indices, within: int) -> pd.DataFrame:
        """The day and usage counters of each disk's latest reading up to each day."""
        ids = self.disks.id.to_numpy()[disks]
        return history.latest_readings(self.store, ids, days, USAGE, within)

    def signals(self, disks: Indices, readings: pd.DataFrame) -> pd.DataFrame:
        """One row for each disk as it stood at each reading. Trends are named `counter.trend`."""
        days = readings.day.to_numpy(dtype=np.intp)
        columns: dict[str, object] = {"disk": disks, "day": days}
        columns |= {name: readings[name].to_numpy() for name in USAGE}
        columns |= {name: self.traces[name].value(disks, days) for name in GAUGES}
        for name in ERRORS:
            trend = self.traces[name].trend(disks, days)
            columns |= {f"{name}.{part}": values for part, values in trend.items()}
        first = np.fmin.reduce([self.traces[name].first_day(disks, days) for name in _EVIDENCE])
        columns["watched"] = days - first
        columns["wear_per_day"] = self._wear_per_day(disks, days, readings)
        columns["onset_rate"] = self.onsets.rate(disks, days)
        columns["model"] = self.disks.model.array.take(disks)
        return pd.DataFrame(columns)

    def _wear_per_day(self, disks: Indices, days: Indices, readings: pd.DataFrame) -> Floats:
        """The recent pace if it is measurable in whole per cent, or else the lifetime's."""
        wear = self.traces["wear_percent"]
        # Wear may step on the day when device statistics are first read, and that is no pace.
        since = np.fmax(*(t.first_day(disks, days) for t in (wear, self.traces["stated_wear"])))
        start = np.fmax(since, days - _WEAR_WINDOW).astype(np.intp)
        now = wear.value(disks, days)
        worn, span = now - wear.value(disks, start), days - start
        age = readings.power_on_hours.to_numpy() / 24
        lifetime = now / np.where(age >= MONTH, age, np.nan)
        return np.where((worn >= 2) & (span >= 14), worn / np.maximum(span, 1), lifetime)

    def without_outcomes(self, swapped: Mapping[int, int]) -> "Population":
        """As if these disk ids had been swapped on these days, so that their fate is unknown."""
        removed = np.fmin(self.disks.removed_on, self.disks.id.map(swapped).astype(float))
        return replace(self, disks=self.disks.assign(removed_on=removed))

    def as_of(self, fleet: Fleet) -> "Population":
        """For scoring some disks on an earlier day, without reading their history again.

        The disks that the fleet lacks count as long unread.
        """
        roster = _roster(fleet)
        rows = self.disks.index[pd.Index(self.disks.id).get_indexer(pd.Index(roster.id))]
        known = _described(roster.set_axis(rows), self.traces, self.blanks)
        disks = self.disks.assign(last_read=-MONTH)
        disks.loc[rows, _CHANGING] = known[_CHANGING]
        days = self.read_days[self.read_days <= fleet.day]
        return replace(self, day=fleet.day, read_days=days, disks=disks)


def read_population(store: Store, fleet: Fleet) -> Population:
    disks, day = _roster(fleet), fleet.day
    ids = disks.id.to_numpy()
    changes = history.changes(store, day, (*ERRORS, *GAUGES))
    owners = pd.Index(ids).get_indexer(pd.Index(changes.disk_id.to_numpy(dtype=np.intp)))
    order = np.lexsort((changes.day, owners))
    order = order[owners[order] >= 0]
    owners, days = owners[order], changes.day.to_numpy(dtype=np.intp)[order]

    def read_before(rows: Indices, on: Indices) -> Floats:
        return history.latest_readings(store, ids[rows], on - 1).day.to_numpy()

    traces = {
        name: Trace(
            owners,
            days,
            changes[name].to_numpy()[order],
            read_before if name in ERRORS else _day_before,
            cumulative=name in ERRORS and not COUNTERS[name].can_fall,
        )
        for name in (*ERRORS, *GAUGES)
    }
    blank = changes[list(_EVIDENCE)].isna().all(axis=1).to_numpy()[order]
    blanks = Trace(owners, days, blank.astype(float), _day_before, cumulative=False)
    disks = _described(disks, traces, blanks)
    onsets = Onsets(disks, [traces[name] for name in of_kind("media")])
    return Population(store, day, history.read_days(store, day), disks, traces, blanks, onsets)


def _roster(fleet: Fleet) -> pd.DataFrame:
    today = fleet.day
    disks = [disk for disk in fleet.disks.values() if disk.last.day <= today]
    lasts = [disk.last for disk in disks]

    def column(name: str, kind: str) -> "pd.Series[Any]":
        return pd.Series(np.fromiter(map(attrgetter(name), lasts), object, len(lasts)), dtype=kind)

    failed_on, removed_on = np.full((2, len(disks)), np.inf)
    for row, disk in enumerate(disks):
        if disk.failure:
            failed_on[row] = disk.failure.day
        elif (disk.closing or disk.loss) and disk.removed_on is not None:
            removed_on[row] = disk.removed_on
    return pd.DataFrame(
        {
            "id": column("id", "int"),
            **{name: column(name, "str") for name in ("serial", "model", "protocol", "medium")},
            "first_day": column("first_day", "int"),
            "last_read": np.minimum(column("seen_at", "int") // DAY, today),
            "failed_on": failed_on,
            "removed_on": removed_on,
        }
    )


def _described(disks: pd.DataFrame, traces: Mapping[str, Trace], blanks: Trace) -> pd.DataFrame:
    rows, last = disks.index.to_numpy(), disks.last_read.to_numpy()
    spell = blanks.trend(rows, last)
    return disks.assign(
        legible=(spell["now"] == 0) | (spell["since"] <= MONTH),
        kind=_kinds(disks, ~np.isnan(traces["wear_percent"].value(rows, last))),
    )


def _day_before(disks: Indices, days: Indices) -> Floats:
    """In place of a look-up, for counters whose rises are not timed."""
    return days - 1.0


def _kinds(disks: pd.DataFrame, wears: np.ndarray) -> np.ndarray:
    solid = (disks.medium == "ssd") | (disks.medium.isna() & wears)
    sas = disks.protocol == "SAS"
    return np.select(
        [disks.protocol == "NVMe", sas & solid, sas, solid],
        ["NVMe SSD", "SAS SSD", "SAS hard disk", "SATA SSD"],
        HARD_DISK,
    )
