from datetime import date
from pathlib import Path

import click

from healthcheck import clock
from healthcheck.cli.common.options import array_option, as_of_option, site_option
from healthcheck.cli.common.output import finish, say, suggest_as_of
from healthcheck.home import Home


@click.command("review")
@as_of_option
@array_option
@site_option
@click.option(
    "--out",
    type=click.Path(file_okay=False, path_type=Path),
    help="Where to write. Default: reports/review in the home.",
)
@click.pass_obj
def command(
    home: Home,
    as_of: date | None,
    arrays: tuple[str, ...],
    sites: tuple[str, ...],
    out: Path | None,
) -> None:
    """Write the fleet review: failure rates, budget and warranty claims.

    The review also says whether the advice has helped, and how far the risks can be trusted. The
    command prints a summary, and writes review.pdf, review.html, groups.csv, budget.csv,
    claims.csv, swaps.csv and calibration.csv. It does not change the ledger.
    """
    from healthcheck.charts.canvas import WIDE
    from healthcheck.report.contents import Scope
    from healthcheck.report.files import write_files
    from healthcheck.report.issue import on_demand, output_folder
    from healthcheck.report.review_files import review_files
    from healthcheck.report.views.review import review_view
    from healthcheck.review.answers import review_fleet

    folder = output_folder(home, out or home.reports / "review")
    report = on_demand(home, as_of or clock.today(), Scope(arrays, sites))
    with home.read() as store, store.snapshot():
        review = review_fleet(store, report.plan, report.disks, report.record)
    problems: list[str] = []
    write_files(review_files(report, review, problems.append), folder)
    view = review_view(report, review, WIDE)
    if view.doubt:
        say(f"{view.doubt}\n")
    for question in view.questions:
        say(f"{question.text}\n{question.answer}\n")
    say(str(folder / "review.pdf"))
    suggest_as_of(report)
    finish(problems, anything_kept=True)
