"""The observed state of every disk as of a moment. Nothing here is a forecast."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple

from healthcheck.clock import DAY, HOUR
from healthcheck.config.settings import Settings
from healthcheck.store import events, fleet, inventory
from healthcheck.store.database import Store
from healthcheck.store.events import Event
from healthcheck.store.fleet import HostPoll, Latest
from healthcheck.store.inventory import Listing

UNASSIGNED = "unassigned"
HISTORY_DAYS = 7
State = Literal["working", "failed", "missing", "stale", "replaced", "retired", "left"]


class Disk(NamedTuple):
    """`trouble` is why the latest poll did not read it. `closed_on` is when it left service."""

    last: Latest
    array: str
    site: str | None
    state: State
    fresh: bool
    in_service: bool = True
    listing: Listing | None = None
    failure: Event | None = None
    trouble: str | None = None
    closed_on: int | None = None
    successor: str | None = None


@dataclass(frozen=True)
class Fleet:
    moment: int
    disks: Mapping[int, Disk]
    events: Sequence[Event]
    polls: Sequence[HostPoll]
    listings: Mapping[str, Listing]

    @property
    def day(self) -> int:
        return self.moment // DAY

    @cached_property
    def by_array(self) -> Mapping[str, list[Disk]]:
        """The disks in service."""
        arrays = defaultdict(list)
        for disk in self.disks.values():
            if disk.in_service:
                arrays[disk.array].append(disk)
        return dict(arrays)


def load_fleet(
    store: Store, settings: Settings, moment: int, disk_ids: Collection[int] | None = None
) -> Fleet:
    """All disks, or some. Telling a swap from a silence takes the rest of the array."""
    with store.snapshot():
        readings = fleet.latest(store, moment, disk_ids)
        serials = None if disk_ids is None else [last.serial_key for last in readings]
        listings = inventory.as_of(store, moment // DAY, serials)
        entries = events.standing(store, moment // DAY)
        polls = _current_hosts(fleet.host_polls(store, moment), settings)
        disks = _observe(readings, listings, entries, polls, settings, moment)
        disks |= _swapped(store, disks.values())
    disks |= _gone_from_history(disks.values(), moment // DAY)
    return Fleet(moment, disks, entries, polls, listings)


def _current_hosts(polls: Sequence[HostPoll], settings: Settings) -> list[HostPoll]:
    """Without the hosts that were taken out of a polled array's configuration."""
    newest = {poll.array: poll.at for poll in sorted(polls, key=lambda poll: poll.at)}

    def dropped(poll: HostPoll) -> bool:
        array = settings.fleet.get(poll.array)
        listed = array is None or array.transport == "push" or poll.host in array.hosts
        return not listed and poll.at < newest[poll.array]

    return [poll for poll in polls if not dropped(poll)]


def closings(entries: Iterable[Event]) -> dict[int, Event]:
    """The latest entry that takes each disk out of service."""
    return {e.disk_id: e for e in entries if e.kind in ("replaced", "retired")}


def _observe(
    readings: Iterable[Latest],
    listings: Mapping[str, Listing],
    entries: Sequence[Event],
    polls: Sequence[HostPoll],
    settings: Settings,
    moment: int,
) -> dict[int, Disk]:
    failures = {e.disk_id: e for e in reversed(entries) if e.kind == "failed"}
    closed = closings(entries)
    complete: dict[tuple[str | None, str | None], int] = {
        (poll.array, poll.host): poll.complete_at or 0 for poll in polls
    }
    probes = {
        disk_id: (outcome, at)
        for disk_id, outcome, at in sorted(
            (probe for poll in polls for probe in poll.probes), key=lambda probe: probe[:0:-1]
        )
    }
    sites = settings.array_sites
    fresh_after = moment - settings.plan.stale_hours * HOUR

    disks = {}
    for last in readings:
        listing = listings.get(last.serial_key)
        array = last.array or (listing and listing.array) or UNASSIGNED
        site = sites.get(array) or (listing and listing.site) or last.site
        at = last.at or 0
        trouble = None
        if last.id in probes and probes[last.id][1] > at:
            trouble = probes[last.id][0]
        elif last.at and complete.get((last.array, last.host), 0) > at:
            trouble = "absent"
        fresh = at > fresh_after and trouble != "absent"
        failure = failures.get(last.id)
        closing = closed.get(last.id)
        state: State = "working" if fresh else "stale"
        if failure:
            state = "failed"
        elif trouble == "absent" or (not fresh and trouble not in (None, "asleep")):
            state = "missing"
        disk = Disk(last, array, site, state, fresh, True, listing, failure, trouble)
        # A disk that answers on a later day is still there, whatever was recorded.
        if closing and closing.day >= last.day:
            disk = _closed(
                disk, "retired" if closing.kind == "retired" else "replaced", closing.day
            )
        disks[last.id] = disk
    return disks


def _closed(disk: Disk, state: State, day: int, successor: str | None = None) -> Disk:
    return disk._replace(
        state=state, fresh=False, in_service=False, closed_on=day, successor=successor
    )


def seat(disk: Disk) -> tuple[str, str | None, str, bool] | None:
    """What two disks cannot share: the reported slot or, failing that, the inventory's."""
    last, listing = disk.last, disk.listing
    if last.slot:
        return (disk.array, last.enclosure or last.host, last.slot, True)
    if listing and listing.slot:
        return (disk.array, f"{listing.rack}/{listing.enclosure}", listing.slot, False)
    return None


def _swapped(store: Store, disks: Collection[Disk]) -> dict[int, Disk]:
    """The disks whose slot a new serial has taken since they were last read."""
    seats = defaultdict(list)
    for disk in disks:
        if place := seat(disk):
            seats[place].append(disk)
    swapped = {}
    for (*_, reported), sitters in seats.items():
        if len(sitters) == 1:
            continue
        arrivals = sorted(
            (fleet.arrival(store, d.last) if reported else d.last.first_day, d.last.serial, d.last)
            for d in sitters
        )
        for old in sitters:
            if not old.in_service or (old.fresh and not reported):
                continue
            for day, _, new in arrivals:
                newer = day >= old.last.day and (new.at or 0) > (old.last.at or 0)
                # Two disks first read on one day, both still answering, are a clash and no swap.
                if (
                    newer
                    and new.serial_key != old.last.serial_key
                    and old.trouble in (None, "absent")
                ):
                    swapped[old.last.id] = _closed(old, "replaced", day, new.serial)
                    break
    return swapped


def _gone_from_history(disks: Collection[Disk], today: int) -> dict[int, Disk]:
    """Imported disks that failed or left over a week ago.

    A disk has left only if most of its array went on reporting. Otherwise the array fell silent.
    """
    imported = [d for d in disks if d.in_service and d.last.origin in ("history", "report")]
    if not imported:
        return {}
    endings: dict[str, Counter[int]] = defaultdict(Counter)
    for disk in disks:
        endings[disk.array][disk.last.day] += 1
    outlived = set()
    for array, counts in endings.items():
        later = 0
        for day in sorted(counts, reverse=True):
            if later >= counts[day]:
                outlived.add((array, day))
            later += counts[day]

    gone = {}
    for disk in imported:
        last = disk.last
        left = today - last.day > HISTORY_DAYS and (disk.array, last.day) in outlived
        if disk.failure:
            # A saved report shows a disk that may well be in its slot still.
            ended = last.origin == "history" and today - disk.failure.day > HISTORY_DAYS
            if left or (ended and (disk.failure.source == "history" or not disk.fresh)):
                gone[last.id] = _closed(disk, "failed", disk.failure.day)
        elif left:
            gone[last.id] = _closed(disk, "left", last.day)
    return gone
