"""How much of the fleet was really read. Silence is a finding."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass

from healthcheck.config.settings import Settings
from healthcheck.plan.fleet import Fleet
from healthcheck.store.fleet import HostPoll

ENOUGH_FRESH = 0.98


@dataclass(frozen=True, slots=True)
class ArrayCoverage:
    """`expected` counts devices that have never given a name, but not failed disks gone quiet."""

    name: str
    site: str | None
    expected: int
    fresh: int
    unidentified: int
    last_read: int | None
    silent: bool
    failing_hosts: tuple[HostPoll, ...]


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
    def silent(self) -> list[ArrayCoverage]:
        return [array for array in self.arrays if array.silent]

    def enough(self, disks: int) -> bool:
        return disks >= ENOUGH_FRESH * self.expected


def array_sites(fleet: Fleet, settings: Settings) -> dict[str, str | None]:
    """Every array that should be answering: in service, configured, or only in the inventory."""
    sites: dict[str, str | None] = {}
    if fleet.listings:
        read = {disk.last.serial_key for disk in fleet.disks.values()}
        met = {listing.array for key, listing in fleet.listings.items() if key in read}
        for listing in fleet.listings.values():
            if listing.array and listing.slot and listing.array not in met:
                sites[listing.array] = listing.site
    for name, disks in fleet.by_array.items():
        named = Counter(disk.site for disk in disks if disk.site).most_common(1)
        sites[name] = named[0][0] if named else None
    return sites | {name: site or sites.get(name) for name, site in settings.array_sites.items()}


def measure(fleet: Fleet, settings: Settings, names: Collection[str] | None = None) -> Coverage:
    arrays = []
    for name, site in sorted(array_sites(fleet, settings).items()):
        if names is not None and name not in names:
            continue
        disks = fleet.by_array.get(name, [])
        polls = [poll for poll in fleet.polls if poll.array == name]
        # Hosts of one array see the same devices, so the largest count stands for all.
        unidentified = max((sum(p[0] is None for p in poll.probes) for poll in polls), default=0)
        fresh = sum(disk.fresh for disk in disks)
        expected = sum(disk.fresh or not disk.failure for disk in disks) + unidentified
        only_dead_history = bool(disks) and not expected and disks[0].last.origin == "history"
        arrays.append(
            ArrayCoverage(
                name,
                site,
                expected,
                fresh,
                unidentified,
                max((disk.last.at or 0 for disk in disks), default=0) or None,
                silent=not fresh and not only_dead_history,
                failing_hosts=tuple(poll for poll in polls if poll.outcome != "ok"),
            )
        )
    times = (d.last.at or 0 for d in fleet.disks.values() if names is None or d.array in names)
    return Coverage(tuple(arrays), settings.plan.stale_hours, max(times, default=0) or None)
