"""What operators and tickets record: a disk's fate, a deferral, or the end of an array's part."""

from datetime import date, timedelta

import orjson

from collectors.counters import DEFECTS
from collectors.errors import HealthcheckError
from collectors.records import FAILED, EntryKind
from healthcheck import clock
from healthcheck.config.settings import Settings
from healthcheck.state.fleet import observe
from healthcheck.store import disks, events, latest, retirements, stamps
from healthcheck.store.database import Store
from healthcheck.store.events import Event, EventSource
from healthcheck.store.retirements import Part
from healthcheck.words import did_you_mean

DEFERRAL_DAYS = 14
MAX_DEFERRAL_DAYS = 366
MAX_REASON_LENGTH = 2000


class LedgerError(HealthcheckError):
    """An entry cannot be made."""


def resolve(store: Store, serial: str) -> int:
    """The one disk with this serial. Where several share it, SERIAL#2 is the second."""
    found = disks.find(store, serial)
    base, _, position = serial.rpartition("#")
    if not found and position.isdecimal() and len(position) < 4:
        found = disks.find(store, base)[int(position) - 1 : int(position)]
    if not found:
        raise LedgerError(f"no disk has the serial {serial!r}")
    if len(found) > 1:
        models = {last.id: last.model for last in _last_readings(store, found)}
        choices = (f"{serial}#{n} ({models.get(i, 'unread')})" for n, i in enumerate(found, 1))
        raise LedgerError(f"{len(found)} disks have this serial; name one: {', '.join(choices)}")
    return found[0]


def _last_readings(
    store: Store, disk_ids: list[int], on: date | None = None
) -> list[latest.Latest]:
    until = stamps.horizon(store, clock.moment_of(on or clock.today()))
    return latest.readings(store, until, disk_ids)


def check_entry(on: date, reason: str | None) -> None:
    if on > clock.today():
        raise LedgerError(f"{on} is in the future")
    if reason and len(reason) > MAX_REASON_LENGTH:
        raise LedgerError(f"the reason is longer than the limit of {MAX_REASON_LENGTH} characters")


def record(
    store: Store,
    disk_id: int,
    kind: EntryKind,
    *,
    actor: str,
    on: date | None = None,
    reason: str | None = None,
    until: date | None = None,
    source: EventSource = "operator",
) -> tuple[int, bool]:
    """Make an entry, and return its number and whether it is new."""
    on = on or clock.today()
    check_entry(on, reason)
    if kind != "deferred" and until:
        raise LedgerError("only a deferral has an end date")
    with store.write():
        known, counters = _last_readings(store, [disk_id], on), None
        if kind == "deferred":
            if not known:
                raise LedgerError(f"the disk had not been read yet on {on}")
            until = until or on + timedelta(days=DEFERRAL_DAYS)
            if not (reason or "").strip():
                raise LedgerError("a deferral needs a reason")
            if until < on:
                raise LedgerError(f"a deferral cannot end on {until}, which is before {on}")
            if (until - on).days > MAX_DEFERRAL_DAYS:
                raise LedgerError(f"a deferral ends within {MAX_DEFERRAL_DAYS} days after {on}")
            counters = orjson.dumps({name: known[0].counter(name) for name in DEFECTS}).decode()
        at = None
        if on == clock.today():
            at = stamps.for_act(store, [last.array for last in known if last.array])
        until_day = clock.to_day(until) if until else None
        said = clock.to_day(on), source, reason, until_day, counters, actor, clock.now()
        return events.add(store, Event(disk_id, kind, *said, at=at))


def require_in_service(store: Store, settings: Settings, disk_id: int, on: date | None) -> None:
    """Before an operator defers a disk: a colleague may have swapped it meanwhile."""
    moment = clock.moment_of(on or clock.today())
    disk = observe(store, settings, moment, {disk_id}).disks.get(disk_id)
    if disk and disk.closing and disk.state in ("replaced", "retired"):
        entry, day = disk.closing.entry, clock.to_date(disk.closing.day)
        by = f" by {entry.actor}" if entry and entry.actor else ""
        raise LedgerError(f"it was {disk.state} on {day}{by}, so there is no swap to defer")


def retire_array(
    store: Store, settings: Settings, array: str, *, actor: str, on: date | None, reason: str | None
) -> int:
    """Close every disk that the array has in service, and its hosts. Returns how many disks."""
    with store.write():
        fleet = observe(store, settings, clock.now())
        serving = fleet.by_array.get(array, [])
        hosts = [host for host in fleet.hosts.serving.values() if host.array == array]
        if not (serving or hosts):
            raise LedgerError(f"no disk is in service in an array named {array!r}")
        for disk in serving:
            record(store, disk.last.id, "retired", actor=actor, on=on, reason=reason)
        for host in hosts:
            retirements.add(store, array, "host", host.name, stamps.for_act(store, [array]), actor)
    return len(serving)


def retire_part(
    store: Store, settings: Settings, array: str, part: Part, name: str, actor: str
) -> None:
    """Stop waiting for a host that no longer answers, or for a group that is no longer listed."""
    with store.write():
        fleet = observe(store, settings, clock.now())
        if part == "host":
            hosts = fleet.hosts.serving.values()
            missed = [host.name for host in hosts if host.array == array and not host.answering]
        else:
            missed = [view.group.name for view in fleet.groups.lost if view.array == array]
        if name not in missed:
            hint = did_you_mean(name, missed)
            raise LedgerError(f"array {array!r} is not missing a {part} named {name!r}{hint}")
        retirements.add(store, array, part, name, stamps.for_act(store, [array]), actor)


def why_it_stands(entry: Event, last: latest.Latest) -> str | None:
    """Why an entry cannot be struck out, or None if it can."""
    if entry.kind in ("leaving", "rejoined"):
        return "it counts for nothing against the disk"
    if (entry.kind, entry.source) == ("failed", "drive") and last.verdict == FAILED:
        return f"{last.serial} still reports its own failure; replace it, or defer the swap"
    return None


def undo(store: Store, entry_id: int, actor: str) -> Event:
    with store.write():
        entry = events.find(store, entry_id)
        if entry is None or entry.voided_at:
            raise LedgerError(
                f"there is no entry {entry_id} to undo; `healthcheck disk SERIAL` lists them"
            )
        for last in _last_readings(store, [entry.disk_id]):
            if why := why_it_stands(entry, last):
                raise LedgerError(f"entry {entry_id} cannot be undone: {why}")
        events.void(store, entry_id, actor, clock.now())
    return entry
