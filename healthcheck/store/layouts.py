"""A layer's groups as JSON. Each distinct layout is stored once, under the hash of its text."""

from collections.abc import Collection, Iterable, Mapping
from functools import cached_property
from typing import Any

import orjson

from collectors.records import Group, Member
from healthcheck.store.database import Store, content_id


class StoredLayout:
    """Decodes only as much as is asked of it, because most callers want a few arrays of many."""

    def __init__(self, text: str) -> None:
        self._text = text

    @cached_property
    def groups(self) -> tuple[Group, ...]:
        return as_groups(orjson.loads(self._text))

    @cached_property
    def _outline(self) -> tuple[frozenset[int | None], bool]:
        groups = orjson.loads(self._text)
        named = frozenset([member["disk_id"] for group in groups for member in group["members"]])
        return named, any(group.get("domain") for group in groups)

    @property
    def disk_ids(self) -> frozenset[int | None]:
        return self._outline[0]

    @property
    def clustered(self) -> bool:
        return self._outline[1]


# An id names the same text for ever and in every home, so what is kept here cannot grow stale.
_current: Mapping[int | None, StoredLayout] = {}


def add(store: Store, groups: Iterable[Group]) -> int:
    text = as_text(groups)
    layout_id = content_id(text)
    store.conn.execute("INSERT OR IGNORE INTO layouts VALUES (?, ?)", (layout_id, text))
    return layout_id


def read(store: Store, layout_id: int | None) -> StoredLayout:
    """None gives a layout with no groups."""
    if layout_id is None:
        return StoredLayout("[]")
    sql = "SELECT groups FROM layouts WHERE id = ?"
    return _current.get(layout_id) or StoredLayout(store.value(sql, layout_id))


def read_current(
    store: Store, layout_ids: Collection[int | None]
) -> Mapping[int | None, StoredLayout]:
    """The whole fleet's layouts, which stay decoded until others take their place."""
    global _current
    _current = found = {layout_id: read(store, layout_id) for layout_id in layout_ids}
    return found


def as_text(groups: Iterable[Group]) -> str:
    return orjson.dumps(list(groups)).decode()


def as_groups(layout: Any) -> tuple[Group, ...]:
    return tuple(
        Group(
            **group
            | {
                "tolerates": tuple(group["tolerates"]),
                "members": tuple(Member(**member) for member in group["members"]),
            }
        )
        for group in layout
    )
