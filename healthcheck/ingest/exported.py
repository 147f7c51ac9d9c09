"""History to partitioned Parquet, and back."""

import shutil
from collections.abc import Callable, Iterator, Sequence
from dataclasses import astuple, fields
from functools import partial
from itertools import groupby
from pathlib import Path
from typing import Any, get_args

import orjson
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from collectors.columns import batches
from collectors.errors import HealthcheckError, InputError
from collectors.records import Identity, Medium, Origin, Place, Protocol
from collectors.sources import Source
from healthcheck import clock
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
from healthcheck.store.export import IDENTITY, PLACE, READING
from healthcheck.store.followups import RESULTS, Followup
from healthcheck.store.inventory import Listing

_EVENT = tuple(field.name for field in fields(Event))
_STINT = ("disk_id", "ran", "first_at", "last_at")
_TEXT = {
    *(*IDENTITY, *PLACE, *Listing._fields, "flags", "field_times", "attributes"),
    *("kind", "source", "reason", "counters", "actor", "voided_by", "ran", "topic", "result"),
} - {"capacity_bytes", "day", "warranty_end", "purchase_date", "unit_cost"}
_JOIN = "\x1f"
_DATES = {"day", "until_day", "warranty_end", "purchase_date"}
_COLUMNS = {
    "readings": (
        "date",
        *IDENTITY,
        *PLACE,
        *(n for n in READING if not n.endswith("_id")),
        "simulated",
    ),
    "events": ("date", *IDENTITY, *(n for n in _EVENT if n not in ("disk_id", "day", "id"))),
    "inventory": ("serial_key", "date", *Listing._fields[2:]),
    "firmware": (*IDENTITY, "ran", "first_at", "last_at"),
    "followups": ("date", *IDENTITY, "topic", "result", "reason", "actor", "recorded_at"),
}
# These tell a table. Any other column may be absent, as from the export of an earlier release.
_ESSENTIAL = {
    "readings": {"date", "at", "serial", "model", "protocol", "origin", "simulated"},
    "events": {"date", "serial", "model", "protocol", "kind", "source", "voided_at"},
    "inventory": {"serial_key", "date"},
    "firmware": {"serial", "model", "protocol", "ran", "first_at", "last_at"},
    "followups": {"date", "serial", "model", "protocol", "topic", "result", "actor", "recorded_at"},
}
_NEVER_BLANK = {"date", "at", "serial", "serial_key", "model", "actor", "recorded_at", *_STINT}
_ALLOWED = {
    "protocol": get_args(Protocol),
    "medium": (*get_args(Medium), None),
    "second_hand": (export.SERIAL_ONLY, export.SERIAL_AND_MODEL, None),
    "origin": get_args(Origin),
    "verdict": (0, 1, None),
    "kind": get_args(Kind),
    "source": get_args(events.Source),
    "topic": tuple(RESULTS),
    "result": tuple(result for results in RESULTS.values() for result in results),
}


def _type(name: str) -> pa.DataType:
    if name == "simulated":
        return pa.bool_()
    if name == "unit_cost":
        return pa.float64()
    return (
        pa.date32() if name in {"date", *_DATES} else pa.string() if name in _TEXT else pa.int64()
    )


def _table(names: Sequence[str], rows: Sequence[Any]) -> pa.Table:
    columns = list(zip(*rows, strict=True)) or [()] * len(names)
    return pa.table(
        {name: pa.array(c, _type(name)) for name, c in zip(names, columns, strict=True)}
    )


def _with_names(table: pa.Table, key: str, names: pa.Table) -> pa.Table:
    found = names.take(pc.index_in(table[key], names["id"].combine_chunks())).drop_columns("id")
    return pa.table([*table.columns, *found.columns], [*table.column_names, *found.column_names])


def write_export(store: Store, folder: Path, advance: Callable[[float, float], None]) -> int:
    """Write readings by month, and the other tables, all or nothing. Returns the readings."""
    if folder.exists() and any(folder.iterdir()):
        raise HealthcheckError(f"{folder} is not empty; export to a new folder")
    draft = folder.absolute().with_name(f".{folder.absolute().name}.part")
    shutil.rmtree(draft, ignore_errors=True)
    draft.mkdir(parents=True)
    try:
        with store.snapshot():
            written = _write_tables(store, draft, advance)
        draft.replace(folder)
    finally:
        shutil.rmtree(draft, ignore_errors=True)
    return written


def _write_tables(store: Store, folder: Path, advance: Callable[[float, float], None]) -> int:
    disks = _table(("id", *IDENTITY), export.identities(store))
    places = _table(("id", *PLACE), export.places(store))
    simulated = facts.get(store, "simulated") is not None
    schema = pa.schema((name, _type(name)) for name in _COLUMNS["readings"])
    days, written = export.days(store), 0
    for month, its_days in groupby(days, lambda day: f"{clock.to_date(day):%Y-%m}"):
        path = folder / "readings" / f"month={month}" / "part-0.parquet"
        path.parent.mkdir(parents=True)
        with pq.ParquetWriter(path, schema, compression="zstd") as writer:
            for day in its_days:
                table = _table(READING, export.readings(store, day))
                table = _with_names(_with_names(table, "disk_id", disks), "place_id", places)
                table = table.append_column("date", pa.repeat(clock.to_date(day), len(table)))
                table = table.append_column("simulated", pa.repeat(simulated, len(table)))
                writer.write_table(table.select(schema.names))
                written += len(table)
                advance(day - days[0], days[-1] - days[0])
    entries = events.of_disks(store, disks["id"].to_pylist())
    for name, table in {
        "events": _with_names(_table(_EVENT, list(map(astuple, entries))), "disk_id", disks),
        "inventory": _table(Listing._fields, export.inventory(store)),
        "firmware": _with_names(_table(_STINT, export.firmware(store)), "disk_id", disks),
        "followups": _with_names(
            _table(Followup._fields, followups.every(store)), "disk_id", disks
        ),
    }.items():
        named = ["date" if column == "day" else column for column in table.column_names]
        table = table.rename_columns(named).select(_COLUMNS[name])
        pq.write_table(table, folder / f"{name}.parquet", compression="zstd")
    return written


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
                    for n in _COLUMNS[name]
                }
            )
            yield batch.done, partial(write, table)


def _checked(name: str, column: pa.Array, table: str) -> pa.Array:
    try:
        column = column.cast(_type(name))
        needed = name in _ESSENTIAL[table] and name in _NEVER_BLANK
        if needed and (
            column.null_count or (name in _TEXT and pc.any(pc.equal(column, "")).as_py())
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
            rows = _numbered(table, IDENTITY, "disk_id", self.disks).select(_STINT).to_pylist()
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
    return [(text if name in _TEXT else int(text)) if text else None for name, text in parts]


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
