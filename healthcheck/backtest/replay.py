"""Living through past days with the plan's own code, then looking up what really happened."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import date

import numpy as np
import pandas as pd

from collectors.errors import HealthcheckError
from healthcheck import clock
from healthcheck.backtest.peers import PEERS, peer_flags
from healthcheck.backtest.team import Team
from healthcheck.clock import monday_of, to_date, to_day
from healthcheck.config.risk import ModelSettings
from healthcheck.config.settings import Settings
from healthcheck.plan.selection import watched_from
from healthcheck.risk.assessor import Fitted
from healthcheck.risk.learning import fit
from healthcheck.risk.model import Recipe
from healthcheck.risk.population import Population, read_population
from healthcheck.risk.samples import WEEK, fates
from healthcheck.risk.scoring import SCORED_FOR_DAYS, last_day_learned, score
from healthcheck.risk.site_rules import site_flags
from healthcheck.state.fleet import Fleet, observe
from healthcheck.store.database import Store
from healthcheck.store.runs import HORIZON, Run

OURS, PAPER = "healthcheck", "The paper"
# The paper fits once and names no schedule. Its fit is the slowest step of a replay.
PAPER_REFIT_WEEKS = 4
COST_RATIOS = (3, 5, 10, 20, 40)
# The day on which a tool first called for each disk to go, by disk id.
Calls = Mapping[int, int]


@dataclass(frozen=True)
class Replay:
    """`rows` has one row for each Monday and working disk, and `disks` what became of each disk.

    Known on the Monday: `risk`, `paper`, and `judged` for a disk that had just been read. Known
    only later: `failed_on`, `fails_soon` and `known`. `calls` has our advice, our peers' and that
    of each of the site's rules. `by_cost_ratio` has ours under other settings. `risks` has
    the risk at which we first listed each disk.
    """

    days: Sequence[int]
    rows: pd.DataFrame
    disks: pd.DataFrame
    calls: Mapping[str, Calls]
    by_cost_ratio: Mapping[float, Calls]
    weeks_by_method: Mapping[str, int]
    acted: bool
    risks: Mapping[int, float | None]


@dataclass(frozen=True)
class _Monday:
    """`past` is what the week's model learned from. `notable` disks came near some list.

    `bare` means no polls, slots or groups.
    """

    fleet: Fleet
    past: Population
    population: Population
    fitted: Fitted
    run: Run
    notable: set[int]

    @property
    def bare(self) -> bool:
        return not (self.fleet.hosts.serving or self.fleet.groups.all)


def replay(
    store: Store,
    start: date,
    end: date,
    settings: Settings,
    *,
    act: bool = False,
    with_paper: bool = True,
    cost_ratios: Sequence[float] = COST_RATIOS,
    advance: Callable[[float, float], None] = lambda done, total: None,
) -> Replay:
    """With `act`, advised disks are hidden from all later training, as if they had been swapped.

    They are still scored and judged, so that the figures compare with those of a plain replay.
    """
    with store.snapshot():
        whole = read_population(store, observe(store, settings, clock.now()))
        days = _days(whole, start, end)
        replayer = _Replayer(whole, settings, days[0], cost_ratios)
        for day in days:
            advance(day - days[0], days[-1] - days[0])
            replayer.live_through(day, act=act, with_paper=with_paper)
    failed_on, left_on = fates(whole.disks)
    disks = whole.disks[["id", "serial"]].assign(failed_on=failed_on, left_on=left_on)
    disks = disks.rename_axis("disk").reset_index().set_index("id")
    rows = pd.concat(replayer.weeks).join(disks, on="id").reset_index(drop=True)
    rows["fails_soon"] = rows.failed_on <= rows.day + HORIZON
    rows["known"] = rows.fails_soon | (rows.pop("left_on") >= rows.day + HORIZON)
    by_ratio = {ratio: team.advised for ratio, team in replayer.teams.items()}
    calls = {OURS: by_ratio[settings.plan.cost_ratio], **replayer.calls}
    methods, ours = dict(sorted(replayer.methods.items())), replayer.teams[settings.plan.cost_ratio]
    return Replay(days, rows, disks, calls, by_ratio, methods, act, ours.risks)


def _days(whole: Population, start: date, end: date) -> list[int]:
    read = whole.read_days
    if not len(read):
        raise HealthcheckError("There are no readings to replay. Import or collect some first.")
    days = np.arange(to_day(start), to_day(end) + 1)
    chosen: list[int] = days[np.isin(days, read[:, None] + np.arange(WEEK))].tolist()
    if not chosen:
        raise HealthcheckError(
            f"No day from {start} to {end} has readings in the week up to it. "
            f"The history runs from {to_date(read[0])} to {to_date(read[-1])}."
        )
    return chosen


class _Replayer:
    def __init__(
        self,
        whole: Population,
        settings: Settings,
        first_day: int,
        cost_ratios: Sequence[float],
    ) -> None:
        self.store, self.whole, self.settings = whole.store, whole, settings
        self.teams = {
            ratio: Team(self.store, _with_cost_ratio(settings, ratio), first_day)
            for ratio in sorted({*cost_ratios, settings.plan.cost_ratio})
        }
        self.calls: dict[str, dict[int, int]] = defaultdict(dict, {peer: {} for peer in PEERS})
        self.weeks = [_week_table(whole, Run(0, None, {}))]
        self.methods: Counter[str] = Counter()
        self._monday: _Monday | None = None
        self._paper: Fitted | None = None
        signs = [trace.troubled_from(len(whole.disks)) for trace in whole.traces.values()]
        self._signs_from = np.fmin.reduce(signs)

    def live_through(self, day: int, *, act: bool, with_paper: bool) -> None:
        if self._monday is None or self._monday.fleet.day != monday_of(day):
            self._monday = self._refit(monday_of(day), act)
        monday = self._monday
        flags = site_flags(self.whole, self.settings.model.rules, day)
        if day == monday.fleet.day:
            fleet, run = monday.fleet, monday.run
            population = self.whole.as_of(fleet)
            self._keep_week(monday, population, with_paper)
        else:
            focus = (
                self._could_be_listed(monday, day, list(flags.values())) if monday.bare else None
            )
            fleet = self._observe(day, focus)
            population = self.whole.as_of(fleet)
            run = score(monday.fitted, population)
        for team in self.teams.values():
            team.live_through(fleet, run.scores)
        for name, disk_ids in _others(population, flags):
            self.calls[name] = dict.fromkeys(disk_ids, day) | self.calls[name]

    def _refit(self, day: int, act: bool) -> _Monday:
        past = read_population(self.store, self._observe(last_day_learned(day)))
        if act:
            past = past.without_outcomes(self.teams[self.settings.plan.cost_ratio].advised)
        fitted = fit(past, self.settings.model, Recipe())
        fleet = self._observe(day)
        population = read_population(self.store, fleet)
        run = score(fitted, population)
        self.methods.update({kind.method for kind in run.card.kinds.values()} if run.card else ())
        floor = watched_from(max(self.teams))
        notable = {disk_id for disk_id, said in run.scores.items() if (said.risk or 0) >= floor}
        return _Monday(fleet, past, population, fitted, run, notable)

    def _observe(self, day: int, focus: set[int] | None = None) -> Fleet:
        return observe(self.store, self.settings, clock.moment_of(to_date(day)), focus)

    def _could_be_listed(self, monday: _Monday, day: int, flags: Sequence[np.ndarray]) -> set[int]:
        """The rest have no counter above zero, and were far from every list on Monday."""
        disks = self.whole.disks
        signs = np.any(
            [self._signs_from <= day, disks.first_day > monday.fleet.day, *flags], axis=0
        )
        scored = (disks.first_day <= day) & (disks.last_read >= day - SCORED_FOR_DAYS)
        return {*disks.id[signs & scored].tolist(), *monday.notable}

    def _keep_week(self, monday: _Monday, population: Population, with_paper: bool) -> None:
        week = _week_table(population, monday.run)
        if with_paper:
            run = monday.run
            if self.settings.model.method != "paper":
                run = score(self._papers_model(monday.past), monday.population)
            theirs = {d: said.risk for d, said in run.scores.items() if said.method == "paper"}
            week["paper"] = week.id.map(theirs).astype(float)
            if theirs:
                called = week.id[week.judged & (week.paper > 0.5)].tolist()
                self.calls[PAPER] = dict.fromkeys(called, monday.fleet.day) | self.calls[PAPER]
        self.weeks.append(week)

    def _papers_model(self, population: Population) -> Fitted:
        last = self._paper
        learned = last and any(each.method == "paper" for each in last.assessors.values())
        if not (last and learned and population.day < last.day + PAPER_REFIT_WEEKS * WEEK):
            settings = ModelSettings(method="paper", seed=self.settings.model.seed)
            last = self._paper = fit(population, settings, Recipe())
        return last


def _with_cost_ratio(settings: Settings, ratio: float) -> Settings:
    plan = settings.plan.model_copy(update={"cost_ratio": ratio})
    return settings.model_copy(update={"plan": plan})


def _working(population: Population) -> "pd.Series[bool]":
    disks = population.disks
    return disks.failed_on.eq(np.inf) & disks.removed_on.eq(np.inf)


def _week_table(population: Population, run: Run) -> pd.DataFrame:
    disks = population.disks[_working(population) & population.disks.id.isin(run.scores)]
    risks = np.array([run.scores[disk_id].risk for disk_id in disks.id.tolist()], dtype=float)
    judged = disks.last_read == population.read_days.max(initial=0)
    return disks[["id"]].assign(day=population.day, risk=risks, paper=np.nan, judged=judged)


def _others(
    population: Population, site_rules: Mapping[str, np.ndarray]
) -> Iterator[tuple[str, list[int]]]:
    """The working disks read on the day that each peer, and each rule of the site, flags."""
    disks = population.disks
    rows = np.flatnonzero(_working(population) & (disks.last_read == population.day))
    flags = peer_flags(population, rows)
    flags |= {f"Rule: {name}": flagged[rows] for name, flagged in site_rules.items()}
    for name, flagged in flags.items():
        yield name, disks.id.to_numpy()[rows[flagged]].tolist()
