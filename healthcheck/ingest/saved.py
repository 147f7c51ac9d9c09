"""Saved smartctl reports, read from files and stored in batches."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

from collectors.records import UNDATED, Place, Reading
from collectors.smartctl import saved
from collectors.smartctl.report import pack
from collectors.sources import Source
from collectors.zones import Zones
from healthcheck import clock
from healthcheck.ingest.tally import Tally
from healthcheck.ingest.undated import date_by_hours
from healthcheck.store import disks, evidence
from healthcheck.store.database import Store
from healthcheck.store.readings import add_readings

# 2002: smartmontools is no older, so the host's clock had not been set.
EARLIEST = 1_009_843_200


def read_saved(
    source: Source, array: str | None, zones: Zones, tally: Tally
) -> Iterator[tuple[Reading, bytes]]:
    """Each reading in a file with its evidence. A report that gives none is named."""
    problem = partial(tally.problem, source.name)
    now = clock.now()
    for report in saved.read_reports(source.read(saved.MAX_FILE_BYTES)):
        if report.outcome == "volume":
            tally.note(source.name, f"is a volume or the like, not a disk: {report.detail}")
            continue
        if report.identity is None:
            problem(f"{report.outcome}: {report.detail}")
            continue
        at = saved.taken_at(report.local_time, zones, source.modified) or 0
        reading = report.reading(Place("report", array), at)
        if at < EARLIEST:
            reading = replace(reading, at=source.modified, flags=(*reading.flags, UNDATED))
        if reading.at > now + clock.SKEW:
            problem(f"the report of {report.identity.serial} is dated in the future")
            continue
        if report.flags:
            tally.note(source.name, f"left out as impossible: {', '.join(report.flags)}")
        yield reading, pack(report.evidence)


def store_saved(store: Store, batch: Sequence[tuple[Reading, bytes]], tally: Tally) -> None:
    with store.write():
        _add(store, [pair for pair in batch if UNDATED not in pair[0].flags], tally)
        # One at a time, since each is dated by the one before it.
        undated = (pair for pair in batch if UNDATED in pair[0].flags)
        for reading, output in sorted(undated, key=lambda pair: pair[0].at):
            disk_id = disks.identify(store, reading.identity, reading.at)
            at, sure = date_by_hours(store, disk_id, reading.counters, reading.at)
            flags = tuple(flag for flag in reading.flags if not (sure and flag == UNDATED))
            _add(store, [(replace(reading, at=at, flags=flags), output)], tally)


def _add(store: Store, batch: Sequence[tuple[Reading, bytes]], tally: Tally) -> None:
    readings = [reading for reading, _ in batch]
    disk_ids = add_readings(store, readings)
    evidence.add(store, ((disk_id, *pair) for disk_id, pair in zip(disk_ids, batch, strict=True)))
    tally.readings += len(readings)
    tally.disk_ids.update(disk_ids)
    tally.days.update(reading.at // clock.DAY for reading in readings)
