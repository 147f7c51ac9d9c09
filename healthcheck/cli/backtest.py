from datetime import date
from pathlib import Path

import click

from healthcheck.cli.common.options import Day
from healthcheck.cli.common.output import progress, say, table
from healthcheck.home import Home

_FILE = click.Path(dir_okay=False, writable=True, path_type=Path)


@click.command("backtest")
@click.option("--from", "start", type=Day(), required=True, help="The first day to replay.")
@click.option("--to", "end", type=Day(), required=True, help="The last day to replay.")
@click.option("--scores", type=_FILE, help="Write each Monday's risks to this CSV file.")
@click.option(
    "--swaps",
    type=_FILE,
    help="Write the day on which each swap was first advised to this CSV file.",
)
@click.option("--plots", type=_FILE, help="Where to write the plots. Default: in reports/.")
@click.option("--act", is_flag=True, help="Train as if every advised swap had been made.")
@click.option("--no-paper", is_flag=True, help="Save time by leaving out the paper's method.")
@click.pass_obj
def command(
    home: Home,
    start: date,
    end: date,
    scores: Path | None,
    swaps: Path | None,
    plots: Path | None,
    act: bool,
    no_paper: bool,
) -> None:
    """Replay your history, and compare the advice with what happened.

    Each day is scored and planned from only what was known on that day. The results are compared
    with your own rules, the rules of smartd, Scrutiny and Backblaze, and the paper's method.
    """
    if start > end:
        raise click.UsageError(f"--from {start} is after --to {end}.")
    for path in (scores, swaps, plots):
        if path and not path.parent.is_dir():
            raise click.UsageError(f"The folder {path.parent} does not exist.")

    from healthcheck.backtest.plots import page
    from healthcheck.backtest.replay import replay
    from healthcheck.backtest.results import evaluate, write_scores, write_swaps

    with home.read() as store, progress("Replaying") as advance:
        replayed = replay(
            store, start, end, home.settings, act=act, with_paper=not no_paper, advance=advance
        )
    if scores:
        write_scores(replayed, scores)
    if swaps:
        write_swaps(replayed, swaps)
    backtest = evaluate(replayed, home.settings.plan)
    say("\n".join(backtest.lines))
    for each in backtest.tables:
        say(f"\n{each.title}")
        table(each.header, each.rows)
        say(click.wrap_text(each.note, width=100))
    suffix = "-act" if act else ""
    plots = plots or home.reports / f"backtest-{start}-{end}{suffix}.html"
    plots.parent.mkdir(exist_ok=True)
    plots.write_text(page(backtest, home.settings.report), encoding="utf-8")
    say(f"\nPlots: {plots}")
