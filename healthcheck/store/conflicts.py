"""Identities and locations that do not add up."""

from collections.abc import Iterable

from healthcheck.store import paths
from healthcheck.store.database import Store
from healthcheck.words import first_few

_NAMED = 4
_SHARED_SERIALS = """
    SELECT min(serial), group_concat(model || coalesce(' (' || wwn || ')', ''), char(10))
    FROM disks GROUP BY serial_key HAVING count(*) > 1"""
_SHARED_WWNS = """
    SELECT wwn, group_concat(serial, char(10)) FROM disks
    WHERE wwn IS NOT NULL GROUP BY wwn HAVING count(DISTINCT serial_key) > 1"""


def replace(store: Store, array: str, host: str, found: Iterable[str]) -> None:
    with store.write():
        store.conn.execute("DELETE FROM conflicts WHERE array = ? AND host = ?", (array, host))
        store.conn.executemany(
            "INSERT OR IGNORE INTO conflicts VALUES (?, ?, ?)",
            ((array, host, sentence) for sentence in found),
        )


def sentences(store: Store) -> list[str]:
    """Those of each host's latest poll, then those among all known disks."""
    found = [text for (text,) in store.rows("SELECT DISTINCT sentence FROM conflicts ORDER BY 1")]
    for rows, sentence in (
        (
            store.rows(_SHARED_SERIALS),
            "Serial {} belongs to more than one disk, and they are kept apart: {}.",
        ),
        (
            store.rows(_SHARED_WWNS),
            "WWN {} belongs to more than one disk, and they are kept apart: {}.",
        ),
        (
            paths.shared(store),
            "Disk {} answers in more than one array: {}. Hosts that share disks are one array.",
        ),
    ):
        named = ((key, first_few(sorted(lines.split("\n")), _NAMED)) for key, lines in rows)
        found += sorted(sentence.format(*each) for each in named)
    return found
