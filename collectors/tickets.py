"""Ticket exports: what became of which disk, and when."""

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from datetime import date
from typing import Literal

from collectors import cells
from collectors.errors import InputError
from collectors.sources import Source
from collectors.tables import read_table, serial_of

Kind = Literal["failed", "replaced", "retired", "deferred"]
# Where a file has several of these, the first one counts.
_KIND_COLUMNS = ("event", "kind", "outcome", "action", "resolution", "type", "status", "state")
_DATE_COLUMNS = (
    "date",
    "on",
    "event_date",
    "closed",
    "closed_at",
    "closed_date",
    "resolved",
    "resolved_at",
)
_REASON_COLUMNS = (
    "reason",
    "summary",
    "short_description",
    "description",
    "notes",
    "note",
    "comment",
)
_WORDS: dict[Kind, set[str]] = {
    "failed": {"failed", "failure", "fail", "faulty", "faulted", "dead"},
    "replaced": {"replaced", "replacement", "replace", "swapped", "swap"},
    "retired": {"retired", "decommissioned", "removed"},
    "deferred": {"deferred", "postponed"},
}
_PREVENTIVE = {"preventive", "preventative", "predictive", "predicted", "proactive"}
_FILLER = {"disk", "drive", "and", "then", "was"}


@dataclass(frozen=True, slots=True)
class Ticket:
    line: int
    serial: str
    kind: Kind
    on: date
    reason: str | None
    until: date | None


def read_tickets(
    source: Source,
    kind: Kind | None,
    on: date | None,
    order: cells.DateOrder | None,
    problem: Callable[[str], None],
) -> Iterator[Ticket]:
    """`kind` and `on` stand in for columns that the file lacks."""
    rows = read_table(source)
    names = rows[0].cells.keys() if rows else set()
    if rows and kind is None and not names & set(_KIND_COLUMNS):
        raise InputError("has no `event` column; add one, or say `record replaced --from PATH`")
    if rows and on is None and not names & set(_DATE_COLUMNS):
        raise InputError("has no `date` column; add one, or give --on DATE")
    dates = [
        text
        for row in rows
        for text in (_cell(row.cells, _DATE_COLUMNS), row.cells.get("until"))
        if text
    ]
    order = order or cells.date_order(dates)
    for row in rows:
        try:
            serial = serial_of(row)
            day = cells.day(_cell(row.cells, _DATE_COLUMNS), order) or on
            if day is None:
                raise InputError("the date is blank")
            reason = _cell(row.cells, _REASON_COLUMNS)
            until = cells.day(row.cells.get("until", ""), order)
            for each in [kind] if kind else _kinds(_cell(row.cells, _KIND_COLUMNS)):
                note = None if cells.is_blank(reason) else " ".join(reason.split())
                yield Ticket(
                    row.line, serial, each, day, note, until if each == "deferred" else None
                )
        except InputError as error:
            problem(f"line {row.line}: {error}")


def _cell(row: Mapping[str, str], names: tuple[str, ...]) -> str:
    return next((row[name] for name in names if name in row), "")


def _kinds(text: str) -> list[Kind]:
    """Every word must be understood: "not failed" and "to be replaced" are not guessed at."""
    words = set(re.findall(r"[^\W_]+", text.lower())) - _FILLER
    kinds = [kind for kind, spellings in _WORDS.items() if words & spellings]
    if words - _PREVENTIVE.union(*_WORDS.values()) or not words:
        raise InputError(f"{text[:60]!r} is not one of failed, replaced, retired and deferred")
    # A swap ahead of a predicted failure is not a failure.
    return ["replaced"] if words & _PREVENTIVE else kinds
