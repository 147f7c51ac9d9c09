"""Trouble that a new disk would not cure: cables, heat, absences, and whole enclosures."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Literal, get_args

from healthcheck.clock import stamp, to_date
from healthcheck.config.plan import PlanSettings
from healthcheck.plan.fleet import Disk, Fleet, closings
from healthcheck.plan.groups import Groups
from healthcheck.store.database import Store
from healthcheck.store.fleet import growth
from healthcheck.store.raid import INCIDENT_DISKS

# Most urgent first.
Kind = Literal["wrong_pull", "incident", "missing", "still_present", "link", "heat"]
_ORDER = get_args(Kind)
WINDOW_DAYS = 7
_CRC_GROWTH = 3
_NVME_TOO_HOT = 0x02
_WRONG_PULL_DAYS = 14
_INCIDENTS = {
    "missing": "went missing together: check the enclosure's power, cables and expander",
    "dropped": "were dropped by the RAID layer together: check the enclosure before any disk",
    "link": "gained link errors together: check the enclosure's cables and expander",
    "timeouts": "timed out together: check the enclosure's power, cables and expander",
    "heat": "are too hot together: check the enclosure's fans and airflow",
}


@dataclass(frozen=True, slots=True)
class Finding:
    """One disk's, or an incident of many."""

    kind: Kind
    disks: tuple[Disk, ...]
    reason: str


@dataclass(frozen=True, slots=True)
class Findings:
    """`excused` disks owe their symptoms to their enclosure, and get no forecast swap for them."""

    all: tuple[Finding, ...]
    excused: frozenset[int]


def find(
    store: Store, fleet: Fleet, groups: Groups, settings: PlanSettings, advised: Mapping[int, int]
) -> Findings:
    """`advised` gives the day since which each disk has been due for a swap."""
    window = (fleet.day - WINDOW_DAYS, fleet.day)
    link, timeouts = (growth(store, name, *window) for name in ("crc_errors", "command_timeouts"))
    shelves: dict[tuple[str, str | None, str], list[tuple[Disk, str]]] = defaultdict(list)
    for disk in fleet.disks.values():
        if disk.in_service and not disk.failure:
            for symptom, reason in _symptoms(disk, groups, link, timeouts, settings):
                shelves[disk.array, _shelf(disk), symptom].append((disk, reason))

    findings: list[Finding] = []
    excused: set[int] = set()
    for (_, shelf, symptom), cases in shelves.items():
        disks = tuple(disk for disk, _ in cases)
        if len(cases) >= INCIDENT_DISKS and (shelf or symptom != "timeouts"):
            findings.append(
                Finding("incident", disks, f"{len(cases):,} disks {_INCIDENTS[symptom]}.")
            )
            if shelf and symptom != "heat":
                excused.update(disk.last.id for disk in disks)
        elif symptom in ("missing", "link", "heat"):
            findings.extend(Finding(symptom, (disk,), reason) for disk, reason in cases)  # type: ignore[arg-type]
    for counter in ("reallocated", "pending", "uncorrectable") if excused else ():
        excused -= growth(store, counter, fleet.day - 30, fleet.day).keys()

    in_incident = {d.last.id for f in findings if f.kind == "incident" for d in f.disks}
    wrong = [f for f in _wrong_pulls(fleet, advised) if f.disks[0].last.id not in in_incident]
    suspects = {finding.disks[0].last.id for finding in wrong}
    findings = [f for f in findings if f.kind != "missing" or f.disks[0].last.id not in suspects]
    findings += [*wrong, *_still_present(fleet)]
    findings.sort(key=lambda f: (_ORDER.index(f.kind), f.disks[0].array, f.disks[0].last.serial))
    return Findings(tuple(findings), frozenset(excused))


def _shelf(disk: Disk) -> str | None:
    return disk.last.enclosure or (disk.listing and disk.listing.enclosure) or disk.last.host


def _symptoms(
    disk: Disk,
    groups: Groups,
    link: Mapping[int, tuple[int, int]],
    timeouts: Mapping[int, tuple[int, int]],
    settings: PlanSettings,
) -> Iterator[tuple[str, str]]:
    last = disk.last
    if disk.state == "missing":
        how = "is no longer attached" if disk.trouble == "absent" else f"is {disk.trouble}"
        when = f"last read {stamp(last.at)}" if last.at else "never read"
        yield "missing", f"Its host answers, but it {how}; {when}. Look, then record its fate."
    elif groups.is_faulty(disk):
        yield "dropped", ""
    if not disk.fresh:
        return
    if last.id in link and link[last.id][1] - link[last.id][0] >= _CRC_GROWTH:
        before, after = link[last.id]
        yield "link", f"CRC errors {before:,} to {after:,} in {WINDOW_DAYS} days: check the cable."
    if last.id in timeouts:
        yield "timeouts", ""
    limit = settings.hot_ssd_c if last.medium == "ssd" else settings.hot_hdd_c
    if (last.temperature_peak or 0) >= limit:
        yield (
            "heat",
            f"Reached {last.temperature_peak} °C against a limit of {limit}: check airflow.",
        )
    elif (last.critical_warning or 0) & _NVME_TOO_HOT:
        yield "heat", "It raises its own temperature warning: check airflow."


def _wrong_pulls(fleet: Fleet, advised: Mapping[int, int]) -> Iterator[Finding]:
    """A sound disk vanished near one that was due for a swap and is still there."""
    due = defaultdict(list)
    for disk_id, since in advised.items():
        if (disk := fleet.disks.get(disk_id)) and disk.in_service and disk.trouble != "absent":
            due[disk.array].append((disk, since))
    for gone in fleet.disks.values():
        swapped = gone.successor and fleet.day - (gone.closed_on or 0) <= _WRONG_PULL_DAYS
        vanished = swapped or (gone.state == "missing" and gone.trouble == "absent")
        if not vanished or gone.failure or gone.last.id in advised:
            continue
        for meant, since in sorted(due[gone.array], key=lambda pair: pair[0].last.serial):
            near = _shelf(meant) == _shelf(gone) or (gone.last.slot or 0) == meant.last.slot
            if near and gone.last.day >= since - 1:
                yield Finding(
                    "wrong_pull",
                    (gone,),
                    f"Possible wrong pull: it vanished while {meant.last.serial}, which was due "
                    "for a swap, is still in place. Check its group before pulling anything.",
                )
                break


def _still_present(fleet: Fleet) -> Iterator[Finding]:
    for disk_id, event in closings(fleet.events).items():
        if (disk := fleet.disks.get(disk_id)) and disk.fresh and fleet.day - event.day <= 30:
            yield Finding(
                "still_present",
                (disk,),
                f"Recorded as {event.kind} on {to_date(event.day)}, but it still answers. "
                "Check which disk was pulled.",
            )
