"""Each disk as it was last read, as of a moment."""

from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from operator import itemgetter
from typing import Literal, NamedTuple

from collectors.counters import COUNTERS, HEALTH, SHOWN
from collectors.records import NO_PROTOCOL, UNDATED, Medium, Origin, Protocol
from healthcheck.clock import DAY
from healthcheck.store.database import AMONG, Store, among

_HAS_DATA = f"coalesce(verdict, {', '.join(COUNTERS)}) IS NOT NULL"
_POLLED = "JOIN places ON places.id = place_id AND origin IN ('poll', 'export')"
_LOADED = {name: position for position, name in enumerate(dict.fromkeys(HEALTH + SHOWN))}
_SHOWN_VALUES = itemgetter(*(_LOADED[name] for name in SHOWN))


class Latest(NamedTuple):
    """A disk and its last reading. `at` is None if it has never given a value.

    `seen_at` is when it last answered at all, if only with its name. It is `undated` if nothing
    but a file's date says when the reading is from.
    """

    id: int
    serial: str
    serial_key: str
    model: str
    model_key: str
    protocol: Protocol
    medium: Medium | None
    firmware: str | None
    capacity_bytes: int | None
    first_day: int
    first_at: int
    day: int
    at: int | None
    seen_at: int
    origin: Origin
    array: str | None
    host: str | None
    site: str | None
    enclosure: str | None
    slot: str | None
    slot_source: str | None
    verdict: int | None
    temperature_peak: int | None
    undated: bool
    protocol_assumed: bool
    values: Sequence[int | None]

    def counter(self, name: str) -> int | None:
        """Any health counter, or one that `disks --json` shows."""
        return self.values[_LOADED[name]]

    @property
    def shown(self) -> dict[str, int | None]:
        return dict(zip(SHOWN, _SHOWN_VALUES(self.values), strict=True))


def _last_day(condition: str) -> str:
    return f"""(SELECT day FROM days CROSS JOIN readings USING (day)
                WHERE day BETWEEN d.first_day AND min(d.last_day, ?1 / {DAY}) AND disk_id = d.id
                AND at <= ?1 AND {condition} ORDER BY days.day DESC LIMIT 1)"""


_LAST_READINGS = f"""disks d CROSS JOIN readings r ON r.disk_id = d.id
    AND r.day = coalesce({_last_day(_HAS_DATA)}, {_last_day("true")})
    CROSS JOIN places p ON p.id = r.place_id"""
_COLUMNS = {
    "id": "d.id",
    "at": f"iif({_HAS_DATA}, at, NULL)",
    "seen_at": f"""iif(r.day = min(d.last_day, ?1 / {DAY}), at,
        (SELECT at FROM readings WHERE disk_id = d.id AND day = {_last_day("true")}))""",
    "undated": f"flags NOT NULL AND origin = 'report' AND instr(flags, '{UNDATED}') > 0",
    "protocol_assumed": f"""flags NOT NULL AND protocol = 'SAS'
        AND instr(flags, '{NO_PROTOCOL}') > 0""",
    "first_at": f"iif(first_at / {DAY} = first_day, first_at, first_day * {DAY})",
    "values": f"json_array({', '.join(_LOADED)})",
}


def readings(store: Store, until: int, disk_ids: Collection[int] | None = None) -> list[Latest]:
    """Every disk read by then, in an order that is the same in every home."""
    rows = store.wide_rows(
        (_COLUMNS.get(name, name) for name in Latest._fields),
        f"""{_LAST_READINGS} WHERE {"?2 IS NULL" if disk_ids is None else f"d.id IN {AMONG}"}
            ORDER BY serial_key || ' ' || model_key, wwn""",
        until,
        None if disk_ids is None else among(disk_ids),
    )
    return list(map(Latest._make, rows))


def last_days(store: Store, until: int) -> dict[str | None, Counter[int]]:
    """For each array that readings name, how many disks were last read on each day."""
    found: dict[str | None, Counter[int]] = defaultdict(Counter)
    sql = f"SELECT array, r.day, count(*) FROM {_LAST_READINGS} GROUP BY 1, 2"
    for array, day, number in store.rows(sql, until):
        found[array][day] = number
    return found


def array_mates(store: Store, arrays: Collection[str | None]) -> set[int]:
    """Every disk that has ever been read or listed in these arrays."""
    rows = store.rows(
        """SELECT +disk_id FROM changes WHERE place_id IN (
             SELECT places.id FROM json_each(?1) CROSS JOIN places WHERE array IS value)
           UNION SELECT id FROM inventory JOIN disks USING (serial_key)
           WHERE array IN (SELECT value FROM json_each(?1))""",
        among(arrays),
    )
    return {disk_id for (disk_id,) in rows}


def polled_days(store: Store, disk_ids: Collection[int]) -> dict[int, tuple[set[int], str | None]]:
    """For those of these disks that were ever polled: on which days, and in which array last."""
    found: dict[int, tuple[set[int], str | None]] = {}
    for disk_id, first in store.rows(
        f"SELECT disk_id, min(day) FROM changes {_POLLED} WHERE disk_id IN {AMONG} GROUP BY 1",
        among(disk_ids),
    ):
        rows = store.rows(
            f"""SELECT day, array FROM days CROSS JOIN readings USING (day) {_POLLED}
                WHERE day >= ? AND disk_id = ? ORDER BY day""",
            first,
            disk_id,
        )
        if rows:
            found[disk_id] = {day for day, _ in rows}, rows[-1][1]
    return found


def first_polled_day(store: Store) -> int | None:
    """The first day of a poll's readings or, where nothing was polled, of any."""
    day: int | None = store.value(
        f"""SELECT coalesce(
              (SELECT min(day) FROM changes {_POLLED}), (SELECT min(day) FROM days))"""
    )
    return day


def known_names(store: Store, column: Literal["array", "site"]) -> set[str]:
    """Every array or site that a reading or an inventory has ever named."""
    rows = store.rows(f"SELECT {column} FROM places UNION SELECT {column} FROM inventory")
    return {name for (name,) in rows if name}


def arrival(store: Store, disk: Latest) -> int:
    """When the disk's present stay in its slot began: to the second if that was its first."""
    since = disk.day
    for day, *place in store.rows(
        """SELECT day, array, enclosure, slot FROM changes JOIN places ON id = place_id
           WHERE disk_id = ? AND day <= ? AND slot IS NOT NULL ORDER BY day DESC""",
        disk.id,
        disk.day,
    ):
        if place != [disk.array, disk.enclosure, disk.slot]:
            break
        since = day
    return disk.first_at if since == disk.first_day else since * DAY


def busiest_day(store: Store, day: int, days: int) -> int:
    """The most disks read on one of the last few days with readings."""
    most: int | None = store.value(
        """SELECT max((SELECT count(*) FROM readings WHERE day = recent.day))
           FROM (SELECT day FROM days WHERE day <= ? ORDER BY day DESC LIMIT ?) recent""",
        day,
        days,
    )
    return most or 0


def has_readings(store: Store, day: int) -> bool:
    return bool(store.value("SELECT 1 FROM days WHERE day <= ?", day))
