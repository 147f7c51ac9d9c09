"""Results on standard output, and problems and progress on standard error."""

import re
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import click
import orjson

from collectors.errors import InputError
from healthcheck import clock

if TYPE_CHECKING:
    from healthcheck.report.contents import Report

PARTIAL = 3
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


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
