from datetime import date

import click

from healthcheck import clock
from healthcheck.cli.common import Day, say, suggest_as_of, warn
from healthcheck.home import Home


@click.command("weekly")
@click.option("--as-of", type=Day(), help="Issue the week that holds this day. Default: today.")
@click.pass_obj
def command(home: Home, as_of: date | None) -> None:
    """Issue the week, once: score, update the ledger, archive and mail."""
    from healthcheck.report.issue import issue_week

    issued = issue_week(home, as_of or clock.today())
    say(issued.week.verdict)
    say(str(issued.folder / "report.pdf"))
    if issued.report:
        suggest_as_of(issued.report)
    else:
        warn(f"This week was already issued, at {clock.stamp(issued.week.issued_at)}.")
