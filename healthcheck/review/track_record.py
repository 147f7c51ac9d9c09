"""How past advice turned out, misses included."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from healthcheck.plan.ledger import Mention
from healthcheck.plan.planner import Plan
from healthcheck.state.disks import Disk
from healthcheck.store.events import Event
from healthcheck.store.runs import HORIZON
from healthcheck.store.weeks import Week


@dataclass(frozen=True, slots=True)
class LastWeek:
    """What became of the last issued work list."""

    day: int
    advised: int
    done: int
    still_open: int
    deferred: int
    dropped: int
    failures: int
    warned: int


@dataclass(frozen=True, slots=True)
class PastFailure:
    """`warning` is "listed", "watched" or "missed", from what was said before it failed."""

    disk: Disk
    day: int
    at: int
    warning: str
    lead_days: int | None


@dataclass(frozen=True, slots=True)
class Forecast:
    day: int
    expected: float
    observed: int


@dataclass(frozen=True, slots=True)
class TrackRecord:
    """`advised` counts preventive swaps, and `made` has the disks that were swapped in time.

    `failures` has the latest first.
    """

    since: int
    weeks: int
    failures: tuple[PastFailure, ...]
    advised: int
    made: tuple[Disk, ...]
    forecasts: tuple[Forecast, ...]

    def count(self, warning: str) -> int:
        return sum(failure.warning == warning for failure in self.failures)


def track_record(plan: Plan, disks: Sequence[Disk], whole_fleet: bool) -> TrackRecord | None:
    """Over the last year of issued weeks. None until there is something to look back on."""
    today, advice = plan.fleet.day, plan.ledger.advice
    weeks = [week for week in plan.ledger.weeks if today - 365 <= week.day]
    if not weeks:
        return None
    failures = [
        _warning_of(disk, disk.failure, plan.ledger.mentions(disk.last.id))
        for disk in disks
        if disk.failure and disk.failure.moment > weeks[0].moment
    ]
    if weeks[0].day == today and not failures:
        return None
    forecast_swaps = {
        disk_id
        for week in weeks
        for disk_id, given in advice[week.monday].items()
        if given.list == "work" and given.finding != "failed"
    }
    forecast_swaps |= {
        disk_id for disk_id, joined in plan.ledger.openings.items() if joined[0].finding != "failed"
    }
    advised = [disk for disk in disks if disk.last.id in forecast_swaps]
    forecasts = [
        Forecast(
            week.day,
            week.expected_failures,
            sum(_came_after(f, week) and f.day <= week.day + HORIZON for f in failures),
        )
        for week in weeks
        if whole_fleet and week.day + HORIZON <= today
    ]
    return TrackRecord(
        weeks[0].day,
        len(weeks),
        tuple(sorted(failures, key=lambda failure: -failure.at)),
        len(advised),
        tuple(disk for disk in advised if disk.state == "replaced" and not disk.failure),
        tuple(forecasts[-8:]),
    )


def _warning_of(disk: Disk, failure: Event, mentions: Sequence[Mention]) -> PastFailure:
    said = [m for m in mentions if m.at < failure.moment and m.finding != "failed"]
    listed = [m.day for m in said if m.list != "watch"]
    recent = {m.list for m in said if failure.day - m.day <= HORIZON}
    warning = "listed" if recent - {"watch"} else "watched" if recent else "missed"
    lead = failure.day - _last_listed_since(listed) if warning == "listed" else None
    return PastFailure(disk, failure.day, failure.moment, warning, lead)


def _last_listed_since(days: Sequence[int]) -> int:
    """Advice that lapsed long before was no warning of this failure."""
    returns = (day for before, day in pairwise(days) if day - before > HORIZON)
    return max(returns, default=days[0])


def _came_after(failure: PastFailure, week: Week) -> bool:
    return failure.at > week.moment


def last_week(plan: Plan, disks: Sequence[Disk], record: TrackRecord | None) -> LastWeek | None:
    week = plan.ledger.last_week
    if week is None:
        return None
    given = plan.ledger.advice[week.monday]
    lists = plan.lists
    status = {a.disk.last.id: a.status for a in (*lists.work, *lists.backlog, *lists.deferred)}

    def fate(disk: Disk) -> str:
        if not disk.in_service:
            return "done"
        if disk.last.id not in status:
            return "open" if disk.state == "missing" else "dropped"
        return "deferred" if status[disk.last.id] == "deferred" else "open"

    fates = Counter(
        fate(d) for d in disks if d.last.id in given and given[d.last.id].list == "work"
    )
    failures = [
        failure for failure in (record.failures if record else ()) if _came_after(failure, week)
    ]
    return LastWeek(
        week.day,
        fates.total(),
        fates["done"],
        fates["open"],
        fates["deferred"],
        fates["dropped"],
        failures=len(failures),
        warned=sum(failure.warning == "listed" for failure in failures),
    )
