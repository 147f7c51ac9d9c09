"""Reads a Parquet export back in."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any, get_args

import orjson
import pyarrow as pa
import pyarrow.compute as pc

from collectors.columns import batches
from collectors.errors import InputError
from collectors.records import Identity, Medium, Origin, Place, Protocol
from collectors.sources import Source
from healthcheck import clock
from healthcheck.ingest.export_format import COLUMNS, STINT, TEXT, type_of
from healthcheck.ingest.history import Ids, store_table
from healthcheck.ingest.tally import Tally
from healthcheck.store import (
    events,
    export,
    facts,
    firmware,
    followups,
    hearsay,
    inventory,
    redecode,
)
from healthcheck.store.database import Store
from healthcheck.store.disks import identify_all, locate
from healthcheck.store.events import Event, Kind
from healthcheck.store.export import IDENTITY, PLACE
from healthcheck.store.followups import RESULTS, Followup
from healthcheck.store.inventory import Listing

_JOIN = "\x1f"
# These tell a table. Any other column may be absent, as from the export of an earlier release.
_ESSENTIAL = {
    "readings": {"date", "at", "serial", "model", "protocol", "origin", "simulated"},
    "events": {"date", "serial", "model", "protocol", "kind", "source", "voided_at"},
    "inventory": {"serial_key", "date"},
    "firmware": {"serial", "model", "protocol", "ran", "first_at", "last_at"},
    "followups": {"date", "serial", "model", "protocol", "topic", "result", "actor", "recorded_at"},
}
_NEVER_BLANK = {"date", "at", "serial", "serial_key", "model", "actor", "recorded_at", *STINT}
_ALLOWED = {
    "protocol": get_args(Protocol),
    "medium": (*get_args(Medium), None),
    "second_hand": (export.SERIAL_ONLY, export.SERIAL_AND_MODEL, None),
    "origin": get_args(Origin),
    "verdict": (0, 1, None),
    "kind": get_args(Kind),
    "source": get_args(events.EventSource),
    "topic": tuple(RESULTS),
    "result": tuple(result for results in RESULTS.values() for result in results),
}


def exported_table(names: Sequence[str]) -> str | None:
    """Which table of an export has these columns, if any."""
    return next((table for table, wanted in _ESSENTIAL.items() if wanted <= set(names)), None)


def read_exported(
    store: Store, source: Source, name: str, tally: Tally
) -> Iterator[tuple[float, Callable[[], None]]]:
    """How much is read, and the write that stores it."""
    write = getattr(_Writer(store, tally), name)
    for batch in batches(source, None, partial(tally.problem, source.name)):
        if len(batch.lines):
            absent = pa.nulls(len(batch.lines))
            table = pa.table(
                {
                    "day" if n == "date" else n: _checked(n, batch.columns.get(n, absent), name)
                    for n in COLUMNS[name]
                }
            )
            yield batch.done, partial(write, table)


def _checked(name: str, column: pa.Array, table: str) -> pa.Array:
    try:
        column = column.cast(type_of(name))
        needed = name in _ESSENTIAL[table] and name in _NEVER_BLANK
        if needed and (
            column.null_count or (name in TEXT and pc.any(pc.equal(column, "")).as_py())
        ):
            raise ValueError("a value is missing")
        if name in _ALLOWED and not set(column.unique().to_pylist()) <= set(_ALLOWED[name]):
            raise ValueError("a value is not one of ours")
        if name == "date" and pc.max(column).as_py() > clock.today():
            raise ValueError("a day is in the future")
        if name in ("attributes", "field_times", "counters"):
            for text in column.drop_null().to_pylist():
                if not isinstance(orjson.loads(text), dict):
                    raise ValueError("a value is not a JSON object")
    except (pa.ArrowException, ValueError) as error:
        raise InputError(f"is not a sound export: in column {name}, {error}") from error
    return column.cast(pa.int32()).cast(pa.int64()) if column.type == pa.date32() else column


class _Writer:
    """One method for each table of an export."""

    def __init__(self, store: Store, tally: Tally) -> None:
        self.store, self.tally = store, tally
        self.disks = Ids(partial(_disk_ids, store))
        self.places = Ids(lambda keys: [locate(store, Place(*_parts(PLACE, k))) for k in keys])

    def readings(self, table: pa.Table) -> None:
        with self.store.write():
            if pc.any(table["simulated"]).as_py():
                facts.put(self.store, "simulated", "imported")
            table = _numbered(table.drop_columns("simulated"), PLACE, "place_id", self.places)
            table = _numbered(table, IDENTITY, "disk_id", self.disks)
            store_table(self.store, table, self.tally)
            redecode.mark_stale(self.store, pc.unique(table["disk_id"]).to_pylist())

    def events(self, table: pa.Table) -> None:
        with self.store.write():
            for row in _numbered(table, IDENTITY, "disk_id", self.disks).to_pylist():
                events.restore(self.store, Event(**row))
                redecode.mark_stale(self.store, [row["disk_id"]])
                self.tally.failures += row["kind"] == "failed" and row["voided_at"] is None

    def firmware(self, table: pa.Table) -> None:
        with self.store.write():
            rows = _numbered(table, IDENTITY, "disk_id", self.disks).select(STINT).to_pylist()
            for disk_id, *stint in map(dict.values, rows):
                firmware.note(self.store, disk_id, firmware.Stint(*stint))

    def followups(self, table: pa.Table) -> None:
        with self.store.write():
            held = set(followups.every(self.store))
            for row in _numbered(table, IDENTITY, "disk_id", self.disks).to_pylist():
                if Followup(**row) not in held:
                    followups.add(self.store, Followup(**row))

    def inventory(self, table: pa.Table) -> None:
        inventory.add(self.store, (Listing(**row) for row in table.to_pylist()))


def _numbered(table: pa.Table, names: Sequence[str], key: str, ids: Ids) -> pa.Table:
    """With one column of ids in place of these."""
    texts = (
        pc.replace_substring(table[n].cast(pa.string()), _JOIN, " ").fill_null("") for n in names
    )
    numbers = ids.of(pc.binary_join_element_wise(*texts, _JOIN))
    return table.drop_columns(names).append_column(key, numbers)


def _parts(names: Sequence[str], key: str) -> list[Any]:
    parts = zip(names, key.split(_JOIN), strict=True)
    return [(text if name in TEXT else int(text)) if text else None for name, text in parts]


def _disk_ids(store: Store, keys: Sequence[str]) -> list[int]:
    rows = {key: _parts(IDENTITY, key) for key in keys}
    own = {key: said for key, (*said, second_hand) in rows.items() if not second_hand}
    columns = {name: [said[n] for said in own.values()] for n, name in enumerate(IDENTITY[:-1])}
    ids = dict(zip(own, identify_all(store, columns), strict=True))
    for key, (*said, second_hand) in rows.items():
        if second_hand:
            lax = second_hand == export.SERIAL_ONLY
            ids[key], _ = hearsay.resolve(store, Identity(*said), 0, any_model=lax)
    return [ids[key] for key in keys]
