"""Stores history from smartd, Ceph and Prometheus, which must not displace what polls found."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace

from collectors.records import NO_VERIFY, UNDATED, Identity, Place
from collectors.remote import RemoteDisk
from collectors.smartctl.report import Output
from collectors.smartctl.values import Values
from collectors.zones import FURTHEST_EAST
from healthcheck import clock
from healthcheck.clock import DAY
from healthcheck.ingest.saved import EARLIEST
from healthcheck.ingest.tally import Tally
from healthcheck.ingest.undated import date_by_hours
from healthcheck.store import disks, hearsay, latest, redecode
from healthcheck.store.database import Store
from healthcheck.store.merge import DayRow, to_json
from healthcheck.store.readings import add_rows
from healthcheck.words import count

_ROWS_PER_WRITE = 100_000
# A disk that was polled this lately is still being polled, and its next reading is on its way.
_POLLED_WITHIN = 2 * DAY


class PastWriter:
    """Gathers readings and writes them in batches. `close` writes the last."""

    def __init__(self, store: Store, tally: Tally) -> None:
        self.store, self.tally, self.now = store, tally, clock.now()
        self.rows: dict[int, list[DayRow]] = defaultdict(list)
        self.arrays: dict[int, str | None] = {}
        self.known: dict[Identity, tuple[int, Identity]] = {}
        self.partial: set[int] = set()
        self.size = self.passed_over = 0

    def resolve(self, said: Identity) -> tuple[int, Identity]:
        """The disk that a second-hand name means, and its own identity."""
        if said not in self.known:
            with self.store.write():
                self.known[said] = hearsay.resolve(self.store, replace(said, firmware=None), 0)
        return self.known[said]

    def add_device(self, name: str, disk: RemoteDisk, array: str | None, saved_at: int = 0) -> None:
        """One device of an exporter, in a file or from a server of this name."""
        report = disk.report
        if report.identity:
            disk_id = self.resolve(report.identity)[0]
            self.add_report(name, disk_id, array, report, disk.taken, saved_at)
        elif report.outcome == "unreadable":
            self.tally.problem(name, f"{disk.address}: {report.detail}")

    def add_report(
        self,
        name: str,
        disk_id: int,
        array: str | None,
        report: Output,
        at: int | None,
        saved_at: int,
    ) -> None:
        """With no time `at`, it is dated by when its file was saved."""
        if not at:
            if disk_id in self.rows:
                self.flush()
            at, sure = date_by_hours(self.store, disk_id, report.counters, saved_at)
            report = report if sure else replace(report, flags=(*report.flags, UNDATED))
        if NO_VERIFY in report.attributes:
            self.partial.add(disk_id)
        self.add(name, disk_id, array, at, report.verdict, report)

    def is_believable(self, name: str, at: int) -> bool:
        """A time that is not is named as a problem."""
        if not (believable := EARLIEST <= at <= self.now + FURTHEST_EAST):
            when = "in the future" if at > self.now else "before 2002, so the clock was not set"
            self.tally.problem(name, f"a reading is dated {when}")
        return believable

    def add(
        self,
        name: str,
        disk_id: int,
        array: str | None,
        at: int,
        verdict: int | None,
        values: Values | Output,
        peaks: Mapping[str, int] = {},
    ) -> None:
        if not self.is_believable(name, at):
            return
        row: DayRow = {
            "pending_peak": values.counters.get("pending"),
            "temperature_peak": values.counters.get("temperature_c"),
            **values.counters,
            **peaks,
            "disk_id": disk_id,
            "at": min(at, self.now - 1),
            "verdict": verdict,
            "flags": " ".join(sorted(values.flags)) or None,
            "attributes": to_json(values.attributes),
        }
        self.rows[disk_id].append(row)
        self.arrays[disk_id] = array
        self.size += 1
        if self.size >= _ROWS_PER_WRITE:
            self.flush()

    def flush(self) -> None:
        if not self.size:
            return
        store, kept = self.store, []
        with store.write():
            polled = latest.polled_days(store, self.rows)
            for disk_id, rows in self.rows.items():
                days, array = polled.get(disk_id, (set(), None))
                place_id = disks.locate(store, Place("report", self.arrays[disk_id] or array))
                newest = max(days, default=0)
                if (newest + 1) * DAY <= self.now - _POLLED_WITHIN:
                    newest = self.now // DAY + 1
                for row in rows:
                    if (day := row["at"] // DAY) < newest and day not in days:
                        row["place_id"] = place_id
                        kept.append(row)
            add_rows(store, kept)
            redecode.await_report(store, self.partial)
        self.passed_over += self.size - len(kept)
        self.tally.readings += len(kept)
        self.tally.disk_ids.update(row["disk_id"] for row in kept)
        self.tally.days.update(row["at"] // DAY for row in kept)
        self.rows.clear()
        self.partial.clear()
        self.size = 0

    def close(self) -> None:
        self.flush()
        if self.passed_over:
            self.tally.notes.append(
                f"Passed over {count(self.passed_over, 'reading')} of days that polls cover."
            )
