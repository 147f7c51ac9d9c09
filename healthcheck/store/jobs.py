"""Each period of each scheduled job, and how it went."""

from dataclasses import astuple, dataclass
from typing import Literal

from healthcheck.store.database import Store


@dataclass(frozen=True, slots=True)
class Attempt:
    """`attempts` counts the job's tries since it last succeeded."""

    name: str
    period: str
    state: Literal["running", "done", "failed"]
    attempts: int
    started_at: int
    finished_at: int | None = None
    detail: str = ""


def save(store: Store, attempt: Attempt) -> None:
    store.conn.execute("INSERT OR REPLACE INTO jobs VALUES (?, ?, ?, ?, ?, ?, ?)", astuple(attempt))


def is_done(store: Store, name: str, period: str) -> bool:
    sql = "SELECT 1 FROM jobs WHERE name = ? AND period = ? AND state = 'done'"
    return bool(store.value(sql, name, period))


def latest(store: Store) -> dict[str, Attempt]:
    """By order of writing, which a change of the clock cannot upset."""
    rows = store.rows(
        "SELECT * FROM jobs WHERE rowid IN (SELECT max(rowid) FROM jobs GROUP BY name)"
    )
    return {row[0]: Attempt(*row) for row in rows}


def last_successes(store: Store) -> dict[str, int]:
    return dict(
        store.rows("SELECT name, max(finished_at) FROM jobs WHERE state = 'done' GROUP BY 1")
    )


def prune(store: Store, before: int) -> None:
    store.conn.execute(
        """DELETE FROM jobs WHERE started_at < ? AND rowid NOT IN (
             SELECT max(rowid) FROM jobs GROUP BY name, state)""",
        (before,),
    )
