"""What was seen to happen to each disk, and what operators and tickets recorded."""

from collections.abc import Iterable
from dataclasses import astuple, dataclass, fields, replace
from typing import Literal, get_args

from collectors.records import EntryKind
from healthcheck.clock import DAY
from healthcheck.store.database import AMONG, Store, among

# A poll did not find it, got an error from it, or got no answer in time.
Absence = Literal["vanished", "unreadable", "unresponsive"]
# Its RAID layer stopped using it; did so with another disk in its seat already; was told to; or
# uses it again.
Standing = Literal["dropped", "relieved", "leaving", "rejoined"]
Kind = Literal[EntryKind, Absence, Standing]
EventSource = Literal["drive", "raid", "history", "operator", "ticket", "poll"]
ABSENCES: tuple[str, ...] = get_args(Absence)
STANDINGS: tuple[str, ...] = get_args(Standing)
CLOSINGS = ("replaced", "retired")


@dataclass(frozen=True, slots=True)
class Event:
    """`counters` is the disk's error counters when it was deferred, as JSON.

    `at` is its time, where more than the day is known. `since` is when a poll last saw the disk
    without this trouble.
    """

    disk_id: int
    kind: Kind
    day: int
    source: EventSource
    reason: str | None = None
    until_day: int | None = None
    counters: str | None = None
    actor: str | None = None
    recorded_at: int | None = None
    voided_at: int | None = None
    voided_by: str | None = None
    id: int | None = None
    at: int | None = None
    since: int | None = None

    @property
    def moment(self) -> int:
        """With only a day to go on, a failure comes before all else that day, and a swap after."""
        if self.at is not None:
            return self.at
        return self.day * DAY + (0 if self.kind == "failed" else DAY - 1)


_COLUMNS = ", ".join(field.name for field in fields(Event))


def observe_failure(
    store: Store, disk_id: int, day: int, source: EventSource, at: int | None = None
) -> None:
    """Keep the first time at which this source called the disk failed.

    Voiding an entry dismisses what was seen until then; a later sighting counts again.
    """
    mine = "disk_id = ?1 AND kind = 'failed' AND source = ?3"
    key = (disk_id, day, source, at)
    with store.write():
        if store.value(
            f"""SELECT 1 FROM events WHERE {mine} AND iif(voided_at IS NULL,
                  day < ?2 OR (day = ?2 AND coalesce(at <= ?4, true)),
                  ?2 BETWEEN day AND voided_at / {DAY})""",
            *key,
        ):
            return
        moved = store.conn.execute(
            f"UPDATE events SET day = ?2, at = ?4 WHERE {mine} AND voided_at IS NULL", key
        )
        if not moved.rowcount:
            insert(store, Event(disk_id, "failed", day, source, at=at))


def insert(store: Store, event: Event) -> int:
    number: int = store.value(
        f"INSERT INTO events ({_COLUMNS}) VALUES ({', '.join('?' * len(fields(Event)))}) "
        "RETURNING id",
        *astuple(event),
    )
    return number


def add(store: Store, event: Event) -> tuple[int, bool]:
    """The entry's number, and whether it is new: the same entry twice is stored once.

    A ticket that was voided stays voided when its file is read again. An operator's entry is new
    if it says something else than the last, or if the disk has been read in between.
    """
    with store.write():
        held = [
            other
            for other in of_disks(store, [event.disk_id])
            if (other.kind, other.source, other.day) == (event.kind, event.source, event.day)
        ]
        if event.source == "ticket":
            held = [other for other in held if other.until_day == event.until_day]
        else:
            held = [other for other in held if other.voided_at is None][-1:]
            held = [other for other in held if _repeats(store, event, other)]
        if held and held[0].id is not None:
            return held[0].id, False
        return insert(store, event), True


def _repeats(store: Store, new: Event, old: Event) -> bool:
    same = (new.until_day, new.counters) == (old.until_day, old.counters)
    sql = "SELECT 1 FROM readings WHERE day = ? AND disk_id = ? AND at > ?"
    overtaken = new.kind in CLOSINGS and store.value(sql, old.day, old.disk_id, old.moment)
    return same and new.reason in (None, old.reason) and not overtaken


def restore(store: Store, event: Event) -> None:
    """Take in an event from an export, struck out or not, whatever arrived before it."""
    if event.at is None and event.recorded_at and event.recorded_at // DAY == event.day:
        event = replace(event, at=event.recorded_at)
    with store.write():
        if event.kind == "failed" and event.recorded_at is None:
            if event.voided_at is None:
                return observe_failure(store, event.disk_id, event.day, event.source, event.at)
            # The readings that it dismissed may have been imported first.
            store.conn.execute(
                """UPDATE events SET voided_at = ?, voided_by = ?, at = ? WHERE disk_id = ?
                   AND day = ? AND kind = 'failed' AND source = ? AND voided_at IS NULL""",
                (
                    *(event.voided_at, event.voided_by, event.at),
                    *(event.disk_id, event.day, event.source),
                ),
            )
        if event not in (replace(other, id=None) for other in of_disks(store, [event.disk_id])):
            insert(store, event)
    return None


def find(store: Store, event_id: int) -> Event | None:
    return next(iter(_where(store, "id = ?", event_id)), None)


def void(store: Store, event_id: int, actor: str, at: int) -> None:
    sql = "UPDATE events SET voided_at = ?, voided_by = ? WHERE id = ?"
    store.conn.execute(sql, (at, actor, event_id))


def up_to(store: Store, day: int, until: int) -> list[Event]:
    """Every event by then, voided ones too, oldest first."""
    return _where(store, "iif(at IS NULL, day <= ?, at <= ?)", day, until)


def of_disks(store: Store, disk_ids: Iterable[int]) -> list[Event]:
    """Every event of these disks, voided ones too, oldest first."""
    return _where(store, f"disk_id IN {AMONG}", among(disk_ids))


def made_by(store: Store, actor: str, since: int) -> list[Event]:
    """An operator's entries since then that still stand, oldest first."""
    condition = "actor = ? AND recorded_at >= ? AND source = 'operator' AND voided_at IS NULL"
    return _where(store, condition, actor, since)


def disks_with(store: Store, kinds: Iterable[str]) -> set[int]:
    rows = store.rows(f"SELECT DISTINCT disk_id FROM events WHERE kind IN {AMONG}", among(kinds))
    return {disk_id for (disk_id,) in rows}


def publish(store: Store, failures: Iterable[tuple[int, int, str]]) -> None:
    """Replace the (disk id, day, source) rows that the `failures` view adds to recorded ones."""
    with store.write():
        store.conn.execute("DELETE FROM concluded_failures")
        store.conn.executemany("INSERT INTO concluded_failures VALUES (?, ?, ?)", failures)


def _where(store: Store, condition: str, *parameters: object) -> list[Event]:
    rows = store.rows(f"SELECT {_COLUMNS} FROM events WHERE {condition} ORDER BY id", *parameters)
    return sorted((Event(*row) for row in rows), key=lambda event: event.moment)
