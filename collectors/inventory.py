"""A site's inventory: where each serial is meant to be, its RAID group and its warranty."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from datetime import date

from collectors import cells
from collectors.errors import InputError
from collectors.identity import serial_key
from collectors.sources import Source
from collectors.tables import Row, read_table, serial_of

FIELDS = ("array", "site", "rack", "enclosure", "slot", "raid_group", "raid_level")
_ALIASES = {
    **dict.fromkeys(("array_name", "storage_array"), "array"),
    **dict.fromkeys(("datacenter", "data_center", "datacentre", "data_centre"), "site"),
    **dict.fromkeys(("shelf", "enclosure_id", "enclosure_name"), "enclosure"),
    **dict.fromkeys(("bay", "slot_number", "slot_no"), "slot"),
    **dict.fromkeys(("raidgroup", "raid_group_name"), "raid_group"),
    "raidlevel": "raid_level",
    **dict.fromkeys(
        ("warrantyend", "warranty", "warranty_end_date", "warranty_expiry", "warranty_until"),
        "warranty_end",
    ),
}


@dataclass(frozen=True, slots=True)
class Item:
    """`fields` has the columns of FIELDS that the file has, with "" for a blank cell."""

    serial: str
    fields: Mapping[str, str]
    warranty_end: date | None


def read_inventory(
    source: Source, order: cells.DateOrder | None, problem: Callable[[str], None]
) -> list[Item]:
    """Bad rows go to `problem`. So do both rows of a serial that is put in two places."""
    rows = read_table(source, _ALIASES)
    if rows and not rows[0].cells.keys() & {*FIELDS, "warranty_end"}:
        raise InputError(f"has none of the columns {', '.join(FIELDS)} and warranty_end")
    items: dict[str, tuple[int, Item]] = {}
    disputed = set()
    for line, item in _items(rows, order, problem):
        key = serial_key(item.serial)
        first_line, first = items.setdefault(key, (line, item))
        if (first.fields, first.warranty_end) != (item.fields, item.warranty_end):
            problem(f"lines {first_line} and {line} disagree on {item.serial}; neither was kept")
            disputed.add(key)
    return [item for key, (_, item) in items.items() if key not in disputed]


def _items(
    rows: list[Row], order: cells.DateOrder | None, problem: Callable[[str], None]
) -> Iterator[tuple[int, Item]]:
    dates = {row.cells.get("warranty_end", "") for row in rows}
    order = order or cells.date_order(dates)
    for row in rows:
        try:
            serial = serial_of(row)
            fields = {
                name: cells.label(row.cells[name]) or "" for name in FIELDS if name in row.cells
            }
            if cells.looks_like_date(fields.get("slot", "")):
                raise InputError(f"slot {fields['slot']!r} was turned into a date by a spreadsheet")
            yield (
                row.line,
                Item(serial, fields, cells.day(row.cells.get("warranty_end", ""), order)),
            )
        except InputError as error:
            problem(f"line {row.line}: {error}")
