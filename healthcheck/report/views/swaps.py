"""Views of single disks, and of the swaps that they are listed for."""

from collections.abc import Iterable
from dataclasses import dataclass

from healthcheck.clock import stamp, to_date
from healthcheck.plan.actions import Action, ActionStatus
from healthcheck.plan.concerns import Concern
from healthcheck.plan.ledger import Deferral
from healthcheck.plan.safety import Answer, Safety
from healthcheck.plan.spares import to_bring
from healthcheck.state.disks import UNASSIGNED, Disk
from healthcheck.state.fleet import Fleet
from healthcheck.state.location import Location
from healthcheck.words import chance


@dataclass(frozen=True, slots=True)
class Whereabouts:
    """Where a disk is.

    `bay` is its rack, enclosure and slot. `text` is the same with the site and array in front.
    `source` says what reported the slot, and when. If another source disagrees, `conflict`
    completes "But ...": print it wherever you print the slot. `known` is false if neither the array
    nor the slot is known.
    """

    known: bool
    site: str | None
    array: str
    enclosure: str | None
    slot: str | None
    bay: str
    text: str
    source: str | None
    conflict: str | None


@dataclass(frozen=True, slots=True)
class DiskLabel:
    """A disk and its place. `id` is its number in this home's database."""

    id: int
    serial: str
    model: str
    where: Whereabouts


@dataclass(frozen=True, slots=True)
class RiskLabel:
    """What to print as a disk's risk.

    For a `forecast`, `text` is the chance of failure within 30 days. Otherwise it is "Failed",
    "Worn" or "By rule".
    """

    text: str
    failed: bool
    forecast: bool


@dataclass(frozen=True, slots=True)
class PullAnswer:
    """Whether a disk is safe to pull, and why.

    For `safe`, `why` ends with the time at which its RAID state was read.
    """

    answer: Answer
    why: str


@dataclass(frozen=True, slots=True)
class SwapRow:
    """A disk to replace.

    `number` is its position in its list, and `key` identifies the action from week to week.
    `standing` is its `status` in words, such as "open since 2026-03-02". `bring` describes the
    spare that it needs. `ticket` is its reference and assignee in the team's ticket system.

    `deferral` says until when, by whom and why the swap was put off, or why the deferral has ended.
    While it lasts, `deferral_entry` is the number with which to undo it.
    """

    number: int
    key: str
    disk: DiskLabel
    risk: RiskLabel
    reason: str
    safety: PullAnswer
    status: ActionStatus
    standing: str
    overdue: bool
    deferral: str | None
    deferral_entry: int | None
    bring: str
    ticket: str | None


@dataclass(frozen=True, slots=True)
class WatchRow:
    """A disk that shows signs of trouble, but not enough to justify a swap.

    `change` says whether it is new, worse or better since the last issued week, or is none.
    """

    disk: DiskLabel
    risk: RiskLabel
    reason: str
    change: str | None


def disk_label(disk: Disk, location: Location) -> DiskLabel:
    where = Whereabouts(
        known=bool(location.array != UNASSIGNED or location.slot or location.conflict),
        site=location.site,
        array=location.array,
        enclosure=location.enclosure,
        slot=location.slot,
        bay=location.within_array,
        text=str(location),
        source=location.provenance if location.source else None,
        conflict=location.conflict,
    )
    return DiskLabel(disk.last.id, disk.last.serial, disk.last.model, where)


def disk_labels(disks: Iterable[Disk], fleet: Fleet) -> tuple[DiskLabel, ...]:
    return tuple(disk_label(disk, fleet.locate(disk)) for disk in disks)


def risk_label(concern: Concern) -> RiskLabel:
    if concern.cause == "failed":
        return RiskLabel("Failed", failed=True, forecast=False)
    if concern.risk is not None:
        return RiskLabel(chance(concern.risk), failed=False, forecast=True)
    text = "Worn" if concern.cause == "wearing_out" else "By rule"
    return RiskLabel(text, failed=False, forecast=False)


def pull_answer(safety: Safety) -> PullAnswer:
    if safety.answer == "safe" and safety.observed_at:
        return PullAnswer("safe", f"{safety.why} Observed {stamp(safety.observed_at)}.")
    return PullAnswer(safety.answer, safety.why)


def swap_row(number: int, action: Action) -> SwapRow:
    opened = action.opened if action.status in ("open", "overdue") else None
    deferral = action.deferral
    return SwapRow(
        number=number,
        key=action.key,
        disk=disk_label(action.disk, action.location),
        risk=risk_label(action.concern),
        reason=action.concern.reason,
        safety=pull_answer(action.safety),
        status=action.status,
        standing=f"{action.status} since {to_date(opened)}" if opened else action.status,
        overdue=action.status == "overdue",
        deferral=deferral_text(deferral) if deferral else None,
        deferral_entry=deferral.entry.id if deferral and not deferral.ended else None,
        bring=to_bring(action.disk),
        ticket=str(action.ticket) or None,
    )


def swap_rows(actions: Iterable[Action]) -> tuple[SwapRow, ...]:
    return tuple(swap_row(number, action) for number, action in enumerate(actions, 1))


def watch_row(concern: Concern, change: str | None, fleet: Fleet) -> WatchRow:
    label = disk_label(concern.disk, fleet.locate(concern.disk))
    moved = {"new": "new", "up": "↑ worse", "down": "↓ better"}.get(change or "")
    return WatchRow(label, risk_label(concern), concern.reason, moved)


def deferral_text(deferral: Deferral) -> str:
    entry, ended = deferral.entry, deferral.ended
    if ended or entry.until_day is None:
        return f"Its deferral ended: {ended}."
    return f"Deferred until {to_date(entry.until_day)} by {entry.actor}: {entry.reason}"
