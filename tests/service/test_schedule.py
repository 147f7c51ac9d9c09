import json
import os
import signal
import subprocess
import sys
from contextlib import closing
from datetime import UTC, datetime, time, timedelta

import pytest

from healthcheck import clock
from healthcheck.config.service import ScheduleSettings
from healthcheck.notify.delivery import deliver
from healthcheck.service import calendar, upkeep
from healthcheck.service.children import Child, ChildError
from healthcheck.service.locks import holding
from healthcheck.service.runner import run_due
from healthcheck.store import integrity, weeks
from tests.collect.samples import ata
from tests.processes import command, until
from tests.service.site import text_of

pytestmark = pytest.mark.usefixtures("quick_pdf")


def mondays(site):
    with site.home.read() as store:
        return [str(clock.to_date(week.monday)) for week in weeks.issued(store)]


@pytest.mark.parametrize("change", ["2026-03-29", "2026-10-25"])
def test_a_change_of_clocks_neither_skips_nor_repeats_a_period(change):
    # 02:30 does not exist on the first day, and comes twice on the second.
    settings = ScheduleSettings(timezone="Europe/Amsterdam", backup_time=time(2, 30))
    sunday = datetime.fromisoformat(change).replace(tzinfo=UTC)
    moments = [int(sunday.timestamp()) + 900 * n for n in range(-48, 144)]
    days = [calendar.backup_times(settings, now)[0].date() for now in moments]
    assert days == sorted(days)
    assert sorted(set(days)) == [sunday.date() + timedelta(n) for n in (-1, 0, 1)]
    coming = calendar.report_times(settings, moments[0])[1]
    assert coming.astimezone(UTC) == sunday + timedelta(1, hours=5 if "-03-" in change else 6)
    assert calendar.report_times(settings, int(coming.timestamp()))[0] == coming


@pytest.mark.parametrize(
    ("zone", "due", "expected"),
    [
        ("Europe/London", "2026-03-30T06:00Z", ["2026-03-23", "2026-03-30"]),
        ("America/Los_Angeles", "2026-11-02T15:00Z", ["2026-10-26", "2026-11-02"]),
        ("Australia/Sydney", "2026-04-05T21:00Z", ["2026-03-30", "2026-04-06"]),
    ],
)
def test_a_week_is_caught_up_and_the_next_issued_on_monday_morning(
    site, mail, time_travel, zone, due, expected
):
    site.configure(f'[schedule]\ntimezone = "{zone}"\nbackups_kept = 0')
    due = datetime.fromisoformat(due)
    for seconds, issued in ((-4 * clock.DAY, 1), (-60, 1), (0, 2), (-3600, 2), (clock.DAY, 2)):
        time_travel(due, by=seconds)
        assert "failed" not in site.tick().values()
        assert mondays(site) == expected[:issued]
    deliver(site.home)
    reports = [message for message in mail.to("all") if list(message.iter_attachments())]
    assert len(reports) == 2
    assert "0 of 1 swap done" in text_of(reports[1])


def test_nothing_runs_twice_and_a_second_process_stands_back(site, run, time_travel):
    time_travel(datetime(2026, 6, 3, 8, tzinfo=UTC))
    assert list(site.tick()) == ["poll", "weekly", "notices", "retention", "backup"]
    assert site.tick() == {}
    with holding(site.home, "jobs"):
        assert "already running" in run("jobs", "--run").stderr
    with holding(site.home, "serve"):
        serve = command(site, "serve", "--port", 0)
        assert b"already running" in subprocess.run(serve, capture_output=True, timeout=60).stderr


def test_a_site_that_starts_early_on_monday_gets_no_report_of_the_week_before(site, time_travel):
    time_travel(datetime(2026, 6, 1, 5, tzinfo=UTC))
    site.tick()
    assert mondays(site) == []
    time_travel(by=3 * clock.HOUR)
    site.tick()
    assert mondays(site) == ["2026-06-01"]


def test_a_failed_job_is_mailed_once_and_retried(site, mail, time_travel):
    time_travel(datetime(2026, 6, 3, 8, tzinfo=UTC))
    site.configure(through={"smartctl": str(site.path / "absent")})
    assert site.tick() == {"poll": "failed"}
    assert site.tick() == {}
    time_travel(by=61)
    assert site.tick() == {"poll": "failed"}
    deliver(site.home)
    assert [m["Subject"] for _, m in mail.received] == ["Storage health: the poll job failed"]
    site.configure()
    time_travel(by=301)
    assert site.tick()["weekly"] == "done"


def test_a_job_that_dies_with_the_service_runs_again_and_twice_is_mailed(site, mail):
    def die(*_):
        raise KeyboardInterrupt

    for _ in range(2):
        with pytest.raises(KeyboardInterrupt):
            run_due(site.home, execute=die)
    assert site.tick() == {"poll": "failed"}
    deliver(site.home)
    assert "stopped twice" in text_of(mail.to("admin")[0])
    assert site.tick(at_once=True)["weekly"] == "done"


@pytest.mark.parametrize("verb", [("serve", "--port", "0"), ("jobs", "--run")], ids=lambda v: v[0])
def test_stopping_the_service_during_a_job_is_no_fault_however_often(site, verb):
    site.tank.answer("sdb", ata("TANK-2"), "30")
    for _ in range(2):
        site.tank.write("calls", "")
        with subprocess.Popen(command(site.home, *verb), start_new_session=True) as service:
            until(lambda: site.tank.calls)
            os.killpg(service.pid, signal.SIGTERM)
    site.tank.answer("sdb", ata("TANK-2"))
    assert site.tick()["poll"] == "done"


def test_a_corrupt_database_is_mailed_without_the_outbox(site, mail, run):
    site.home.database.write_bytes(b"rubbish" * 1000)
    run("jobs", "--run", status=1)
    again = subprocess.run(command(site, "jobs", "--run"))
    [alarm] = mail.to("admin")
    assert again.returncode == 1
    assert "corrupt" in text_of(alarm)


def test_a_child_that_fails_or_overruns_says_why_and_the_next_job_still_runs(site):
    with closing(Child(site.home, 0.01)) as child, pytest.raises(ChildError, match="stopped after"):
        child.run("score", "")
    with closing(Child(site.home, 60)) as child:
        with pytest.raises(ChildError, match="nothing to back up"):
            child.run("backup", "2026-01-01")
        assert child.run("poll", "").startswith("read ")
        assert child.run("score", "").startswith("scored ")


def test_notices_that_follow_the_scores_still_see_what_was_recorded_in_between(site, mail, run):
    site.tick()
    deliver(site.home)
    home, serial = site.home, json.loads(run("disks", "--json").stdout)[0]["serial"]
    upkeep.score(home)
    run("record", "failed", serial)
    assert upkeep.tell(home) == (1, 1)


KILLED = """
import os, signal, sys
from healthcheck.cli.main import main
from healthcheck.report import files
from healthcheck.store import outbox
files.to_pdf = str.encode
real = getattr(outbox, name := sys.argv.pop())
setattr(outbox, name, lambda *a: (real(*a), os.kill(os.getpid(), signal.SIGKILL)))
main()
"""


@pytest.mark.parametrize("after", ["add", "content"], ids=["before commit", "before sending"])
def test_a_killed_weekly_run_ends_in_one_week_and_one_mail(site, mail, run, after):
    run("collect")
    killed = subprocess.run([sys.executable, "-c", KILLED, "--home", site.path, "weekly", after])
    assert killed.returncode == -9
    assert len(mondays(site)) == (after == "content")
    run("weekly")
    assert len(mondays(site)) == len(mail.received) == 1
    with site.home.read() as store:
        assert integrity.damage(store) is None
