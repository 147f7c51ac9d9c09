import sqlite3
import zipfile
from contextlib import closing
from pathlib import Path

import pytest

from healthcheck import clock
from healthcheck.home import Home
from healthcheck.service.backup import daily_backup
from healthcheck.service.locks import holding
from healthcheck.store import facts


@pytest.fixture
def saved(site, run, tmp_path, quick_pdf):
    for verb in ("collect", "weekly"):
        run(verb)
    run("backup", tmp_path / "saved.zip")
    return tmp_path / "saved.zip"


def repack(saved, **changed):
    with zipfile.ZipFile(saved) as archive:
        files = {name: archive.read(name) for name in archive.namelist()} | changed
    with zipfile.ZipFile(saved, "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)


def test_a_backup_during_a_write_restores_all_that_was_committed(saved, home, run, tmp_path):
    with home.write() as store:
        facts.put(store, "committed", "yes")
        with store.write():
            facts.put(store, "unfinished", "yes")
            run("backup", saved)
    new = Home(tmp_path / "new")
    run("restore", saved, at=new)
    assert run("disks", "--json", at=new).stdout == run("disks", "--json").stdout
    for file in (home.config_file, *home.reports.glob("*/*")):
        assert (new.path / file.relative_to(home.path)).read_bytes() == file.read_bytes()
    with new.read() as store:
        assert [facts.get(store, name) for name in ("committed", "unfinished")] == ["yes", None]
    assert saved.stat().st_mode & 0o077 == 0


def test_restore_keeps_what_it_replaces(saved, home, run):
    run("record", "failed", "TANK-2")
    run("restore", saved)
    assert "TANK-2" not in run("disks", "--state", "failed").stdout
    [kept] = home.path.glob("before-restore-*")
    assert "TANK-2" in run("disks", "--state", "failed", at=Home(kept)).stdout


def test_restore_works_over_a_corrupt_database_and_configuration(saved, home, run):
    for name in ("healthcheck.db", "healthcheck.db-wal", "healthcheck.toml"):
        (home.path / name).write_bytes(b"rubbish" * 999)
    before = saved.read_bytes()
    run("backup", saved, status=1)
    assert saved.read_bytes() == before
    run("restore", saved)
    assert "TANK-2" in run("disks").stdout


def test_a_bad_backup_changes_nothing(saved, home, run, tmp_path):
    def refusal():
        said = run("restore", saved, status=1).stderr
        assert home.database.read_bytes() == before
        saved.write_bytes(good)
        return said

    before, good = home.database.read_bytes(), saved.read_bytes()
    saved.write_bytes(good[:1000] + bytes(50) + good[1050:])
    assert "damaged" in refusal()
    repack(saved, **{"reports/../../escape": b""})
    assert "files that no backup has" in refusal()
    repack(saved, **{"healthcheck.db": before[: len(before) // 2]})
    assert "its database" in refusal()
    (newer := tmp_path / "newer.db").write_bytes(before)
    with closing(sqlite3.connect(newer)) as db:
        db.execute("PRAGMA user_version = 999")
    repack(saved, **{"healthcheck.db": newer.read_bytes()})
    assert "newer storage-healthcheck" in refusal()
    with holding(home, "serve"):
        assert "already running" in refusal()


def test_restore_refuses_a_database_that_is_open(saved, home, run, monkeypatch):
    monkeypatch.setattr("healthcheck.store.backup._WAIT_SECONDS", 0)
    with home.read():
        assert "in use" in run("restore", saved, status=1).stderr


def test_an_interrupted_restore_stops_the_jobs_until_it_is_run_again(saved, run, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(Path, "replace", interrupt)
        run("restore", saved, status=1)
    assert "TANK-2" in run("disks").stdout
    assert "interrupted" in run("jobs", "--run", status=1).stderr
    run("restore", saved)
    run("weekly")


def test_a_backup_replaces_only_a_backup_and_old_daily_ones_go(saved, home, run):
    assert "not a backup" in run("backup", home.database, status=1).stderr
    days = [str(clock.to_date(20_000 + n)) for n in range(5)]
    made = [daily_backup(home, day) for day in days]
    assert sorted(made[0].parent.iterdir()) == made[2:]
