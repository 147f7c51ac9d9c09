"""Who asked whether a disk was safe to pull, what they were told, and the holds that they took."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import orjson

from collectors.records import Group
from healthcheck.store.database import Store, among
from healthcheck.store.layouts import as_groups

# An array, its host, the layer, when it was seen, and the group.
HeldGroup = tuple[str, str, str, int, Group]


@dataclass(frozen=True, slots=True)
class Hold:
    """`partners` shared a group with the disk when it was cleared."""

    id: int
    disk_id: int
    at: int
    actor: str
    partners: frozenset[int]
    released_at: int | None
    released_by: str | None


class Asking(NamedTuple):
    at: int
    answer: str
    actor: str
    why: str


def add(store: Store, disk_id: int, asking: Asking) -> None:
    store.conn.execute("INSERT OR REPLACE INTO checks VALUES (?, ?, ?, ?, ?)", (disk_id, *asking))


def of_disk(store: Store, disk_id: int) -> list[Asking]:
    sql = "SELECT at, answer, actor, why FROM checks WHERE disk_id = ? ORDER BY at"
    return [Asking(*row) for row in store.rows(sql, disk_id)]


def add_hold(
    store: Store,
    disk_id: int,
    at: int,
    actor: str,
    partners: Iterable[int],
    groups: Iterable[HeldGroup] = (),
) -> None:
    store.conn.execute(
        "INSERT INTO holds VALUES (NULL, ?, ?, ?, ?, NULL, NULL, ?)",
        (disk_id, at, actor, among(sorted(partners)), among(groups)),
    )


def held_groups(store: Store, hold: Hold) -> list[HeldGroup]:
    """The disk's groups as they were when it was cleared."""
    kept = orjson.loads(store.value("SELECT groups FROM holds WHERE id = ?", hold.id))
    return [
        (array, host, layer, at, as_groups([group])[0]) for array, host, layer, at, group in kept
    ]


def release(store: Store, disk_id: int, at: int, actor: str) -> None:
    store.conn.execute(
        """UPDATE holds SET released_at = max(at, ?), released_by = ?
           WHERE disk_id = ? AND released_at IS NULL""",
        (at, actor, disk_id),
    )


def holds(store: Store, until: int | None = None) -> list[Hold]:
    """All that were taken by then, oldest first."""
    rows = store.rows(
        """SELECT id, disk_id, at, actor, partners, released_at, released_by FROM holds
           WHERE coalesce(at <= ?, true) ORDER BY id""",
        until,
    )
    return [
        Hold(number, disk_id, at, actor, frozenset(orjson.loads(partners)), *released)
        for number, disk_id, at, actor, partners, *released in rows
    ]
