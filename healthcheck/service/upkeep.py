"""What follows a poll: new scores, then actions and notices for what they show."""

from dataclasses import dataclass

from healthcheck import clock
from healthcheck.home import Home
from healthcheck.plan.planner import Plan, current_run, make_plan, plan_as_scored
from healthcheck.state.fleet import Fleet, observe
from healthcheck.state.publish import publish_failures
from healthcheck.store import runs, weeks
from healthcheck.store.database import Store
from healthcheck.store.revision import revision, run_key
from healthcheck.store.runs import Run

_REUSED_FOR_SECONDS = 60


@dataclass(frozen=True, slots=True)
class _Scored:
    fleet: Fleet
    run: Run
    revision: int


# The notices come straight after the scores, and need not read the whole fleet again.
_just_scored: list[_Scored] = []


def score(home: Home) -> int:
    """Score the fleet as it is now. Returns the number of disks."""
    with home.read() as store, store.snapshot():
        fleet = observe(store, home.settings, clock.now())
        run, key = current_run(store, fleet), run_key(store, home.settings, fleet.day)
        _just_scored[:] = [_Scored(fleet, run, revision(store, fleet.day).whole)]
    with home.write() as store:
        runs.save(store, run, key)
        publish_failures(store, home)
    return len(run.scores)


def tell(home: Home) -> tuple[int, int]:
    """Open an action for each disk that has joined the work list, and tell whoever listens.

    Returns the numbers of new events and of actions.
    """
    from healthcheck.notify.changes import queue_changes
    from healthcheck.notify.notices import queue_notices
    from healthcheck.report.situation import assess

    with home.write() as store:
        with store.snapshot():
            plan, scored = _present_plan(store, home)
            situation = assess(store, plan)
        # A forecast waits for scores that have seen every reading.
        openings = plan.selection.openings(plan.fleet, plan.ledger)
        joined = [opening for opening in openings if scored or opening.finding == "failed"]
        with store.write():
            weeks.add_openings(store, joined)
            told = queue_notices(store, situation, {opening.disk_id for opening in joined})
            queue_changes(store, situation, scored=scored)
    return told, len(joined)


def _present_plan(store: Store, home: Home) -> tuple[Plan, bool]:
    """The plan, and whether its scores have seen every reading."""
    now = clock.now()
    last = _just_scored.pop() if _just_scored else None
    if (
        last
        and last.fleet.settings is home.settings
        and 0 <= now - last.fleet.moment <= _REUSED_FOR_SECONDS
        and last.revision == revision(store, now // clock.DAY).whole
    ):
        return make_plan(store, last.fleet, last.run), True
    return plan_as_scored(store, observe(store, home.settings, now))
