"""What the site's inventory says of each serial, as of a day."""

from collections.abc import Collection, Iterable
from typing import NamedTuple

from healthcheck.store import facts
from healthcheck.store.database import AMONG, Store, among


class Listing(NamedTuple):
    """As stored, None leaves a field as an earlier inventory had it and "" clears it.

    As read, both are None, and `day` is when the slot was last stated.
    """

    serial_key: str
    day: int
    array: str | None = None
    site: str | None = None
    rack: str | None = None
    enclosure: str | None = None
    slot: str | None = None
    raid_group: str | None = None
    raid_level: str | None = None
    warranty_end: int | None = None
    purchase_date: int | None = None
    purchase_order: str | None = None
    supplier: str | None = None
    unit_cost: float | None = None


def add(store: Store, listings: Iterable[Listing]) -> None:
    updates = ", ".join(f"{n} = coalesce(excluded.{n}, {n})" for n in Listing._fields[2:])
    marks = ", ".join("?" * len(Listing._fields))
    with store.write():
        store.conn.executemany(
            f"INSERT INTO inventory VALUES ({marks}) ON CONFLICT DO UPDATE SET {updates}", listings
        )
        facts.advance(store, "inventory_revision")


def as_of(store: Store, day: int, serial_keys: Collection[str] | None = None) -> dict[str, Listing]:
    def newest(column: str, stated: str) -> str:
        return f"""(SELECT {column} FROM inventory WHERE serial_key = i.serial_key AND day <= ?1
                    AND {stated} IS NOT NULL ORDER BY day DESC)"""

    # Most serials have one row or a complete last one, and need no look back.
    fields = (
        f"nullif(iif({n} IS NULL AND count(*) > 1, {newest(n, n)}, {n}), '')"
        for n in Listing._fields[2:]
    )
    stated_on = f"iif(slot IS NULL, coalesce({newest('day', 'slot')}, day), max(day))"
    rows = store.wide_rows(
        ["serial_key", stated_on, *fields],
        f"""inventory i WHERE day <= ?1
            AND {"?2 IS NULL" if serial_keys is None else f"serial_key IN {AMONG}"}
            GROUP BY serial_key""",
        day,
        None if serial_keys is None else among(serial_keys),
    )
    return {row[0]: Listing._make(row) for row in rows}
