"""Named facts about the database as a whole."""

from healthcheck.store.database import Store


def get(store: Store, name: str) -> str | None:
    value: str | None = store.value("SELECT value FROM facts WHERE name = ?", name)
    return value


def put(store: Store, name: str, value: str) -> None:
    store.conn.execute("INSERT OR REPLACE INTO facts VALUES (?, ?)", (name, value))


def advance(store: Store, name: str) -> None:
    """Count one more change."""
    put(store, name, str(int(get(store, name) or 0) + 1))


def is_simulated(store: Store) -> bool:
    return get(store, "simulated") is not None
