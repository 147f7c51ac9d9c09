"""Opening the database, its migrations, and transactions."""

import hashlib
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import orjson

from collectors.errors import HealthcheckError

if TYPE_CHECKING:
    from sqlite_utils import Database

MIGRATIONS = sorted((Path(__file__).parent / "schema").glob("*.sql"))
LOCK_WAIT_SECONDS = 60
# For STRICT tables, and for JSON functions in every build.
_OLDEST_SQLITE = (3, 38)
# For `column IN {AMONG}`, with `among(ids)` as its parameter.
AMONG = "(SELECT value FROM json_each(?))"

_ADVICE = {
    "SQLITE_BUSY": "is locked by another program; try again when it has finished",
    "SQLITE_FULL": "cannot grow, because its disk is full; free some space and run this again",
    "SQLITE_IOERR": "cannot be read or written; check its disk for errors and free space",
    "SQLITE_READONLY": "is read-only; check the owner, mode and mount of its folder",
    "SQLITE_CANTOPEN": "cannot be opened; check the owner, mode and mount of its folder",
    "SQLITE_CORRUPT": "is corrupt; run `healthcheck restore` with your latest backup",
    "SQLITE_NOTADB": "is corrupt or not a database; run `healthcheck restore` with a backup",
}


class StoreError(HealthcheckError):
    """The database cannot be used. Whatever was committed before is intact."""


class LostDatabaseError(StoreError):
    """There was a database, and now there is none."""


class Store:
    """One connection. Only modules of this package touch `conn` and `db`."""

    def __init__(self, conn: sqlite3.Connection) -> None:
        self.conn = conn

    @cached_property
    def db(self) -> "Database":
        # Late, because sqlite-utils loads pandas, which commands that only read do not need.
        from sqlite_utils import Database

        return Database(self.conn, execute_plugins=False)

    def write(self) -> Any:
        """All or nothing. Takes the write lock first, so that reads inside it stay true."""
        return self._transaction("BEGIN IMMEDIATE")

    def snapshot(self) -> Any:
        """Every read inside sees one state of the database, whoever writes meanwhile."""
        return self._transaction("BEGIN")

    @contextmanager
    def _transaction(self, begin: str) -> Iterator[None]:
        if self.conn.in_transaction:
            yield
            return
        self.conn.execute(begin)
        try:
            yield
            self.conn.commit()
        except BaseException:
            self.conn.rollback()
            raise

    def rows(self, sql: str, *parameters: object) -> list[Any]:
        return self.conn.execute(sql, parameters).fetchall()

    def wide_rows(self, columns: Iterable[str], source: str, *parameters: object) -> Iterator[Any]:
        """Rows of many columns are fetched sooner as JSON. A float keeps 15 digits."""
        found = self.rows(f"SELECT json_array({', '.join(columns)}) FROM {source}", *parameters)
        return (orjson.loads(text) for (text,) in found)

    def value(self, sql: str, *parameters: object) -> Any:
        """The first column of the first row, or None."""
        row = self.conn.execute(sql, parameters).fetchone()
        return None if row is None else row[0]


def _check_sqlite() -> None:
    if sqlite3.sqlite_version_info < _OLDEST_SQLITE:
        raise StoreError(
            f"this Python uses SQLite {sqlite3.sqlite_version}, and "
            f"{'.'.join(map(str, _OLDEST_SQLITE))} or later is needed. Install storage-healthcheck "
            "with a Python that brings its own, such as uv's or conda's, or run its container"
        )


@contextmanager
def connect(
    path: Path, *, write: bool = False, wait: float = LOCK_WAIT_SECONDS, existing: bool = False
) -> Iterator[Store]:
    """Open the database at the current schema.

    A writer makes an absent one and a reader finds it empty, unless it must be an `existing` one.
    """
    # Late, because it is built on this module.
    from healthcheck.store import redecode

    _check_sqlite()
    # Before SQLite sees it, which would discard the log beside an empty file.
    if existing and not (path.exists() and path.stat().st_size):
        raise LostDatabaseError(f"{path} is {'empty' if path.exists() else 'missing'}")
    try:
        if write:
            path.parent.mkdir(parents=True, exist_ok=True, mode=0o750)
        target = path if write or path.exists() else ":memory:"
        conn = sqlite3.connect(target, timeout=wait, isolation_level=None)
        try:
            store = Store(conn)
            if existing and not store.value("SELECT count(*) FROM sqlite_schema"):
                raise LostDatabaseError(f"{path} is empty")
            _migrate(store, path)
            conn.execute("PRAGMA foreign_keys = ON")
            conn.execute("PRAGMA temp_store = MEMORY")
            conn.execute("PRAGMA cache_size = -65536")
            conn.execute("PRAGMA journal_size_limit = 134217728")
            if write or redecode.is_outdated(store):
                redecode.catch_up(store)
            conn.execute(f"PRAGMA query_only = {not write}")
            yield store
            if write:
                redecode.catch_up(store)
        finally:
            conn.close()
    except sqlite3.Error as error:
        code = "_".join(getattr(error, "sqlite_errorname", "").split("_")[:2])
        if code not in _ADVICE:
            raise
        raise StoreError(f"{path} {_ADVICE[code]}") from error


def _migrate(store: Store, path: Path) -> None:
    applied = set()
    tables = store.rows("SELECT name FROM sqlite_schema WHERE type = 'table'")
    if ("_sqlite_migrations",) in tables:
        applied = {name for (name,) in store.rows("SELECT name FROM _sqlite_migrations")}
    known = {script.stem for script in MIGRATIONS}
    if applied - known or store.value("PRAGMA user_version") > len(known):
        raise StoreError(
            f"{path} was written by a newer storage-healthcheck and was left untouched; upgrade"
        )
    if applied == known:
        return
    if tables and not applied:
        raise StoreError(f"{path} belongs to another program and was left untouched")
    from sqlite_utils import Migrations

    migrations = Migrations("healthcheck")
    for script in MIGRATIONS:
        migrations(name=script.stem)(partial(_run_script, script))  # type: ignore[type-var]
    store.conn.execute("PRAGMA page_size = 16384")
    store.db.enable_wal()
    with store.write():
        migrations.apply(store.db)
        store.conn.execute(f"PRAGMA user_version = {len(known)}")


def _run_script(script: Path, db: "Database") -> None:
    # A statement ends with its line. sqlite-utils would test for that at every character.
    for statement in script.read_text(encoding="utf-8").split(";\n"):
        db.execute(statement)


def among(values: Iterable[object]) -> str:
    return orjson.dumps(list(values)).decode()


def content_id(content: Sequence[object] | str) -> int:
    """A 62-bit key that is the same in every home."""
    return int.from_bytes(hashlib.blake2b(orjson.dumps(content), digest_size=8).digest()) >> 2
