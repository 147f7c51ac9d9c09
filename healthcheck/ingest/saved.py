"""Saved smartctl reports, read from files and stored in batches."""

from collections.abc import Iterator, Sequence
from functools import partial

from collectors.records import Place, Reading
from collectors.smartctl import saved
from collectors.smartctl.report import pack
from collectors.sources import Source
from healthcheck import clock
from healthcheck.ingest.tally import Tally
from healthcheck.store import evidence
from healthcheck.store.database import Store
from healthcheck.store.readings import add_readings

# How far a clock in an unknown zone can be ahead of UTC.
FURTHEST_EAST = 14 * clock.HOUR
# 2002: smartmontools is no older, so the host's clock had not been set.
EARLIEST = 1_009_843_200


def read_saved(source: Source, array: str | None, tally: Tally) -> Iterator[tuple[Reading, bytes]]:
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
        at, zone_known = saved.taken_at(report.local_time) or (0, True)
        if at < EARLIEST:
            at, zone_known = source.modified, True
        if at > now + (clock.SKEW if zone_known else FURTHEST_EAST):
            problem(f"the report of {report.identity.serial} is dated in the future")
            continue
        if report.flags:
            tally.note(source.name, f"left out as impossible: {', '.join(report.flags)}")
        at = at if zone_known else min(at, now)
        yield report.reading(Place("report", array), at), pack(report.evidence)


def store_saved(store: Store, batch: Sequence[tuple[Reading, bytes]], tally: Tally) -> None:
    readings = [reading for reading, _ in batch]
    with store.write():
        disk_ids = add_readings(store, readings)
        evidence.add(
            store, ((disk_id, *pair) for disk_id, pair in zip(disk_ids, batch, strict=True))
        )
    tally.readings += len(readings)
    tally.disk_ids.update(disk_ids)
    tally.days.update(reading.at // clock.DAY for reading in readings)
