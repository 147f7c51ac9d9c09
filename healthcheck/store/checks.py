"""Who asked whether a disk was safe to pull, and what they were told."""

from healthcheck.clock import DAY
from healthcheck.store.database import Store

# Long enough to copy a disk to a spare.
_SWAP_TAKES = 7 * DAY


def add(store: Store, disk_id: int, at: int, answer: str, actor: str) -> None:
    store.conn.execute(
        "INSERT OR REPLACE INTO checks VALUES (?, ?, ?, ?)", (disk_id, at, answer, actor)
    )


def of_disk(store: Store, disk_id: int) -> list[tuple[int, str, str]]:
    return store.rows("SELECT at, answer, actor FROM checks WHERE disk_id = ? ORDER BY at", disk_id)


def being_swapped(store: Store, at: int) -> set[int]:
    """The disks that someone was cleared to pull lately, or has recorded as taken out."""
    rows = store.rows(
        """SELECT disk_id FROM checks WHERE answer = 'safe' AND at BETWEEN ?1 AND ?2
           UNION SELECT disk_id FROM events WHERE kind IN ('replaced', 'retired')
           AND voided_at IS NULL AND day BETWEEN ?1 / 86400 AND ?2 / 86400""",
        at - _SWAP_TAKES,
        at,
    )
    return {disk_id for (disk_id,) in rows}
