"""The whole plan as of a date: the one path from readings to advice."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from datetime import date

from healthcheck import clock
from healthcheck.config.settings import Settings
from healthcheck.plan import findings
from healthcheck.plan.actions import Lists, arrange
from healthcheck.plan.findings import Finding
from healthcheck.plan.ledger import Ledger, read_advised
from healthcheck.plan.safety import Clearance, Safety
from healthcheck.plan.selection import Selection, select
from healthcheck.state.disks import Disk
from healthcheck.state.fleet import Fleet, observe
from healthcheck.store import allotment, latest, runs
from healthcheck.store.database import Store, content_id
from healthcheck.store.revision import revision, run_key
from healthcheck.store.runs import Run


@dataclass(frozen=True)
class Plan:
    fleet: Fleet
    run: Run
    ledger: Ledger
    selection: Selection
    clearance: Clearance
    findings: tuple[Finding, ...]
    lists: Lists

    @property
    def settings(self) -> Settings:
        return self.fleet.settings

    def safety(self, disk: Disk, since: int = 0, asker: str | None = None) -> Safety:
        """Of any disk, listed or not, given the swaps that this week's list puts before it."""
        clearance = replace(self.clearance, since=since, asker=asker)
        work = [concern.disk for concern in self.selection.work]
        return clearance.in_turn(work, [] if disk in work else [disk])[disk.last.id]


def stored_run(
    store: Store, settings: Settings, day: int, disk_ids: Collection[int] | None = None
) -> Run | None:
    """The stored scores, if nothing has changed since they were made."""
    run_id = runs.find(store, run_key(store, settings, day))
    return None if run_id is None else runs.load(store, run_id, disk_ids)


def current_run(store: Store, fleet: Fleet) -> Run:
    """The stored scores or else new ones, which have no id yet."""
    if run := stored_run(store, fleet.settings, fleet.day):
        return run
    from healthcheck.risk.scoring import score_fleet

    return score_fleet(store, fleet)


def last_run(store: Store, day: int, disk_ids: Collection[int] | None = None) -> Run:
    """The newest stored scores, however old: for callers that cannot wait for a refit."""
    run_id = runs.latest(store, day)
    return Run(day, None, {}) if run_id is None else runs.load(store, run_id, disk_ids)


def plan_as_scored(store: Store, fleet: Fleet) -> tuple[Plan, bool]:
    """The plan under the newest stored scores, and whether those have seen every reading."""
    run = stored_run(store, fleet.settings, fleet.day)
    return make_plan(store, fleet, run or last_run(store, fleet.day)), run is not None


def allotment_key(store: Store, settings: Settings, day: int) -> int:
    whole, plan = revision(store, day).whole, settings.plan.model_dump_json()
    return content_id([run_key(store, settings, day), whole, plan])


def plan_for_arrays(
    store: Store, settings: Settings, as_of: date, arrays: Collection[str]
) -> Plan | None:
    """These arrays' part of the fleet's plan, if nothing has changed since that was made."""
    day = clock.to_day(as_of)
    allotted = allotment.find(store, allotment_key(store, settings, day))
    if allotted is None:
        return None
    fleet = observe(store, settings, clock.moment_of(as_of), latest.array_mates(store, arrays))
    run = stored_run(store, settings, day, fleet.disks)
    if run is None or not fleet.by_array.keys() >= set(arrays):
        return None
    return make_plan(store, fleet, run, allotted=allotted)


def make_plan(
    store: Store,
    fleet: Fleet,
    run: Run,
    *,
    issuing: bool = False,
    allotted: frozenset[int] | None = None,
) -> Plan:
    """`issuing` begins a new week. With part of a fleet, `allotted` stands for the rest."""
    with store.snapshot():
        ledger = Ledger(store, fleet, read_advised(store, fleet.day), issuing=issuing)
    selection = select(fleet, run.scores, ledger, allotted)
    due = (*selection.work, *selection.backlog, *selection.deferred)
    clearance = Clearance(fleet, frozenset(concern.disk.last.id for concern in due))
    found = findings.find(fleet, clearance.listed)
    return Plan(
        fleet, run, ledger, selection, clearance, found, arrange(selection, clearance, ledger)
    )
