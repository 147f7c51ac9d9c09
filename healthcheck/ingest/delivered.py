"""Captures that hosts deliver themselves, by HTTPS or as files. They carry their own time."""

import io
from collections.abc import Iterator, Mapping
from contextlib import suppress
from itertools import islice

from collectors.capture import Capture, chunks_of, read_capture
from collectors.errors import InputError, TooLargeError
from collectors.sources import Source
from healthcheck import clock
from healthcheck.ingest.captures import Summary, store_captures
from healthcheck.store import paths, polls
from healthcheck.store.database import Store

MAX_PUSH_BYTES = 16 << 20
# 2015: no host that can run the agent has a right clock before this.
_EARLIEST = 1_420_070_400


def store_push(store: Store, array: str, body: bytes) -> Summary:
    """Store a capture, plain or in gzip, under this array alone.

    After an InputError, only the refusal is stored.
    """
    try:
        capture = _read_push(array, body)
    except InputError as error:
        refuse_push(store, array, str(error), body)
        raise
    with store.write():
        # A token for one array must not be able to move or fail another array's disks.
        foreign = paths.held_elsewhere(store, array, clock.now() - clock.DAY)
        repeated = polls.is_complete(store, array, capture.host, capture.at)
        summary = store_delivery(store, array, capture, foreign)
        if not repeated:
            # An agent sends its captures in order, so one that is dated earlier has a wrong clock.
            polls.doubt_order(store, array, capture.host, capture.at, clock.DAY)
    return summary


def refuse_push(store: Store, array: str, why: str, body: bytes = b"") -> None:
    host = None
    with suppress(InputError):
        host = read_capture(islice(_chunks(_source(body)), 1)).host
    polls.refuse(store, array, host, why)


def _source(body: bytes) -> Source:
    return Source("capture", len(body), 0, True, lambda: io.BufferedReader(io.BytesIO(body)))


def _read_push(array: str, body: bytes) -> Capture:
    if len(body) > MAX_PUSH_BYTES:
        raise TooLargeError(f"the capture is larger than the limit of {MAX_PUSH_BYTES >> 20} MiB")
    try:
        capture = read_delivery(_source(body))
    except InputError as error:
        raise type(error)(f"the capture {error}") from error
    if capture.array not in ("", array):
        raise InputError(f"the capture is of array {capture.array!r}, not {array!r}")
    return capture


def read_delivery(source: Source) -> Capture:
    """One that is only cut short is returned as far as it goes."""
    capture = read_capture(_chunks(source))
    if capture.outcome == TooLargeError.outcome:
        raise TooLargeError(f"is refused: {capture.detail}")
    if not capture.host:
        cause = "it has no first line" if capture.outcome == "cut off" else capture.detail
        raise InputError(f"is not one that the agent wrote: {cause}")
    if not _EARLIEST <= capture.at <= clock.now() + clock.SKEW:
        when = "in the future" if capture.at > _EARLIEST else "before 2015"
        raise InputError(f"is dated {when}; set the clock on {capture.host}")
    return capture


def store_delivery(
    store: Store, array: str, capture: Capture, foreign: Mapping[int, str] = {}
) -> Summary:
    with store.write():
        if capture.outcome != "ok" and polls.is_complete(store, array, capture.host, capture.at):
            return Summary(array, capture.at, (), frozenset(), ())
        return store_captures(store, array, [capture], foreign)


def _chunks(source: Source) -> Iterator[bytes]:
    with source.open() as stream:
        # read1, so that a damaged end does not cost the lines before it.
        yield from chunks_of(stream.read1)  # type: ignore[attr-defined]
