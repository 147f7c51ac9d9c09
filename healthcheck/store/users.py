"""The dashboard's users, and their sign-ins."""

from dataclasses import astuple, dataclass, field

from healthcheck.store.database import Store


@dataclass(frozen=True, slots=True)
class User:
    name: str
    role: str
    password_hash: str = field(repr=False)


def add(store: Store, user: User) -> bool:
    """False if the name is taken."""
    sql = "INSERT OR IGNORE INTO users VALUES (?, ?, ?)"
    return bool(store.conn.execute(sql, astuple(user)).rowcount)


def change(store: Store, user: User) -> None:
    """Also signs the user out everywhere."""
    with store.write():
        sql = "UPDATE users SET role = ?2, password_hash = ?3 WHERE name = ?1"
        store.conn.execute(sql, astuple(user))
        store.conn.execute("DELETE FROM logins WHERE user = ?", (user.name,))


def remove(store: Store, name: str) -> None:
    store.conn.execute("DELETE FROM users WHERE name = ?", (name,))


def find(store: Store, name: str) -> User | None:
    rows = store.rows("SELECT * FROM users WHERE name = ?", name)
    return User(*rows[0]) if rows else None


def everyone(store: Store) -> list[User]:
    return [User(*row) for row in store.rows("SELECT * FROM users ORDER BY name")]


def add_login(store: Store, digest: str, name: str | None, now: int, expires_at: int) -> None:
    with store.write():
        store.conn.execute("DELETE FROM logins WHERE expires_at <= ?", (now,))
        store.conn.execute("INSERT INTO logins VALUES (?, ?, ?)", (digest, name, expires_at))


def signed_in(store: Store, digest: str, now: int) -> tuple[str, str] | None:
    """A sign-in's name and role. A guest's ends as soon as there is a real user."""
    rows = store.rows(
        """SELECT coalesce(name, 'guest'), coalesce(role, 'operator')
           FROM logins LEFT JOIN users ON name = user WHERE digest = ? AND expires_at > ?
           AND (name IS NOT NULL OR (user IS NULL AND NOT EXISTS (SELECT 1 FROM users)))""",
        digest,
        now,
    )
    return rows[0] if rows else None


def remove_login(store: Store, digest: str) -> None:
    store.conn.execute("DELETE FROM logins WHERE digest = ?", (digest,))
