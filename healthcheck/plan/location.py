"""Where a disk is, numbered as on the chassis, with who says so and who disagrees."""

import re
from collections import Counter, defaultdict
from fnmatch import fnmatchcase
from functools import cache
from typing import NamedTuple

from healthcheck.clock import to_date
from healthcheck.config.plan import EnclosureSettings
from healthcheck.config.settings import Settings
from healthcheck.plan.fleet import UNASSIGNED, Disk, Fleet, seat

_NUMBERED = re.compile(r"(?:(?:slot|bay|disk|drive)[ _#-]*)?(\d{1,6})", re.IGNORECASE | re.ASCII)
_AS_REPORTED = EnclosureSettings()


class Location(NamedTuple):
    site: str | None
    array: str
    rack: str | None
    enclosure: str | None
    slot: str | None
    source: str | None
    day: int | None
    conflict: str | None = None

    @property
    def within_array(self) -> str:
        rack = self.rack and f"rack {self.rack}"
        slot = f"slot {self.slot}" if self.slot else "slot unknown"
        return ", ".join(filter(None, [rack, self.enclosure, slot]))

    @property
    def provenance(self) -> str:
        return f"{self.source}, {to_date(self.day)}" if self.day is not None else ""

    def __str__(self) -> str:
        array = None if self.array == UNASSIGNED else self.array
        return ", ".join(filter(None, [self.site, array, self.within_array]))


class Locator:
    """Looks at an array's other disks only when asked about one of them."""

    def __init__(self, fleet: Fleet, settings: Settings) -> None:
        self.fleet, self.settings = fleet, settings
        self._chassis = cache(self._find_chassis)
        self._labels = cache(self._vote_labels)
        self._seats = cache(self._list_seats)

    def __call__(self, disk: Disk) -> Location:
        last, listing = disk.last, disk.listing
        rack = listing.rack if listing else None
        enclosure, slot, source, day = last.enclosure, None, None, None
        conflict = None
        if last.slot:
            chassis = self._chassis(disk.array, last.enclosure)
            enclosure = chassis.name or self._labels(disk.array).get(enclosure) or enclosure
            slot, source, day = (
                _renumber(last.slot, chassis.slot_offset),
                last.slot_source,
                last.day,
            )
            if listing and not (
                _agree(listing.array, disk.array)
                and _agree(listing.slot and _renumber(listing.slot, 0), slot)
                and (
                    _agree(listing.enclosure, enclosure)
                    or _agree(listing.enclosure, last.enclosure)
                )
            ):
                conflict = self._inventory_says(disk)
        elif listing and not _agree(listing.array, disk.array):
            conflict = self._inventory_says(disk)
        elif listing and (listing.slot or listing.enclosure):
            enclosure, slot, source, day = listing.enclosure, listing.slot, "inventory", listing.day
        if conflict:
            rack = None
        elif disk.in_service and (place := seat(disk)):
            rivals = self._seats(disk.array)[place]
            if len(rivals) > 1:
                conflict = f"{min(rivals - {last.serial_key})} is listed in the same slot"
        return Location(disk.site, disk.array, rack, enclosure, slot, source, day, conflict)

    def as_reported(self, array: str, enclosure: str | None, slot: str | None) -> str:
        """A place from a disk's past, numbered as on the chassis."""
        chassis = self._chassis(array, enclosure)
        slot = slot and _renumber(slot, chassis.slot_offset)
        return str(Location(None, array, None, chassis.name or enclosure, slot, None, None))

    def _inventory_says(self, disk: Disk) -> str:
        said = disk.listing
        assert said is not None
        there = Location(
            None, said.array or disk.array, said.rack, said.enclosure, said.slot, None, None
        )
        return f"the inventory of {to_date(said.day)} says {there}"

    def _find_chassis(self, array: str, enclosure: str | None) -> EnclosureSettings:
        for chassis in self.settings.enclosures:
            if fnmatchcase(array, chassis.array) and fnmatchcase(enclosure or "", chassis.id):
                return chassis
        return _AS_REPORTED

    def _vote_labels(self, array: str) -> dict[str | None, str]:
        """Enclosures report an id, and inventories a label. Most of their disks link the two."""
        disks = self.fleet.by_array.get(array, [])
        votes: Counter[tuple[str, str]] = Counter(
            (disk.last.enclosure, disk.listing.enclosure)
            for disk in disks
            if disk.last.enclosure and disk.listing and disk.listing.enclosure
        )
        if not votes:
            return {}
        taken = {
            name.casefold()
            for enclosure in {disk.last.enclosure for disk in disks}
            for name in (enclosure, self._chassis(array, enclosure).name)
            if name
        }
        by_id: Counter[str] = Counter()
        by_label: Counter[str] = Counter()
        for (enclosure, label), number in votes.items():
            by_id[enclosure] += number
            by_label[label] += number
        return {
            enclosure: label
            for (enclosure, label), number in votes.items()
            if 2 * number > max(by_id[enclosure], by_label[label])
            and label.casefold() not in taken
            # Two plain numbers that differ are a disagreement, not two names for one thing.
            and not (label.isdigit() and enclosure.isdigit())
        }

    def _list_seats(self, array: str) -> dict[object, set[str]]:
        seats: dict[object, set[str]] = defaultdict(set)
        for disk in self.fleet.by_array.get(array, []):
            seats[seat(disk)].add(disk.last.serial_key)
        return seats


@cache
def _renumber(slot: str, offset: int) -> str:
    match = _NUMBERED.fullmatch(slot)
    return str(int(match[1]) + offset) if match else slot


def _agree(first: str | None, second: str | None) -> bool:
    return not first or not second or first.casefold() == second.casefold()
