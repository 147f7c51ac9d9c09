"""Symptoms that many disks show at once, which point at their enclosure and not at the disks."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Literal

from collectors.counters import of_kind
from healthcheck.clock import DAY
from healthcheck.config.plan import PlanSettings
from healthcheck.state.disks import Disk, Shelf
from healthcheck.store import trends
from healthcheck.store.database import Store
from healthcheck.store.events import Event

SymptomKind = Literal["missing", "dropped", "link", "timeouts", "checksums", "heat"]
INCIDENT_DISKS = 5
# Fewer are an incident too, if they are all that their enclosure has.
_WHOLE_SHELF = 3
WINDOW_DAYS = 7
_MEDIA_WINDOW_DAYS = 30
# The counter behind each symptom, and how much it must grow within the window.
_GROWING: dict[SymptomKind, tuple[str, int]] = {
    "link": ("crc_errors", 3),
    "timeouts": ("command_timeouts", 1),
    "checksums": ("raid_checksum_errors", 1),
}
_NVME_TOO_HOT = 0x02


@dataclass(frozen=True, slots=True)
class Symptom:
    """`values` are a counter's before and after, or a temperature and its limit."""

    kind: SymptomKind
    disk: Disk
    values: tuple[int, int] | None = None


@dataclass(frozen=True, slots=True)
class Incident:
    kind: SymptomKind
    disks: tuple[Disk, ...]


@dataclass(frozen=True, slots=True)
class Symptoms:
    """`excused` disks owe their symptoms to their enclosure, and have no new media errors."""

    incidents: tuple[Incident, ...]
    isolated: tuple[Symptom, ...]
    excused: frozenset[int]


@dataclass(frozen=True, slots=True)
class Growth:
    """A counter's before and after for each symptom, and the disks with new media errors."""

    symptoms: Mapping[SymptomKind, Mapping[int, tuple[int, int]]]
    media: frozenset[int]


def lost_together(losses: Iterable[tuple[Disk, Event]], disks: Iterable[Disk]) -> set[Event]:
    """The losses that are part of an incident: in one enclosure in a day, or in one host's poll.

    A disk that stays away when most of the others answer again has trouble of its own.
    """
    sizes: Counter[Hashable] = Counter(disk.shelf for disk in disks if disk.in_service)
    places: dict[Hashable, list[tuple[Disk, Event]]] = defaultdict(list)
    for disk, event in losses:
        for place in (disk.shelf, (disk.array, disk.last.host, event.moment)):
            places[place].append((disk, event))
    together: set[Event] = set()
    for where, lost in places.items():
        for start in {event.moment for _, event in lost}:
            burst = [pair for pair in lost if start <= pair[1].moment < start + DAY]
            members = {event.disk_id for _, event in burst}
            if _are_many(len(members), sizes.get(where)):
                away = {e.disk_id for disk, e in burst if (disk.last.at or 0) < e.moment}
                returned = {e.disk_id for _, e in burst if e.kind != "dropped"} - away
                stragglers = away if 2 * len(returned) > len(members) else set()
                together.update(event for _, event in burst if event.disk_id not in stragglers)
    return together


def _are_many(disks: int, shelf_size: int | None) -> bool:
    return disks >= INCIDENT_DISKS or _WHOLE_SHELF <= disks == shelf_size


def read_growth(store: Store, today: int) -> Growth:
    def grown(counter: str, least: int) -> dict[int, tuple[int, int]]:
        found = trends.growth(store, counter, today - WINDOW_DAYS, today)
        return {disk_id: ends for disk_id, ends in found.items() if ends[1] - ends[0] >= least}

    symptoms = {kind: grown(*counter) for kind, counter in _GROWING.items()}
    media = (
        trends.growth(store, name, today - _MEDIA_WINDOW_DAYS, today) for name in of_kind("media")
    )
    return Growth(symptoms, frozenset().union(*media))


def compare_symptoms(found: Iterable[Symptom], growth: Growth) -> Symptoms:
    shelves: dict[tuple[Shelf, SymptomKind], list[Symptom]] = defaultdict(list)
    for symptom in found:
        shelves[symptom.disk.shelf, symptom.kind].append(symptom)

    incidents, isolated, excused = [], [], set[int]()
    for ((_, enclosure), kind), cases in shelves.items():
        together = [
            case for case in cases if kind in ("missing", "dropped") and _in_incident(case.disk)
        ]
        if _are_many(len(cases), None) and (enclosure or kind != "timeouts"):
            together = cases
        isolated += [case for case in cases if together is not cases and case not in together]
        if together:
            incidents.append(Incident(kind, tuple(case.disk for case in together)))
            if enclosure and kind != "heat":
                excused.update(case.disk.last.id for case in together)
    return Symptoms(tuple(incidents), tuple(isolated), frozenset(excused - growth.media))


def _in_incident(disk: Disk) -> bool:
    return disk.loss is not None and disk.loss.explanation == "incident"


def find_symptoms(
    disks: Iterable[Disk], growth: Growth, settings: PlanSettings
) -> Iterator[Symptom]:
    grown = growth.symptoms
    growing = {disk_id for found in grown.values() for disk_id in found}
    for disk in disks:
        if disk.closing or disk.failure:
            continue
        last = disk.last
        if disk.state == "missing" or (disk.loss and disk.trouble and _in_incident(disk)):
            yield Symptom("missing", disk)
        elif disk.loss and _in_incident(disk):
            yield Symptom("dropped", disk)
        if not disk.fresh:
            continue
        if last.id in growing:
            yield from (Symptom(k, disk, grown[k][last.id]) for k in grown if last.id in grown[k])
        limit = settings.hot_ssd_c if last.medium == "ssd" else settings.hot_hdd_c
        if last.temperature_peak and last.temperature_peak >= limit:
            yield Symptom("heat", disk, (last.temperature_peak, limit))
        elif last.protocol == "NVMe" and (last.counter("critical_warning") or 0) & _NVME_TOO_HOT:
            yield Symptom("heat", disk)
