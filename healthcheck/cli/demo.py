import shlex
import sys
from pathlib import Path

import click

from healthcheck.cli.common.output import progress, say, warn


@click.command("demo")
@click.option(
    "--disks",
    type=click.IntRange(2, 2_000_000),
    default=8000,
    show_default=True,
    help="Disks to simulate.",
)
@click.option(
    "--days", type=click.IntRange(1, 3660), default=120, show_default=True, help="Days of history."
)
@click.option(
    "--out",
    type=click.Path(file_okay=False, path_type=Path),
    default="healthcheck-demo",
    show_default=True,
    help="The folder for the report and the demo's own home.",
)
def command(disks: int, days: int, out: Path) -> None:
    """Simulate a fleet, and write its weekly report.

    The demo has its own home, and does not read any real disk.
    """
    from healthcheck.demo import run_demo

    warn(f"Simulating {disks:,} disks for {days:,} days.")
    with progress("Simulating") as advance:
        home, issued = run_demo(out, disks, days, advance)
    say(f"Simulated data. {issued.week.verdict}")
    say(f"Report: {out / 'report.pdf'}")
    program = [sys.executable, "-m", "healthcheck"] if sys.argv[0].endswith(".py") else sys.argv[:1]
    say(f"Dashboard: {shlex.join([*program, '--home', str(home.path), 'serve'])}")
    say("To try a swap there, open a disk on the work list that is marked safe, and check it.")
