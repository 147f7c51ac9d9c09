"""Views of coverage, and of what is wrong with arrays, hosts and groups."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from healthcheck.clock import stamp
from healthcheck.plan.exposure import Exposure
from healthcheck.plan.findings import Finding
from healthcheck.report.situation import ArrayLine
from healthcheck.report.views.swaps import DiskLabel, disk_labels
from healthcheck.state.coverage import ArrayCoverage, Coverage
from healthcheck.state.fleet import Fleet
from healthcheck.state.groups import GroupView, why_lost
from healthcheck.state.hosts import Host
from healthcheck.words import chance, count, first_few, share

Condition = Literal["unread", "exposed", "replace", "look", "fine"]
SIGNS: dict[Condition, str] = {
    "exposed": "✕",
    "unread": "?",
    "replace": "▲",
    "look": "•",
    "fine": "",
}
_CAUSE_LENGTH = 200


@dataclass(frozen=True, slots=True)
class CoverageLine:
    """How much of the fleet was read.

    `text` says how many disks the latest attempt read, and what any source cannot report. `newest`
    is the time of the newest reading.
    """

    newest: str | None
    text: str


@dataclass(frozen=True, slots=True)
class HostRow:
    """The latest attempt to read a host.

    `title` names the host with its array. `at` is the time of the attempt, and `cause` is its
    outcome. `unread` counts the devices that gave no reading, by reason.
    """

    array: str
    name: str
    title: str
    answering: bool
    at: str
    cause: str
    unread: str


@dataclass(frozen=True, slots=True)
class SilentArray:
    """An array that has not been read recently.

    `since` is "last read ..." or "never read".
    """

    name: str
    since: str


@dataclass(frozen=True, slots=True)
class ArrayRow:
    """The summary of one array.

    `condition` is the worst thing about it. `sign` is a symbol for that, and `caption` says it in a
    few words. `notes` lists everything that is wrong. `read` is such as "58 of 60", for the disks
    read at the latest attempt. `unheard` are its hosts that did not answer in full.
    `expected_failures` is for the next 30 days.
    """

    name: str
    site: str | None
    condition: Condition
    sign: str
    caption: str
    notes: str
    silent: bool
    unheard: tuple[HostRow, ...]
    read: str
    last_read: str
    swaps: int
    exposed: int
    findings: int
    watched: int
    expected_failures: str


@dataclass(frozen=True, slots=True)
class ExposureRow:
    """A RAID group that is short of members, or likely to lose data.

    `observed` is when its `state` was read. If the latest attempt did not confirm that state,
    `doubt` says why. `margin` is the number of members that it can still lose, and `chance` is the
    chance of losing more than that within 30 days. `disks` are the members that it has lost.
    """

    array: str
    group: str
    state: str
    observed: str
    doubt: str | None
    margin: str
    chance: str | None
    why: str
    disks: tuple[DiskLabel, ...]


@dataclass(frozen=True, slots=True)
class FindingRow:
    """A problem that a new disk may not cure. A `pressing` one needs a look now.

    `disks` are all the disks that it concerns. `disk` is the only one, or none for an incident,
    which concerns many. `bay` is the disk's place in its array, or the incident's enclosure.
    """

    title: str
    pressing: bool
    array: str
    bay: str
    disk: DiskLabel | None
    disks: tuple[DiskLabel, ...]
    reason: str


def coverage_line(coverage: Coverage, limits: Sequence[str]) -> CoverageLine:
    read = f"{coverage.current:,} of {count(coverage.expected, 'disk')} read at the latest attempt"
    newest = stamp(coverage.newest) if coverage.newest else None
    text = "; ".join([read, *limits]) + "."
    return CoverageLine(newest, text)


def host_row(host: Host) -> HostRow:
    unread = Counter(probe.outcome for probe, _ in host.probes)
    return HostRow(
        array=host.array,
        name=host.name,
        title=host.title,
        answering=host.answering,
        at=stamp(host.at) if host.at else "never",
        cause=host.problem[:_CAUSE_LENGTH].rstrip("."),
        unread=", ".join(f"{number:,} {outcome}" for outcome, number in sorted(unread.items())),
    )


def silent_array(array: ArrayCoverage) -> SilentArray:
    since = f"last read {stamp(array.last_read)}" if array.last_read else "never read"
    return SilentArray(array.name, since)


def array_row(line: ArrayLine) -> ArrayRow:
    array = line.coverage
    unknown_raid = len(array.unread_layers) + len(array.unclear_groups)
    # Worst first, and doubt about the data before any advice that rests on it.
    signs: list[tuple[object, Condition, str]] = [
        (array.silent, "unread", "silent"),
        (line.exposed, "exposed", count(line.exposed, "exposed group")),
        (array.failing_hosts, "unread", count(len(array.failing_hosts), "host") + " not answering"),
        (unknown_raid, "unread", "RAID state unknown"),
        (array.hidden, "unread", "hidden disks"),
        (line.swaps, "replace", count(line.swaps, "swap")),
        (
            array.current < array.expected and not array.silent,
            "unread",
            f"{share(array.current, array.expected)} read",
        ),
        (line.findings, "look", count(line.findings, "finding")),
        (line.watched, "fine", f"{line.watched:,} watched"),
    ]
    shown = [(condition, words) for present, condition, words in signs if present]
    condition, caption = shown[0] if shown else ("fine", "")
    return ArrayRow(
        name=array.name,
        site=array.site,
        condition=condition,
        sign=SIGNS[condition],
        caption=count(array.current, "disk") if condition == "fine" else caption,
        notes=", ".join(words for _, words in shown),
        silent=array.silent,
        unheard=tuple(map(host_row, array.failing_hosts)),
        read=f"{array.current:,} of {array.expected:,}",
        last_read=stamp(array.last_read) if array.last_read else "never",
        swaps=line.swaps,
        exposed=line.exposed,
        findings=line.findings,
        watched=line.watched,
        expected_failures="–" if array.silent else f"{line.expected_failures:.1f}",
    )


def worst_first(rows: Sequence[ArrayRow]) -> tuple[ArrayRow, ...]:
    order = list(SIGNS)
    return tuple(
        sorted(rows, key=lambda row: (not row.silent, order.index(row.condition), -row.swaps))
    )


def group_state(view: GroupView, state: str | None = None) -> str:
    """A state that the latest attempt did not confirm must not pass for the present one."""
    state = state or view.group.state
    return f"last known as {state}" if view.doubt else state


def exposure_row(exposure: Exposure, fleet: Fleet) -> ExposureRow:
    view, down, margin = exposure.view, exposure.down, exposure.margin
    if down:
        why = first_few(down)
    elif view.group.state == "optimal":
        why = view.group.damage or "several members are at risk"
    else:
        why = "the RAID layer says so"
    seats = ((member, fleet.disks.get(member.disk_id or -1)) for member in view.group.seated)
    lost = (
        d for member, d in seats if d and (why_lost(member, fleet.disks) or member.name) in down
    )
    return ExposureRow(
        array=view.array,
        group=str(view),
        state=group_state(view, exposure.state),
        observed=stamp(view.at),
        doubt=view.doubt and view.doubt[:_CAUSE_LENGTH],
        margin="unknown" if margin is None else str(margin) if margin > 0 else "none",
        chance=None if exposure.chance is None else chance(exposure.chance),
        why=why,
        disks=disk_labels(lost, fleet),
    )


def finding_title(finding: Finding) -> str:
    kind = finding.kind
    return "RAID errors" if kind == "errors" else kind.replace("_", " ").capitalize()


def finding_row(finding: Finding, fleet: Fleet) -> FindingRow:
    disks = disk_labels(finding.disks, fleet)
    where, incident = disks[0].where, finding.kind == "incident"
    return FindingRow(
        title=finding_title(finding),
        pressing=finding.pressing,
        array=where.array,
        bay=(where.enclosure or "") if incident else where.bay,
        disk=None if incident else disks[0],
        disks=disks,
        reason=finding.reason,
    )
