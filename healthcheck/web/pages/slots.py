"""The view of an array's slots. Every mark is also said in words, since a phone cannot hover."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Literal

from healthcheck.report.contents import Report
from healthcheck.report.views.troubles import finding_title
from healthcheck.state.disks import Disk
from healthcheck.state.location import Location
from healthcheck.web.listing import natural

SlotKind = Literal[
    "failed", "replace", "backlog", "deferred", "watch", "look", "unread", "empty", "fine"
]
_MAP_SLOTS = 2000
_SHORT_NAME = 4
# Numbers further apart than this are not neighbours with empty slots between them.
_WIDEST_GAP = 24
_KEYS: dict[SlotKind, tuple[str, str]] = {
    "failed": ("✕", "failed"),
    "replace": ("▲", "to replace this week"),
    "backlog": ("△", "in the backlog"),
    "deferred": ("‖", "deferred"),
    "watch": ("•", "watched"),
    "look": ("!", "in an incident or finding"),
    "unread": ("?", "not read, or slot in doubt"),
    "empty": ("–", "no disk known"),
    "fine": ("", "not listed"),
}


@dataclass(frozen=True, slots=True)
class SlotKey:
    """One line of the slot map's legend."""

    kind: SlotKind
    sign: str
    meaning: str


@dataclass(frozen=True, slots=True)
class SlotTile:
    """A slot on the map.

    `serial` is the disk that is or was in it, or blank. `kind` and `sign` are as in the legend.
    `description` says the same in words, and is blank for a disk with nothing to report.
    """

    slot: str
    serial: str
    kind: SlotKind
    sign: str
    description: str


@dataclass(frozen=True, slots=True)
class ShelfMap:
    """One enclosure's `slots`, in number order.

    `marked` repeats those that have a description. `long_names` is true if they need wider tiles.
    """

    name: str
    rack: str | None
    long_names: bool
    slots: tuple[SlotTile, ...]
    marked: tuple[SlotTile, ...]


LEGEND = tuple(SlotKey(kind, *key) for kind, key in _KEYS.items())


def slot_map(report: Report, array: str) -> tuple[tuple[ShelfMap, ...], int]:
    """The shelves, and how many disks in service are on none of them."""
    fleet = report.plan.fleet
    serving = fleet.by_array.get(array, [])
    gone = (d for d in fleet.disks.values() if d.closing and d.array == array and not d.successor)
    advice, findings = _advice(report), _findings(report, array)
    shelves: dict[str, dict[str, list[SlotTile]]] = defaultdict(dict)
    racks: dict[str, str | None] = {}
    unmapped = len(serving)
    for disk in [*serving[:_MAP_SLOTS], *sorted(gone, key=lambda d: -d.last.seen_at)[:_MAP_SLOTS]]:
        place = fleet.locate(disk)
        # Hosts number their own bays, so two without an enclosure are not one shelf.
        shelf = place.enclosure or disk.last.host or "No enclosure"
        if place.slot and (disk.in_service or place.slot not in shelves[shelf]):
            tile = _tile(disk, place, advice.get(disk.last.id), findings.get(disk.last.id, ()))
            shelves[shelf].setdefault(place.slot, []).append(tile)
            racks[shelf] = racks.get(shelf) or place.rack
            unmapped -= disk.in_service
    names = sorted(racks, key=natural)
    return tuple(_shelf(name, racks[name], shelves[name]) for name in names), unmapped


def _advice(report: Report) -> dict[int, SlotKind]:
    found: dict[int, SlotKind] = {w.concern.disk.last.id: "watch" for w in report.watch}
    found |= {action.disk.last.id: "deferred" for action in report.deferred}
    found |= {action.disk.last.id: "backlog" for action in report.backlog}
    return found | {action.disk.last.id: "replace" for action in report.work}


def _findings(report: Report, array: str) -> dict[int, list[str]]:
    found = defaultdict(list)
    for finding in report.findings:
        if finding.disks[0].array == array:
            for disk in finding.disks:
                found[disk.last.id].append(f"{finding_title(finding)} (a finding)")
    return found


def _tile(disk: Disk, place: Location, advice: SlotKind | None, found: Sequence[str]) -> SlotTile:
    kind: SlotKind = advice or "fine"
    if not disk.in_service:
        kind = "empty"
    elif place.conflict or disk.state not in ("working", "failed"):
        kind = "unread"
    elif disk.state == "failed":
        kind = "failed"
    elif found and kind in ("watch", "fine"):
        kind = "look"
    about = [
        disk.state != "working" and disk.state,
        not disk.in_service and "no new disk has been read there",
        advice and _KEYS[advice][1],
        *found,
        disk.in_service and place.conflict and f"but {place.conflict}",
    ]
    description = "; ".join(part for part in about if part)
    return SlotTile(place.slot or "", disk.last.serial, kind, _KEYS[kind][0], description)


def _shelf(name: str, rack: str | None, known: Mapping[str, Sequence[SlotTile]]) -> ShelfMap:
    blanks = {slot: [SlotTile(slot, "", "empty", _KEYS["empty"][0], "")] for slot in _gaps(known)}
    slots = {**blanks, **known}
    tiles = tuple(tile for slot in sorted(slots, key=natural) for tile in slots[slot])
    marked = tuple(tile for tile in tiles if tile.description)
    return ShelfMap(name, rack, any(len(slot) > _SHORT_NAME for slot in known), tiles, marked)


def _gaps(slots: Iterable[str]) -> Iterable[str]:
    """The numbers between those in use, so that every slot keeps its place on the map."""
    numbers = sorted(int(s) for s in slots if s.isascii() and s.isdigit() and len(s) <= _SHORT_NAME)
    for low, high in pairwise(numbers):
        if high - low <= _WIDEST_GAP:
            yield from map(str, range(low + 1, high))
