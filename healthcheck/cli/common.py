"""Argument types and output that several verbs share."""

import getpass
import os
import re
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
import orjson

from collectors.errors import InputError
from healthcheck import clock

if TYPE_CHECKING:
    from healthcheck.home import Home
    from healthcheck.report.contents import Report
    from healthcheck.store.database import Store

PARTIAL = 3
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


class Day(click.ParamType):  # type: ignore[type-arg]
    name = "date"

    def __init__(self, *, future: bool = False) -> None:
        self.future = future

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> date:
        try:
            day = value if isinstance(value, date) else date.fromisoformat(value)
        except ValueError:
            self.fail(f"{value!r} is not a date; write it as YYYY-MM-DD", param, ctx)
        # East of Greenwich, the local date is ahead of the UTC day for part of it.
        if not self.future and (day - clock.today()).days > 1:
            self.fail(f"{day} is in the future", param, ctx)
        return day if self.future else min(day, clock.today())


date_order_option = click.option(
    "--date-order",
    type=click.Choice(["dmy", "mdy"]),
    help="How to read a date such as 01/02/2026, where the file itself does not show it.",
)


def _renames(ctx: click.Context, param: click.Parameter, pairs: Sequence[str]) -> dict[str, str]:
    renames: dict[str, str] = {}
    for pair in pairs:
        theirs, _, ours = (" ".join(part.split()) for part in pair.rpartition("="))
        if not (theirs and ours):
            raise click.BadParameter(f"{pair!r} is not like 'Their heading=serial'")
        if theirs in renames or ours.lower() in renames.values():
            raise click.BadParameter(f"{pair!r} names a column a second time")
        renames[theirs] = ours.lower()
    return renames


column_option = click.option(
    "--column",
    "renames",
    multiple=True,
    metavar="THEIRS=OURS",
    callback=_renames,
    help="Read a table's column as one of ours, as in 'Host name=array'. Can be repeated.",
)


@contextmanager
def changing(home: "Home") -> Iterator["Store"]:
    """The database, for a command that can change which disks have failed."""
    from healthcheck.state.publish import publish_failures

    with home.write() as store:
        yield store
        publish_failures(store, home)


def actor() -> str:
    return os.environ.get("SUDO_USER") or getpass.getuser()


def say(text: str = "") -> None:
    """A result, on standard output. Text from a drive cannot steer the terminal."""
    click.echo(_CONTROL.sub("?", text))


def say_json(value: object) -> None:
    click.echo(orjson.dumps(value, option=orjson.OPT_INDENT_2))


def labelled(facts: Iterable[tuple[str, str]]) -> str:
    return "\n".join(f"{label + ':':<11}{text}" for label, text in facts)


def suggest_as_of(report: "Report") -> None:
    if report.coverage.newest and not report.coverage.fresh:
        newest = clock.to_date(report.coverage.newest // clock.DAY)
        warn(f"All the data is old. To see the fleet as it was then, add: --as-of {newest}")


@contextmanager
def naming(path: Path) -> Iterator[Callable[[str], None]]:
    """Put the file's name before what is wrong with it, and before each note on it."""
    try:
        yield lambda note: warn(f"{path}: {note}")
    except InputError as error:
        raise InputError(f"{path}: {error}") from error


def warn(text: str) -> None:
    click.echo(_CONTROL.sub("?", text), err=True)


def finish(problems: Sequence[str], *, anything_kept: bool) -> None:
    """Name what was skipped, and exit with the status that says so."""
    for problem in problems:
        warn(problem)
    if problems:
        raise click.exceptions.Exit(PARTIAL if anything_kept else 1)


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Aligned columns, one line to a row, with a dash for what is unknown."""
    lines = [list(header), *(["-" if cell is None else str(cell) for cell in row] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    say("\n".join("  ".join(map(str.ljust, line, widths)).rstrip() for line in lines))


@contextmanager
def progress(label: str) -> Iterator[Callable[[float, float], None]]:
    """A bar on standard error, moved by calling `advance(done, total)`. Only on a terminal."""
    if not sys.stderr.isatty():
        yield lambda done, total: None
        return
    from rich.console import Console
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task(label, total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)


# The day and the part of the fleet that a report or a review covers.
as_of_option = click.option(
    "--as-of", type=Day(future=True), help="Use only what was known on this day. Default: now."
)
array_option = click.option(
    "--array", "arrays", multiple=True, help="Only this array. May be repeated."
)
site_option = click.option(
    "--site", "sites", multiple=True, help="Only this site. May be repeated."
)
