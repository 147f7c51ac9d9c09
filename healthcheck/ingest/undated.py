"""Readings that carry no time. Their file's date is only the latest that they can be from."""

from collections.abc import Mapping

from collectors.counters import of_kind
from healthcheck.clock import HOUR
from healthcheck.store import latest
from healthcheck.store.database import Store

# Power-on hours are whole numbers, and a file is saved a little after it is read.
_SLACK = 2 * HOUR
_MEDIA = of_kind("media")


def date_by_hours(
    store: Store, disk_id: int, counters: Mapping[str, int], saved_at: int
) -> tuple[int, bool]:
    """When the reading is from, and whether the disk's power-on hours bear that out."""
    hours = counters.get("power_on_hours")
    for last in latest.readings(store, saved_at - 1, [disk_id]):
        before = last.counter("power_on_hours")
        if last.at and hours is not None and before is not None:
            expected = last.at + (hours - before) * HOUR
            in_step = abs(saved_at - expected) <= _SLACK
            same = hours == before and all(last.counter(n) == counters.get(n) for n in _MEDIA)
            if (same or hours < before) and not in_step:
                # A copy of an old file, which must not pass for the disk's latest reading.
                return expected, False
            return saved_at, hours > before and in_step
    return saved_at, False
