"""Whether the database file is sound."""

from healthcheck.store.database import Store


def damage(store: Store) -> str | None:
    """SQLite's first complaint, if it has one."""
    answer: str = store.value("PRAGMA quick_check(1)")
    return None if answer == "ok" else " ".join(answer.split())
