"""A file that could not be used may hold bad news, so its array's older state must not stand."""

import io
import os
import re
import zipfile
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import PurePath

from collectors.errors import InputError
from collectors.identity import serial_key
from collectors.records import CLOSED_ARRAY
from collectors.signs import first_line, resembles_capture, roughly
from collectors.sources import READ_ERRORS, Source
from collectors.tables import MAX_TABLE_BYTES
from healthcheck import clock
from healthcheck.store import polls, senders
from healthcheck.store.database import Store

_SEARCHED_BYTES = 8 << 20

# An array and one of its hosts.
Sender = tuple[str, str]


@dataclass(frozen=True, slots=True)
class Refusal:
    """`latest` is for a closed array's table: the arrays that it names, with their own times.

    `kept` means that some of its rows were stored all the same.
    """

    source: Source
    detail: str
    latest: Mapping[str | None, int | None] = field(default_factory=dict)
    kept: bool = False


def record_refusal(store: Store, refusal: Refusal, array: str | None) -> set[str]:
    """Count it as a failed attempt of each host that it may be from. Returns their arrays."""
    source, affected = refusal.source, set()
    detail = f"{PurePath(source.name).name}: {refusal.detail}"
    for (name, host), dated in sorted(_senders(store, refusal, array).items()):
        answered = polls.last_answer(store, name, host)
        # With no time of its own, it is no newer than its file, in whatever zone that was saved.
        if (source.modified + clock.DAY if dated is None else dated) < answered:
            continue
        # The part of it that was kept may already be on record as damaged.
        same_day = dated is not None and dated // clock.DAY == answered // clock.DAY
        if not (same_day and refusal.kept) or polls.is_complete(store, name, host, answered):
            polls.refuse(store, name, host, detail, dated)
        affected.add(name)
    return affected


def _senders(store: Store, refusal: Refusal, array: str | None) -> dict[Sender, int | None]:
    known = senders.known(store)
    closed = {sender for sender in known if sender[1] == CLOSED_ARRAY}
    named = {s: refusal.latest[s[0]] for s in closed if s[0] in refusal.latest}
    if not known or (named and len(named) == len(refusal.latest)):
        return named
    data = _words_in(refusal.source)
    text = roughly(data)
    is_capture = ".jsonl" in PurePath(refusal.source.name).name or resembles_capture(data)
    start = first_line(text) if is_capture else {}
    times = [start.get("at"), *refusal.latest.values()]
    dated = max((at for at in times if isinstance(at, int) and at > clock.DAY * 365), default=None)
    # Only a capture can be from a host that runs the agent, unless the user says otherwise.
    possible = known - closed if is_capture else closed
    if array := array or str(start.get("array") or ""):
        possible = {s for s in (possible if refusal.latest else known) if s[0] == array}
    if own := {sender for sender in possible if sender[1] == start.get("host")}:
        return dict.fromkeys(own, dated)
    if not array:
        serials = map(serial_key, set(re.findall(r"\w[\w-]{0,63}", text)))
        possible &= senders.of_serials(store, serials) | {
            sender for sender in possible if not named and _mentions(text, sender)
        }
    return dict.fromkeys(possible, dated) | named


def _mentions(text: str, sender: Sender) -> bool:
    names = "|".join(re.escape(name) for name in sender if name != CLOSED_ARRAY)
    return bool(re.search(rf"(?<![^\W_])(?:{names})(?![^\W_])", text, re.IGNORECASE))


def _words_in(source: Source) -> bytes:
    """Its name and as much of its start as can be had, good enough to find ASCII names in."""
    data = bytearray()
    with suppress(InputError), source.open() as stream:
        while len(data) < _SEARCHED_BYTES and (more := stream.read1()):  # type: ignore[attr-defined]
            data += more
    if data.startswith(b"PK"):
        with (
            suppress(InputError, RuntimeError, *READ_ERRORS),
            zipfile.ZipFile(io.BytesIO(source.read(MAX_TABLE_BYTES))) as book,
        ):
            data.clear()
            for name in book.namelist():
                if "sharedStrings" in name or "worksheets/" in name:
                    cells = book.open(name).read(max(0, _SEARCHED_BYTES - len(data)))
                    data += re.sub(rb"<[^<>]*>", b" ", cells)
    return os.fsencode(PurePath(source.name).name) + b"\n" + data
