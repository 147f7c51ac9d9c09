"""What a release stored opens whole in every later one."""

import gzip
import hashlib
import json
from pathlib import Path

import pytest

from healthcheck.store.database import MIGRATIONS
from tests.estate import listed, read_csv

RELEASES = Path(__file__).parent / "releases"


def digest(store, table, columns):
    rows = store.rows(f"SELECT {columns} FROM {table} ORDER BY {columns}")
    return f"{len(rows)} rows, {hashlib.sha256(repr(rows).encode()).hexdigest()[:16]}"


def contents(store):
    tables = store.rows(
        """SELECT t.name, group_concat(c.name, ', ') FROM sqlite_schema t, pragma_table_info(t.name) c
           WHERE t.type = 'table' AND t.name NOT LIKE '%sqlite_%' GROUP BY 1"""
    )
    return {table: [columns, digest(store, table, columns)] for table, columns in tables}


@pytest.mark.parametrize("frozen", sorted(RELEASES.glob("*.json")), ids=lambda path: path.stem)
def test_every_stored_value_survives_and_the_commands_work(home, run, frozen, tmp_path):
    home.path.mkdir()
    home.database.write_bytes(gzip.decompress(frozen.with_suffix(".db.gz").read_bytes()))
    with home.read() as store:
        assert store.value("PRAGMA user_version") == len(MIGRATIONS)
        for table, (columns, expected) in json.loads(frozen.read_text()).items():
            assert digest(store, table, columns) == expected, table
    assert len(listed(run)) == 14
    assert "already issued" in run("weekly", "--as-of", "2026-03-02").stderr
    run("report", "--as-of", "2026-03-02", "--out", tmp_path / "out")
    assert read_csv(tmp_path / "out" / "actions.csv")[0]["finding"] == "failed"


def test_a_database_of_this_schema_is_kept_and_has_todays_columns(store):
    frozen = RELEASES / f"schema-{len(MIGRATIONS)}.json"
    assert frozen.exists(), "run: python -m scripts.freeze_release"
    columns = {table: held[0] for table, held in json.loads(frozen.read_text()).items()}
    assert {table: held[0] for table, held in contents(store).items()} == columns
