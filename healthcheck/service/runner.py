"""Runs each job that is due, once. A failure is recorded, reported, and tried again later."""

import logging
import os
import signal
import sys
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

from collectors.errors import HealthcheckError
from healthcheck import clock
from healthcheck.config.settings import ConfigError
from healthcheck.home import Home
from healthcheck.notify import alerts
from healthcheck.notify.channels import CHANNELS
from healthcheck.notify.sending import OutageError, Receipt
from healthcheck.service.children import Child, ChildError, TerminatedError
from healthcheck.service.jobs import JOBS, Job
from healthcheck.service.locks import BusyError, holding
from healthcheck.service.restore import refuse_if_unfinished
from healthcheck.store import jobs, outbox
from healthcheck.store.database import LostDatabaseError, content_id
from healthcheck.store.jobs import Attempt
from healthcheck.store.outbox import Letter

log = logging.getLogger("healthcheck.jobs")
_RETRY_MINUTES = (1, 5, 15, 60)
_sent_directly: set[Path] = set()
_under_way: dict[Path, Attempt] = {}
_stopping = threading.Event()

Execute = Callable[[Home, Job, str], str]


def run_due(home: Home, *, at_once: bool = False, execute: Execute | None = None) -> list[Attempt]:
    """With `at_once`, no job waits out its pause. Raises BusyError if another process is at it."""
    refuse_if_unfinished(home)
    home.require_database()
    with holding(home, "jobs"), closing(Child(home, home.settings.schedule.job_timeout)) as child:
        execute = execute or (lambda _, job, period: child.run(job.name, period))
        # One moment for all, so that a report never overtakes the poll that goes with it.
        now = clock.now()
        attempts = (_run(home, job, now, at_once, execute) for job in JOBS)
        return [attempt for attempt in attempts if attempt]


def exit_when_told(home: Home, status: int) -> None:
    """From now on, SIGTERM ends this process and does not count against the job under way."""

    def stop(*_: object) -> None:
        attempt = _under_way.get(home.path)
        _stopping.set()
        if attempt:
            with suppress(HealthcheckError), home.write(wait=2) as store:
                jobs.save(store, replace(attempt, attempts=attempt.attempts - 1))
        sys.exit(status)

    signal.signal(signal.SIGTERM, stop)


def _run(home: Home, job: Job, now: int, at_once: bool, execute: Execute) -> Attempt | None:
    with home.read() as store:
        period = job.period(store, home.settings, now)
        last = jobs.latest(store).get(job.name)
        if period is None or jobs.is_done(store, job.name, period):
            return None
    failures = last.attempts if last and last.state != "done" else 0
    if last and last.state == "running":
        # We hold the lock, so its process is gone. Once may be a restart; twice is a fault.
        if failures > 1:
            return _finish(home, last, ChildError("the service stopped twice while it ran"))
    elif last and not at_once:
        pause = (
            60 * _RETRY_MINUTES[min(failures, len(_RETRY_MINUTES)) - 1] if failures else job.rest
        )
        if 0 <= clock.now() - (last.finished_at or 0) < pause:
            return None
    attempt = Attempt(job.name, period, "running", failures + 1, clock.now())
    with home.write() as store:
        jobs.save(store, attempt)
    _under_way[home.path] = attempt
    try:
        outcome: str | Exception = execute(home, job, period)
    except (HealthcheckError, OSError) as error:
        # systemd signals every process at once, and the child may be the first to hear.
        if isinstance(error, TerminatedError) and _stopping.wait(1):
            raise BusyError("the service is stopping") from None
        outcome = error
    finally:
        del _under_way[home.path]
    return _finish(home, attempt, outcome)


def _finish(home: Home, attempt: Attempt, outcome: str | Exception) -> Attempt:
    attempt = replace(attempt, state="done", finished_at=clock.now(), detail=str(outcome))
    if isinstance(outcome, Exception):
        attempt = replace(attempt, state="failed")
        text = f"The {attempt.name} job failed: {outcome}\n\nIt is tried again until it succeeds."
        raise_alarm(home, f"the {attempt.name} job failed", text)
    log.log(
        logging.ERROR if attempt.state == "failed" else logging.INFO,
        "%s %s: %s",
        *(attempt.name, attempt.state, attempt.detail),
    )
    with home.write() as store:
        jobs.save(store, attempt)
    return attempt


def report_stop(home: Home, subject: str, error: Exception) -> None:
    """A lost database is one alarm a day, whichever command or job meets it."""
    lost = isinstance(error, LostDatabaseError)
    # Without a sound configuration there is nobody to tell.
    with suppress(ConfigError):
        raise_alarm(home, "the database is lost" if lost else subject, f"Nothing can run: {error}")


def raise_alarm(home: Home, subject: str, text: str) -> None:
    """Tell the admins, once a day for each subject, even if the database is what has failed."""
    letters = alerts.to_admins(home.settings, f"{clock.today()}:{subject}", subject, text)
    # An empty file outlasts a restart, and can be made even on a full disk.
    marked = {home.path / f".alarm-{content_id(letter.key):x}": letter for letter in letters}
    unsent = {m: marked[m] for m in marked if not (m in _sent_directly or os.path.exists(m))}
    if not unsent:
        return
    try:
        with home.write(wait=10) as store:
            outbox.add(store, unsent.values(), clock.now())
    except (HealthcheckError, OSError):
        with ThreadPoolExecutor(len(unsent)) as pool:
            list(pool.map(partial(_send_directly, home), unsent.values(), unsent))


def _send_directly(home: Home, letter: Letter, mark: Path) -> None:
    try:
        receipts = list(CHANNELS[letter.channel].send(home.settings, letter).values())
    except OutageError as error:
        receipts = [Receipt("waiting", str(error))]
    if all(receipt.state == "waiting" and not receipt.in_doubt for receipt in receipts):
        log.error("the admins could not be told %r: %s", letter.subject, receipts[0].detail)
        return
    _sent_directly.add(mark)
    with suppress(OSError):
        mark.touch()
