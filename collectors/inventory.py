"""A site's inventory: where each serial is meant to be, its RAID group, purchase and warranty."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from datetime import date

from collectors import cells
from collectors.errors import InputError
from collectors.headers import PLACE_COLUMNS, column_name, ignoring
from collectors.identity import serial_key
from collectors.sources import Source
from collectors.tables import Table, read_table, serial_of

FIELDS = (
    "array",
    "site",
    "rack",
    "enclosure",
    "slot",
    "raid_group",
    "raid_level",
    "purchase_order",
    "supplier",
)
_COLUMNS = {
    **PLACE_COLUMNS,
    "site": ("datacenter", "datacentre"),
    "rack": (),
    "warranty_end": ("warrantyenddate", "warrantyexpiry", "warrantyuntil", "warranty"),
    "purchase_date": ("purchased", "purchasedon", "datepurchased", "dateofpurchase"),
    "purchase_order": ("order", "ordernumber", "orderno", "po", "ponumber", "batch"),
    "supplier": ("reseller",),
    "unit_cost": ("unitprice", "purchasecost", "purchaseprice", "cost", "price"),
}
_NETBOX = {"part_id", "asset_tag", "module_bay", "module_type", "discovered", "manufacturer"}


@dataclass(frozen=True, slots=True)
class Item:
    """`fields` has the columns of FIELDS that the file has, with "" for a blank cell."""

    serial: str
    fields: Mapping[str, str]
    warranty_end: date | None
    purchase_date: date | None = None
    unit_cost: float | None = None


def read_inventory(
    source: Source,
    order: cells.DateOrder | None,
    problem: Callable[[str], None],
    note: Callable[[str], None],
) -> list[Item]:
    """Bad rows go to `problem`. So do both rows of a serial that is put in two places."""
    table = read_table(source, _COLUMNS)
    if heading := _netbox_device(table):
        table = read_table(replace(source, renames={**source.renames, heading: "array"}), _COLUMNS)
    if table.ignored:
        note(ignoring(table.ignored))
    if table.rows and all(len(row.columns) == 1 for row in table.rows):
        raise InputError(
            f"has none of the columns {', '.join(FIELDS)}, warranty_end, "
            "purchase_date and unit_cost; "
            "name one with --column 'THEIRS=array'"
        )
    items: dict[str, tuple[int, Item]] = {}
    disputed = set()
    for line, item in _items(table, order, problem):
        key = serial_key(item.serial)
        first_line, first = items.setdefault(key, (line, item))
        if replace(first, serial=item.serial) != item:
            problem(f"lines {first_line} and {line} disagree on {item.serial}; neither was kept")
            disputed.add(key)
    return [item for key, (_, item) in items.items() if key not in disputed]


def _netbox_device(table: Table) -> str | None:
    """The heading under which NetBox names a disk's array. Elsewhere it may mean "/dev/sda"."""
    others = {column_name(heading): heading for heading in table.ignored}
    is_netbox = "array" not in table.columns and not _NETBOX.isdisjoint(others)
    return others.get("device") if is_netbox else None


def _items(
    table: Table, order: cells.DateOrder | None, problem: Callable[[str], None]
) -> Iterator[tuple[int, Item]]:
    own = {
        name: cells.date_order(table.distinct(name)) for name in ("warranty_end", "purchase_date")
    }
    bought = order or own["purchase_date"] or own["warranty_end"]
    order = order or own["warranty_end"] or bought
    labels = {name: cells.labels(table.distinct(name)) for name in FIELDS}
    for row in table.rows:
        try:
            serial = serial_of(row)
            fields = {name: labels[name][row[name]] or "" for name in FIELDS if name in row.columns}
            cells.check_slot(fields.get("slot"))
            item = Item(serial, fields, cells.day(row["warranty_end"], order))
        except InputError as error:
            problem(f"line {row.line}: {error}")
            continue
        # A slot is worth keeping even where a price or a purchase date cannot be read.
        try:
            item = replace(item, purchase_date=cells.day(row["purchase_date"], bought))
            item = replace(item, unit_cost=cells.price(row["unit_cost"]))
        except InputError as error:
            problem(f"line {row.line}: {error}; its place and warranty were kept")
        yield row.line, item
