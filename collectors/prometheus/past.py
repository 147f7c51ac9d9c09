"""A range of days from a Prometheus server: each disk's last scrape of each day."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace

from collectors.prometheus.exporters import INFO, WANTED, Scrape, address_of, read_scrape, serial_of
from collectors.prometheus.present import repeats
from collectors.prometheus.server import Server, TimeSeries, instances, scrapes
from collectors.records import DAY
from collectors.remote import RemoteDisk

_DAYS_PER_QUERY = 31
# Where scrapes are frequent the server need only read the last minutes of each day.
_SHORT_WINDOW = 300
_MOSTLY = 0.8
# The serials that had each device's name, by the last second of each day.
Names = dict[float, set[tuple[str, str]]]


def spans(first_day: int, last_day: int) -> Iterator[tuple[int, int]]:
    """The last second of the first and of the last day of each query."""
    for day in range(first_day, last_day + 1, _DAYS_PER_QUERY):
        yield (day + 1) * DAY - 1, min(day + _DAYS_PER_QUERY, last_day + 1) * DAY - 1


def hosts(server: Server, span: tuple[int, int]) -> list[str]:
    query = f"count by (instance) (last_over_time({server.select(INFO)}[1d]))"
    return instances(server.over(query, *span, DAY))


def read_days(server: Server, instance: str, span: tuple[int, int]) -> Iterator[RemoteDisk]:
    """Each has the time at which it was `taken`, or the start of its day if that is not known."""

    def daily(matchers: str, window: int) -> list[TimeSeries]:
        query = f"last_over_time({server.select(matchers, instance)}[{window}s])"
        # The day before shows whether the first day's values are its own.
        return server.over(query, span[0] - DAY, span[1], DAY)

    all_day, at_end = _names(daily(INFO, DAY)), _names(daily(INFO, _SHORT_WINDOW))
    frequent = len(at_end) >= _MOSTLY * len(all_day)
    found = scrapes(daily(WANTED, _SHORT_WINDOW if frequent else DAY))
    before: Scrape = {}
    for end, names in sorted(all_day.items()):
        shared = max(Counter(address for address, _ in names).values()) > 1
        if shared or (frequent and names != at_end.get(end)):
            # Only `INFO` has the serial, so values of different scrapes must not be mixed.
            looks = [(t, server.scrape(instance, t)) for t in _last_scrapes(server, instance, end)]
        else:
            looks = [(end + 1 - DAY, found.get(end, {}))]
        for time, scrape in looks if end >= span[0] else ():
            frozen = repeats(scrape, before)
            for disk in read_scrape(scrape):
                taken = min(disk.taken or int(time), int(end))
                if disk.address not in frozen and taken > end - 2 * DAY:
                    yield disk if taken == disk.taken else replace(disk, taken=taken)
        for _, scrape in looks:
            before |= scrape


def _names(found: list[TimeSeries]) -> Names:
    names: Names = defaultdict(set)
    for labels, samples in found:
        name = address_of(labels), serial_of(labels)
        for time, _ in samples:
            names[time].add(name)
    return names


def _last_scrapes(server: Server, instance: str, end: float) -> list[float]:
    """The time of each disk's last scrape under each of its names on a day."""
    found = server.at(f"{server.select(INFO, instance)}[{DAY}s]", end)
    return sorted({samples[-1][0] for _, samples in found})
