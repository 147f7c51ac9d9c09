from datetime import date

import click

from healthcheck import clock
from healthcheck.cli.common.options import Day
from healthcheck.cli.common.output import finish, say, suggest_as_of, warn
from healthcheck.home import Home


@click.command("weekly")
@click.option(
    "--as-of",
    type=Day(),
    help="Issue the week that contains this day. Default: today, in the schedule's time zone.",
)
@click.pass_obj
def command(home: Home, as_of: date | None) -> None:
    """Issue this week's report, and mail it.

    It scores the disks, records the advice in the ledger and archives the report. A week is issued
    only once. Mail that cannot be sent stays in the outbox, and is retried if you run this again.
    """
    from healthcheck.notify.delivery import deliver
    from healthcheck.service import calendar
    from healthcheck.service.weekly import issue_with_mail

    monday = calendar.local_monday(home.settings.schedule, clock.now())
    issued, problems = issue_with_mail(home, as_of or calendar.day_within(monday))
    say(issued.week.verdict)
    say(str(issued.folder / "report.pdf"))
    if issued.report:
        suggest_as_of(issued.report)
    else:
        warn(f"This week was already issued, at {clock.stamp(issued.week.issued_at)}.")
    finish(problems + deliver(home, at_once=True), anything_kept=True)
