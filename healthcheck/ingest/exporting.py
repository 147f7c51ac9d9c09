"""`healthcheck export`: the stored history as partitioned Parquet."""

import shutil
from collections.abc import Callable, Sequence
from dataclasses import astuple
from itertools import groupby
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from collectors.errors import HealthcheckError
from healthcheck import clock
from healthcheck.ingest.export_format import COLUMNS, EVENT, STINT, type_of
from healthcheck.store import (
    events,
    export,
    facts,
    followups,
)
from healthcheck.store.database import Store
from healthcheck.store.export import IDENTITY, PLACE, READING
from healthcheck.store.followups import Followup
from healthcheck.store.inventory import Listing


def _table(names: Sequence[str], rows: Sequence[Any]) -> pa.Table:
    columns = list(zip(*rows, strict=True)) or [()] * len(names)
    return pa.table(
        {name: pa.array(c, type_of(name)) for name, c in zip(names, columns, strict=True)}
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
    simulated = facts.is_simulated(store)
    schema = pa.schema((name, type_of(name)) for name in COLUMNS["readings"])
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
        "events": _with_names(_table(EVENT, list(map(astuple, entries))), "disk_id", disks),
        "inventory": _table(Listing._fields, export.inventory(store)),
        "firmware": _with_names(_table(STINT, export.firmware(store)), "disk_id", disks),
        "followups": _with_names(
            _table(Followup._fields, followups.every(store)), "disk_id", disks
        ),
    }.items():
        named = ["date" if column == "day" else column for column in table.column_names]
        table = table.rename_columns(named).select(COLUMNS[name])
        pq.write_table(table, folder / f"{name}.parquet", compression="zstd")
    return written
