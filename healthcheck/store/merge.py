"""Several readings make one day. The result is the same in any order, and with repeats."""

from typing import Any

import orjson

from collectors.counters import COUNTERS

DayRow = dict[str, Any]
_LATEST = ("place_id", *COUNTERS)
_WORST = ("at", "verdict", "pending_peak", "temperature_peak")


def merge(first: DayRow, second: DayRow) -> DayRow:
    """Per field the latest known value, a tie going to the larger; and the day's worst."""
    merged: DayRow = {"disk_id": first["disk_id"]}
    for name in _WORST:
        known = [row[name] for row in (first, second) if row.get(name) is not None]
        merged[name] = max(known, default=None)
    flags = {flag for row in (first, second) for flag in (row.get("flags") or "").split()}
    merged["flags"] = " ".join(sorted(flags)) or None

    fields = _timed_fields(first)
    for name, new in _timed_fields(second).items():
        old = fields.get(name)
        if old is None or new[0] > old[0] or (new[0] == old[0] and _rank(new[1]) > _rank(old[1])):
            fields[name] = new
    merged |= {name: fields[name][1] if name in fields else None for name in _LATEST}
    merged["attributes"] = to_json(
        {name[1:]: value for name, (_, value) in fields.items() if name[0] == "@"}
    )
    merged["field_times"] = to_json(
        {name: at for name, (at, _) in fields.items() if at != merged["at"]}
    )
    return merged


def to_json(values: Any) -> str | None:
    return orjson.dumps(values, option=orjson.OPT_SORT_KEYS).decode() if values else None


def _timed_fields(row: DayRow) -> dict[str, tuple[int, Any]]:
    values = {name: row[name] for name in _LATEST if row.get(name) is not None}
    for name, value in orjson.loads(row.get("attributes") or "{}").items():
        values["@" + name] = value
    older = orjson.loads(row.get("field_times") or "{}")
    return {name: (older.get(name, row["at"]), value) for name, value in values.items()}


def _rank(value: Any) -> tuple[int, bytes]:
    """Orders numbers by size, and prefers the attribute that says more."""
    text = orjson.dumps(value).replace(b"null", b"")
    return len(text), text
