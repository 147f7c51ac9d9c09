"""The one report that all pages read, kept up to date off the request path."""

import gc
import logging
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property

from collectors.errors import HealthcheckError
from healthcheck import clock
from healthcheck.home import Home
from healthcheck.plan.planner import Plan, make_plan, plan_as_scored, stored_run
from healthcheck.report.build import amend_report, build_report
from healthcheck.report.contents import Report
from healthcheck.report.files import disk_records
from healthcheck.state.fleet import observe
from healthcheck.state.groups import STATE_MAX_AGE
from healthcheck.store.database import Store
from healthcheck.store.revision import revision
from healthcheck.web.listing import DiskIndex

log = logging.getLogger("healthcheck.web")
_RENEW_SECONDS = 600
# The whole report is remade only after a pause, so that a run of entries does not wait for it.
_SETTLE_SECONDS = 10
# A report that was out of date before it was finished is not worth making again at once.
_RESTS_DURING_A_POLL = 5


@dataclass(frozen=True)
class Snapshot:
    """`scored` means that the scores saw every reading. Time alone may change it at `expires`.

    One that is `amended` shows an entry, beside statistics from before it.
    """

    report: Report
    revision: tuple[object, ...]
    expires: int
    scored: bool
    amended: bool = False

    @cached_property
    def index(self) -> DiskIndex:
        return DiskIndex(self.report, disk_records(self.report))

    @cached_property
    def withdrawn(self) -> Report:
        return self.report.withdrawn()


class Snapshots:
    """`trouble` is why the latest attempt to renew failed."""

    def __init__(self, home: Home) -> None:
        self.home = home
        self.trouble: str | None = None
        self._lock = threading.Lock()
        self.latest = self._build()

    def is_current(self, snapshot: Snapshot, store: Store) -> bool:
        in_time = snapshot.report.plan.fleet.moment <= clock.now() < snapshot.expires
        return in_time and snapshot.revision == self._revision(store)

    def refresh(self, *, indexed: bool = False) -> bool:
        """Renew it if it needs that, and say whether it did."""
        with self._lock:
            try:
                with self.home.read() as store:
                    held = self.latest
                    age = clock.now() - held.report.plan.fleet.moment
                    due = age >= (_SETTLE_SECONDS if held.amended else _RENEW_SECONDS)
                    needed = due or not self.is_current(held, store)
                if needed:
                    # Earlier plans are large and refer to themselves, so only this frees them.
                    gc.collect()
                    snapshot = self._build()
                    if indexed:
                        snapshot.index.warm()
                    # An entry that was made meanwhile is newer.
                    if self.latest is held:
                        self.latest = snapshot
                self.trouble = None
            except Exception as error:
                if str(error) != self.trouble:
                    unforeseen = not isinstance(error, HealthcheckError)
                    log.error("the pages cannot be renewed: %s", error, exc_info=unforeseen)
                self.trouble, needed = str(error), False
        return needed

    @contextmanager
    def recording(self, disk_id: int, wait: float) -> Iterator[Store]:
        """The database, for an entry about one disk. The next page shows it."""
        amended = None
        with self.home.write(wait) as store, store.write():
            held = self.latest
            current = self.is_current(held, store)
            yield store
            if current and disk_id in held.report.plan.fleet.disks:
                amended = self._amend(held, store, disk_id)
        if amended:
            self.latest = amended
        else:
            self.refresh()

    def _amend(self, held: Snapshot, store: Store, disk_id: int) -> Snapshot:
        """Looks again at the disk's array alone, and chooses the whole fleet's lists anew."""
        before = held.report.plan
        mates = before.fleet.by_array.get(before.fleet.disks[disk_id].array, ())
        focus = {disk_id, *(disk.last.id for disk in mates)}
        part = observe(store, before.settings, clock.now(), focus)
        plan = make_plan(store, before.fleet.with_part(part), before.run)
        scored = held.scored and stored_run(store, before.settings, part.day, ()) is not None
        report = amend_report(held.report, plan, part)
        return Snapshot(report, self._revision(store), held.expires, scored, amended=True)

    def keep_current(self) -> None:
        """Never returns. It rests after each renewal, so that a long poll cannot starve pages."""
        while True:
            started = time.monotonic()
            self.refresh(indexed=True)
            if not self.latest.amended:
                self.latest.index.warm()
            worked = time.monotonic() - started
            time.sleep(max(1, worked * (_RESTS_DURING_A_POLL if self._is_overtaken() else 1)))

    def _is_overtaken(self) -> bool:
        with suppress(HealthcheckError, OSError), self.home.read() as store:
            return not self.is_current(self.latest, store)
        return False

    def _revision(self, store: Store) -> tuple[object, ...]:
        config = self.home.config_file
        return (
            *revision(store, clock.now() // clock.DAY),
            config.exists() and config.stat().st_mtime_ns,
        )

    def _build(self) -> Snapshot:
        with self.home.read() as store, store.snapshot():
            made_from = self._revision(store)
            # Read anew: a corrected slot number must not wait for a restart.
            fleet = observe(store, Home(self.home.path).settings, clock.now())
            plan, scored = plan_as_scored(store, fleet)
            report = build_report(store, plan)
            return Snapshot(report, made_from, _next_change(plan), scored or not fleet.disks)


def _next_change(plan: Plan) -> int:
    """When the first RAID state, reading or delivery grows too old, or the day ends."""
    stale_after = plan.settings.plan.stale_hours * clock.HOUR
    limits = {view.at + STATE_MAX_AGE for view in plan.fleet.groups.all}
    limits |= {host.late_at or 0 for host in plan.fleet.hosts.serving.values()}
    limits |= {(disk.last.at or 0) + stale_after for disk in plan.fleet.disks.values()}
    limits.add((plan.fleet.day + 1) * clock.DAY)
    return min(limit for limit in limits if limit > plan.fleet.moment)
