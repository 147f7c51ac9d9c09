"""The last look before a disk is pulled."""

from dataclasses import dataclass

from healthcheck import clock
from healthcheck.config.settings import Settings
from healthcheck.ingest.polling import collect
from healthcheck.plan.fleet import Disk, load_fleet
from healthcheck.plan.ledger import LedgerError
from healthcheck.plan.location import Location
from healthcheck.plan.planner import last_run, make_plan
from healthcheck.plan.safety import Safety
from healthcheck.store import paths
from healthcheck.store.database import Store

# An array that we cannot poll must have sent its state this recently.
SENT_STATE_MAX_AGE = clock.HOUR


@dataclass(frozen=True, slots=True)
class Check:
    """`locate` lights the slot's LED. It is shown, never run, and withheld where the slot is in doubt."""

    disk: Disk
    location: Location
    safety: Safety
    locate: str | None
    troubles: tuple[str, ...]


def check(store: Store, settings: Settings, disk_id: int) -> Check:
    known = load_fleet(store, settings, clock.now(), [disk_id]).disks.get(disk_id)
    if known is None:
        raise LedgerError("that disk has no reading up to now")
    array = settings.fleet.get(known.array)
    polled = array is not None and array.transport != "push"
    started = clock.now()
    if polled:
        collect(store, settings, [known.array], wake=[disk_id])
    today = clock.today()
    plan = make_plan(store, settings, today, last_run(store, today), [known.array])
    disk = plan.fleet.disks[disk_id]
    location = plan.judge.locate(disk)
    since = started if polled else started - SENT_STATE_MAX_AGE
    safety = plan.safety(disk, since)
    troubles = [
        f"{poll.host}: {poll.outcome}{f' ({poll.detail})' if poll.detail else ''}"
        for poll in plan.fleet.polls
        if poll.array == disk.array and poll.outcome != "ok"
    ]
    if not polled:
        troubles.append(
            f"{disk.array} is not polled from here: import its state from the last hour"
        )
    if disk.successor:
        safety = Safety("wait", f"It was already swapped: its slot now holds {disk.successor}.")
    sure = not (location.conflict or disk.successor)
    locate = paths.locate_command(store, disk_id) if sure else None
    return Check(disk, location, safety, locate, tuple(troubles))
