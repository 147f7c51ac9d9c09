"""The fleet as of a moment. The plan, the labels, the track record and the replay all read this."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

from healthcheck.clock import DAY
from healthcheck.config.settings import Settings
from healthcheck.state import closings, failures, firmware, losses, swaps
from healthcheck.state.disks import UNASSIGNED, Closing, Disk, Timelines
from healthcheck.state.groups import Groups
from healthcheck.state.hosts import Host, Hosts, read_hosts
from healthcheck.state.incidents import (
    Growth,
    Symptom,
    Symptoms,
    compare_symptoms,
    find_symptoms,
    read_growth,
)
from healthcheck.state.location import Locator
from healthcheck.state.presence import as_last_seen
from healthcheck.state.progress import Swap, follow
from healthcheck.store import (
    checks,
    events,
    inventory,
    latest,
    paths,
    raid,
    remote_paths,
    retirements,
    stamps,
)
from healthcheck.store import firmware as stored_firmware
from healthcheck.store.checks import Hold
from healthcheck.store.database import Store
from healthcheck.store.firmware import Stint
from healthcheck.store.inventory import Listing
from healthcheck.store.latest import Latest
from healthcheck.store.raid import LostGroup, RaidState
from healthcheck.store.remote_paths import RemotePath

_SIZED_OVER_DAYS = 2


@dataclass(frozen=True)
class Fleet:
    """`holds` are those still open. `size` is about how many disks the whole fleet has in service.

    `viewers` has the hosts that see a disk. For a whole fleet, it keeps only those in doubt.
    `firmwares` has the stints of the disks whose firmware has changed. `bays` are the last
    that a management processor gave. `swaps` are those begun lately, finished or not, by disk.
    """

    settings: Settings
    moment: int
    size: int
    disks: Mapping[int, Disk]
    timelines: Timelines
    listings: Mapping[str, Listing]
    hosts: Hosts
    groups: Groups
    viewers: Mapping[int, Sequence[Host]]
    holds: Sequence[Hold]
    growth: Growth
    firmwares: Mapping[int, Sequence[Stint]]
    bays: Mapping[int, RemotePath]
    swaps: Mapping[int, Swap]

    @property
    def day(self) -> int:
        return self.moment // DAY

    @cached_property
    def by_array(self) -> Mapping[str, list[Disk]]:
        """The disks in service."""
        arrays = defaultdict(list)
        for disk in self.disks.values():
            if disk.closing is None:
                arrays[disk.array].append(disk)
        return dict(arrays)

    @cached_property
    def locate(self) -> Locator:
        return Locator(self.by_array, self.hosts, self.settings, self.bays)

    @cached_property
    def symptoms(self) -> Symptoms:
        return compare_symptoms(self._each_symptom, self.growth)

    @cached_property
    def _each_symptom(self) -> list[Symptom]:
        return list(find_symptoms(self.disks.values(), self.growth, self.settings.plan))

    def with_part(self, part: "Fleet") -> "Fleet":
        """With some arrays observed again, where nothing but entries has been stored since."""
        again = part.disks
        fleet = self._with_disks(
            again,
            moment=part.moment,
            timelines={**self.timelines, **part.timelines},
            holds=[*(hold for hold in self.holds if hold.disk_id not in again), *part.holds],
            swaps={**{d: swap for d, swap in self.swaps.items() if d not in again}, **part.swaps},
        )
        changed = {
            name: [disk for disk in self.by_array.get(name, ()) if disk.last.id not in again]
            + part.by_array.get(name, [])
            for name in {disk.array for disk in again.values()}
        }
        by_array = {name: disks for name, disks in {**self.by_array, **changed}.items() if disks}
        vars(fleet).update(by_array=by_array, locate=self.locate.with_arrays(changed))
        return fleet

    def after_swaps(self, swapped: Mapping[int, int], settings: Settings) -> "Fleet":
        """As it would be under these settings, had these disks been replaced at these times."""
        gone = {}
        for disk_id in swapped.keys() & self.disks.keys():
            disk, at = self.disks[disk_id], swapped[disk_id]
            if at <= self.moment and not (disk.closing and disk.closing.at <= at):
                failure = disk.failure if disk.failure and disk.failure.moment <= at else None
                gone[disk_id] = disk.closed("replaced", Closing(at))._replace(failure=failure)
        return self._with_disks(gone, settings=settings)

    def _with_disks(self, changed: Mapping[int, Disk], **fields: Any) -> "Fleet":
        """Keeps the symptoms of all other disks, so that it costs no more in a larger fleet."""
        fleet = replace(self, disks={**self.disks, **changed}, **fields)
        found = [each for each in self._each_symptom if each.disk.last.id not in changed]
        found += find_symptoms(changed.values(), self.growth, self.settings.plan)
        vars(fleet).update(_each_symptom=found)
        return fleet


def observe(
    store: Store,
    settings: Settings,
    moment: int,
    focus: Collection[int] | None = None,
) -> Fleet:
    """Every disk, or at least those in `focus`, of which it then says the same. Sees no later."""
    today = moment // DAY
    with store.snapshot():
        until = stamps.horizon(store, moment)
        readings, listings, states = _read(store, until, today, focus)
        hosts = read_hosts(store, settings, moment, until)
        stints = stored_firmware.changed(store)
        disks = as_last_seen(
            _with_firmware(readings, stints, until), listings, hosts, settings, moment
        )
        timelines = _timelines(store, disks, today, until)
        holds = checks.holds(store, until)

        disks |= closings.by_entry(disks, timelines)
        disks |= closings.by_successor(store, disks.values())
        disks |= failures.declared(disks, timelines)
        disks |= losses.explained(store, settings, disks, timelines, holds, today)
        disks |= failures.died(disks[disk_id] for disk_id in timelines)
        last_days = partial(_last_days, store, disks.values(), until, whole=focus is None)
        disks |= closings.from_history(disks.values(), today, last_days)

        groups = Groups(states, _lost_groups(store, until), hosts, disks)
        held = swaps.open_holds(holds, disks, timelines, hosts, until)
        return Fleet(
            settings,
            moment,
            latest.busiest_day(store, today, _SIZED_OVER_DAYS),
            disks,
            timelines,
            listings,
            hosts,
            groups,
            _viewers(store, disks, hosts, groups, every=focus is not None),
            held,
            read_growth(store, today),
            stints,
            remote_paths.bays(store, None if focus is None else disks),
            follow(store, holds, held, disks, timelines, groups, until),
        )


def _read(
    store: Store, until: int, today: int, focus: Collection[int] | None
) -> tuple[list[Latest], dict[str, Listing], list[RaidState]]:
    if focus is None:
        everything = inventory.as_of(store, today)
        return latest.readings(store, until), everything, raid.states(store, until)
    wanted, whole = set(focus), set[str | None]()
    while True:
        readings = latest.readings(store, until, wanted)
        listings = inventory.as_of(store, today, [last.serial_key for last in readings])
        states = raid.states(store, until, wanted, whole)
        # A disk with a place is judged beside its array, and beside those that share its groups.
        arrays: set[str | None] = {state.array for state in states}
        for last in readings:
            listing = listings.get(last.serial_key)
            if listing or last.host or last.enclosure or last.slot:
                arrays.add(last.array or (listing and listing.array))
        members = (m.disk_id for s in states for group in s.groups for m in group.members)
        more = {disk_id for disk_id in members if disk_id}
        if arrays - whole:
            more |= latest.array_mates(store, arrays - whole)
        if more <= wanted and arrays <= whole:
            return readings, listings, states
        wanted, whole = wanted | more, whole | arrays


def _with_firmware(
    readings: Iterable[Latest], stints: Mapping[int, Sequence[Stint]], until: int
) -> Iterable[Latest]:
    for last in readings:
        known = stints.get(last.id)
        yield last._replace(firmware=firmware.running(known, until)) if known else last


def _timelines(store: Store, disks: Mapping[int, Disk], today: int, until: int) -> Timelines:
    timelines = defaultdict(list)
    for event in events.up_to(store, today, until):
        if event.disk_id in disks:
            timelines[event.disk_id].append(event)
    return dict(timelines)


def _last_days(store: Store, disks: Iterable[Disk], until: int, whole: bool) -> closings.LastDays:
    found = dict(closings.last_days(disks))
    if not whole:
        # The disks that were left out have no inventory, so their readings name their array.
        listed = Counter[int]()
        for disk in disks:
            listed[disk.last.day] += disk.last.array is None and disk.array != UNASSIGNED
        for array, counts in latest.last_days(store, until).items():
            found[array or UNASSIGNED] = counts if array else counts - listed
    return found


def _lost_groups(store: Store, until: int) -> list[LostGroup]:
    retired = retirements.latest(store, "group", until)
    lost = raid.lost(store, until)
    return [g for g in lost if retired.get((g.state.array, g.name), -1) < g.state.at]


def _viewers(
    store: Store, disks: Mapping[int, Disk], hosts: Hosts, groups: Groups, every: bool
) -> dict[int, list[Host]]:
    kept = {
        key: host
        for key, host in hosts.serving.items()
        if every or not host.answering or host.outdated or key in groups.unread
    }
    seen = paths.viewers(store, disks) if kept else {}
    return {d: [kept[key] for key in sorted(keys) if key in kept] for d, keys in seen.items()}
