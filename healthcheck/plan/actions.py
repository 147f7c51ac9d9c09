"""Which disks to replace this week, in what order, and which only to watch."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from healthcheck.clock import stamp, to_date
from healthcheck.config.plan import PlanSettings
from healthcheck.plan.fleet import Disk, Fleet
from healthcheck.plan.ledger import Deferral, Ledger, action_key
from healthcheck.plan.location import Location
from healthcheck.plan.safety import Judge, Safety
from healthcheck.store.runs import Score

Cause = Literal["failed", "at_risk", "wearing_out"]
Status = Literal["new", "open", "overdue", "deferred"]
# A listed disk's risk counts this many times over, so that the list does not flicker.
_LOYALTY = 2
# A disk is watched from this share of the risk that gets it replaced.
_WATCH_SHARE = 0.2
_HALF_SWAPPED = "The RAID layer has stopped using it: finish the swap, or record its failure."
_FAILED_BY = {
    "drive": "The drive reported its own failure on {}.",
    "raid": "The RAID layer marked it faulty on {}.",
    "history": "The imported history records its failure on {}.",
    "operator": "Recorded as failed on {}.",
    "ticket": "A ticket records its failure on {}.",
}


@dataclass(frozen=True, slots=True)
class Concern:
    """A disk worth replacing or watching. Only a forecast has a `risk`."""

    disk: Disk
    cause: Cause
    method: str
    risk: float | None
    reason: str
    weight: float

    @property
    def tier(self) -> int:
        """Failed disks, then those judged by rules, then forecasts."""
        return 0 if self.cause == "failed" else 1 if self.risk is None else 2

    @property
    def rank(self) -> tuple[int, float, str]:
        return self.tier, -self.weight, self.disk.last.serial_key


@dataclass(frozen=True, slots=True)
class Action:
    key: str
    concern: Concern
    location: Location
    safety: Safety
    status: Status
    opened: int | None
    deferral: Deferral | None

    @property
    def disk(self) -> Disk:
        return self.concern.disk


@dataclass(frozen=True, slots=True)
class Lists:
    work: tuple[Action, ...]
    backlog: tuple[Action, ...]
    deferred: tuple[Action, ...]
    watch: tuple[Concern, ...]


def choose(
    fleet: Fleet,
    scores: Mapping[int, Score],
    ledger: Ledger,
    judge: Judge,
    excused: frozenset[int],
    settings: PlanSettings,
    allotted: frozenset[int] | None = None,
) -> Lists:
    """Failed disks are always this week's work. The rest share what is left of the capacity.

    With only part of the fleet at hand, `allotted` says which disks won that share.
    """
    threshold = 1 / settings.cost_ratio
    listed = {disk_id: advice.list for disk_id, advice in ledger.current.items()}
    due: list[Concern] = []
    held: list[Concern] = []
    watch: list[Concern] = []
    for disk_id, disk in fleet.disks.items():
        score = scores.get(disk_id)
        if not disk.in_service or (disk.state == "missing" and disk.trouble == "absent"):
            continue
        if disk.failure:
            due.append(_failed(disk))
        elif judge.groups.is_faulty(disk) and disk_id not in excused:
            due.append(Concern(disk, "at_risk", "observed", None, _HALF_SWAPPED, weight=1))
        elif score and (
            score.tier in ("replace", "watch") or (score.risk or 0) >= threshold * _WATCH_SHARE
        ):
            loyalty = _LOYALTY if listed.get(disk_id, "watch") != "watch" else 1
            justified = score.tier == "replace" or (score.risk or 0) * loyalty >= threshold
            deferral = ledger.deferrals.get(disk_id)
            if not justified or (disk_id in excused and score.tier != "replace"):
                watch.append(_scored(disk, score))
            else:
                (held if deferral and not deferral.ended else due).append(_scored(disk, score))

    def claim(concern: Concern) -> tuple[int, float, str]:
        tier, weight, serial = concern.rank
        return (
            tier,
            weight * (_LOYALTY if listed.get(concern.disk.last.id) == "work" else 1),
            serial,
        )

    due.sort(key=claim)
    room = max(settings.weekly_capacity, sum(concern.cause == "failed" for concern in due))
    if allotted is not None:
        due.sort(key=lambda concern: concern.disk.last.id not in allotted)
        room = sum(concern.disk.last.id in allotted for concern in due)
    work, backlog, held = (
        sorted(concerns, key=lambda concern: concern.rank)
        for concerns in (due[:room], due[room:], held)
    )
    watch.sort(key=lambda concern: concern.rank[1:])
    safety = judge.in_turn([c.disk for c in work], [c.disk for c in (*backlog, *held)])

    def actions(concerns: Sequence[Concern]) -> tuple[Action, ...]:
        return tuple(
            _action(concern, safety[concern.disk.last.id], judge, ledger, settings)
            for concern in _after_their_turn(concerns, safety)
        )

    return Lists(actions(work), actions(backlog), actions(held), tuple(watch))


def _after_their_turn(concerns: Sequence[Concern], safety: Mapping[int, Safety]) -> list[Concern]:
    """A disk that waits for another of its tier is listed after it."""
    by_id = {concern.disk.last.id: concern for concern in concerns}

    def position(concern: Concern) -> tuple[tuple[int, float, str], bool]:
        first = by_id.get(safety[concern.disk.last.id].after or -1)
        if first and concern.cause == "failed":
            # Every group gets its first failed disk seen to before any gets its second.
            return (concern.tier, 1 - concern.weight, concern.disk.last.serial_key), True
        if first and first.tier == concern.tier and first.rank > concern.rank:
            return first.rank, True
        return concern.rank, False

    return sorted(concerns, key=position)


def _failed(disk: Disk) -> Concern:
    failure, last = disk.failure, disk.last
    assert failure is not None
    counters = {
        "reallocated": last.reallocated,
        "pending": last.pending,
        "uncorrectable": last.uncorrectable,
    }
    errors = ", ".join(f"{value:,} {name}" for name, value in counters.items() if value)
    reason = _FAILED_BY[failure.source].format(to_date(failure.day))
    if errors:
        reason += f" Last reading: {errors}."
    if last.critical_warning:
        reason += f" Critical warning 0x{last.critical_warning:02x}."
    if failure.reason:
        reason += f" {_sentence(failure.reason)}"
    # The longest failed has left its group unprotected for longest.
    return Concern(disk, "failed", "observed", None, reason, 1 / (1 + failure.day))


def _scored(disk: Disk, score: Score) -> Concern:
    reason = _sentence(score.reason or "No single counter stands out")
    if not disk.fresh and disk.last.at:
        reason += f" Not read since {stamp(disk.last.at)}."
    weight = score.risk if score.risk is not None else score.assumed_risk or 0
    risk = None if score.tier == "replace" else score.risk
    return Concern(disk, score.finding or "at_risk", score.method, risk, reason, weight)


def _sentence(text: str) -> str:
    return text[:1].upper() + text[1:] + ("" if text.endswith(".") else ".")


def _action(
    concern: Concern, safety: Safety, judge: Judge, ledger: Ledger, settings: PlanSettings
) -> Action:
    disk, today = concern.disk, judge.fleet.day
    opened, asked = ledger.opened(disk.last.id), ledger.opened(disk.last.id, ["work"])
    deferral = ledger.deferrals.get(disk.last.id)
    status: Status = "open"
    if deferral and not deferral.ended:
        status = "deferred"
    elif opened is None or opened >= ledger.monday:
        status = "new"
    elif asked is not None and today - asked >= settings.overdue_days:
        status = "overdue"
    return Action(action_key(disk), concern, judge.locate(disk), safety, status, opened, deferral)
