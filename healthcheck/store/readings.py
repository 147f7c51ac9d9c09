"""Writing readings: one row per disk and day, and the sparse copy of what changed."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import compress

from collectors.counters import COUNTERS, HEALTH
from collectors.records import FAILED, Reading
from healthcheck.clock import DAY
from healthcheck.store import events
from healthcheck.store.bulk import Columns, insert
from healthcheck.store.database import AMONG, Store, among
from healthcheck.store.disks import identify, locate
from healthcheck.store.merge import DayRow, merge, to_json

PEAKS = {"pending_peak": "pending", "temperature_peak": "temperature_c"}
FIELDS = ("disk_id", "at", "place_id", "verdict", *COUNTERS, *PEAKS, "flags", "field_times")
TRACKED = ("place_id", "verdict", *HEALTH)


def add_readings(store: Store, readings: Iterable[Reading]) -> list[int]:
    """Store the readings in one transaction, and return the id of each one's disk."""
    disk_ids = []
    rows: list[DayRow] = []
    with store.write():
        for reading in readings:
            disk_ids.append(identify(store, reading.identity, reading.at))
            rows.append(
                {
                    **reading.counters,
                    "disk_id": disk_ids[-1],
                    "at": reading.at,
                    "place_id": locate(store, reading.place),
                    "verdict": reading.verdict,
                    "flags": " ".join(sorted(set(reading.flags))) or None,
                    "attributes": to_json(reading.attributes),
                }
            )
        add_rows(store, rows)
    return disk_ids


def add_rows(store: Store, rows: Iterable[DayRow]) -> None:
    """Store readings whose disks and places have their ids already."""
    by_day: dict[int, list[DayRow]] = defaultdict(list)
    for row in rows:
        by_day[row["at"] // DAY].append(row)
    add_days(store, ((day, _columns(found)) for day, found in sorted(by_day.items())))


def add_days(
    store: Store, days: Iterable[tuple[int, Columns]], differing: Mapping[int, set[int]] = {}
) -> None:
    """Store each day once, given as columns: any of FIELDS, and `attributes` as key-sorted JSON.

    For any day, `differing` may name the only disks whose TRACKED fields are not those given for
    the day before. It saves looking for them.
    """
    touched: dict[int, set[int]] = {}
    as_given = set()
    with store.write():
        for day, given in days:
            peaks = {peak: given[of] for peak, of in PEAKS.items() if of in given}
            columns: Columns = {**peaks, **given}
            disk_ids = set(columns["disk_id"])
            held = _held_rows(store, day, columns["disk_id"])
            if held or len(disk_ids) < len(columns["disk_id"]):
                columns = _columns(_merged_rows(held, columns))
                disk_ids = set(columns.get("disk_id", ()))
            else:
                as_given.add(day)
            if disk_ids:
                _write_day(store, day, columns)
                touched[day] = disk_ids
        for day, disk_ids in touched.items():
            store.conn.execute(
                "INSERT INTO days VALUES (?, 1) ON CONFLICT DO UPDATE SET revision = revision + 1",
                (day,),
            )
            trusted = day in differing and {day - 1, day} <= as_given
            track_changes(store, day, differing[day] if trusted else disk_ids)
            track_changes(store, day + 1, disk_ids - touched.get(day + 1, set()))
        _extend_lives(store, touched)


def highest(store: Store, disk_id: int, counter: str) -> int:
    """The most that one of a disk's HEALTH counters has ever been, or 0."""
    return store.value(f"SELECT max({counter}) FROM changes WHERE disk_id = ?", disk_id) or 0


def _write_day(store: Store, day: int, columns: Columns) -> None:
    disk_ids = columns["disk_id"]
    insert(store, "readings", {name: columns[name] for name in FIELDS if name in columns}, day=day)
    if texts := columns.get("attributes"):
        pairs = {
            "disk_id": list(compress(disk_ids, texts)),
            "attributes": list(filter(None, texts)),
        }
        insert(store, "attributes", pairs, day=day)
    if FAILED in columns.get("verdict", ()):
        for disk_id, verdict, at in zip(disk_ids, columns["verdict"], columns["at"], strict=True):
            if verdict == FAILED:
                events.observe_failure(store, disk_id, day, "drive", at)


def _held_rows(store: Store, day: int, disk_ids: Sequence[int]) -> dict[int, DayRow]:
    if not store.value("SELECT 1 FROM readings WHERE day = ?", day):
        return {}
    names = (*FIELDS, "attributes")
    rows = store.rows(
        f"""SELECT {", ".join(names)} FROM readings LEFT JOIN attributes USING (day, disk_id)
            WHERE day = ? AND disk_id IN {AMONG}""",
        day,
        among(disk_ids),
    )
    return {row[0]: dict(zip(names, row, strict=True)) for row in rows}


def _merged_rows(held: dict[int, DayRow], columns: Columns) -> list[DayRow]:
    """The rows that differ from what is held once the new ones are merged in."""
    changed: dict[int, DayRow] = {}
    for values in zip(*columns.values(), strict=True):
        row = dict(zip(columns, values, strict=True))
        disk_id = row["disk_id"]
        before = changed.get(disk_id) or held.get(disk_id)
        if before is None:
            changed[disk_id] = row
        elif before.get("field_times") or not row.items() <= before.items():
            merged = merge(before, row)
            if merged != before:
                changed[disk_id] = merged
    return list(changed.values())


def _columns(rows: list[DayRow]) -> Columns:
    present = {name for row in rows for name, value in row.items() if value is not None}
    return {name: [row.get(name) for row in rows] for name in present}


def track_changes(store: Store, day: int, disk_ids: set[int]) -> None:
    if not disk_ids or not store.value("SELECT 1 FROM readings WHERE day = ?", day):
        return
    low, high = min(disk_ids), max(disk_ids)
    # Redoing a neighbour is harmless, and a range is read much faster than a list.
    dense = high - low < 2 * len(disk_ids)
    chosen = "r.disk_id BETWEEN ? AND ?" if dense else f"r.disk_id IN {AMONG}"
    parameters = (day, low, high) if dense else (day, among(disk_ids))
    today, before = (", ".join(f"{t}.{name}" for name in TRACKED) for t in ("r", "b"))
    store.conn.execute(f"DELETE FROM changes AS r WHERE day = ? AND {chosen}", parameters)
    store.conn.execute(
        f"""INSERT INTO changes (disk_id, day, {", ".join(TRACKED)})
            SELECT r.disk_id, r.day, {today} FROM readings r
            LEFT JOIN readings b ON b.day = r.day - 1 AND b.disk_id = r.disk_id
            WHERE r.day = ? AND {chosen} AND ({today}) IS NOT ({before})""",
        parameters,
    )


def _extend_lives(store: Store, touched: Mapping[int, set[int]]) -> None:
    """Only a disk's first and last days among these can move the ends of its life."""
    ends: dict[int, set[int]] = defaultdict(set)
    for latest_first in (False, True):
        met: set[int] = set()
        for day in sorted(touched, reverse=latest_first):
            first_met = touched[day] - met
            ends[day] |= first_met
            met |= first_met
    for day, disk_ids in ends.items():
        store.conn.execute(
            f"""UPDATE disks SET first_day = min(coalesce(first_day, ?1), ?1),
                                 last_day = max(coalesce(last_day, ?1), ?1)
                WHERE (?1 BETWEEN first_day AND last_day) IS NOT true AND id IN {AMONG}""",
            (day, among(sorted(disk_ids))),
        )
