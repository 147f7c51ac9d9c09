"""The entries that a ticket export calls for."""

from collections.abc import Callable, Iterator, Sequence

from collectors.errors import HealthcheckError
from collectors.tickets import Ticket
from healthcheck import clock
from healthcheck.plan import entries
from healthcheck.store import disks, events, latest
from healthcheck.store.database import Store
from healthcheck.words import count

_LINES_NAMED = 20


def record_tickets(
    store: Store,
    tickets: Sequence[Ticket],
    actor: str,
    problem: Callable[[str], None],
    note: Callable[[str], None],
) -> tuple[int, int]:
    """Returns how many entries are new, and how many had been recorded before."""
    were_new = []
    with store.write():
        early = _before_the_first_poll(store, tickets)
        for ticket in tickets:
            if not (ticket.kind and ticket.on) or ticket.line in early:
                continue
            try:
                _, new = entries.record(
                    store,
                    entries.resolve(store, ticket.serial),
                    ticket.kind,
                    actor=actor,
                    on=ticket.on,
                    reason=ticket.reason,
                    until=ticket.until,
                    source="ticket",
                )
                were_new.append(new)
            except HealthcheckError as error:
                problem(f"line {ticket.line}: {error}")
        if early:
            old = count(len(early), "ticket")
            note(f"passed over {old} for disks that left before the first poll")
        for text in _passed_over(store, tickets):
            note(text)
    return were_new.count(True), were_new.count(False)


def _before_the_first_poll(store: Store, tickets: Sequence[Ticket]) -> set[int]:
    """The lines of old tickets about disks that had left before any poll could see them."""
    first = latest.first_polled_day(store)
    return {
        ticket.line
        for ticket in tickets
        if ticket.on and first and clock.to_day(ticket.on) < first
        if not disks.find(store, ticket.serial.partition("#")[0])
    }


def _passed_over(store: Store, tickets: Sequence[Ticket]) -> Iterator[str]:
    """What open and cancelled tickets left unrecorded, and which entries they put in doubt."""
    proven = {(ticket.serial, ticket.kind) for ticket in tickets if ticket.on}
    unproven = [ticket for ticket in tickets if not ticket.on]
    for stage, what in (("open", "no swap"), ("cancelled", "nothing")):
        if lines := sorted({ticket.line for ticket in unproven if ticket.stage == stage}):
            some = ", ".join(map(str, lines[:_LINES_NAMED]))
            more = ", ..." if len(lines) > _LINES_NAMED else ""
            how_many = count(len(lines), f"{stage} ticket")
            yield f"recorded {what} for {how_many}, on line {some}{more}"
    for ticket in unproven:
        if (ticket.serial, ticket.kind) not in proven:
            for entry in events.of_disks(store, disks.find(store, ticket.serial)):
                if (entry.kind, entry.source, entry.voided_at) == (ticket.kind, "ticket", None):
                    yield (
                        f"line {ticket.line} is {ticket.stage}, but a ticket had {ticket.serial} "
                        f"{entry.kind}; if that was this one, run `record --undo {entry.id}`"
                    )
