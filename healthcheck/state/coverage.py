"""How much of the fleet the latest attempt really showed. Silence is a finding."""

from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from healthcheck.state.disks import Disk
from healthcheck.state.fleet import Fleet
from healthcheck.state.groups import GroupView
from healthcheck.state.hosts import Host

ENOUGH_READ = 0.98


@dataclass(frozen=True, slots=True)
class ArrayCoverage:
    """`expected` counts devices that have never given a name, but not failed disks gone quiet.

    `fresh` disks were read lately, and `current` ones by the latest attempt. `hidden` counts the
    volumes behind which no disk can be seen. `unread_layers` and `unclear_groups` are RAID state
    that a host which answers did not give. `undated` disks are fresh only by the date of a file.
    """

    name: str
    site: str | None
    expected: int
    fresh: int
    current: int
    unidentified: int
    hidden: int
    last_read: int | None
    silent: bool
    failing_hosts: tuple[Host, ...]
    unread_layers: tuple[tuple[Host, str], ...]
    unclear_groups: tuple[GroupView, ...]
    undated: int = 0


@dataclass(frozen=True, slots=True)
class Coverage:
    arrays: tuple[ArrayCoverage, ...]
    stale_hours: int
    newest: int | None

    @property
    def expected(self) -> int:
        return sum(array.expected for array in self.arrays)

    @property
    def fresh(self) -> int:
        return sum(array.fresh for array in self.arrays)

    @property
    def current(self) -> int:
        return sum(array.current for array in self.arrays)

    @property
    def silent(self) -> list[ArrayCoverage]:
        return [array for array in self.arrays if array.silent]

    @property
    def failing_hosts(self) -> list[Host]:
        return [host for array in self.arrays for host in array.failing_hosts]

    def enough(self, disks: int) -> bool:
        return disks >= ENOUGH_READ * self.expected


def retired_arrays(fleet: Fleet) -> set[str]:
    """Those with no disk in service, whose last disk to go was retired."""
    last: dict[str, tuple[int, bool]] = {}
    for disk in fleet.disks.values():
        if disk.closing and disk.array not in fleet.by_array:
            ending = disk.closing.at, disk.state == "retired"
            last[disk.array] = max(ending, last.get(disk.array, ending))
    return {array for array, (_, retired) in last.items() if retired}


def array_sites(fleet: Fleet) -> dict[str, str | None]:
    """Every array that should be answering: in service, configured, or only in the inventory."""
    sites: dict[str, str | None] = dict.fromkeys(
        host.array for host in fleet.hosts.serving.values()
    )
    if fleet.listings:
        read = {disk.last.serial_key for disk in fleet.disks.values()}
        met = {listing.array for key, listing in fleet.listings.items() if key in read}
        for listing in fleet.listings.values():
            if listing.array and listing.slot and listing.array not in met:
                sites[listing.array] = listing.site
    for name, disks in fleet.by_array.items():
        named = Counter(disk.site for disk in disks if disk.site).most_common(1)
        sites[name] = named[0][0] if named else None
    sites |= {name: site or sites.get(name) for name, site in fleet.settings.array_sites.items()}
    # An array that is no longer configured, and has nothing in service, has simply ended.
    ended = {d.array for d in fleet.disks.values()} - {*fleet.by_array, *fleet.settings.fleet}
    heard = {*fleet.by_array, *(array for array, _ in fleet.hosts.serving)}
    ended |= retired_arrays(fleet) | {array for array, _ in fleet.hosts.former if array} - heard
    return {name: site for name, site in sites.items() if name not in ended}


def measure(fleet: Fleet, names: Collection[str] | None = None) -> Coverage:
    unclear = defaultdict(list)
    for view in fleet.groups.all:
        if view in fleet.groups.lost or (view.is_raid and view.group.state == "unknown"):
            unclear[view.array].append(view)
    arrays = tuple(
        _of_array(fleet, name, site, fleet.by_array.get(name, []), unclear[name])
        for name, site in sorted(array_sites(fleet).items())
        if names is None or name in names
    )
    times = (d.last.at or 0 for d in fleet.disks.values() if names is None or d.array in names)
    return Coverage(arrays, fleet.settings.plan.stale_hours, max(times, default=0) or None)


def _of_array(
    fleet: Fleet, name: str, site: str | None, disks: Sequence[Disk], unclear: Sequence[GroupView]
) -> ArrayCoverage:
    hosts = [host for host in fleet.hosts.serving.values() if host.array == name]
    nameless = [[p for p, _ in host.probes if p.disk_id is None] for host in hosts]
    # Hosts of one array see the same devices, so the largest count stands for all.
    unidentified = max((sum(p.outcome != "hidden" for p in ps) for ps in nameless), default=0)
    fresh = sum(disk.fresh for disk in disks)
    expected = sum(disk.current or not disk.failure for disk in disks) + unidentified
    # Where every disk has failed, a host that still answers or a history that has ended says so.
    accounted_for = disks and (any(h.answering for h in hosts) or disks[0].last.origin == "history")
    # Disks that two arrays see are counted in the one that read them last.
    shared = any(host.answering and host.disks_read for host in hosts)
    return ArrayCoverage(
        name,
        site,
        expected,
        min(fresh, expected),
        sum(disk.current for disk in disks),
        unidentified,
        sum(probe.outcome == "hidden" for probes in nameless for probe in probes),
        max((disk.last.at or 0 for disk in disks), default=0) or None,
        silent=not fresh and bool(expected or not (accounted_for or shared)),
        failing_hosts=tuple(host for host in hosts if not host.answering),
        unread_layers=tuple(
            (host, layer)
            for host in hosts
            for layer in fleet.groups.unread.get((name, host.name), ())
            if host.answering
        ),
        unclear_groups=tuple(unclear),
        undated=sum(disk.fresh and disk.last.undated for disk in disks),
    )
