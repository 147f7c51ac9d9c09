"""One disk's state and history, found without loading the fleet or the model."""

from collections.abc import Iterator
from dataclasses import dataclass

from healthcheck import clock
from healthcheck.config.settings import Settings
from healthcheck.plan import concerns
from healthcheck.plan.entries import LedgerError
from healthcheck.plan.planner import last_run
from healthcheck.report.evidence import warranty
from healthcheck.report.timeline import Happening, timeline
from healthcheck.state.disks import Disk
from healthcheck.state.fleet import Fleet, observe
from healthcheck.state.location import Location
from healthcheck.store.database import Store
from healthcheck.store.runs import Run, Score
from healthcheck.words import chance, terabytes


@dataclass(frozen=True, slots=True)
class Biography:
    disk: Disk
    location: Location
    score: Score | None
    scored_on: int
    history: tuple[Happening, ...]


def biography(store: Store, settings: Settings, disk_id: int) -> Biography:
    with store.snapshot():
        fleet = observe(store, settings, clock.now(), [disk_id])
        if disk_id not in fleet.disks:
            raise LedgerError("that disk has no reading up to now")
        return tell(store, fleet, fleet.disks[disk_id], last_run(store, fleet.day, [disk_id]))


def tell(store: Store, fleet: Fleet, disk: Disk, run: Run) -> Biography:
    """The biography of a disk whose state and scores are already at hand."""
    score, history = run.scores.get(disk.last.id), timeline(store, fleet, disk)
    return Biography(disk, fleet.locate(disk), score, run.day, tuple(history))


def describe(life: Biography) -> Iterator[tuple[str, str]]:
    """Labelled facts about the disk now."""
    disk, last, score = life.disk, life.disk.last, life.score
    size = f"{terabytes(last.capacity_bytes):g} TB" if last.capacity_bytes else None
    firmware = last.firmware and f"firmware {last.firmware}"
    yield "Serial", last.serial
    protocol = None if last.protocol_assumed else last.protocol
    yield "Model", ", ".join(filter(None, [last.model, protocol, last.medium, size, firmware]))
    ended = f" on {clock.to_date(disk.closing.day)}" if disk.closing else ""
    yield "State", disk.state + ended + (f" by {disk.successor}" if disk.successor else "")
    if disk.failure:
        yield "Failed", concerns.failed(disk).reason
    yield "Last read", clock.stamp(last.at) if last.at else "never"
    yield (
        "Where",
        f"{life.location}{f' ({life.location.provenance})' if life.location.source else ''}",
    )
    if life.location.conflict:
        yield "But", life.location.conflict
    if covered := warranty(disk, clock.now() // clock.DAY):
        yield "Warranty", covered
    if score and disk.in_service and not disk.failure:
        verdict: str = score.tier or ("not judged" if score.method == "none" else "nothing found")
        if score.risk is not None:
            verdict = f"{chance(score.risk)} in 30 days"
        yield "Risk", f"{verdict} ({score.method}, {clock.to_date(life.scored_on)})"
        if score.reason:
            yield "Why", score.reason
