"""Brings stored readings up to today's decoder, so that no upgrade looks like a change."""

import re
import zlib
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import orjson

from collectors import families
from collectors.records import FAILED, Identity
from healthcheck import clock
from healthcheck.store import events
from healthcheck.store.database import AMONG, Store, among
from healthcheck.store.readings import track_changes

if TYPE_CHECKING:
    from collectors.smartctl.stored import Mender, StoredReading

# Raise it when a change to the decoder's code should reach stored readings. A change to the table
# of families does so by itself.
_DECODER = 1
_FAILING = re.compile(rb'FAILING_NOW| NOW |"when_failed": ?"now"')
_HAS_REPORT = "EXISTS (SELECT 1 FROM evidence e WHERE e.disk_id = s.disk_id)"
_DUE = f"SELECT disk_id FROM stale_disks s WHERE NOT waits OR {_HAS_REPORT}"
# Whether anything that the disk ever showed could have been misread.
_SUSPECT = """(protocol = 'ATA' AND medium IS NOT 'hdd') OR EXISTS (
    SELECT 1 FROM changes c WHERE c.disk_id = d.id AND CASE protocol
        WHEN 'ATA' THEN uncorrectable > 0 OR self_test_failures > 0
        WHEN 'SAS' THEN verdict = 1 OR reallocated > 0 OR uncorrectable > 0
        ELSE verdict = 1 OR spare_percent = 0 END)"""


def _version() -> str:
    return f"{_DECODER}-{families.checksum():08x}"


def mark_stale(store: Store, disk_ids: Iterable[int]) -> None:
    """For disks whose readings or entries arrive already decoded, as an export's do."""
    store.conn.execute(
        "INSERT OR REPLACE INTO stale_disks SELECT value, 0 FROM json_each(?)", (among(disk_ids),)
    )


def await_report(store: Store, disk_ids: Iterable[int]) -> None:
    """For disks whose readings lack something that smartctl's own report will show."""
    store.conn.execute(
        "INSERT OR IGNORE INTO stale_disks SELECT value, 1 FROM json_each(?)", (among(disk_ids),)
    )


def is_outdated(store: Store) -> bool:
    """Whether another decoder wrote the database."""
    return store.value("SELECT 1 FROM decoder WHERE version = ?", _version()) is None


def catch_up(store: Store) -> None:
    """Mend every disk that is due, all or nothing. Takes no lock if there is none."""
    if not is_outdated(store) and store.value(_DUE) is None:
        return
    with store.write():
        if is_outdated(store):
            store.conn.execute("INSERT OR REPLACE INTO stale_disks SELECT id, 0 FROM disks")
            store.conn.execute("UPDATE decoder SET version = ?", (_version(),))
        if due := [disk_id for (disk_id,) in store.rows(_DUE)]:
            _mend(store, due)


def _mend(store: Store, due: Sequence[int]) -> None:
    menders: dict[int, Mender] = {}
    waiting = []
    for disk_id, suspect, *identity in store.rows(
        f"""SELECT id, {_SUSPECT}, serial, model, protocol, medium FROM disks d
            WHERE id IN {AMONG} AND last_day IS NOT NULL""",
        among(due),
    ):
        if suspect or _shows_failing_attribute(store, disk_id):
            if mender := _prepare(store, disk_id, Identity(*identity)):
                menders[disk_id] = mender
            waiting.append(disk_id)
    _rewrite(store, menders)
    _recount_failures(store, due)
    store.conn.execute(f"DELETE FROM stale_disks WHERE disk_id IN {AMONG}", (among(due),))
    store.conn.execute(
        f"""INSERT INTO stale_disks SELECT disk_id, 1
            FROM (SELECT value AS disk_id FROM json_each(?)) s WHERE NOT {_HAS_REPORT}""",
        (among(waiting),),
    )


def _shows_failing_attribute(store: Store, disk_id: int) -> bool:
    latest = store.value("SELECT output FROM evidence WHERE disk_id = ? ORDER BY at DESC", disk_id)
    return bool(latest and _FAILING.search(zlib.decompress(latest)))


def _readings(store: Store, where: str, *parameters: object) -> list["StoredReading"]:
    from collectors.smartctl.stored import MENDED

    names = ("disk_id", "day", "at", "origin", "attributes", *MENDED)
    rows = store.rows(
        f"""SELECT {", ".join(names)} FROM readings r LEFT JOIN attributes USING (day, disk_id)
            JOIN places p ON p.id = r.place_id WHERE {where} ORDER BY day""",
        *parameters,
    )
    return [dict(zip(names, row, strict=True)) for row in rows]


def _prepare(store: Store, disk_id: int, identity: Identity) -> "Mender | None":
    """Mend what is kept beside a disk's readings. None if the readings themselves are right."""
    # Late, because nearly every command finds nothing to mend.
    from collectors.smartctl.report import INVENTED
    from collectors.smartctl.stored import KeptReport, Mender

    held = store.rows(
        "SELECT at, output, errors FROM evidence WHERE disk_id = ? ORDER BY at", disk_id
    )
    kept = [
        KeptReport(at, zlib.decompress(output).decode("utf-8", "replace"), orjson.loads(errors))
        for at, output, errors in held
    ]
    turns = _readings(
        store,
        f"""disk_id = ?1 AND day IN (
              SELECT day FROM changes WHERE disk_id = ?1
              UNION SELECT last_day FROM disks WHERE id = ?1
              UNION SELECT at / {clock.DAY} FROM evidence WHERE disk_id = ?1)""",
        disk_id,
    )
    if INVENTED.match(identity.model) and turns:
        # The next poll will call it a volume, which must not look like a disk that vanished.
        why = "It is a volume, not a disk."
        last = turns[-1]
        events.add(
            store,
            events.Event(disk_id, "retired", last["day"], "drive", why, recorded_at=last["at"]),
        )
    mender = Mender(identity, kept, turns)
    for report in kept:
        if (now := mender.reported.get(report.at)) is not None:
            errors = {
                **report.errors,
                **{n: now.get(n) for n in report.errors.keys() & mender.MISREAD},
            }
            errors = {name: value for name, value in errors.items() if value}
            store.conn.execute(
                "UPDATE evidence SET errors = ?1 WHERE disk_id = ?2 AND at = ?3 AND errors != ?1",
                (orjson.dumps(errors).decode(), disk_id, report.at),
            )
    _mend_deferrals(store, disk_id, mender, turns)
    return mender if any(map(mender.changes, turns)) else None


def _mend_deferrals(
    store: Store, disk_id: int, mender: "Mender", turns: Sequence["StoredReading"]
) -> None:
    """A deferral ends when a counter passes its snapshot, so the two must be in one unit."""
    for entry in events.of_disks(store, [disk_id]):
        stored = next((turn for turn in reversed(turns) if turn["day"] <= entry.day), None)
        if entry.counters is None or entry.voided_at is not None or stored is None:
            continue
        mended, snapshot = {**stored, **mender.changes(stored)}, orjson.loads(entry.counters)
        for name in snapshot.keys() & mender.MISREAD:
            then = snapshot[name]
            # It is higher than the day's reading if it came in an export, after that was mended.
            if then == stored[name] or (type(then) is int and then > (mended[name] or 0)):
                snapshot[name] = mended[name]
        store.conn.execute(
            "UPDATE events SET counters = ? WHERE id = ?",
            (orjson.dumps(snapshot).decode(), entry.id),
        )


def _rewrite(store: Store, menders: Mapping[int, "Mender"]) -> None:
    """A day at a time, which is the order in which readings lie in the file."""
    chosen = among(sorted(menders))
    changed_before: set[int] = set()
    for (day,) in store.rows(
        f"""SELECT day FROM days, (
              SELECT min(first_day) AS first, max(last_day) AS last FROM disks WHERE id IN {AMONG})
            WHERE day BETWEEN first AND last ORDER BY day""",
        chosen,
    ):
        updates: dict[tuple[str, ...], list[tuple[Any, ...]]] = defaultdict(list)
        changed = set()
        for reading in _readings(store, f"day = ? AND disk_id IN {AMONG}", day, chosen):
            if new := menders[reading["disk_id"]].changes(reading):
                updates[tuple(new)].append((*new.values(), day, reading["disk_id"]))
                changed.add(reading["disk_id"])
        for names, rows in updates.items():
            columns = ", ".join(f"{name} = ?" for name in names)
            store.conn.executemany(
                f"UPDATE readings SET {columns} WHERE day = ? AND disk_id = ?", rows
            )
        if changed:
            store.conn.execute("UPDATE days SET revision = revision + 1 WHERE day = ?", (day,))
        track_changes(store, day, changed | changed_before)
        changed_before = changed


def _recount_failures(store: Store, disk_ids: Sequence[int]) -> None:
    """A failure that only a drive's verdict showed moves to its first true one, or never was."""
    for (disk_id,) in store.rows(
        f"""DELETE FROM events AS e WHERE disk_id IN {AMONG}
            AND kind = 'failed' AND source = 'drive' AND voided_at IS NULL
            AND EXISTS (SELECT 1 FROM readings r
                        WHERE r.day = e.day AND r.disk_id = e.disk_id AND verdict IS NOT {FAILED})
            RETURNING disk_id""",
        among(disk_ids),
    ):
        for (day,) in store.rows(
            f"SELECT day FROM changes WHERE disk_id = ? AND verdict = {FAILED} ORDER BY day",
            disk_id,
        ):
            events.observe_failure(store, disk_id, day, "drive")
