"""What became of each disk: observed failures, and what operators and tickets recorded."""

from dataclasses import asdict, dataclass, fields, replace
from typing import Literal

from healthcheck.store.database import AMONG, Store, among

Kind = Literal["failed", "replaced", "retired", "deferred"]
Source = Literal["drive", "raid", "history", "operator", "ticket"]


@dataclass(frozen=True, slots=True)
class Event:
    """`counters` is the disk's error counters when it was deferred, as JSON."""

    disk_id: int
    kind: Kind
    day: int
    source: Source
    reason: str | None = None
    until_day: int | None = None
    counters: str | None = None
    actor: str | None = None
    recorded_at: int | None = None
    voided_at: int | None = None
    voided_by: str | None = None
    id: int | None = None


_COLUMNS = ", ".join(field.name for field in fields(Event))


def observe_failure(store: Store, disk_id: int, day: int, source: Source) -> None:
    """Keep the first day on which this source called the disk failed.

    Voiding an entry dismisses what was seen until then; a later sighting counts again.
    """
    mine = "disk_id = ?1 AND kind = 'failed' AND source = ?3"
    with store.write():
        if store.value(
            f"""SELECT 1 FROM events WHERE {mine} AND day <= ?2
                AND (voided_at IS NULL OR voided_at / 86400 >= ?2)""",
            disk_id,
            day,
            source,
        ):
            return
        key = (disk_id, day, source)
        moved = store.conn.execute(
            f"UPDATE events SET day = ?2 WHERE {mine} AND voided_at IS NULL", key
        )
        if not moved.rowcount:
            store.conn.execute(
                "INSERT INTO events (disk_id, kind, day, source) VALUES (?1, 'failed', ?2, ?3)", key
            )


def add(store: Store, event: Event) -> tuple[int, bool]:
    """The entry's number, and whether it is new: the same entry twice is stored once.

    A ticket that was voided stays voided when its export is read again.
    """
    with store.write():
        held = store.value(
            """SELECT id FROM events WHERE disk_id = ? AND kind = ? AND source = ? AND day = ?
               AND until_day IS ? AND counters IS ? AND (voided_at IS NULL OR source = 'ticket')""",
            event.disk_id,
            event.kind,
            event.source,
            event.day,
            event.until_day,
            event.counters,
        )
        if held is not None:
            return held, False
        table = store.db.table("events").insert(asdict(event))
        assert table.last_rowid is not None
        return table.last_rowid, True


def restore(store: Store, event: Event) -> None:
    """Take in an entry from an export, struck out or not, whatever arrived before it."""
    with store.write():
        if event.recorded_at is None and event.voided_at is None:
            return observe_failure(store, event.disk_id, event.day, event.source)
        if event.voided_at is not None and event.recorded_at is None:
            # The readings that it dismissed may have been imported first.
            store.conn.execute(
                """UPDATE events SET voided_at = ?, voided_by = ? WHERE disk_id = ? AND day = ?
                   AND kind = 'failed' AND source = ? AND voided_at IS NULL""",
                (event.voided_at, event.voided_by, event.disk_id, event.day, event.source),
            )
        held = (replace(other, id=None) for other in of_disks(store, [event.disk_id]))
        if event not in held:
            store.db.table("events").insert(asdict(event))
    return None


def void(store: Store, event_id: int, actor: str, at: int) -> Event | None:
    """Strike out an entry. None if there is no such entry still standing."""
    with store.write():
        rows = store.rows(
            f"""UPDATE events SET voided_at = ?, voided_by = ?
                WHERE id = ? AND voided_at IS NULL RETURNING {_COLUMNS}""",
            at,
            actor,
            event_id,
        )
    return Event(*rows[0]) if rows else None


def standing(store: Store, day: int) -> list[Event]:
    """Entries up to a day that were not voided, oldest first."""
    rows = store.rows(
        f"""SELECT {_COLUMNS} FROM events WHERE day <= ? AND voided_at IS NULL
            ORDER BY day, recorded_at, source, id""",
        day,
    )
    return [Event(*row) for row in rows]


def of_disks(store: Store, disk_ids: list[int]) -> list[Event]:
    """Every entry for these disks, voided ones too, oldest first."""
    rows = store.rows(
        f"SELECT {_COLUMNS} FROM events WHERE disk_id IN {AMONG} ORDER BY day, id", among(disk_ids)
    )
    return [Event(*row) for row in rows]
