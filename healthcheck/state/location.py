"""Where a disk is, numbered as on the chassis, with who says so and who disagrees."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from fnmatch import fnmatchcase
from functools import cache
from typing import NamedTuple

from healthcheck.clock import DAY, HOUR, to_date
from healthcheck.config.plan import EnclosureSettings
from healthcheck.config.settings import Settings
from healthcheck.state.disks import UNASSIGNED, Bay, Disk
from healthcheck.state.hosts import Hosts
from healthcheck.store.remote_paths import RemotePath

_NUMBERED = re.compile(r"(?:(?:slot|bay|disk|drive)[ _#-]*)?(\d{1,6})", re.IGNORECASE | re.ASCII)
_AS_REPORTED = EnclosureSettings()


class Location(NamedTuple):
    """`off_chassis` marks a PCI slot's number, which is seldom the one printed on the bay."""

    site: str | None
    array: str
    rack: str | None
    enclosure: str | None
    slot: str | None
    source: str | None
    day: int | None
    conflict: str | None = None
    off_chassis: bool = False

    @property
    def within_array(self) -> str:
        rack = self.rack and f"rack {self.rack}"
        slot = f"slot {self.slot}" if self.slot else "slot unknown"
        if self.off_chassis:
            slot = f"bay unknown (PCI {slot})"
        return ", ".join(filter(None, [rack, self.enclosure, slot]))

    @property
    def provenance(self) -> str:
        return f"{self.source}, {to_date(self.day)}" if self.day is not None else ""

    def __str__(self) -> str:
        array = None if self.array == UNASSIGNED else self.array
        return ", ".join(filter(None, [self.site, array, self.within_array]))


class Locator:
    """Looks at an array's other disks only when asked about one of them."""

    def __init__(
        self,
        by_array: Mapping[str, Sequence[Disk]],
        hosts: Hosts,
        settings: Settings,
        bays: Mapping[int, RemotePath],
    ) -> None:
        self.bays = bays
        self.by_array, self.hosts, self.settings = by_array, hosts, settings
        self._chassis = cache(self._find_chassis)
        self._labels: dict[str, dict[str | None, str]] = {}
        self._sitters: dict[str, dict[Bay | None, set[str]]] = {}

    def with_arrays(self, changed: Mapping[str, Sequence[Disk]]) -> "Locator":
        """With other disks in these arrays. What was worked out for the rest is kept."""
        locator = Locator({**self.by_array, **changed}, self.hosts, self.settings, self.bays)
        # Copied first, because a page may be adding to them.
        locator._labels = {a: v for a, v in self._labels.copy().items() if a not in changed}
        locator._sitters = {a: v for a, v in self._sitters.copy().items() if a not in changed}
        return locator

    def __call__(self, disk: Disk) -> Location:
        last, listing = disk.last, disk.listing
        rack = listing.rack if listing else None
        enclosure, slot, source, day = last.enclosure, None, None, None
        conflict, off_chassis = None, False
        if last.slot and not (last.slot_source == "pci" and listing and listing.slot):
            chassis = self._chassis(disk.array, last.enclosure)
            enclosure = chassis.name or self._label(disk.array, enclosure) or enclosure
            slot = self._chassis_slot(disk.array, last.enclosure, last.slot, last.slot_source)
            source, day = last.slot_source, last.day
            # An entry that is meant for PCI slots says that someone has compared them.
            off_chassis = source == "pci" and not chassis.id.endswith("pci")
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
        if not (slot or conflict) and (bay := self._processor_says(disk)):
            enclosure = self._chassis(bay.array, bay.enclosure).name or bay.enclosure
            slot = self._chassis_slot(bay.array, bay.enclosure, bay.slot or "", "controller")
            source, day = "controller", bay.at // DAY
        if conflict:
            rack = None
        elif disk.in_service and disk.bay:
            conflict = self._rival(disk)
        return Location(
            disk.site, disk.array, rack, enclosure, slot, source, day, conflict, off_chassis
        )

    def _processor_says(self, disk: Disk) -> RemotePath | None:
        """The disk's bay in the latest attempt at a management processor that also sees it."""
        bay = self.bays.get(disk.last.id)
        host = bay and self.hosts.serving.get((bay.array, bay.host))
        if not (bay and host and host.answering and host.at == bay.at and disk.in_service):
            return None
        age = (disk.last.at or 0) - bay.at
        return bay if age < self.settings.plan.stale_hours * HOUR else None

    def as_reported(
        self, array: str, enclosure: str | None, slot: str | None, source: str | None
    ) -> str:
        """A place from a disk's past, numbered as on the chassis."""
        name = self._chassis(array, enclosure).name or enclosure
        slot = slot and self._chassis_slot(array, enclosure, slot, source)
        return str(Location(None, array, None, name, slot, None, None))

    def _chassis_slot(
        self, array: str, enclosure: str | None, slot: str, source: str | None
    ) -> str:
        chassis = self._chassis(array, enclosure)
        # A file gives slots as on the chassis, unless an entry names its very array or enclosure.
        exempt = source == "import" and chassis.array != array and chassis.id != enclosure
        return _renumber(slot, 0 if exempt else chassis.slot_offset)

    def _rival(self, disk: Disk) -> str | None:
        """Why its slot may hold another disk."""
        last = disk.last
        if rivals := self._listed_in_bay(disk) - {last.serial_key}:
            return f"{min(rivals)} is listed in the same slot"
        if disk.trouble != "absent":
            return None
        if not last.slot:
            return "it is no longer attached, and only the inventory says what that slot holds"
        host = self.hosts.serving.get((last.array, last.host))
        for probe, _ in host.probes if host else ():
            if probe.place and (probe.place.enclosure, probe.place.slot) == (
                last.enclosure,
                last.slot,
            ):
                return "it is no longer attached, and a disk that gave no reading is in that slot"
        return None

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

    def _label(self, array: str, enclosure: str | None) -> str | None:
        if array not in self._labels:
            self._labels[array] = self._vote_labels(array)
        return self._labels[array].get(enclosure)

    def _vote_labels(self, array: str) -> dict[str | None, str]:
        """Enclosures report an id, and inventories a label. Most of their disks link the two."""
        disks = self.by_array.get(array, [])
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

    def _listed_in_bay(self, disk: Disk) -> set[str]:
        if disk.array not in self._sitters:
            sitters = defaultdict(set)
            for other in self.by_array.get(disk.array, []):
                sitters[other.bay].add(other.last.serial_key)
            self._sitters[disk.array] = sitters
        return self._sitters[disk.array][disk.bay]


@cache
def _renumber(slot: str, offset: int) -> str:
    match = _NUMBERED.fullmatch(slot)
    return str(int(match[1]) + offset) if match else slot


def _agree(first: str | None, second: str | None) -> bool:
    return first == second or not first or not second or first.casefold() == second.casefold()
