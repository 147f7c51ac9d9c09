"""The view of the work list and of the lists beside it."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from healthcheck.report.contents import Report
from healthcheck.report.views.swaps import (
    DiskLabel,
    SwapRow,
    WatchRow,
    deferral_text,
    disk_label,
    swap_row,
    watch_row,
)
from healthcheck.report.views.troubles import ExposureRow, FindingRow, exposure_row, finding_row
from healthcheck.state.disks import Disk
from healthcheck.state.fleet import Fleet
from healthcheck.web.drafts import Draft
from healthcheck.web.listing import paged
from healthcheck.web.pages.frame import Link, Pager, amend, pager
from healthcheck.web.pages.swaps import UnderWay, under_way

LISTS = {
    "work": "This week",
    "backlog": "Backlog",
    "deferred": "Deferred",
    "watch": "Watch",
    "findings": "Findings",
}
_PER_PAGE = 50


@dataclass(frozen=True, slots=True)
class Tab:
    """The link to one of the lists, with the number of things on it."""

    link: Link
    size: int


@dataclass(frozen=True, slots=True)
class DeferralRow:
    """A deferred disk that is not on the deferred list, for example because it has failed.

    `listed` says which list it is on. `entry` is the number with which to undo the deferral, or
    none if it has ended early.
    """

    disk: DiskLabel
    text: str
    listed: str
    entry: int | None


@dataclass(frozen=True, slots=True)
class WorkPage:
    """One page of the work list, or of one of the lists beside it.

    `empty` is what to say if the list has nothing on it, and is otherwise none.
    """

    tabs: tuple[Tab, ...]
    sites: tuple[Link, ...]
    under_way: tuple[UnderWay, ...]
    exposures: tuple[ExposureRow, ...]
    swaps: tuple[SwapRow, ...]
    deferrals: tuple[DeferralRow, ...]
    watched: tuple[WatchRow, ...]
    findings: tuple[FindingRow, ...]
    empty: str | None
    pager: Pager | None


@dataclass(frozen=True, slots=True)
class EntryPage:
    """The form for an entry that could not be recorded, with the text that was typed.

    `problem` says why it was not recorded. `next` is the page to go back to.
    """

    disk: DiskLabel
    problem: str
    reason: str
    until: str
    note: str
    next: str


def entry_page(disk: Disk, fleet: Fleet, draft: Draft, back: str) -> EntryPage:
    label = disk_label(disk, fleet.locate(disk))
    return EntryPage(label, draft.why, draft.reason, draft.until, draft.note, back)


def site_names(report: Report) -> list[str]:
    return sorted({array.site for array in report.coverage.arrays if array.site})


def work_page(report: Report, shown: str, query: Mapping[str, str]) -> WorkPage:
    fleet, site = report.plan.fleet, query.get("site") or None
    swaps = {"work": report.work, "backlog": report.backlog, "deferred": report.deferred}
    lists: dict[str, Sequence[Any]] = {
        name: [pair for pair in enumerate(actions, 1) if site in (None, pair[1].disk.site)]
        for name, actions in swaps.items()
    }
    others = [row for row in _other_deferrals(report) if site in (None, row.disk.where.site)]
    lists["deferred"] = [*lists["deferred"], *others]
    lists["watch"] = [w for w in report.watch if site in (None, w.concern.disk.site)]
    lists["findings"] = [f for f in report.findings if site in (None, f.disks[0].site)]
    found, names = paged(lists[shown], query, _PER_PAGE), site_names(report)
    numbered = (row for row in found.rows if shown in swaps and not isinstance(row, DeferralRow))
    begun = under_way(fleet) if shown == "work" else ()
    sizes = {name: len(rows) for name, rows in lists.items()}
    sizes["findings"] += len(report.exposures)
    empty = f"Nothing on this list is at site {site}." if site else "Nothing is on this list."
    return WorkPage(
        tabs=tuple(
            Tab(Link(title, amend(list=name, page=None), name == shown), sizes[name])
            for name, title in LISTS.items()
        ),
        sites=tuple(
            Link(name or "All sites", amend(site=name, page=None), name == site)
            for name in ([None, *names] if len(names) > 1 else [])
        ),
        exposures=tuple(exposure_row(e, fleet) for e in report.exposures if shown == "findings"),
        under_way=tuple(row for row in begun if site in (None, row.disk.where.site)),
        swaps=tuple(swap_row(*pair) for pair in numbered),
        deferrals=tuple(row for row in found.rows if isinstance(row, DeferralRow)),
        watched=tuple(
            watch_row(w.concern, w.change, fleet) for w in found.rows if shown == "watch"
        ),
        findings=tuple(finding_row(f, fleet) for f in found.rows if shown == "findings"),
        empty=None if sizes[shown] else empty,
        pager=pager(found),
    )


def _other_deferrals(report: Report) -> Iterator[DeferralRow]:
    """Those of failed, watched and unlisted disks, and those that ended before their day."""
    fleet = report.plan.fleet
    listed = {action.disk.last.id: "on this week’s list" for action in report.work}
    listed |= {action.disk.last.id: "in the backlog" for action in report.backlog}
    listed |= {watched.concern.disk.last.id: "watched" for watched in report.watch}
    shown = {action.disk.last.id for action in report.deferred}
    for disk_id, deferral in report.plan.ledger.deferrals.items():
        if disk_id not in shown and (deferral.entry.until_day or 0) >= fleet.day:
            disk = fleet.disks[disk_id]
            yield DeferralRow(
                disk_label(disk, fleet.locate(disk)),
                deferral_text(deferral),
                "failed, " * bool(disk.failure) + listed.get(disk_id, "on no list"),
                None if deferral.ended else deferral.entry.id,
            )
