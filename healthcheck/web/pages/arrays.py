"""The views of the table of arrays, and of one array with its slots and groups."""

from collections.abc import Iterable
from dataclasses import dataclass
from urllib.parse import urlencode

from healthcheck.clock import stamp
from healthcheck.plan.actions import Action
from healthcheck.report.situation import ArrayLine
from healthcheck.report.views import troubles
from healthcheck.report.views.swaps import SwapRow, swap_row
from healthcheck.report.views.troubles import ArrayRow, ExposureRow, FindingRow
from healthcheck.state.fleet import Fleet
from healthcheck.state.groups import GroupView
from healthcheck.web.context import View
from healthcheck.web.pages.frame import Banner
from healthcheck.web.pages.service import polled_arrays
from healthcheck.web.pages.slots import LEGEND, ShelfMap, SlotKey, slot_map
from healthcheck.web.pages.swaps import UnderWay, under_way


@dataclass(frozen=True, slots=True)
class MemberTag:
    """A member of a RAID group.

    `name` is what the RAID layer calls it. `serial` is none if the disk is not known, and `state`
    is none if the member is active.
    """

    name: str
    serial: str | None
    state: str | None
    bad: bool


@dataclass(frozen=True, slots=True)
class GroupRow:
    """A RAID group as one host saw it.

    `observed` is the time and the host. If the latest attempt did not confirm its `state`, `doubt`
    says why.
    """

    name: str
    state: str
    bad: bool
    doubt: str | None
    members: tuple[MemberTag, ...]
    observed: str


@dataclass(frozen=True, slots=True)
class ArraysPage:
    """Every array, the worst first."""

    arrays: tuple[ArrayRow, ...]


@dataclass(frozen=True, slots=True)
class ArrayPage:
    """One array.

    `shelves` is the map of its slots, and `unmapped` counts the disks that are not on it.
    `disks_path` leads to the list of its disks.
    """

    banners: tuple[Banner, ...]
    can_poll: bool
    under_way: tuple[UnderWay, ...]
    array: ArrayRow
    disks_path: str
    exposures: tuple[ExposureRow, ...]
    findings: tuple[FindingRow, ...]
    swaps: tuple[SwapRow, ...]
    backlog: tuple[SwapRow, ...]
    deferred: tuple[SwapRow, ...]
    legend: tuple[SlotKey, ...]
    shelves: tuple[ShelfMap, ...]
    unmapped: int
    groups: tuple[GroupRow, ...]


@dataclass(frozen=True, slots=True)
class FormerArrayPage:
    """An array that is out of service. `disks_path` leads to the disks that it had."""

    name: str
    disks_path: str


def disks_path(array: str) -> str:
    return f"/disks?{urlencode({'array': array})}"


def array_page(now: View, line: ArrayLine, banners: Iterable[Banner]) -> ArrayPage:
    report, fleet, name = now.report, now.report.plan.fleet, line.coverage.name
    shelves, unmapped = slot_map(report, name)

    def own(actions: Iterable[Action]) -> tuple[SwapRow, ...]:
        return tuple(swap_row(n, a) for n, a in enumerate(actions, 1) if a.disk.array == name)

    return ArrayPage(
        banners=tuple(banners),
        can_poll=name in polled_arrays(fleet.settings),
        under_way=under_way(fleet, name),
        array=troubles.array_row(line),
        disks_path=disks_path(name),
        exposures=tuple(
            troubles.exposure_row(e, fleet) for e in report.exposures if e.view.array == name
        ),
        findings=tuple(
            troubles.finding_row(f, fleet) for f in report.findings if f.disks[0].array == name
        ),
        swaps=own(report.work),
        backlog=own(report.backlog),
        deferred=own(report.deferred),
        legend=LEGEND,
        shelves=shelves,
        unmapped=unmapped,
        groups=group_rows((seen for seen in fleet.groups.all if seen.array == name), fleet),
    )


def group_rows(groups: Iterable[GroupView], fleet: Fleet) -> tuple[GroupRow, ...]:
    def members(seen: GroupView) -> Iterable[MemberTag]:
        for member in seen.group.members:
            disk = fleet.disks.get(member.disk_id or -1)
            state = None if member.state == "active" else member.state
            serial = disk.last.serial if disk else None
            yield MemberTag(member.name, serial, state, state not in (None, "spare"))

    return tuple(
        GroupRow(
            name=str(seen),
            state=troubles.group_state(seen),
            bad=seen.group.state != "optimal",
            doubt=seen.doubt,
            members=tuple(members(seen)),
            observed=f"{stamp(seen.at)}, {seen.host}",
        )
        for seen in groups
    )
