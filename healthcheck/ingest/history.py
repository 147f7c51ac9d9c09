"""Stores batches of Backblaze-format history, several to a transaction."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from collectors import backblaze
from healthcheck.clock import DAY
from healthcheck.ingest.tally import Tally
from healthcheck.store import events
from healthcheck.store.bulk import Columns
from healthcheck.store.database import Store
from healthcheck.store.disks import identify_all, locate
from healthcheck.store.readings import TRACKED, add_days

# A day and a disk make one integer, which sorts as the table of readings does.
_DISK_BITS = 32


class HistoryWriter:
    """Remembers ids between batches: every day names the same disks and places again."""

    def __init__(self, store: Store, array: str | None, tally: Tally) -> None:
        self.store, self.tally = store, tally
        self.disks = Ids(lambda keys: identify_all(store, backblaze.identities(keys)))
        self.places = Ids(lambda keys: [locate(store, backblaze.place(key, array)) for key in keys])

    def write(self, batches: Sequence[backblaze.History]) -> None:
        table = pa.concat_tables((batch.table for batch in batches), promote_options="default")
        failures = pa.concat_tables(batch.failures for batch in batches)
        with self.store.write():
            table = table.append_column("disk_id", self.disks.of(table["disk"]))
            table = table.append_column("place_id", self.places.of(table["place"]))
            table = table.append_column("at", pc.multiply(table["day"], DAY))
            store_table(self.store, table.drop_columns(["disk", "place"]), self.tally)
            failed = self.disks.of(failures["disk"]).to_pylist()
            for disk_id, day in zip(failed, failures["day"].to_pylist(), strict=True):
                events.observe_failure(self.store, disk_id, day, "history")
        self.tally.failures += len(failed)


class Ids:
    """The id for each key of a column, made once."""

    def __init__(self, make: Callable[[list[str]], list[int]]) -> None:
        self.make = make
        self.keys = pa.array([], pa.string())
        self.ids = pa.array([], pa.int64())

    def of(self, keys: pa.ChunkedArray) -> pa.ChunkedArray:
        positions = pc.index_in(keys, self.keys)
        if positions.null_count:
            new = pc.unique(keys.filter(positions.is_null()))
            made = pa.array(self.make(new.to_pylist()), pa.int64())
            self.keys = pa.concat_arrays([self.keys, new])
            self.ids = pa.concat_arrays([self.ids, made])
            positions = pc.index_in(keys, self.keys)
        return self.ids.take(positions)


def store_table(store: Store, table: pa.Table, tally: Tally) -> None:
    """Store a table that has `day` and the store's own columns."""
    keys = table["day"].to_numpy() << _DISK_BITS | table["disk_id"].to_numpy()
    order = np.argsort(keys, kind="stable")
    table = table.take(order).combine_chunks()
    add_days(store, _by_day(table), _differing(table, keys[order]))
    tally.readings += len(table)
    tally.disk_ids.update(pc.unique(table["disk_id"]).to_pylist())
    tally.days.update(pc.unique(table["day"]).to_pylist())


def _differing(table: pa.Table, keys: NDArray[np.int64]) -> dict[int, set[int]]:
    """For each day that follows another in a sorted table, the disks that do not repeat it."""
    days, disk_ids = table["day"].to_numpy(), table["disk_id"].to_numpy()
    day_before = keys - (1 << _DISK_BITS)
    before = np.searchsorted(keys, day_before)
    differs = keys[before] != day_before
    for name in set(TRACKED) & set(table.column_names):
        values = table[name].fill_null(-1).to_numpy()
        differs |= values != values[before]
    days_held = set(pc.unique(table["day"]).to_pylist())
    days, disk_ids = days[differs], disk_ids[differs]
    return {day: set(disk_ids[days == day].tolist()) for day in days_held if day - 1 in days_held}


def _by_day(table: pa.Table) -> Iterator[tuple[int, Columns]]:
    start = 0
    for each in pc.value_counts(table["day"]).to_pylist():
        day, count = each["values"], each["counts"]
        rows = table.slice(start, count).drop_columns("day")
        start += count
        columns = zip(rows.column_names, rows.columns, strict=True)
        yield day, {name: cells.to_pylist() for name, cells in columns if cells.null_count < count}
