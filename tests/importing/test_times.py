"""Files whose times have no zone, and files that have no time."""

import json
import os
from datetime import UTC, datetime

import pytest

from healthcheck import clock
from healthcheck.clock import DAY, HOUR
from tests.collect.samples import ata
from tests.sources.prometheus import exported

TOKYO = '[schedule]\ntimezone = "Asia/Tokyo"\n'


def save(path, text, at):
    path.write_text(text)
    os.utime(path, (at, at))
    return path


def in_tokyo(at):
    return f"{datetime.fromtimestamp(at + 9 * HOUR, UTC):%Y-%m-%d %H:%M:%S}"


def mirror(time, heading="date"):
    columns = f"{heading},array,serial,model,health,raid_group,raid_level,group_state\n"
    return columns + "".join(f"{time},san,K{n},X377,ok,rg0,raid1,optimal\n" for n in (1, 2))


def times(home):
    with home.read() as store:
        return [at for (at,) in store.rows("SELECT DISTINCT at FROM readings ORDER BY at")]


def configure(home, text):
    home.path.mkdir(exist_ok=True)
    home.config_file.write_text(text)


def test_a_table_from_the_east_is_dated_no_later_than_its_file(run, home, tmp_path):
    made = clock.now() - 60
    run("import", save(tmp_path / "san.csv", mirror(in_tokyo(made)), made))
    assert times(home) == [made]
    run("check", "K1")


def test_a_time_that_no_zone_explains_is_still_refused(run, tmp_path):
    path = save(tmp_path / "san.csv", mirror(in_tokyo(clock.now() + 6 * HOUR)), clock.now())
    assert "in the future" in run("import", path, status=1).stderr


@pytest.mark.parametrize(
    ("settings", "options"), [(TOKYO, ()), ("", ("--time-zone", "Asia/Tokyo"))]
)
def test_an_old_table_from_the_east_clears_no_disk(run, home, tmp_path, settings, options):
    configure(home, settings)
    made = clock.now() - 28 * HOUR
    run("import", save(tmp_path / "san.csv", mirror(in_tokyo(made)), clock.now()), *options)
    assert times(home) == [made]
    assert "unchecked" in run("check", "K1", status=1).stdout


def test_a_heading_that_says_utc_is_believed(run, home, tmp_path):
    configure(home, TOKYO)
    made = clock.now() - 28 * HOUR
    run("import", save(tmp_path / "san.csv", mirror(in_tokyo(made), "Date (UTC)"), clock.now()))
    assert times(home) == [made + 9 * HOUR]


def test_smartds_log_is_read_in_the_sites_zone(run, home, tmp_path):
    configure(home, TOKYO)
    made = clock.now() - 3 * DAY
    log = tmp_path / "attrlog.ST4000DM000-Z1.ata.csv"
    run("import", save(log, f"{in_tokyo(made)};\t5;100;0;\n", clock.now()))
    assert times(home) == [made]


def scrape(hours):
    lines = exported(
        "sda", "Z1", hours, [(5, "Reallocated_Sector_Ct", 0), (9, "Power_On_Hours", hours)]
    )
    return "".join(f"{name} {value}\n" for name, value in lines)


def report(hours):
    document = json.loads(ata("Z1").json)
    document.pop("local_time", None)
    document["power_on_time"] = {"hours": hours}
    for row in document["ata_smart_attributes"]["table"]:
        if row["id"] == 9:
            row["raw"] = {"value": hours, "string": str(hours)}
    return json.dumps(document)


@pytest.mark.parametrize("undated", [scrape, report])
def test_an_undated_file_is_current_only_if_its_hours_keep_step(run, home, tmp_path, undated):
    def verdict(hours, saved_at):
        run("import", save(tmp_path / "saved", undated(hours), saved_at))
        run("report", "--out", tmp_path / "out")
        return json.loads((tmp_path / "out" / "report.json").read_text())["verdict"]

    first = clock.now() - 26 * HOUR
    assert "1 disk is known only from undated files" in verdict(1000, first)
    run("import", save(tmp_path / "saved", undated(1000), first + 25 * HOUR))
    assert times(home) == [first]
    assert "undated" not in verdict(1025, first + 25 * HOUR)
    assert times(home) == [first, first + 25 * HOUR]
