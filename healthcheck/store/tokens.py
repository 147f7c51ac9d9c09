"""API tokens, of which only a hash is kept."""

from dataclasses import astuple, dataclass

from healthcheck.store.database import Store

_COLUMNS = "name, role, array, created_at, expires_at"


@dataclass(frozen=True, slots=True)
class Token:
    """An agent's token is for one `array`."""

    name: str
    role: str
    array: str | None
    created_at: int
    expires_at: int | None


def add(store: Store, token: Token, digest: str) -> bool:
    """False if the name is taken."""
    sql = "INSERT INTO tokens VALUES (?, ?, ?, ?, ?, ?) ON CONFLICT (name) DO NOTHING"
    return bool(store.conn.execute(sql, (*astuple(token), digest)).rowcount)


def find(store: Store, digest: str, now: int) -> Token | None:
    sql = f"SELECT {_COLUMNS} FROM tokens WHERE digest = ? AND coalesce(expires_at > ?, true)"
    rows = store.rows(sql, digest, now)
    return Token(*rows[0]) if rows else None


def every(store: Store) -> list[Token]:
    return [Token(*row) for row in store.rows(f"SELECT {_COLUMNS} FROM tokens ORDER BY name")]


def remove(store: Store, name: str) -> bool:
    return bool(store.conn.execute("DELETE FROM tokens WHERE name = ?", (name,)).rowcount)
