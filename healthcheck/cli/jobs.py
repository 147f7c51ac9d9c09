import signal

import click

from collectors.errors import HealthcheckError
from healthcheck import clock
from healthcheck.cli.common.output import finish, say, table, warn
from healthcheck.home import Home


@click.command("jobs")
@click.option("--run", is_flag=True, help="Run the jobs that are due, and send waiting messages.")
@click.option(
    "--retry",
    is_flag=True,
    help="Like --run, but also retry failed jobs and refused messages now.",
)
@click.pass_obj
def command(home: Home, run: bool, retry: bool) -> None:
    """Show the scheduled jobs and the outbox, or run the jobs.

    If you do not use `serve`, call `jobs --run` every few minutes from cron or a systemd timer.
    Each job still runs only as often as the schedule says.
    """
    if run or retry:
        _run(home, retry)
    else:
        _show(home)


def _run(home: Home, retry: bool) -> None:
    from healthcheck.notify.delivery import deliver
    from healthcheck.service.locks import BusyError
    from healthcheck.service.runner import exit_when_told, report_stop, run_due
    from healthcheck.store import outbox

    exit_when_told(home, 128 + signal.SIGTERM)
    try:
        attempts = run_due(home, at_once=retry)
    except BusyError as error:
        attempts = []
        warn(f"No job was started: {error}.")
    except HealthcheckError as error:
        report_stop(home, "the schedule has stopped", error)
        raise
    if not (home.database.exists() or home.config_file.exists()):
        # This is how a home looks when its mount is missing.
        raise HealthcheckError(
            f"{home.path} has no database and no configuration. If its disk is not mounted, "
            "mount it. Otherwise run `healthcheck restore BACKUP`, or `healthcheck init`."
        )
    for attempt in attempts:
        say(f"{attempt.name} {attempt.state}: {attempt.detail}")
    if retry:
        with home.write() as store:
            outbox.revive(store, clock.now())
    problems = deliver(home, at_once=retry)
    failed = [f"The {each.name} job failed." for each in attempts if each.state == "failed"]
    finish(failed + problems, anything_kept=not failed)


def _show(home: Home) -> None:
    from healthcheck.service.status import service_status

    with home.read() as store:
        status = service_status(store, home.settings)
    table(
        ("job", "state", "last success", "latest result"),
        (
            (
                job.name,
                job.state,
                job.succeeded_at and clock.stamp(job.succeeded_at),
                job.last and job.last.detail,
            )
            for job in status.jobs
        ),
    )
    say(f"\nNext report: {clock.stamp(status.next_report)}")
    if status.messages:
        say()
        table(
            ("queued", "to", "state", "subject or trouble"),
            (
                (
                    clock.stamp(copy.queued_at),
                    copy.recipient,
                    copy.state,
                    copy.detail or copy.subject,
                )
                for copy in status.messages
            ),
        )
