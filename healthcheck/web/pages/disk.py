"""The views of one disk, and of several that share a serial."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

from healthcheck.charts.canvas import SCREEN
from healthcheck.clock import stamp, to_date
from healthcheck.plan.planner import Plan
from healthcheck.plan.spares import to_bring
from healthcheck.report.biography import Biography, describe
from healthcheck.report.evidence import Chronicler
from healthcheck.report.timeline import Happening
from healthcheck.report.verdict import Tone
from healthcheck.report.views.swaps import (
    DiskLabel,
    PullAnswer,
    deferral_text,
    disk_label,
    pull_answer,
)
from healthcheck.report.views.trends import CourseView, course_view
from healthcheck.report.views.troubles import FindingRow, finding_row
from healthcheck.state.disks import Disk
from healthcheck.state.fleet import Fleet
from healthcheck.store import evidence
from healthcheck.store.database import Store
from healthcheck.web.context import View
from healthcheck.web.pages.arrays import GroupRow, group_rows
from healthcheck.web.pages.frame import Fact, Link, amend
from healthcheck.web.pages.swaps import Button, UnderWay, check_button, under_way_row

_SPANS = (30, 90, 365)


@dataclass(frozen=True, slots=True)
class Twin:
    """One of several disks with the same serial, and the `path` of its own page."""

    disk: DiskLabel
    state: str
    path: str


@dataclass(frozen=True, slots=True)
class TwinsPage:
    """The disks that share a serial."""

    serial: str
    twins: tuple[Twin, ...]


@dataclass(frozen=True, slots=True)
class DiskVerdict:
    """What to do about a disk: the advice as a `lead`, then the `reason`."""

    tone: Tone
    lead: str
    reason: str


@dataclass(frozen=True, slots=True)
class HistoryRow:
    """Something that happened to a disk.

    If it is an entry that can be undone, `undo` is its number.
    """

    when: str
    text: str
    struck_out_by: str | None
    undo: int | None


@dataclass(frozen=True, slots=True)
class DiskTrends:
    """A disk's charts from `start` to `end`. `spans` are links to longer and shorter periods."""

    start: date
    end: date
    spans: tuple[Link, ...]
    course: CourseView


@dataclass(frozen=True, slots=True)
class DiskPage:
    """One disk.

    `safety` is none once it has left service. `key` identifies its action, if it is on a list.
    `swap` is the latest swap that was begun on it, and `check` is the button that begins one.
    `outputs` are the smartctl reports that were kept, each labelled with its time.
    """

    disk: DiskLabel
    in_service: bool
    bring: str
    key: str | None
    deferral: str | None
    swap: UnderWay | None
    check: Button | None
    verdict: DiskVerdict | None
    facts: tuple[Fact, ...]
    safety: PullAnswer | None
    findings: tuple[FindingRow, ...]
    trends: DiskTrends
    groups: tuple[GroupRow, ...]
    history: tuple[HistoryRow, ...]
    outputs: tuple[Fact, ...]


def twins_page(disks: Sequence[Disk], fleet: Fleet) -> TwinsPage:
    twins = (Twin(disk_label(d, fleet.locate(d)), d.state, amend(id=d.last.id)) for d in disks)
    return TwinsPage(disks[0].last.serial, tuple(twins))


def disk_page(store: Store, now: View, life: Biography, days: int) -> DiskPage:
    disk, fleet = life.disk, now.report.plan.fleet
    safety = now.safety(disk)
    action, swap = now.actions.get(disk.last.id), fleet.swaps.get(disk.last.id)
    deferral = now.report.plan.ledger.deferrals.get(disk.last.id)
    begun = swap and swap.held and swap.stage != "cleared"
    return DiskPage(
        disk=disk_label(disk, life.location),
        in_service=disk.in_service,
        bring=to_bring(disk),
        key=action.key if action else None,
        deferral=deferral_text(deferral) if deferral else None,
        swap=under_way_row(swap, fleet) if swap else None,
        check=check_button(disk.last.id) if disk.in_service and not begun else None,
        verdict=_verdict(now, disk),
        facts=tuple(Fact(label, text, label == "But") for label, text in describe(life))[1:],
        safety=pull_answer(safety) if safety else None,
        findings=tuple(finding_row(f, fleet) for f in now.report.findings if disk in f.disks),
        trends=_trends(store, now.report.plan, disk, days),
        groups=group_rows((seen for seen, _ in fleet.groups.of(disk)), fleet),
        history=tuple(map(_history_row, reversed(life.history))),
        outputs=tuple(Fact(stamp(at), text) for at, text in evidence.of_disk(store, disk.last.id)),
    )


def _verdict(now: View, disk: Disk) -> DiskVerdict | None:
    if action := now.actions.get(disk.last.id):
        lead = "Replace this week." if action in now.report.work else "In the backlog."
        if action.status == "deferred" and action.deferral and action.deferral.entry.until_day:
            lead = f"Deferred until {to_date(action.deferral.entry.until_day)}."
        tone: Tone = "alert" if action.concern.cause == "failed" else "act"
        return DiskVerdict(tone, lead, action.concern.reason)
    if disk.in_service and not disk.fresh:
        return DiskVerdict("stale", "It has no current reading, so its health is not known.", "")
    for watched in now.report.watch:
        if watched.concern.disk.last.id == disk.last.id:
            return DiskVerdict("act", "Watched: no swap is advised yet.", watched.concern.reason)
    return None


def _trends(store: Store, plan: Plan, disk: Disk, days: int) -> DiskTrends:
    course = Chronicler(store, plan).course(disk, days)
    spans = tuple(Link(f"{span} days", amend(days=span), span == days) for span in _SPANS)
    return DiskTrends(
        to_date(course.start), to_date(course.end), spans, course_view(course, SCREEN)
    )


def _history_row(line: Happening) -> HistoryRow:
    return HistoryRow(
        when=stamp(line.at) if line.exact else str(to_date(line.day)),
        text=line.what
        + (f", by {line.by}" if line.by else "")
        + (f": {line.note}" if line.note else ""),
        struck_out_by=line.struck_out_by,
        undo=line.entry if line.undoable else None,
    )
