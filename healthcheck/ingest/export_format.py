"""The tables of a Parquet export, with their columns and types."""

from dataclasses import fields

import pyarrow as pa

from healthcheck.store.events import Event
from healthcheck.store.export import IDENTITY, PLACE, READING
from healthcheck.store.inventory import Listing

EVENT = tuple(field.name for field in fields(Event))
STINT = ("disk_id", "ran", "first_at", "last_at")
TEXT = {
    *(*IDENTITY, *PLACE, *Listing._fields, "flags", "field_times", "attributes"),
    *("kind", "source", "reason", "counters", "actor", "voided_by", "ran", "topic", "result"),
} - {"capacity_bytes", "day", "warranty_end", "purchase_date", "unit_cost"}
_DATES = {"day", "until_day", "warranty_end", "purchase_date"}
COLUMNS = {
    "readings": (
        "date",
        *IDENTITY,
        *PLACE,
        *(n for n in READING if not n.endswith("_id")),
        "simulated",
    ),
    "events": ("date", *IDENTITY, *(n for n in EVENT if n not in ("disk_id", "day", "id"))),
    "inventory": ("serial_key", "date", *Listing._fields[2:]),
    "firmware": (*IDENTITY, "ran", "first_at", "last_at"),
    "followups": ("date", *IDENTITY, "topic", "result", "reason", "actor", "recorded_at"),
}


def type_of(name: str) -> pa.DataType:
    if name == "simulated":
        return pa.bool_()
    if name == "unit_cost":
        return pa.float64()
    return pa.date32() if name in {"date", *_DATES} else pa.string() if name in TEXT else pa.int64()
