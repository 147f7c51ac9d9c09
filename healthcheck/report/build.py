"""Assembles the report for a scope from the plan."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Literal

from collectors.errors import HealthcheckError
from healthcheck import clock
from healthcheck.plan import spares
from healthcheck.plan.actions import Action
from healthcheck.plan.planner import Plan
from healthcheck.plan.selection import weekly_capacity
from healthcheck.report import evidence
from healthcheck.report.contents import WHOLE_FLEET, Card, Report, Scope
from healthcheck.report.gaps import gaps
from healthcheck.report.situation import assess, reassess
from healthcheck.review import warranty
from healthcheck.review.pulse import pulse
from healthcheck.review.track_record import last_week, track_record
from healthcheck.state.coverage import array_sites
from healthcheck.state.disks import Disk
from healthcheck.state.fleet import Fleet
from healthcheck.store import followups, latest
from healthcheck.store.database import Store
from healthcheck.words import did_you_mean

MAX_CARDS = 10


def build_report(store: Store, plan: Plan, scope: Scope = WHOLE_FLEET) -> Report:
    fleet, scores, today = plan.fleet, plan.run.scores, plan.fleet.day
    names = _array_names(store, plan, scope)
    now = assess(store, plan, names)
    disks = [disk for disk in fleet.disks.values() if names is None or disk.array in names]
    serving = [disk for disk in disks if disk.closing is None]
    groups = (view for view in fleet.groups.all if names is None or view.array in names)
    listed = plan.clearance.listed
    record = track_record(plan, disks, whole_fleet=not scope)
    current = serving if now.coverage.fresh else []
    ended = (disk for disk in disks if disk.failure or disk.closing)
    cases = warranty.warranty_cases(ended, followups.standing(store, today), today)
    troubled = [action.concern for action in (*now.work, *now.backlog, *now.deferred)]
    troubled += [watched.concern for watched in now.watch]
    return Report(
        **vars(now),
        as_of=clock.to_date(today),
        scope=scope,
        capacity=weekly_capacity(fleet),
        cards=tuple(_cards(store, plan, now.work)),
        cleared=tuple(
            _cleared(plan, serving, {*listed, *(c.disk.last.id for c in plan.lists.watch)})
        ),
        raid_known=any(view.is_raid and view.group.state != "unknown" for view in groups),
        spares=tuple(spares.forecast(fleet, current, scores, listed, plan.settings.stock)),
        last_week=last_week(plan, disks, record),
        record=record,
        pulse=pulse(store, disks, today),
        closing_claims=tuple(warranty.closing_soon(cases, today)),
        ending_cover=tuple(warranty.ending_cover(troubled, today)),
        gaps=tuple(
            gaps(store, fleet, now.coverage, serving, now.judged.unjudged, whole_fleet=not scope)
        ),
        disks=tuple(disks),
    )


def amend_report(report: Report, plan: Plan, part: Fleet) -> Report:
    """The fleet's report under a new plan, in which only the arrays of `part` have changed.

    All that says what to do is worked out again. The statistics stay as they were.
    """
    now = reassess(report, plan, part)
    return replace(report, **vars(now), cards=(), disks=tuple(plan.fleet.disks.values()))


def _array_names(store: Store, plan: Plan, scope: Scope) -> set[str] | None:
    """An array or a site can be asked for on any date, also before it began and after it ended."""
    if not scope:
        return None
    sites = {d.array: d.site for d in plan.fleet.disks.values()} | array_sites(plan.fleet)
    kinds: tuple[tuple[Literal["array", "site"], Sequence[str], set[str]], ...] = (
        ("array", scope.arrays, {*sites, *plan.settings.fleet}),
        (
            "site",
            scope.sites,
            {*filter(None, [*sites.values(), *plan.settings.array_sites.values()])},
        ),
    )
    for kind, asked, known in kinds:
        for name in sorted(set(asked) - known):
            if name not in (known := known | latest.known_names(store, kind)):
                hint = did_you_mean(name, known)
                raise HealthcheckError(f"there is no {kind} named {name!r}{hint}")
    return {name for name, site in sites.items() if name in scope.arrays or site in scope.sites}


def _cards(store: Store, plan: Plan, work: Sequence[Action]) -> Iterator[Card]:
    """A failed disk needs no argument, so the others get the cards first."""
    chronicler, fleet = evidence.Chronicler(store, plan), plan.fleet
    numbered = sorted(enumerate(work, 1), key=lambda pair: pair[1].concern.cause == "failed")
    for number, action in sorted(numbered[:MAX_CARDS], key=lambda pair: pair[0]):
        disk = action.disk
        groups = tuple({str(view): view for view, _ in fleet.groups.of(disk)}.values())
        covered = evidence.warranty(disk, fleet.day)
        yield Card(number, action, chronicler.course(disk), groups, covered)


def _cleared(plan: Plan, serving: Sequence[Disk], named: set[int]) -> list[Disk]:
    """Working disks that last week named and this week does not."""
    week = plan.ledger.last_week
    before = plan.ledger.advice[week.monday].keys() - named if week else set()
    return [disk for disk in serving if disk.last.id in before and disk.state == "working"]
