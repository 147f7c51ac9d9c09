"""Issued weeks, and what each advised."""

from collections.abc import Iterable
from dataclasses import astuple, dataclass
from typing import Literal

from healthcheck.store.database import Store

ListName = Literal["work", "backlog", "deferred", "watch"]


@dataclass(frozen=True, slots=True)
class Week:
    """`hashes` is JSON: the SHA-256 of each archived file, by name."""

    monday: int
    day: int
    issued_at: int
    run_id: int
    verdict: str
    expected_failures: float
    hashes: str


@dataclass(frozen=True, slots=True)
class Advice:
    monday: int
    disk_id: int
    list: ListName
    finding: str
    risk: float | None


def issued(store: Store, day: int | None = None) -> list[Week]:
    """The weeks issued as of a day or earlier, oldest first."""
    rows = store.rows("SELECT * FROM weeks WHERE coalesce(day <= ?, true) ORDER BY monday", day)
    return [Week(*row) for row in rows]


def find(store: Store, monday: int) -> Week | None:
    rows = store.rows("SELECT * FROM weeks WHERE monday = ?", monday)
    return Week(*rows[0]) if rows else None


def advice(store: Store, day: int) -> list[Advice]:
    """The last week's whole advice, and a year of swaps advised and warnings before failures."""
    rows = store.rows(
        """SELECT advice.* FROM weeks CROSS JOIN advice USING (monday)
           WHERE day BETWEEN ?1 - 365 AND ?1 AND (list != 'watch' OR day > ?1 - 15
             OR disk_id IN (SELECT disk_id FROM events WHERE kind = 'failed'))
           ORDER BY monday""",
        day,
    )
    return [Advice(*row) for row in rows]


def add(store: Store, week: Week, given: Iterable[Advice]) -> None:
    with store.write():
        store.conn.execute("INSERT INTO weeks VALUES (?, ?, ?, ?, ?, ?, ?)", astuple(week))
        store.conn.executemany("INSERT INTO advice VALUES (?, ?, ?, ?, ?)", map(astuple, given))
