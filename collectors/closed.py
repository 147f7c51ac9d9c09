"""The CSV that a closed array exports, where smartctl cannot see its disks."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC
from typing import TypeVar

from collectors import cells
from collectors.closed_words import (
    COLUMNS,
    GROUP_STATES,
    MEDIA,
    MEMBER_STATES,
    PROTOCOLS,
    VERDICTS,
    is_alarming,
    word,
)
from collectors.counters import COUNTERS, HEALTH
from collectors.errors import InputError
from collectors.headers import ignoring
from collectors.identity import is_serial, wwn_key
from collectors.layers.levels import level_name
from collectors.layers.table import tolerances_in_any
from collectors.records import (
    CLOSED_ARRAY,
    FAILED,
    NO_PROTOCOL,
    Group,
    GroupState,
    Identity,
    Member,
    MemberState,
    Place,
    Reading,
)
from collectors.smartctl.values import Values, words
from collectors.sources import Source
from collectors.tables import Row, read_table, serial_of
from collectors.zones import Zones

T = TypeVar("T")
HOST = CLOSED_ARRAY
MAX_ROWS = 1_000_000
_NUMBERS = (*COUNTERS, "capacity_bytes", "span")
_LABELS = ("array", "model", "enclosure", "slot", "raid_group", "raid_level", "firmware", "wwn")
_STRIPED = ("raid10", "raid50", "raid60")


@dataclass(frozen=True, slots=True)
class ListedSeat:
    """A row's place in a RAID group."""

    group: str
    level: str
    group_state: GroupState
    state: MemberState
    span: int | None


@dataclass(frozen=True, slots=True)
class Entry:
    """One row. `reading` is None for a seat without a disk."""

    array: str
    at: int
    reading: Reading | None
    seat: ListedSeat | None


class ClosedTable:
    """A file's rows. `array` serves those that name none."""

    def __init__(
        self, source: Source, array: str | None, order: cells.DateOrder | None, zones: Zones
    ) -> None:
        self.table = read_table(source, COLUMNS, is_alarming)
        distinct = self.table.distinct
        self.array, self.saved_at = array, source.modified
        in_utc = any("utc" in self.table.headings.get(n, "").lower() for n in ("date", "time"))
        self.zones = Zones([UTC]) if in_utc else zones
        self.order = cells.date_order(distinct("date") | distinct("time")) or order
        self.numbers = {name: cells.whole_numbers(distinct(name)) for name in _NUMBERS}
        self.labels = {name: cells.labels(distinct(name)) for name in _LABELS}
        self.shelved = any(self.labels["enclosure"].values())

    def latest(self) -> dict[str | None, int | None]:
        """Each array, or None for rows without one, with its latest time that can be read."""
        found: dict[str | None, int | None] = {}
        for row in self.table.rows:
            found.setdefault(array := self._array(row), None)
            with suppress(InputError):
                found[array] = max(self._time(row), found[array] or 0)
        return found

    def entries(
        self, until: int, problem: Callable[[str], None], note: Callable[[str], None]
    ) -> list[Entry]:
        """The readable rows dated up to `until`. Whatever leaves a doubt is a problem."""
        if self.table.ignored:
            note(ignoring(self.table.ignored))
        self._check_columns()
        entries, mute = [], []
        for row in self.table.rows:
            doubts: list[str] = []
            try:
                if (entry := self._entry(row, doubts)).at > until:
                    raise InputError("is dated in the future")
                entries.append(entry)
                if entry.reading and not _tells_health(entry.reading):
                    mute.append(row.line)
            except InputError as error:
                doubts = [str(error)]
            for doubt in doubts:
                problem(f"line {row.line}: {doubt}")
        if mute and len(mute) == len(entries):
            problem(
                "no row has a health or an error counter that is recognised, so it proves nothing"
            )
        elif mute:
            note(f"line {mute[0]} proves nothing of its disk's health ({len(mute):,} such rows)")
        elif self._health_may_be_ignored():
            note("has no `health` column, and an ignored one may be it, so no pull is called safe")
        return entries

    def _check_columns(self) -> None:
        columns = self.table.columns
        if not self.table.rows:
            raise InputError("has no rows under its header")
        if len(self.table.rows) > MAX_ROWS:
            raise InputError(f"has more than the limit of {MAX_ROWS:,} rows; split it by day")
        if not columns & {*COUNTERS, "health", "status", "group_state"}:
            raise InputError("has no SMART columns; an inventory goes to `healthcheck inventory`")
        # A file's own date changes when it is copied, and would pass old state off as new.
        if not columns & {"date", "time"}:
            raise InputError("has no `date` column")
        if "model" not in columns:
            raise InputError("has no `model` column")
        if "array" not in columns and not self.array:
            raise InputError("has no `array` column; add one or give --array")

    def _health_may_be_ignored(self) -> bool:
        return bool(self.table.ignored) and not self.table.columns & {"health", "status"}

    def _text(self, row: Row, name: str) -> str | None:
        return words(self.labels[name][row[name]]) or None

    def _array(self, row: Row) -> str | None:
        return self._text(row, "array") or self.array

    def _number(self, row: Row, name: str) -> int | None:
        found = self.numbers[name][row[name]]
        if isinstance(found, cells.RoundedError) and name in COUNTERS:
            return -1
        if isinstance(found, InputError):
            raise InputError(f"{name} {found}")
        return found

    def _time(self, row: Row) -> int:
        day, hour = row["date"], row["time"]
        if day and ":" in hour and not re.search(r"\d:(?!00:00$|00$)", day):
            day = f"{cells.day(day, self.order)} {hour}"
        if (moment := cells.moment(day or hour, self.order, self.zones)) is None:
            raise InputError("has no date")
        return self.zones.seconds(moment, self.saved_at)

    def _entry(self, row: Row, doubts: list[str]) -> Entry:
        """`doubts` gains what the row says that cannot be understood."""
        if row.fault:
            raise InputError(row.fault)
        at, array = self._time(row), self._array(row)
        if array is None:
            raise InputError("has no array")
        verdict, state = _condition(row, doubts)
        seat = self._seat(row, state, doubts)
        if seat and seat.state == "missing" and cells.is_blank(row["serial"]):
            return Entry(array, at, None, seat)
        values = Values()
        for name in COUNTERS.keys() & row.columns.keys():
            values.count(name, self._number(row, name))
        identity, place = self._identity(row), self._place(row, array)
        unstated = () if word(row["protocol"]) else (NO_PROTOCOL,)
        flags = tuple(sorted((*values.flags, *unstated)))
        reading = Reading(identity, place, at, verdict, values.counters, {}, flags)
        in_order = state in ("active", "spare") and (not seat or seat.group_state == "optimal")
        if row.alarm and in_order and verdict != FAILED:
            doubts.append(f"has {row.alarm}, which is not a column that is read; rename it")
        unproven = not _tells_health(reading) or self._health_may_be_ignored()
        if seat and seat.state == "active" and unproven:
            seat = replace(seat, state="unknown")
        return Entry(array, at, reading, seat)

    def _seat(self, row: Row, state: MemberState, doubts: list[str]) -> ListedSeat | None:
        if (group := self._text(row, "raid_group")) is None:
            return None
        level = level_name(self._text(row, "raid_level") or "unknown")
        group_state = _meaning(row, "group_state", GROUP_STATES, doubts) or "unknown"
        return ListedSeat(group, level, group_state, state, self._number(row, "span"))

    def _identity(self, row: Row) -> Identity:
        serial, model = words(cells.label(serial_of(row))), self._text(row, "model")
        if not is_serial(serial) or not model:
            raise InputError(f"has no {'serial' if model else 'model'}")
        unknown: list[str] = []
        protocol = _meaning(row, "protocol", PROTOCOLS, unknown) or "SAS"
        medium = "ssd" if protocol == "NVMe" else _meaning(row, "medium", MEDIA, unknown)
        if unknown:
            raise InputError(unknown[0])
        size = self._number(row, "capacity_bytes")
        wwn, firmware = wwn_key(self._text(row, "wwn") or ""), self._text(row, "firmware")
        capacity = size if size and 0 < size < 2**60 else None
        return Identity(serial, model, protocol, medium, wwn, firmware, capacity)

    def _place(self, row: Row, array: str) -> Place:
        enclosure = self._text(row, "enclosure")
        # Where there are enclosures, a slot number alone could be any of several bays.
        slot = self._text(row, "slot") if enclosure or not self.shelved else None
        cells.check_slot(slot)
        return Place(CLOSED_ARRAY, array, HOST, None, enclosure, slot, "import" if slot else None)


def _meaning(row: Row, name: str, meanings: Mapping[str, T], doubts: list[str]) -> T | None:
    said = word(row[name])
    if said and said not in meanings:
        doubts.append(f"{name} {row[name][:40]!r} is not one of {', '.join(meanings)}")
    return meanings.get(said)


def _condition(row: Row, doubts: list[str]) -> tuple[int | None, MemberState]:
    """The disk's verdict and its state in its group. A `status` may worsen either."""
    verdict = _meaning(row, "health", VERDICTS, doubts)
    # A failing disk may still hold data, so only `member_state` can call it faulty.
    state = _meaning(row, "member_state", MEMBER_STATES, doubts) or "active"
    status = word(row["status"])
    if status in VERDICTS and status != "unknown":
        if VERDICTS[status] == FAILED or "health" not in row.columns:
            verdict = VERDICTS[status]
    elif status and state == "active":
        state = _meaning(row, "status", MEMBER_STATES, doubts) or state
    return verdict, "unknown" if doubts and state == "active" else state


def _tells_health(reading: Reading) -> bool:
    return reading.verdict is not None or not reading.counters.keys().isdisjoint(HEALTH)


def groups(seats: Iterable[tuple[ListedSeat, str, int | None]]) -> list[Group]:
    """From each seat with its disk's serial and id. Rows that disagree make a group unknown."""
    by_group = defaultdict(list)
    for seat, serial, disk_id in seats:
        by_group[seat.group].append((seat, serial, disk_id))
    found = []
    for name, rows in sorted(by_group.items()):
        working = [seat for seat, _, _ in rows if seat.state != "spare"] or [rows[0][0]]
        levels = {seat.level for seat in working}
        states = {seat.group_state for seat in working}
        level = levels.pop() if len(levels) == 1 else "unknown"
        numbered = level in _STRIPED and all(seat.span is not None for seat in working)
        spans = sorted({seat.span or 0 for seat in working}) if numbered else []
        members = tuple(
            Member(serial, seat.state, spans.index(seat.span) if seat.span in spans else 0, disk_id)
            for seat, serial, disk_id in sorted(rows, key=lambda row: row[1])
        )
        tolerates = tolerances_in_any(level, len(spans) or 1)
        # A span that lists no more members than it can lose is not all there.
        if any(
            sum(m.span == span and m.state != "spare" for m in members) <= tolerance
            for span, tolerance in enumerate(tolerates)
        ):
            tolerates = ()
        state = states.pop() if len(states) == 1 else "unknown"
        found.append(Group(name, level, state, tolerates, members))
    return found
