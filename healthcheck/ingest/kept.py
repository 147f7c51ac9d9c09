"""Files in which other programs have kept SMART data: smartd, Ceph and Prometheus exporters."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from collectors.errors import InputError
from collectors.families import medium_of
from collectors.sources import HEAD_BYTES, Source
from healthcheck.ingest.readers import PendingWrite, Readers
from healthcheck.store import disks


def read_attrlog(readers: Readers, source: Source) -> Iterator[PendingWrite]:
    from collectors import attrlog

    past, array = readers.past, readers.options.array
    zones = readers.zones
    said, data = attrlog.identity_of(source.name), source.read(attrlog.MAX_FILE_BYTES)
    problem = partial(past.tally.problem, source.name)

    def write() -> None:
        # A disk that is known is decoded by its real model, which a file's name only hints at.
        disk_id, own = past.resolve(said)
        disk = replace(own, protocol=said.protocol, medium=own.medium or said.medium)
        for day in attrlog.read_log(data, disk, problem):
            at = zones.seconds(day.time, source.modified)
            past.add(source.name, disk_id, array, at, day.verdict, day.values, day.peaks)

    ends = data[:HEAD_BYTES], data[-HEAD_BYTES:]
    days = (day for end in ends for day in attrlog.read_log(end, said, lambda _: None))
    if (first := next(days, None)) is None:
        raise InputError(
            "has no whole line as smartd writes it; did a spreadsheet change its dates or numbers?"
        )
    if said.protocol == "ATA":
        numbers = [int(key) for key in first.values.attributes if key.isdigit()]
        said = replace(said, medium=medium_of(said.model, numbers))
    yield 1, write


def read_ceph(readers: Readers, source: Source) -> Iterator[PendingWrite]:
    from collectors import ceph_metrics
    from collectors.smartctl.saved import taken_at

    past, array = readers.past, readers.options.array
    dated = []
    for key, filed, report in ceph_metrics.read_metrics(source.read(ceph_metrics.MAX_FILE_BYTES)):
        if report.identity:
            at = filed or taken_at(report.local_time, readers.zones, source.modified)
            dated.append((at, report.identity, report))
        elif report.outcome in ("volume", "asleep"):
            past.tally.note(source.name, f"{key}: {report.outcome}: {report.detail}")
        else:
            past.tally.problem(source.name, f"{key}: {report.outcome}: {report.detail}")

    def write() -> None:
        with past.store.write():
            for at, identity, report in dated:
                if past.is_believable(source.name, at or source.modified):
                    disk_id = disks.identify(past.store, identity, at or source.modified)
                    past.add_report(source.name, disk_id, array, report, at, source.modified)

    yield 1, write


def read_scrape(readers: Readers, source: Source) -> Iterator[PendingWrite]:
    from collectors.prometheus import saved

    past, array = readers.past, readers.options.array
    found = saved.read_saved_scrape(source.read(saved.MAX_FILE_BYTES))

    def write() -> None:
        for disk in found:
            past.add_device(source.name, disk, array, source.modified)

    yield 1, write
