"""SIGKILL at a random moment after the database is opened, then the same command again."""

import shutil
import signal
import sqlite3
import subprocess
import sys
import time
from contextlib import closing
from random import Random

import pytest

from healthcheck.home import Home
from healthcheck.report.archive import altered_files
from healthcheck.store import weeks
from tests.collect import samples
from tests.collect.standin import Host, configure
from tests.drills.conftest import assert_sound, call, history
from tests.estate import dump
from tests.processes import command

# A stand-in for a later release, whose migration is slow enough to be caught in the act.
NEXT_RELEASE = """
import sys, pathlib
from healthcheck.store import database
database.MIGRATIONS.append(pathlib.Path(sys.argv[2]))
import sqlite_utils
with database.connect(pathlib.Path(sys.argv[1]), write=True):
    pass
"""
MIGRATION = """
CREATE TABLE later AS WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n LIMIT 60)
SELECT i, day, disk_id, power_on_hours FROM n, readings;
UPDATE readings SET power_on_hours = power_on_hours + 1;
CREATE INDEX later_by_disk ON later (disk_id);
"""


def importing(home, folder):
    days = history(folder / "days", 2000, 12)
    return command(home, "import", days), lambda: dump(home)


def collecting(home, folder):
    arrays = []
    for name in "abc":
        host = Host(folder / name)
        nodes = [f"sd{letter}" for letter in "abcdefgh"]
        for slot, node in enumerate(nodes):
            host.add(node, samples.ata(f"{name}{slot}", passed=slot > 0), slot=slot)
        host.md("md0", "raid6", nodes)
        arrays.append(host.array(name, parallel_disks=2))
    configure(home, *arrays)

    def result():
        with home.read() as store:
            sql = """SELECT DISTINCT serial, array, slot, verdict, reallocated,
                     disk_id IN (SELECT disk_id FROM failures) FROM daily ORDER BY 1, 2, 3, 4, 5"""
            return store.rows(sql), store.rows(
                "SELECT DISTINCT array, layout_id > 0 FROM raid_states ORDER BY 1"
            )

    return command(home, "collect"), result


def issuing(home, folder):
    def result():
        with home.read() as store:
            [week] = weeks.issued(store)
            assert altered_files(home, week) == []
            [actions] = home.reports.glob("????-??-??/actions.csv")
            return actions.read_text(), store.rows("SELECT * FROM advice")

    return command(home, "weekly"), result


def migrating(home, folder):
    script = folder / "900_later.sql"
    script.write_text(MIGRATION)

    def result():
        with closing(sqlite3.connect(home.database)) as conn:
            sql = "SELECT total(power_on_hours), (SELECT count(*) FROM later) FROM readings"
            return conn.execute(sql).fetchall()

    return [sys.executable, "-c", NEXT_RELEASE, home.database, script], result


def backing_up(home, folder):
    def result():
        restored = Home(folder / "restored")
        shutil.rmtree(restored.path, ignore_errors=True)
        call(restored, "restore", folder / "backup.zip")
        assert_sound(restored)
        return dump(restored)

    return command(home, "backup", folder / "backup.zip"), result


def run_for(home, words, seconds=None):
    """The exit status, and how long it ran once it had opened the database."""
    with subprocess.Popen(words, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        while not home.database.with_suffix(".db-wal").exists() and process.poll() is None:
            time.sleep(0.001)
        opened = time.perf_counter()
        try:
            process.wait(seconds)
        except subprocess.TimeoutExpired:
            process.kill()
    return process.returncode, time.perf_counter() - opened


@pytest.mark.parametrize("work", [importing, collecting, issuing, migrating, backing_up])
def test_a_rerun_after_a_kill_reaches_the_same_result(home, tmp_path, request, work):
    words, result = work(home, tmp_path)
    start = shutil.copytree(home.path, tmp_path / "start")
    status, span = run_for(home, words)
    assert status == 0
    expected = result()

    random, kills = Random(work.__name__), 0
    while kills < request.config.getoption("kills") // 5:
        shutil.rmtree(home.path)
        shutil.copytree(start, home.path)
        status, took = run_for(home, words, random.uniform(0, span))
        if status == 0:
            span = took
            continue
        assert status == -signal.SIGKILL
        kills += 1
        subprocess.run(words, check=True, capture_output=True)
        assert_sound(home)
        assert result() == expected
