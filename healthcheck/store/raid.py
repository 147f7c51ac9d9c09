"""RAID groups as each host's RAID layers reported them over time."""

from collections.abc import Sequence
from dataclasses import dataclass

import orjson

from collectors.records import Group, Member
from healthcheck.clock import DAY
from healthcheck.store import events
from healthcheck.store.database import Store, content_id


@dataclass(frozen=True, slots=True)
class RaidState:
    """The latest word of one RAID layer on one host.

    If that was not `understood`, `groups` are the last that were, and their state is out of date.
    """

    array: str
    host: str
    layer: str
    at: int
    understood: bool
    groups: tuple[Group, ...]


def add_state(
    store: Store, array: str, host: str, layer: str, at: int, groups: Sequence[Group] | None
) -> None:
    """Store a layer's groups, or None if its output was not understood. Faulty members failed."""
    layout_id = None
    with store.write():
        if groups is not None:
            text = orjson.dumps(list(groups)).decode()
            layout_id = content_id(text)
            store.conn.execute("INSERT OR IGNORE INTO layouts VALUES (?, ?)", (layout_id, text))
        store.conn.execute(
            "INSERT OR REPLACE INTO raid_states VALUES (?, ?, ?, ?, ?)",
            (array, host, layer, at, layout_id),
        )
        for group in groups or ():
            for member in group.members:
                if member.state == "faulty" and member.disk_id is not None:
                    events.observe_failure(store, member.disk_id, at // DAY, "raid")


def states(store: Store, moment: int, arrays: set[str] | None = None) -> list[RaidState]:
    """Each layer's latest state at a moment."""
    latest = store.rows(
        """SELECT array, host, layer, max(at), layout_id IS NOT NULL FROM raid_states
           WHERE at <= ? GROUP BY array, host, layer""",
        moment,
    )
    found = []
    for array, host, layer, at, understood in latest:
        if arrays is not None and array not in arrays:
            continue
        text = store.value(
            """SELECT groups FROM raid_states JOIN layouts ON layouts.id = layout_id
               WHERE array = ? AND host = ? AND layer = ? AND at <= ? ORDER BY at DESC LIMIT 1""",
            array,
            host,
            layer,
            at,
        )
        groups = tuple(
            Group(
                group["name"],
                group["level"],
                group["state"],
                tuple(group["tolerates"]),
                tuple(Member(**member) for member in group["members"]),
            )
            for group in orjson.loads(text or "[]")
        )
        found.append(RaidState(array, host, layer, at, bool(understood), groups))
    return found
