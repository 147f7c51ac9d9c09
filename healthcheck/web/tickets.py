"""The call with which a ticket system gives back its ticket and assignee for an action."""

from dataclasses import replace
from itertools import chain

from flask import Blueprint, abort, g, request
from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator

from healthcheck import clock
from healthcheck.plan.ledger import action_key
from healthcheck.report.records import Record
from healthcheck.store import tickets
from healthcheck.store.tickets import Assignment
from healthcheck.web.access import OPERATORS, allow, audit
from healthcheck.web.context import WRITE_WAIT_SECONDS, shared, view

routes = Blueprint("tickets", __name__)
_MAX_LENGTH = 100


class _Update(BaseModel):
    """A field that is left out stays as it is. One that is null or blank is cleared."""

    model_config = ConfigDict(extra="forbid", str_strip_whitespace=True, defer_build=True)
    reference: str | None = Field(None, alias="ticket", max_length=_MAX_LENGTH)
    assignee: str | None = Field(None, max_length=_MAX_LENGTH)

    @field_validator("reference", "assignee")
    @classmethod
    def _one_line(cls, text: str | None) -> str | None:
        return " ".join((text or "").split()) or None


@routes.post("/api/v1/actions/<key>/ticket")
@allow(OPERATORS)
def set_ticket(key: str) -> Record:
    try:
        given = _Update.model_validate_json(request.get_data()).model_dump(exclude_unset=True)
    except ValidationError as error:
        first = error.errors()[0]
        cause = ": ".join([*map(str, first["loc"]), first["msg"]])[:200]
        abort(400, f"send a JSON object with ticket, assignee or both ({cause})")
    # Any disk's, because a ticket may be made or closed just after its action has left the lists.
    listed = (action.disk for action in view().actions.values())
    disks = chain(listed, view().report.plan.fleet.disks.values())
    disk = next((d for d in disks if action_key(d) == key), None)
    if disk is None:
        abort(404, "no action has this key")
    with shared().snapshots.recording(disk.last.id, WRITE_WAIT_SECONDS) as store:
        before = tickets.by_key(store, clock.now()).get(key, Assignment())
        ticket = replace(before, **given)
        if ticket != before:
            tickets.add(store, key, ticket, g.caller.name, clock.now())
            audit.info("%r set the ticket of %s to %r", g.caller.name, key, str(ticket))
    return {"key": key, "ticket": ticket.reference, "assignee": ticket.assignee}
