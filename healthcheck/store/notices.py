"""The events that people have been told of."""

from collections.abc import Collection

from healthcheck.clock import DAY
from healthcheck.store.database import AMONG, Store, among

# An event that comes back sooner than this is the same event.
OVER_AFTER = DAY


def observe(store: Store, keys: Collection[str], at: int) -> set[str]:
    """Record that exactly these events hold now, and return those that are new."""
    present = among(keys)
    with store.write():
        store.conn.execute("DELETE FROM notices WHERE ended_at <= ?", (at - OVER_AFTER,))
        store.conn.execute(
            f"UPDATE notices SET ended_at = iif(key IN {AMONG}, NULL, coalesce(ended_at, ?))",
            (present, at),
        )
        new = store.rows(
            "INSERT OR IGNORE INTO notices SELECT value, NULL FROM json_each(?) RETURNING key",
            present,
        )
    return {key for (key,) in new}
