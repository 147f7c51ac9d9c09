"""Answers a check, and plays a technician's part, on a simulated fleet that has no host to poll."""

from collections.abc import Callable
from dataclasses import replace

from collectors.counters import HEALTH, SHOWN
from collectors.records import PASSED, Group, Identity, Member, Place, Reading
from healthcheck import clock
from healthcheck.config.settings import Settings
from healthcheck.simulation.estate import LAYER, serial_of, state_of
from healthcheck.store import checks, facts, latest, polls, raid, stamps
from healthcheck.store.database import Store
from healthcheck.store.latest import Latest
from healthcheck.store.readings import add_readings

_SERIALS_FROM = 10_000_000
_KEPT = (*HEALTH, *SHOWN)
_AS_BEFORE = ("temperature_c", "spare_threshold")


def poll(store: Store, settings: Settings, disk_id: int) -> dict[str, int]:
    """Read the disk's array again. Returns {array: time of the poll}, or {} for a real array."""
    return _poll(store, settings, disk_id, working=False)


def carry_on(store: Store, settings: Settings, disk_id: int) -> dict[str, int]:
    """As `poll`, but a cleared disk has been swapped meanwhile, or else its rebuild has ended."""
    return _poll(store, settings, disk_id, working=True)


def _poll(store: Store, settings: Settings, disk_id: int, *, working: bool) -> dict[str, int]:
    if not facts.is_simulated(store):
        return {}
    with store.write():
        until = stamps.horizon(store, clock.now())
        array = next((last.array for last in latest.readings(store, until, [disk_id])), None)
        states = raid.of_host(store, array or "", array or "", until)
        groups = next((state.groups for state in states if state.layer == LAYER), ())
        if array is None or array in settings.fleet or not groups:
            return {}
        at = stamps.for_poll(store, array)
        [record] = (r for r in polls.records(store, until) if r.attempt.array == array)
        if record.attempt.outcome != "ok":
            polls.add(store, record.attempt._replace(at=at))
            return {array: at}
        known = latest.readings(store, until, latest.array_mates(store, [array]))
        present = {last.id: last for last in known if (last.at or 0) >= record.attempt.at}
        dead = [probe for probe, _ in record.probes]
        seated = any(member.disk_id == disk_id for group in groups for member in group.members)
        if working and seated and _is_cleared(store, disk_id):
            [old] = (last for last in known if last.id == disk_id)
            [new] = add_readings(store, [_new_disk(old, at)])
            groups = _changed(groups, lambda member: _refitted(member, disk_id, new))
            present.pop(disk_id, None)
            dead = [probe for probe in dead if probe.disk_id != disk_id]
        elif working:
            groups = _changed(groups, _rebuilt)
        add_readings(store, (_read_again(last, at) for last in present.values()))
        raid.add_state(store, array, array, LAYER, at, groups)
        polls.add(store, record.attempt._replace(at=at, disks_read=len(present)), dead)
    return {array: at}


def _is_cleared(store: Store, disk_id: int) -> bool:
    return any(h.disk_id == disk_id and h.released_at is None for h in checks.holds(store))


def _read_again(last: Latest, at: int) -> Reading:
    identity = Identity(
        last.serial, last.model, last.protocol, last.medium, None, None, last.capacity_bytes
    )
    place = Place("poll", last.array, last.host, last.site, last.enclosure, last.slot, "enclosure")
    counters = {name: value for name in _KEPT if (value := last.counter(name)) is not None}
    return Reading(identity, place, at, last.verdict, counters)


def _new_disk(old: Latest, at: int) -> Reading:
    like = _read_again(old, at)
    identity = replace(like.identity, serial=serial_of(_SERIALS_FROM + old.id))
    counters = {name: like.counters[name] if name in _AS_BEFORE else 0 for name in like.counters}
    if "spare_percent" in counters:
        counters["spare_percent"] = 100
    return Reading(identity, like.place, at, PASSED, counters)


def _refitted(member: Member, old: int, new: int) -> Member:
    if member.disk_id != old:
        return member
    return replace(member, disk_id=new, state="spare" if member.state == "spare" else "rebuilding")


def _rebuilt(member: Member) -> Member:
    return replace(member, state="active") if member.state == "rebuilding" else member


def _changed(groups: tuple[Group, ...], change: Callable[[Member], Member]) -> tuple[Group, ...]:
    seats = [tuple(map(change, group.members)) for group in groups]
    return tuple(
        replace(group, members=members, state=state_of(members))
        for group, members in zip(groups, seats, strict=True)
    )
