"""`healthcheck import URL`: a range of days from a Prometheus server, as history."""

import contextlib
import re
import threading
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from collectors.endpoint import HOPELESS, Endpoint
from collectors.errors import InputError, ReplyError
from collectors.prometheus import past
from collectors.prometheus.server import Server
from collectors.remote import RemoteDisk
from collectors.smartctl.values import words
from healthcheck import clock
from healthcheck.config.settings import Settings
from healthcheck.ingest.ahead import one_ahead
from healthcheck.ingest.past import PastWriter
from healthcheck.ingest.routes import endpoint
from healthcheck.ingest.tally import Tally
from healthcheck.store.database import Store

MAX_DAYS = 3660
# A little longer than a Prometheus server gives a query by default.
_QUERY_SECONDS = 150


@dataclass(frozen=True, slots=True)
class RangeQuery:
    """The days are inclusive. Unset parts come from the arrays that poll this server, if any."""

    url: str
    first_day: int
    last_day: int
    array: str | None = None
    selector: str | None = None
    user: str | None = None
    password_file: Path | None = None
    ca_file: Path | None = None


def import_range(
    store: Store,
    settings: Settings,
    request: RangeQuery,
    advance: Callable[[float, float], None],
) -> Tally:
    if not 0 <= request.last_day - request.first_day < MAX_DAYS:
        raise InputError(
            f"--from must not be after --to, nor more than {MAX_DAYS:,} days before it"
        )
    tally = Tally()
    writer, anything = PastWriter(store, tally), False
    try:
        for done, instance, array, disks in one_ahead(_read(settings, request, tally)):
            with store.write():
                for disk in disks:
                    writer.add_device(words(instance), disk, array)
            anything = True
            advance(done, 1)
        if not anything and not tally.problems:
            days = f"{clock.to_date(request.first_day)} to {clock.to_date(request.last_day)}"
            tally.file_problem(
                f"{request.url}: has no series of smartctl_exporter or smartmon from {days}"
            )
    except ReplyError as error:
        tally.file_problem(f"{request.url}: {error.outcome}: {error}")
    writer.close()
    return tally


def _parts(settings: Settings, request: RangeQuery) -> list[tuple[Endpoint, str, str | None]]:
    """Each endpoint to ask, with its selector and the array of the disks that it gives."""
    polling = [
        a for a in settings.fleet.values() if a.transport == "prometheus" and request.url in a.hosts
    ]
    polling = [a for a in polling if a.name == request.array] or polling
    base = endpoint(polling[0], request.url) if polling else Endpoint(request.url)
    given = {name: getattr(request, name) for name in ("user", "password_file", "ca_file")}
    access = replace(base, **{name: value for name, value in given.items() if value})
    if access.password_file and request.url.startswith("http:"):
        raise InputError(f"{request.url} must be https, since it is sent a password")
    access = replace(
        access, request_timeout=max(base.request_timeout, _QUERY_SECONDS), timeout=float("inf")
    )
    if request.selector is not None or not polling:
        return [(access, request.selector or "", request.array)]
    return [(access, array.selector, request.array or array.name) for array in polling]


def _read(
    settings: Settings, request: RangeQuery, tally: Tally
) -> Iterator[tuple[float, str, str | None, list[RemoteDisk]]]:
    parts = _parts(settings, request)
    spans = list(past.spans(request.first_day, request.last_day))
    for part, (access, selector, array) in enumerate(parts):
        with contextlib.closing(Server(access, selector, threading.Event())) as server:
            for number, span in enumerate(spans, part * len(spans)):
                instances = past.hosts(server, span)
                for position, instance in enumerate(instances, 1):
                    try:
                        disks = list(past.read_days(server, instance, span))
                    except ReplyError as error:
                        if error.outcome in HOPELESS:
                            raise
                        tally.problem(request.url, f"{words(instance)}: {error.outcome}: {error}")
                        continue
                    done = (number + position / len(instances)) / len(spans) / len(parts)
                    yield (
                        done,
                        instance,
                        array or re.sub(r":\d+$", "", words(instance)) or None,
                        disks,
                    )
