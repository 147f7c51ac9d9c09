"""One disk's state and history, found without loading the fleet or the model."""

from collections.abc import Iterator
from dataclasses import dataclass

from healthcheck import clock
from healthcheck.config.settings import Settings
from healthcheck.plan.fleet import Disk, load_fleet
from healthcheck.plan.ledger import LedgerError
from healthcheck.plan.location import Location, Locator
from healthcheck.report.evidence import warranty
from healthcheck.store import events, fleet, runs
from healthcheck.store.database import Store
from healthcheck.store.events import Event
from healthcheck.store.runs import Run, Score
from healthcheck.words import chance, terabytes


@dataclass(frozen=True, slots=True)
class Biography:
    disk: Disk
    location: Location
    score: Score | None
    scored_on: int | None
    entries: tuple[Event, ...]
    moves: tuple[tuple[str, str], ...]


def biography(store: Store, settings: Settings, disk_id: int) -> Biography:
    now = clock.now()
    with store.snapshot():
        known = load_fleet(store, settings, now, [disk_id])
        disk = known.disks.get(disk_id)
        if disk is None:
            raise LedgerError("that disk has no reading up to now")
        # Only its neighbours tell a swap from a silence, and an enclosure's label from its id.
        if disk.listing or not disk.fresh or disk.failure:
            mates = fleet.array_mates(store, disk.last.array)
            known = load_fleet(store, settings, now, mates)
            disk = known.disks[disk_id]
        run_id = runs.latest(store, known.day)
        run = None if run_id is None else runs.load(store, run_id, [disk_id])
        return tell(store, disk, Locator(known, settings), run)


def tell(store: Store, disk: Disk, locate: Locator, run: Run | None) -> Biography:
    """The biography of a disk whose state and scores are already at hand."""
    disk_id = disk.last.id
    moves = (
        (since, locate.as_reported(array or disk.array, enclosure, slot))
        for since, array, enclosure, slot in fleet.moves(store, disk_id)
        if array or slot
    )
    return Biography(
        disk,
        locate(disk),
        run.scores.get(disk_id) if run else None,
        run.day if run else None,
        tuple(events.of_disks(store, [disk_id])),
        tuple(moves),
    )


def describe(life: Biography) -> Iterator[tuple[str, str]]:
    """Labelled facts about the disk now."""
    disk, last, score = life.disk, life.disk.last, life.score
    size = f"{terabytes(last.capacity_bytes):g} TB" if last.capacity_bytes else None
    firmware = last.firmware and f"firmware {last.firmware}"
    yield "Serial", last.serial
    yield "Model", ", ".join(filter(None, [last.model, last.protocol, last.medium, size, firmware]))
    ended = f" on {clock.to_date(disk.closed_on)}" if disk.closed_on else ""
    yield "State", disk.state + ended + (f" by {disk.successor}" if disk.successor else "")
    yield "Last read", clock.stamp(last.at) if last.at else "never"
    yield (
        "Where",
        f"{life.location}{f' ({life.location.provenance})' if life.location.source else ''}",
    )
    if life.location.conflict:
        yield "But", life.location.conflict
    if covered := warranty(disk, clock.now() // clock.DAY):
        yield "Warranty", covered
    if score and life.scored_on and disk.in_service and not disk.failure:
        verdict: str = score.tier or ("not judged" if score.method == "none" else "nothing found")
        if score.risk is not None:
            verdict = f"{chance(score.risk)} in 30 days"
        yield "Risk", f"{verdict} ({score.method}, {clock.to_date(life.scored_on)})"
        if score.reason:
            yield "Why", score.reason
