"""RAID groups as each host's RAID layers reported them over time."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass

import orjson

from collectors.layers import LOCAL_USE
from collectors.records import Group
from healthcheck.clock import DAY
from healthcheck.store import events, facts, layouts
from healthcheck.store.database import AMONG, Store, among
from healthcheck.store.events import STANDINGS, Event, Standing
from healthcheck.store.layouts import as_groups

_LAYER = "array = ?1 AND host = ?2 AND layer = ?3"
# Of a disk's several seats, the one listed first here speaks for it.
_WORST_FIRST: tuple[Standing, ...] = ("dropped", "relieved", "leaving", "rejoined")


@dataclass(frozen=True, slots=True)
class RaidState:
    """The latest word of one RAID layer on one host, given `at` a time.

    If that could not be understood, `groups` are the last that were, and `seen_at` is earlier.
    """

    array: str
    host: str
    layer: str
    at: int
    seen_at: int | None
    groups: tuple[Group, ...]

    @property
    def understood(self) -> bool:
        return self.seen_at == self.at


@dataclass(frozen=True, slots=True)
class LostGroup:
    """`state` has the one group as it was last seen, and is `at` the time that it went.

    `beside` are the names of the groups that its host had then.
    """

    state: RaidState
    beside: frozenset[str]

    @property
    def name(self) -> str:
        return self.state.groups[0].name


def add_state(
    store: Store, array: str, host: str, layer: str, at: int, groups: Sequence[Group] | None
) -> None:
    """Store a layer's groups, or None if its output was not understood, and note what changed."""
    key, layout_id = (array, host, layer), None
    with store.write():
        if groups is not None:
            layout_id = layouts.add(store, groups)
        sql = f"SELECT layout_id FROM raid_states WHERE {_LAYER} AND at = ?4"
        if store.rows(sql, *key, at) not in ([], [(layout_id,)]):
            # A corrected file that carries only its date answers the refusal of its first version.
            sql = (
                "DELETE FROM polls WHERE array = ? AND host = ? AND at = ? AND outcome = 'refused'"
            )
            store.conn.execute(sql, (array, host, at + 1))
            facts.advance(store, "raid_revision")
        sql = "INSERT OR REPLACE INTO raid_states VALUES (?, ?, ?, ?, ?)"
        store.conn.execute(sql, (*key, at, layout_id))
        if groups is not None and layer != LOCAL_USE:
            _note_changes(store, key, at, groups)
            # A late file also changes what was new in the state after it.
            sql = f"SELECT min(at) FROM raid_states WHERE {_LAYER} AND at > ?4 AND layout_id"
            if following := store.value(sql, *key, at):
                after = layouts.read(store, _understood(store, key, following)[1])
                _note_changes(store, key, following, after.groups)


def _note_changes(store: Store, key: tuple[str, str, str], at: int, now: Sequence[Group]) -> None:
    since, layout_id = _understood(store, key, at - 1)
    before = layouts.read(store, layout_id).groups
    names = {group.name for group in now}
    for group in before:
        if group.name not in names:
            beside = (g.name for state in of_host(store, *key[:2], at - 1) for g in state.groups)
            store.conn.execute(
                "INSERT OR REPLACE INTO lost_groups VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
                (*key, group.name, at, since, layouts.as_text([group]), among(beside)),
            )

    standings = _standings(now)
    whole = {group.name for group in now if group.state == "optimal"}
    if all(member.disk_id for g in now if g.name in whole for member in g.members):
        # A member that a whole group no longer lists has had its data copied to another.
        gone = _standings(group for group in before if group.name in whole).items()
        standings |= {d: "leaving" for d, was in gone if was == "rejoined" and d not in standings}
    noted = dict(
        store.rows(
            f"SELECT disk_id, kind FROM events WHERE kind IN {AMONG} AND at <= ? ORDER BY at, id",
            among(STANDINGS),
            at,
        )
    )
    changed = {d: kind for d, kind in standings.items() if kind != noted.get(d, "rejoined")}
    for disk_id, kind in changed.items():
        if kind != "rejoined" or not _is_out_elsewhere(store, disk_id, at):
            events.insert(store, Event(disk_id, kind, at // DAY, "raid", at=at, since=since))


def _standings(groups: Iterable[Group]) -> dict[int, Standing]:
    found: dict[int, Standing] = {}
    for group in groups:
        for member in group.members if group.tolerates or group.state != "unknown" else ():
            kind: Standing = "rejoined"
            if member.leaving:
                kind = "leaving"
            elif member.state in ("faulty", "missing"):
                kind = "relieved" if group.state == "optimal" else "dropped"
            if member.disk_id is not None:
                known = found.get(member.disk_id, kind)
                found[member.disk_id] = min(kind, known, key=_WORST_FIRST.index)
    return found


def _is_out_elsewhere(store: Store, disk_id: int, at: int) -> bool:
    return any(
        _standings(state.groups).get(disk_id, "rejoined") != "rejoined"
        for state in states(store, at, {disk_id})
        if at - state.at < DAY and state.layer != LOCAL_USE
    )


def states(
    store: Store,
    until: int,
    disk_ids: Collection[int] | None = None,
    arrays: Collection[str | None] = (),
) -> list[RaidState]:
    """Each layer's latest state. With `disk_ids`, only those that name one, or are of `arrays`.

    One part of a cluster brings all the others.
    """
    latest = store.rows(
        "SELECT array, host, layer, max(at) FROM raid_states WHERE at <= ? GROUP BY 1, 2, 3", until
    )
    seen = [(key, at, *_understood(store, tuple(key), at)) for *key, at in latest]
    current = layouts.read_current(store, {layout_id for *_, layout_id in seen})
    found, passed = [], []
    for (array, host, layer), at, seen_at, layout_id in seen:
        layout = current[layout_id]
        if disk_ids is None or array in arrays or not layout.disk_ids.isdisjoint(disk_ids):
            found.append(RaidState(array, host, layer, at, seen_at, layout.groups))
        elif layout.clustered:
            passed.append(RaidState(array, host, layer, at, seen_at, layout.groups))
    clusters = {group.domain for state in found for group in state.groups} - {""}
    return found + [s for s in passed if any(group.domain in clusters for group in s.groups)]


def of_host(store: Store, array: str, host: str, until: int) -> Iterator[RaidState]:
    for layer, at in store.rows(
        """SELECT layer, max(at) FROM raid_states WHERE array = ? AND host = ? AND at <= ?
           GROUP BY layer""",
        array,
        host,
        until,
    ):
        seen_at, layout_id = _understood(store, (array, host, layer), at)
        yield RaidState(array, host, layer, at, seen_at, layouts.read(store, layout_id).groups)


def versions(
    store: Store, key: tuple[str, str, str], name: str, since: int, until: int
) -> Iterator[Group]:
    """Each form in which an (array, host, layer) listed one group between two times."""
    for (text,) in store.rows(
        f"""SELECT groups FROM layouts WHERE id IN (
              SELECT layout_id FROM raid_states WHERE {_LAYER} AND at BETWEEN ?4 AND ?5)""",
        *(*key, since, until),
    ):
        yield from as_groups(group for group in orjson.loads(text) if group["name"] == name)


def lost(store: Store, until: int) -> list[LostGroup]:
    rows = store.rows(
        """SELECT array, host, layer, max(at), seen_at, layout, beside FROM lost_groups
           WHERE at <= ? GROUP BY array, host, layer, name""",
        until,
    )
    return [
        LostGroup(
            RaidState(array, host, layer, at, seen_at, as_groups(orjson.loads(layout))),
            frozenset(orjson.loads(beside)),
        )
        for array, host, layer, at, seen_at, layout, beside in rows
    ]


def _understood(store: Store, key: tuple[str, ...], until: int) -> tuple[int | None, int | None]:
    """The time and the layout's id of the last state up to then that could be understood."""
    rows = store.rows(
        f"""SELECT at, layout_id FROM raid_states
            WHERE {_LAYER} AND at <= ?4 AND layout_id IS NOT NULL ORDER BY at DESC LIMIT 1""",
        *key,
        until,
    )
    return rows[0] if rows else (None, None)
