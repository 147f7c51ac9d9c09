"""The JSON API, the metrics and the health check."""

from collections.abc import Collection, Iterable

import orjson
from flask import Blueprint, Response, abort, g, request
from limits import RateLimitItemPerHour
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4
from werkzeug.exceptions import RequestEntityTooLarge

from collectors.errors import InputError, TooLargeError
from healthcheck import clock
from healthcheck.ingest.delivered import MAX_PUSH_BYTES, refuse_push, store_push
from healthcheck.report.files import action_records, summary
from healthcheck.report.records import Record
from healthcheck.service.status import service_status
from healthcheck.store import weeks
from healthcheck.store.database import LostDatabaseError
from healthcheck.web import metrics, work
from healthcheck.web.access import AGENTS, ANYONE, OPERATORS, READERS, allow
from healthcheck.web.context import WRITE_WAIT_SECONDS, reader, shared, view
from healthcheck.web.disks import with_serial
from healthcheck.web.listing import FILTERS, paged, whole_number
from healthcheck.words import did_you_mean

routes = Blueprint("api", __name__)
_PUSHES = RateLimitItemPerHour(600)
_MAX_PER_PAGE = 1000
_PARAMETERS = {
    "api.disks": ("q", "sort", "page", "per_page", *FILTERS),
    "api.disk": ("id",),
    "api.add_entry": ("id",),
}


def _refuse_unknown(what: str, given: Iterable[str], known: Collection[str]) -> None:
    for name in given:
        if name not in known:
            abort(400, f"there is no {what} {name[:100]!r}{did_you_mean(name[:100], known)}")


@routes.before_request
def _refuse_unknown_parameters() -> None:
    if request.path.startswith("/api/"):
        _refuse_unknown("parameter", request.args, _PARAMETERS.get(request.endpoint or "", ()))


def _answer(**fields: object) -> Record:
    now = view()
    made = clock.iso(now.report.plan.fleet.moment)
    about = {"current": now.current, "scored": now.snapshot.scored, "computed_at": made}
    return about | {"simulated": now.report.simulated} | fields


@routes.get("/api/v1/summary")
@allow(READERS)
def fleet_summary() -> Record:
    return _answer(**summary(view().report) | {"tone": view().tone})


@routes.get("/api/v1/actions")
@allow(READERS)
def actions() -> Record:
    return _answer(actions=action_records(view().report))


@routes.get("/api/v1/arrays")
@allow(READERS)
def arrays() -> Record:
    return _answer(arrays=metrics.array_records(view().report))


@routes.get("/api/v1/disks")
@allow(READERS)
def disks() -> Record:
    size = whole_number(request.args, "per_page", 100, _MAX_PER_PAGE)
    index = view().snapshot.index
    index.refuse_misspelt(request.args, view().report.plan.settings)
    found = paged(index.find(request.args), request.args, size, exact=True)
    return _answer(disks=found.rows, page=found.number, pages=found.last, total=found.total)


@routes.get("/api/v1/disks/<text:serial>")
@allow(READERS)
def disk(serial: str) -> Record:
    records = []
    for found in with_serial(serial):
        safety = view().safety(found)
        answer = {"safety": safety and safety.answer, "safety_reason": safety and safety.why}
        records.append(
            {"id": found.last.id, **view().snapshot.index.by_id[found.last.id], **answer}
        )
    return _answer(disks=records)


@routes.get("/api/v1/reports")
@allow(READERS)
def reports() -> Record:
    return {
        "reports": [
            {
                "monday": str(clock.to_date(w.monday)),
                "issued": clock.iso(w.issued_at),
                "verdict": w.verdict,
            }
            for w in weeks.issued(reader())
        ]
    }


@routes.post("/api/v1/entries")
@allow(OPERATORS)
def add_entry() -> tuple[Record, int]:
    try:
        # Unlike the standard library's, this parser refuses half a surrogate pair.
        fields = orjson.loads(request.get_data())
    except orjson.JSONDecodeError:
        fields = None
    if not (isinstance(fields, dict) and isinstance(fields.get("serial"), str)):
        abort(400, "send a JSON object with serial, kind, and optionally reason and until")
    _refuse_unknown("key", fields, ("serial", "kind", "reason", "until"))
    found = with_serial(fields["serial"])
    if len(found) > 1:
        abort(409, "several disks have this serial; add ?id= from /api/v1/disks/SERIAL")
    number, new = work.record(found[0], fields)
    return {"entry": number, "new": new}, 201 if new else 200


@routes.post("/api/v1/captures")
@allow(AGENTS)
def capture() -> Record:
    """An agent drops a capture on 413 or 422, and keeps it on any other failure."""
    state = shared()
    if not state.limiter.hit(_PUSHES, g.caller.name):
        abort(429, f"a token may push {_PUSHES.amount} captures an hour")
    request.max_content_length = MAX_PUSH_BYTES
    try:
        body = request.get_data()
    except RequestEntityTooLarge:
        with state.home.write(WRITE_WAIT_SECONDS) as store:
            refuse_push(store, g.caller.array, "its capture was too large")
        raise
    # One at a time, which bounds their memory and leaves room for pages.
    if not state.pushes.acquire(timeout=WRITE_WAIT_SECONDS):
        abort(503, "other captures are being stored; send it again later")
    try:
        with state.home.write(WRITE_WAIT_SECONDS) as store:
            stored = store_push(store, g.caller.array, body)
    except InputError as error:
        abort(413 if isinstance(error, TooLargeError) else 422, str(error))
    finally:
        state.pushes.release()
    return {"array": stored.array, "disks_read": len(stored.disk_ids), "problems": stored.problems}


@routes.get("/metrics")
@allow(READERS)
def prometheus() -> Response:
    status = service_status(reader(), view().report.plan.settings)
    return Response(metrics.exposition(view(), status), content_type=CONTENT_TYPE_PLAIN_0_0_4)


@routes.get("/healthz")
@allow(ANYONE)
def health() -> tuple[Record, int]:
    """Whether the service works. It says nothing of the fleet."""
    state = shared()
    try:
        reader()
    except LostDatabaseError:
        return {
            "status": "failing",
            "cause": "The database is lost; run `healthcheck restore`.",
        }, 503
    failing = state.snapshots.trouble or (state.scheduler and state.scheduler.trouble)
    return ({"status": "failing"}, 503) if failing else ({"status": "ok"}, 200)
