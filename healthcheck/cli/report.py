from datetime import date
from pathlib import Path

import click

from collectors.errors import HealthcheckError
from healthcheck import clock
from healthcheck.cli.common.options import array_option, as_of_option, site_option
from healthcheck.cli.common.output import finish, say, suggest_as_of
from healthcheck.home import Home


@click.command("report")
@as_of_option
@array_option
@site_option
@click.option(
    "--out",
    type=click.Path(file_okay=False, path_type=Path),
    help="Where to write. Default: reports/on-demand in the home.",
)
@click.option(
    "--email", is_flag=True, help="Also mail the report. Each team gets only its own part."
)
@click.pass_obj
def command(
    home: Home,
    as_of: date | None,
    arrays: tuple[str, ...],
    sites: tuple[str, ...],
    out: Path | None,
    email: bool,
) -> None:
    """Write a report now.

    It writes report.pdf, report.html, report.json, actions.csv and disks.csv. Unlike `weekly`, it
    does not record its advice in the ledger.
    """
    from healthcheck.report.contents import Scope
    from healthcheck.report.files import render_files, write_files
    from healthcheck.report.issue import on_demand, output_folder
    from healthcheck.report.press import second_press

    if email and not home.settings.email.host:
        raise HealthcheckError(f"--email needs an [email] host in {home.config_file}")
    folder = output_folder(home, out)
    problems: list[str] = []
    with second_press(home.database) as press:
        report = on_demand(home, as_of or clock.today(), Scope(arrays, sites))
        files = render_files(report, problems.append, press)
    write_files(files, folder)
    say(report.verdict)
    say(str(folder / "report.pdf"))
    suggest_as_of(report)
    if email:
        from healthcheck.notify.delivery import deliver
        from healthcheck.service.weekly import queue_report

        problems += queue_report(home, report, files) + deliver(home, at_once=True)
    finish(problems, anything_kept=True)
