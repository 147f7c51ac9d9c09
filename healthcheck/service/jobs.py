"""The scheduled jobs, in the order in which they run: when each is due, and what it does.

A job's period names one piece of its work, such as a week. None means that it has nothing to do.
Each imports what it needs when it runs, which is in a child process.
"""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import date

from collectors.errors import HealthcheckError
from healthcheck import clock
from healthcheck.config.settings import Settings
from healthcheck.home import Home
from healthcheck.service import calendar
from healthcheck.service.locks import holding
from healthcheck.store import jobs, latest, outbox, retention, runs, weeks
from healthcheck.store.database import Store, content_id
from healthcheck.store.revision import revision, run_key
from healthcheck.words import count

_RECORDS_KEPT = 35 * clock.DAY


@dataclass(frozen=True, slots=True)
class Job:
    """`rest` is the least time between two runs, for jobs that every push would set off."""

    name: str
    period: Callable[[Store, Settings, int], str | None]
    work: Callable[[Home, str], str]
    rest: int = 0


def _has_readings(store: Store) -> bool:
    return latest.has_readings(store, clock.to_day(clock.today()))


def _poll_period(store: Store, settings: Settings, now: int) -> str | None:
    polled = any(array.transport != "push" for array in settings.fleet.values())
    return clock.iso(calendar.last_poll_time(settings.schedule, now)) if polled else None


def _poll(home: Home, period: str) -> str:
    from healthcheck.ingest.polling import collect

    with home.write() as store:
        summaries = collect(store, home.settings).values()
    read = sum(len(summary.disk_ids) for summary in summaries)
    complete = sum(summary.complete for summary in summaries)
    problems = [problem for summary in summaries for problem in summary.problems]
    if problems and not read:
        raise HealthcheckError("no disk could be read: " + "; ".join(problems[:5]))
    return f"read {count(read, 'disk')}; {complete:,} of {len(summaries):,} arrays answered in full"


def _week_period(store: Store, settings: Settings, now: int) -> str | None:
    # A new site's first week is not spent on a report of nothing.
    monday = calendar.report_times(settings.schedule, now)[0].date()
    known = latest.has_readings(store, clock.to_day(calendar.day_within(monday)))
    return monday.isoformat() if known else None


def _weekly(home: Home, period: str) -> str:
    from healthcheck.service.weekly import issue_with_mail

    issued, _ = issue_with_mail(home, calendar.day_within(date.fromisoformat(period)))
    return f"{'issued' if issued.report else 'had already issued'} the week of {period}"


def _score_period(store: Store, settings: Settings, now: int) -> str | None:
    key = run_key(store, settings, now // clock.DAY)
    if runs.find(store, key) is not None or not _has_readings(store):
        return None
    # Scores that were dropped since, and are wanted again, are new work.
    return f"{key}-{revision(store, now // clock.DAY).outputs:x}"


def _score(home: Home, period: str) -> str:
    from healthcheck.service.upkeep import score

    return f"scored {count(score(home), 'disk')}"


def _notice_period(store: Store, settings: Settings, now: int) -> str | None:
    if not weeks.issued(store):
        return None
    # An array falls silent with no write at all, so the hour counts too.
    changes = content_id([*revision(store, now // clock.DAY), *settings.webhooks])
    return f"{now // clock.HOUR}-{changes:x}"


def _notices(home: Home, period: str) -> str:
    from healthcheck.service.upkeep import tell

    told, opened = tell(home)
    return f"{count(told, 'new event')}, {count(opened, 'action')} opened"


def _day_period(store: Store, settings: Settings, now: int) -> str | None:
    day = calendar.backup_times(settings.schedule, now)[0].date()
    return day.isoformat() if _has_readings(store) else None


def _retention(home: Home, period: str) -> str:
    from healthcheck.report import archive

    now = clock.now()
    with home.write() as store, store.write():
        retention.prune(store, now)
        jobs.prune(store, now - _RECORDS_KEPT)
        outbox.prune(store, now - _RECORDS_KEPT)
        earlier = weeks.issued(store)[:-1]
    with holding(home, "backup", wait=60):
        for week in earlier:
            if now - week.issued_at >= archive.PLAIN_DAYS * clock.DAY:
                archive.pack(home, week)
    return "thinned old polls, jobs and messages, and packed old reports"


def _backup_period(store: Store, settings: Settings, now: int) -> str | None:
    return _day_period(store, settings, now) if settings.schedule.backups_kept else None


def _backup(home: Home, period: str) -> str:
    from healthcheck.service.backup import daily_backup

    return f"wrote {daily_backup(home, period)}"


JOBS = (
    Job("poll", _poll_period, _poll),
    Job("weekly", _week_period, _weekly),
    Job("score", _score_period, _score, rest=300),
    Job("notices", _notice_period, _notices, rest=120),
    Job("retention", _day_period, _retention),
    Job("backup", _backup_period, _backup),
)
