"""The view of a whole report, which its PDF, its HTML and its mail are made from."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date
from typing import Literal

from healthcheck.charts.canvas import CARD, WIDE
from healthcheck.clock import DAY, to_date, today
from healthcheck.plan.actions import Action
from healthcheck.report.contents import Card, Report
from healthcheck.report.verdict import Tone
from healthcheck.report.views import outlook, record, swaps, trends, troubles
from healthcheck.report.views.claims import warranty_warning
from healthcheck.report.views.outlook import Headline, MethodNotes, SparesTable
from healthcheck.report.views.page_one import Mentions, first_swaps
from healthcheck.report.views.record import RecordView, Since
from healthcheck.report.views.standouts import standout_sentence
from healthcheck.report.views.swaps import SwapRow, WatchRow
from healthcheck.report.views.trends import CourseView, Panel
from healthcheck.report.views.troubles import (
    ArrayRow,
    CoverageLine,
    ExposureRow,
    FindingRow,
    HostRow,
    SilentArray,
)
from healthcheck.words import count, terabytes

SectionName = Literal[
    "work", "evidence", "findings", "watch", "spares", "arrays", "record", "method"
]
_PRINTED_SWAPS, _PRINTED_WATCH, _CLEARED_NAMED, _CHARTS_A_CARD = 120, 8, 6, 4
_NAMED_TILES, _NEW_STANDOUTS = 96, 3


@dataclass(frozen=True, slots=True)
class Chapter:
    """A section of the report. Empty sections are left out.

    Its template is `report/_NAME.html`.
    """

    name: SectionName
    title: str
    new_page: bool


@dataclass(frozen=True, slots=True)
class SiteRound:
    """One site's swaps, array by array, with the site's name as `heading`.

    Within an array, the swaps that must wait come last.
    """

    heading: str | None
    swaps: tuple[SwapRow, ...]


@dataclass(frozen=True, slots=True)
class EvidenceCard:
    """The evidence for replacing one disk.

    `facts` are its model, age, RAID groups and warranty. `course` has its charts.
    """

    swap: SwapRow
    facts: tuple[str, ...]
    course: CourseView


@dataclass(frozen=True, slots=True)
class WatchList:
    """The watched disks with the highest risk. `more` counts those left out."""

    summary: str
    rows: tuple[WatchRow, ...]
    more: int


@dataclass(frozen=True, slots=True)
class ReportView:
    """A weekly report, or one made on request.

    `verdict` is its summary in one sentence. The `tone` is `calm` only if all is well. It is `past`
    if it shows a day before today. `headlines` is empty if no disk was read recently, and
    `last_read_on` is then the last day that has readings.

    `work` is the whole work list. `first_swaps` is as much of it as fits page one. `rounds` is the
    printed list, by site, and `unprinted` counts the swaps left out of that. `carded` has the
    numbers of the swaps that have one of the evidence `cards`. `capacity` is the number of
    preventive swaps that a week has room for.

    `unheard` are the hosts that did not answer in full. `pressing` are the findings that need a
    look now. `gaps` are sentences on missing data that the team can put right. `tiles` has every
    array, and `arrays` only those with something to report. `tiles_named` is false if there are too
    many tiles to print their names.

    `pulse` has the charts of the fleet by week. `standouts` are sentences on groups of disks newly
    found to fail more than their peers. `warranty` names warranties and claims that are about to
    run out. `record` lists only the failures since the last issued week.
    """

    as_of: date
    scope: str
    simulated: bool
    past: bool
    tone: Tone
    verdict: str
    sections: tuple[Chapter, ...]
    headlines: tuple[Headline, ...]
    coverage: CoverageLine
    last_read_on: date | None
    silent: tuple[SilentArray, ...]
    unheard: tuple[HostRow, ...]
    last_week: Since | None
    capacity: int
    work: tuple[SwapRow, ...]
    first_swaps: tuple[SwapRow, ...]
    mentions: Mentions
    rounds: tuple[SiteRound, ...]
    unprinted: int
    backlog: tuple[SwapRow, ...]
    deferred: tuple[SwapRow, ...]
    cards: tuple[EvidenceCard, ...]
    carded: tuple[int, ...]
    exposures: tuple[ExposureRow, ...]
    findings: tuple[FindingRow, ...]
    pressing: tuple[FindingRow, ...]
    watch: WatchList
    spares: SparesTable | None
    arrays: tuple[ArrayRow, ...]
    tiles: tuple[ArrayRow, ...]
    tiles_named: bool
    pulse: tuple[Panel, ...]
    standouts: tuple[str, ...]
    warranty: str | None
    record: RecordView | None
    method: MethodNotes
    gaps: tuple[str, ...]


def report_view(report: Report) -> ReportView:
    fleet, coverage = report.plan.fleet, report.coverage
    work = swaps.swap_rows(report.work)
    findings = tuple(troubles.finding_row(finding, fleet) for finding in report.findings)
    tiles = tuple(map(troubles.array_row, report.arrays))
    arrays = troubles.worst_first([tile for tile in tiles if tile.condition != "fine"])
    view = ReportView(
        as_of=report.as_of,
        scope=str(report.scope),
        simulated=report.simulated,
        past=report.as_of < today(),
        tone=report.tone,
        verdict=report.verdict,
        sections=_sections(report, arrays),
        headlines=outlook.headlines(report),
        coverage=troubles.coverage_line(coverage, report.limits),
        last_read_on=to_date(coverage.newest // DAY) if coverage.newest else None,
        silent=tuple(map(troubles.silent_array, coverage.silent)),
        unheard=tuple(map(troubles.host_row, coverage.failing_hosts)),
        last_week=record.since(report.last_week) if report.last_week else None,
        capacity=report.capacity,
        work=work,
        mentions=Mentions(),
        first_swaps=(),
        rounds=_rounds(report.work[:_PRINTED_SWAPS], work),
        unprinted=len(work[_PRINTED_SWAPS:]),
        backlog=swaps.swap_rows(report.backlog),
        deferred=swaps.swap_rows(report.deferred),
        cards=tuple(_card(card, work[card.number - 1]) for card in report.cards),
        carded=tuple(card.number for card in report.cards),
        exposures=tuple(troubles.exposure_row(exposure, fleet) for exposure in report.exposures),
        findings=findings,
        pressing=tuple(finding for finding in findings if finding.pressing),
        watch=_watch_list(report),
        spares=outlook.spares_table(report.spares),
        arrays=arrays,
        tiles=tiles,
        tiles_named=len(tiles) <= _NAMED_TILES,
        pulse=trends.pulse_panels(report.pulse, WIDE),
        standouts=tuple(map(standout_sentence, report.new_standouts[:_NEW_STANDOUTS])),
        warranty=warranty_warning(report),
        record=_record(report),
        method=outlook.method_notes(report),
        gaps=report.gaps,
    )
    return replace(view, first_swaps=first_swaps(view, fleet.settings.report.paper))


def _sections(report: Report, arrays: Sequence[ArrayRow]) -> tuple[Chapter, ...]:
    every: list[tuple[SectionName, str, object]] = [
        ("work", "Work list", report.work or report.backlog or report.deferred),
        ("evidence", "Evidence", report.cards),
        ("findings", "Groups and findings", report.exposures or report.findings),
        ("watch", "Watch list", report.watch or report.cleared),
        ("spares", "Spares", report.spares),
        ("arrays", "Arrays", arrays and len(report.arrays) > 1),
        ("record", "Track record", report.record),
        ("method", "Method and data gaps", report.disks or report.gaps),
    ]
    shown = [(name, title) for name, title, content in every if content]
    return tuple(
        Chapter(name, title, new_page=number == 0 and report.coverage.fresh > 0)
        for number, (name, title) in enumerate(shown)
    )


def _record(report: Report) -> RecordView | None:
    if report.record is None:
        return None
    new = report.record.failures[: report.last_week.failures if report.last_week else None]
    return replace(record.record_view(report.record, new, report.plan.fleet), forecasts=())


def _rounds(actions: Sequence[Action], rows: Sequence[SwapRow]) -> tuple[SiteRound, ...]:
    def order(pair: tuple[Action, SwapRow]) -> tuple[str, str, bool, bool]:
        place, safety = pair[0].location, pair[0].safety
        return place.site or "", place.array, safety.answer == "wait", safety.after is not None

    sites = defaultdict(list)
    for action, row in sorted(zip(actions, rows, strict=False), key=order):
        sites[action.location.site].append(row)
    unnamed = "No site" if len(sites) > 1 else None
    return tuple(SiteRound(site or unnamed, tuple(own)) for site, own in sites.items())


def _card(card: Card, swap: SwapRow) -> EvidenceCard:
    disk, concern = card.action.disk, card.action.concern
    size = terabytes(disk.last.capacity_bytes)
    facts = [
        disk.last.model,
        size and f"{size:g} TB",
        disk.years_on and f"{disk.years_on:.1f} years on",
        *(
            f"{view}, {count(len(view.group.seated), 'member')}, {troubles.group_state(view)}"
            for view in card.groups[:3]
        ),
        card.warranty and f"warranty {card.warranty}",
        concern.cause != "failed" and f"judged by: {concern.method}",
    ]
    course = trends.course_view(card.course, CARD, _CHARTS_A_CARD)
    return EvidenceCard(swap, tuple(str(fact) for fact in facts if fact), course)


def _watch_list(report: Report) -> WatchList:
    signs = count(len(report.watch), "disk shows", "disks show")
    summary = f"{signs} signs that do not yet justify a swap."
    if report.last_week:
        moved, cleared = Counter(watched.change for watched in report.watch), report.cleared
        names = ", ".join(disk.last.serial for disk in cleared)
        summary += (
            f" Since {to_date(report.last_week.day)}: {moved['new']:,} new, {moved['up']:,} worse, "
            f"{moved['down']:,} better, and {len(cleared):,} off the lists"
            f"{f' ({names})' if 0 < len(cleared) <= _CLEARED_NAMED else ''}."
        )
    rows = tuple(
        swaps.watch_row(watched.concern, watched.change, report.plan.fleet)
        for watched in report.watch[:_PRINTED_WATCH]
    )
    return WatchList(summary, rows, len(report.watch) - len(rows))
