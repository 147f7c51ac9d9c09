import click

from collectors.errors import HealthcheckError
from healthcheck.cli.common.output import finish, progress, say, table, warn
from healthcheck.cli.common.writing import changing
from healthcheck.home import Home
from healthcheck.words import count

_UNREAD = ("asleep", "unreadable", "timed out", "volume", "hidden")


@click.command("collect")
@click.argument("arrays", nargs=-1)
@click.pass_obj
def command(home: Home, arrays: tuple[str, ...]) -> None:
    """Poll the arrays now: all of them, or those named.

    It names each host or disk that does not answer, and keeps all the other readings.
    """
    from healthcheck.ingest.polling import choose, collect

    if not choose(home.settings, arrays):
        hint = "" if home.config_file.exists() else ", which `healthcheck init` writes"
        raise HealthcheckError(
            f"there is no array to poll; add [[arrays]] to {home.config_file}{hint}"
        )
    with changing(home) as store, progress("Polling") as advance:
        summaries = list(collect(store, home.settings, arrays, advance=advance).values())
    table(
        ("array", "hosts", "read", "asleep", "unreadable", "timed out", "volumes", "hidden"),
        (
            (
                summary.array,
                f"{sum(host.outcome == 'ok' for host in summary.hosts)}/{len(summary.hosts)}",
                len(summary.disk_ids),
                *(summary.unread[outcome] for outcome in _UNREAD),
            )
            for summary in summaries
        ),
    )
    read = len({disk_id for summary in summaries for disk_id in summary.disk_ids})
    complete = sum(summary.complete for summary in summaries)
    arrays_polled = count(len(summaries), "array")
    say(f"Read {count(read, 'disk')}. {complete:,} of {arrays_polled} answered in full.")
    for summary in summaries:
        for conflict in summary.conflicts:
            warn(conflict)
    problems = [problem for summary in summaries for problem in summary.problems]
    finish(problems, anything_kept=read > 0 or complete > 0)
