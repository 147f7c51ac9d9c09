"""Ticket exports: what became of which disk, and when."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import date

from collectors import cells
from collectors.errors import InputError
from collectors.headers import ignoring
from collectors.outcomes import outcome
from collectors.records import EntryKind
from collectors.sources import Source
from collectors.tables import Row, read_table, serial_of

_TOPICS = ("type",)
_RESULTS = ("event", "kind", "outcome", "action", "resolution")
_STATUSES = ("status", "state")
_COLUMNS = {
    **dict.fromkeys((*_RESULTS, "state"), ()),
    "type": ("issuetype", "tickettype"),
    "resolution": ("resolutioncode", "closecode"),
    "status": ("ticketstatus",),
    "date": (
        *("on", "eventdate", "closed", "closedat", "closeddate", "closedon"),
        *("resolved", "resolvedat", "resolveddate", "resolvedon", "resolutiondate"),
    ),
    "opened": ("openedat", "openeddate", "created", "createdat", "createddate", "createdon"),
    "reason": ("summary", "shortdescription", "description", "notes", "note", "comment"),
    "until": (),
}


@dataclass(frozen=True, slots=True)
class Ticket:
    """One entry that a row calls for. `on` is None if it is not to be made: `stage` says why."""

    line: int
    serial: str
    kind: EntryKind | None
    stage: str
    on: date | None = None
    reason: str | None = None
    until: date | None = None


def read_tickets(
    source: Source,
    kind: EntryKind | None,
    on: date | None,
    order: cells.DateOrder | None,
    problem: Callable[[str], None],
    note: Callable[[str], None],
) -> Iterator[Ticket]:
    """`kind` and `on` stand in for columns that the file lacks."""
    table = read_table(source, _COLUMNS)
    if table.ignored:
        note(ignoring(table.ignored))
    if table.rows and kind is None and not table.columns & {*_TOPICS, *_RESULTS, *_STATUSES}:
        raise InputError("has no `event` column; add one, or say `record replaced --from PATH`")
    if table.rows and on is None and "date" not in table.columns:
        raise InputError("has no `date` column; add one, or give --on DATE")
    dates = (text for name in ("date", "opened", "until") for text in table.distinct(name))
    order = order or cells.date_order(dates)
    for row in table.rows:
        try:
            yield from _tickets(row, kind, on, order)
        except InputError as error:
            problem(f"line {row.line}: {error}")


def _tickets(
    row: Row, given: EntryKind | None, on: date | None, order: cells.DateOrder | None
) -> list[Ticket]:
    serial = serial_of(row)
    topics, results, statuses = (
        tuple(row[name] for name in names if name in row.columns)
        for names in (_TOPICS, _RESULTS, _STATUSES)
    )
    found = outcome(topics, results, statuses, given)
    tickets = [Ticket(row.line, serial, kind, found.stage) for kind in found.unproven]
    if not found.happened:
        return tickets or [Ticket(row.line, serial, None, found.stage)]
    # An open ticket has no closing date yet.
    opened = row["opened"] if found.stage == "open" else ""
    day = cells.day(row["date"], order) or cells.day(opened, order) or on
    if day is None:
        raise InputError("the date is blank")
    reason = None if cells.is_blank(row["reason"]) else " ".join(row["reason"].split())
    for kind in found.happened:
        until = cells.day(row["until"], order) if kind == "deferred" else None
        tickets.append(Ticket(row.line, serial, kind, found.stage, day, reason, until))
    return tickets
