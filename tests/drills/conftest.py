import shutil
import sqlite3
import subprocess
from contextlib import closing

import pytest

from healthcheck import clock
from healthcheck.home import Home
from healthcheck.plan import entries
from healthcheck.simulation.faults import script_faults
from healthcheck.simulation.running import Simulation
from tests.processes import command


def call(home, *words, status=0, **how):
    done = subprocess.run(command(home, *words), capture_output=True, text=True, timeout=240, **how)
    assert done.returncode == status, done.stderr
    assert "Traceback" not in done.stderr
    return done


def assert_sound(home):
    """The database is whole, and still has the entry that was acknowledged before the fault."""
    with closing(sqlite3.connect(home.database)) as conn:
        assert conn.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        assert conn.execute("PRAGMA foreign_key_check").fetchall() == []
        assert conn.execute("SELECT 1 FROM events WHERE reason = 'acknowledged'").fetchall() == [
            (1,)
        ]


def history(folder, disks, days):
    folder.mkdir()
    for day in range(1, days + 1):
        rows = (
            f"2024-03-{day:02},H{n},Bulk 8,{int(n == day)},{n % 97 // 96 * day},{24 * day + n}\n"
            for n in range(day, disks)
        )
        header = "date,serial_number,model,failure,smart_5_raw,smart_9_raw\n"
        (folder / f"{day:02}.csv").write_text(header + "".join(rows))
    return folder


@pytest.fixture(scope="session")
def simulated(tmp_path_factory):
    home = Home(tmp_path_factory.mktemp("simulated"))
    today = clock.to_day(clock.today())
    with home.write() as store:
        simulation = Simulation(store, 400, 20, today)
        script_faults(simulation)
        simulation.run_until(today)
        entries.record(
            store, int(simulation.ids[77]), "deferred", actor="ops", reason="acknowledged"
        )
    return home


@pytest.fixture
def home(simulated, tmp_path):
    return Home(shutil.copytree(simulated.path, tmp_path / "home"))
