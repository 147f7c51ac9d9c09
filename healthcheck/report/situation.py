"""What to do now: the part of a report that notices need, and that an entry can change."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from math import fsum

from healthcheck.plan.actions import Action
from healthcheck.plan.concerns import Concern
from healthcheck.plan.exposure import Exposure, exposures, worst_first
from healthcheck.plan.findings import Finding
from healthcheck.plan.planner import Plan
from healthcheck.plan.spares import planning_risk
from healthcheck.report.verdict import Tone, verdict
from healthcheck.state.coverage import ArrayCoverage, Coverage, measure
from healthcheck.state.disks import Disk
from healthcheck.state.fleet import Fleet
from healthcheck.store import facts
from healthcheck.store.database import Store
from healthcheck.words import count

_RISK_MOVED = 1.25


@dataclass(frozen=True, slots=True)
class Watched:
    """`change` is "new", "up", "down" or "same" since the last issued week, or None with none."""

    concern: Concern
    change: str | None


@dataclass(frozen=True, slots=True)
class ArrayLine:
    coverage: ArrayCoverage
    swaps: int
    watched: int
    findings: int
    exposed: int
    expected_failures: float


@dataclass(frozen=True, slots=True)
class Judged:
    """How the working disks with a fresh reading were judged.

    `unjudged` ones gave nothing to judge them by, and `verdict_only` ones no counters, which is all
    that some sources ever give. `unscored` ones wait for their first score.
    """

    methods: Mapping[str, int]
    unjudged: int
    verdict_only: int
    unscored: int


@dataclass(frozen=True)
class Situation:
    """Of some arrays, or all. `plan` may reach beyond them."""

    plan: Plan
    simulated: bool
    tone: Tone
    verdict: str
    coverage: Coverage
    judged: Judged
    work: tuple[Action, ...]
    backlog: tuple[Action, ...]
    deferred: tuple[Action, ...]
    watch: tuple[Watched, ...]
    findings: tuple[Finding, ...]
    exposures: tuple[Exposure, ...]
    arrays: tuple[ArrayLine, ...]
    expected_failures: float

    @property
    def action_lists(self) -> dict[str, tuple[Action, ...]]:
        return {"work": self.work, "backlog": self.backlog, "deferred": self.deferred}

    @property
    def limits(self) -> tuple[str, ...]:
        """What the sources never give, for the coverage line."""
        if not self.judged.verdict_only:
            return ()
        gives = count(self.judged.verdict_only, "disk gives", "disks give")
        return (f"{gives} a health verdict but no counters, and so no forecast",)


def assess(store: Store, plan: Plan, names: Collection[str] | None = None) -> Situation:
    arrays = plan.fleet.by_array
    serving = [disk for name in arrays if names is None or name in names for disk in arrays[name]]
    return _situation(
        plan,
        names,
        measure(plan.fleet, names),
        *_dangers(plan, names, serving),
        _judged(plan, serving),
        simulated=facts.is_simulated(store),
    )


def reassess(before: Situation, plan: Plan, part: Fleet) -> Situation:
    """The whole fleet's under a new plan, in which only the arrays of `part` have changed."""
    names = {disk.array for disk in part.disks.values()}
    exposed, expected = _dangers(plan, names, [d for d in part.disks.values() if d.in_service])
    kept = [line for line in before.arrays if line.coverage.name not in names]
    arrays = [*measure(part, names).arrays, *(line.coverage for line in kept)]
    return _situation(
        plan,
        None,
        replace(before.coverage, arrays=tuple(sorted(arrays, key=lambda array: array.name))),
        worst_first([*exposed, *(e for e in before.exposures if e.view.array not in names)]),
        expected | {line.coverage.name: line.expected_failures for line in kept},
        before.judged,
        simulated=before.simulated,
    )


def _judged(plan: Plan, serving: Iterable[Disk]) -> Judged:
    methods, verdict_only, unscored = Counter[str](), 0, 0
    for disk in serving:
        if disk.fresh and not disk.failure:
            score = plan.run.scores.get(disk.last.id)
            methods[score.method if score else "none"] += 1
            if score is None:
                unscored += 1
            elif score.method == "none":
                verdict_only += disk.last.verdict is not None
    unjudged = methods["none"] - unscored - verdict_only
    return Judged(dict(methods.most_common()), unjudged, verdict_only, unscored)


def _dangers(
    plan: Plan, names: Collection[str] | None, serving: Iterable[Disk]
) -> tuple[list[Exposure], dict[str, float]]:
    """The exposed groups, and the failures that each array should expect in 30 days."""
    groups = [view for view in plan.fleet.groups.all if names is None or view.array in names]
    risks: dict[int, float] = {}
    expected: dict[str, float] = defaultdict(float)
    for disk in serving:
        if not disk.failure:
            risks[disk.last.id] = risk = planning_risk(plan.run.scores.get(disk.last.id))
            expected[disk.array] += risk
    return exposures(groups, plan.fleet, risks), dict(expected)


def _situation(
    plan: Plan,
    names: Collection[str] | None,
    coverage: Coverage,
    exposed: Sequence[Exposure],
    expected: Mapping[str, float],
    judged: Judged,
    *,
    simulated: bool,
) -> Situation:
    def covers(disk: Disk) -> bool:
        return names is None or disk.array in names

    work, backlog, deferred = (
        tuple(action for action in actions if covers(action.disk))
        for actions in (plan.lists.work, plan.lists.backlog, plan.lists.deferred)
    )
    watch = [concern for concern in plan.lists.watch if covers(concern.disk)]
    findings = tuple(finding for finding in plan.findings if covers(finding.disks[0]))
    tone, sentence = verdict(
        coverage,
        work,
        today=plan.fleet.day,
        exposed=len(exposed),
        findings=len(findings),
        held=len(backlog) + len(deferred),
        unjudged=judged.unjudged,
        unscored=judged.unscored,
    )
    swaps = Counter(action.disk.array for action in work)
    watched = Counter(concern.disk.array for concern in watch)
    found = Counter(finding.disks[0].array for finding in findings)
    weak = Counter(exposure.view.array for exposure in exposed)
    return Situation(
        plan=plan,
        simulated=simulated,
        tone=tone,
        verdict=sentence,
        coverage=coverage,
        judged=judged,
        work=work,
        backlog=backlog,
        deferred=deferred,
        watch=tuple(Watched(concern, _change(plan, concern)) for concern in watch),
        findings=findings,
        exposures=tuple(exposed),
        arrays=tuple(
            ArrayLine(array, swaps[n], watched[n], found[n], weak[n], expected.get(n, 0.0))
            for array in coverage.arrays
            if (n := array.name)
        ),
        expected_failures=fsum(expected.values()),
    )


def _change(plan: Plan, concern: Concern) -> str | None:
    week = plan.ledger.last_week
    if week is None:
        return None
    before = plan.ledger.advice[week.monday].get(concern.disk.last.id)
    if before is None:
        return "new"
    ratio = concern.risk / before.risk if concern.risk and before.risk else 1
    if before.list != "watch" or ratio < 1 / _RISK_MOVED:
        return "down"
    return "up" if ratio > _RISK_MOVED else "same"
