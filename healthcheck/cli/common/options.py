"""Options and argument types that several verbs take."""

from collections.abc import Sequence
from datetime import date
from typing import Any

import click

from healthcheck import clock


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
    help="Whether 01/02/2026 has the day or the month first, if the file does not make it clear.",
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
    help="Read a column of your file under our name for it, as in 'Host name=array'. "
    "May be repeated.",
)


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
