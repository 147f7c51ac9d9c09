"""Copying the database while it is in use, and readying one to be replaced."""

import sqlite3
from contextlib import closing
from pathlib import Path

from healthcheck.store.database import Store, StoreError, connect

_WAIT_SECONDS = 5


def copy(store: Store, target: Path) -> None:
    """One state of the database, without its sign-ins. Writers are not held up."""
    with closing(sqlite3.connect(target, isolation_level=None)) as conn:
        store.conn.backup(conn)
        conn.execute("DELETE FROM logins")


def verify(path: Path) -> None:
    """Raise unless it is whole and of a schema that we know. An older one is brought up to date."""
    if not path.stat().st_size:
        raise StoreError(f"{path} is empty")
    with connect(path) as store:
        answer = store.value("PRAGMA integrity_check(1)")
    if answer != "ok":
        raise StoreError(f"{path} fails its integrity check: {' '.join(answer.split())}")


def settle(path: Path) -> None:
    """Fold the log into the file, and raise if it is open elsewhere. A corrupt one is left."""
    try:
        with closing(sqlite3.connect(path, _WAIT_SECONDS, isolation_level=None)) as conn:
            conn.execute("PRAGMA locking_mode = EXCLUSIVE")
            conn.execute("BEGIN EXCLUSIVE")
            conn.execute("COMMIT")
            conn.execute("PRAGMA wal_checkpoint(TRUNCATE)")
    except sqlite3.DatabaseError as error:
        if error.sqlite_errorname.startswith("SQLITE_BUSY"):
            raise StoreError(f"{path} is in use by another program; stop that first") from error
