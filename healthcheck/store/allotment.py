"""Which disks got the week's capacity, kept so that one array's report need not load the fleet."""

from collections.abc import Iterable

import orjson

from healthcheck.store import facts
from healthcheck.store.database import Store, content_id


def fingerprint(store: Store, day: int, run_key: str, settings: str) -> int:
    """Changes with anything that bears on the choice. Issuing the day's own week does not."""
    state = store.rows(
        """SELECT (SELECT max(id) FROM polls), (SELECT count(*) + count(voided_at) FROM events),
                  (SELECT count(*) FROM weeks WHERE day < ?),
                  (SELECT value FROM facts WHERE name = 'inventory_revision')""",
        day,
    )
    return content_id([run_key, settings, state])


def find(store: Store, key: int) -> frozenset[int] | None:
    held, disk_ids = orjson.loads(facts.get(store, "allotment") or "[null, []]")
    return frozenset(disk_ids) if held == key else None


def save(store: Store, key: int, disk_ids: Iterable[int]) -> None:
    facts.put(store, "allotment", orjson.dumps([key, sorted(disk_ids)]).decode())
