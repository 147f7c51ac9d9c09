"""Which disks have left service: by an entry, by a new disk in their slot, or from a history."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping

from healthcheck.clock import DAY
from healthcheck.state.disks import Bay, Closing, Disk, State, Timelines
from healthcheck.store import latest
from healthcheck.store.database import Store
from healthcheck.store.events import CLOSINGS, Event

HISTORY_DAYS = 7
# For each array, how many of its disks were last read on each day.
LastDays = Mapping[str, Counter[int]]


def closing_entry(timeline: Iterable[Event]) -> Event | None:
    """The latest entry that says that the disk was taken out."""
    entries = [event for event in timeline if event.kind in CLOSINGS and not event.voided_at]
    return entries[-1] if entries else None


def by_entry(disks: Mapping[int, Disk], timelines: Timelines) -> dict[int, Disk]:
    """A disk that answers after the entry is still there, whatever was recorded."""
    closed = {}
    for disk_id, timeline in timelines.items():
        entry, disk = closing_entry(timeline), disks[disk_id]
        if entry and entry.moment >= disk.last.seen_at:
            state: State = "retired" if entry.kind == "retired" else "replaced"
            closed[disk_id] = disk.closed(state, Closing(entry.moment, entry))
    return closed


def by_successor(store: Store, disks: Iterable[Disk]) -> dict[int, Disk]:
    """The disks whose slot a new serial has taken since they were last read."""
    first: dict[Bay, Disk] = {}
    shared: dict[Bay, list[Disk]] = {}
    for disk in disks:
        if (bay := disk.bay) and (earlier := first.setdefault(bay, disk)) is not disk:
            shared.setdefault(bay, [earlier]).append(disk)
    closed = {}
    for (*_, reported), sitters in shared.items():
        arrivals = sorted(
            (latest.arrival(store, d.last) if reported else d.last.first_at, d.last.serial, d.last)
            for d in sitters
        )
        for old in sitters:
            if old.trouble not in (None, "absent") or (old.fresh and not reported):
                continue
            for at, serial, new in arrivals:
                # Two disks first read on one day, both still answering, are a clash and no swap.
                newer = at // DAY >= old.last.day and (new.at or 0) > (old.last.at or 0)
                if newer and new.serial_key != old.last.serial_key:
                    closed[old.last.id] = _succeeded(old, max(at, old.last.at or 0), serial)
                    break
    return closed


def _succeeded(old: Disk, at: int, serial: str) -> Disk:
    if old.closing is None:
        return old.closed("replaced", Closing(at, None, serial))
    return old._replace(closing=Closing(min(at, old.closing.at), old.closing.entry, serial))


def last_days(disks: Iterable[Disk]) -> LastDays:
    found: dict[str, Counter[int]] = defaultdict(Counter)
    for (array, day), number in Counter((d.array, d.last.day) for d in disks).items():
        found[array][day] = number
    return found


def from_history(
    disks: Collection[Disk], today: int, count_last_days: Callable[[], LastDays]
) -> dict[int, Disk]:
    """Imported disks that failed or left over a week ago.

    A disk has left only if most of its array went on reporting. Otherwise the array fell silent.
    """
    imported = [
        disk
        for disk in disks
        if (disk.failure or today - disk.last.day > HISTORY_DAYS)
        and disk.last.origin in ("history", "report")
        and disk.in_service
    ]
    outlived = set()
    for array, counts in count_last_days().items() if imported else ():
        later = 0
        for day in sorted(counts, reverse=True):
            if later >= counts[day]:
                outlived.add((array, day))
            later += counts[day]

    closed = {}
    for disk in imported:
        last, failure = disk.last, disk.failure
        left = today - last.day > HISTORY_DAYS and (disk.array, last.day) in outlived
        if failure:
            # A saved report shows a disk that may well be in its slot still.
            ended = last.origin == "history" and today - failure.day > HISTORY_DAYS
            if left or (ended and (failure.source == "history" or not disk.fresh)):
                closed[last.id] = disk.closed("failed", Closing(failure.day * DAY))
        elif left:
            closed[last.id] = disk.closed("left", Closing(last.day * DAY))
    return closed
