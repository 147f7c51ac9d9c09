import sqlite3

import pytest

from healthcheck.store import database
from healthcheck.store.database import StoreError
from healthcheck.store.readings import add_days, add_readings
from tests.estate import noon, reading


def test_tables_are_strict_with_wal_and_foreign_keys(store):
    tables = store.rows("SELECT name, strict FROM pragma_table_list WHERE type = 'table'")
    assert [name for name, strict in tables if not strict and "sqlite_" not in name] == []
    assert store.value("PRAGMA journal_mode") == "wal"
    with pytest.raises(sqlite3.IntegrityError):
        add_days(store, [(1, {"disk_id": [9], "at": [1], "place_id": [1]})])


@pytest.mark.parametrize(
    "change",
    [
        "PRAGMA user_version = 999",
        "INSERT INTO _sqlite_migrations (migration_set, name) VALUES ('healthcheck', '999_later')",
    ],
)
def test_a_newer_database_is_refused_untouched(home, run, change):
    with home.write() as store:
        store.conn.execute(change)
    before = home.database.read_bytes()
    assert "newer storage-healthcheck" in run("report", status=1).stderr
    assert "newer storage-healthcheck" in run("record", "failed", "X", status=1).stderr
    assert home.database.read_bytes() == before


def test_another_programs_database_is_left_alone(home, run):
    home.path.mkdir()
    sqlite3.connect(home.database).execute("CREATE TABLE theirs (x)").connection.close()
    assert "another program" in run("disks", status=1).stderr


def test_a_corrupt_database_is_named_with_the_remedy(home, run):
    home.path.mkdir()
    home.database.write_bytes(b"not a database" * 100)
    assert "healthcheck restore" in run("disks", status=1).stderr


def test_a_locked_database_is_named(home, store):
    with store.write(), pytest.raises(StoreError, match="locked"), home.write(wait=0.01) as other:
        add_readings(other, [reading("A", noon(0))])


def test_a_full_database_keeps_what_it_had(home):
    with pytest.raises(StoreError, match="disk is full"), home.write() as store:
        add_readings(store, [reading("A", noon(0))])
        store.conn.execute("PRAGMA max_page_count = 1")
        add_readings(store, [reading(f"B{n}", noon(0)) for n in range(2000)])
    with home.read() as store:
        assert store.rows("SELECT serial FROM daily") == [("A",)]
        assert store.value("PRAGMA integrity_check") == "ok"


def test_reading_creates_nothing(home, run):
    assert run("disks", "--json").stdout.strip() == "[]"
    assert not home.path.exists()


def test_a_report_runs_while_a_write_is_open_and_does_not_see_it(home, store, run, tmp_path):
    add_readings(store, [reading("OLD", noon(0))])
    with store.write():
        add_readings(store, [reading("NEW", noon(0))])
        run("report", "--as-of", "2026-03-02", "--out", tmp_path / "out")
    listing = (tmp_path / "out" / "disks.csv").read_text()
    assert "OLD" in listing
    assert "NEW" not in listing


def test_a_later_migration_applies_whole_or_not_at_all(home, store, tmp_path, monkeypatch):
    add_readings(store, [reading("A", noon(0))])
    script = tmp_path / "900_next.sql"
    monkeypatch.setattr(database, "MIGRATIONS", [*database.MIGRATIONS, script])
    script.write_text("CREATE TABLE extra (x INTEGER) STRICT;\nSELECT broken;")
    with pytest.raises(sqlite3.OperationalError), home.read():
        pass
    assert not store.value("SELECT 1 FROM sqlite_schema WHERE name = 'extra'")
    script.write_text("CREATE TABLE extra (x INTEGER) STRICT;")
    with home.read() as migrated:
        assert migrated.rows("SELECT serial, (SELECT count(*) FROM extra) FROM daily") == [("A", 0)]
