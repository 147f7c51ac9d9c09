"""Why a disk is listed, in numbers that an operator can check against smartctl."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from healthcheck.risk.fleet import ERRORS
from healthcheck.risk.likeness import Record
from healthcheck.risk.trace import MONTH

_MOST_COUNTERS = 3
_LOCAL_NAMES = {
    ("SAS", "reallocated"): "grown defects",
    ("SAS", "pending"): "pending defects",
    ("SAS", "uncorrectable"): "uncorrected errors",
    ("NVMe", "uncorrectable"): "media errors",
}


def has_errors(signals: pd.DataFrame) -> "pd.Series[bool]":
    parts = [f"{name}.{part}" for name in ERRORS for part in ("level", "month_gain")]
    return (signals[parts] > 0).any(axis=1)


def evidence(signals: Mapping[Any, Any], protocol: str) -> str:
    """The counters that have something to say, the growing ones first."""
    growing, steady = [], []
    for counter, usual in ERRORS.items():
        name = _LOCAL_NAMES.get((protocol, counter), usual)
        now, level, gain = (signals[f"{counter}.{part}"] for part in ("now", "level", "month_gain"))
        if counter == "offline_uncorrectable" and now == signals["pending.now"]:
            continue
        if gain > 0:
            start, span = signals[f"{counter}.month_from"], _days(signals[f"{counter}.month_days"])
            growing.append(
                f"{name} {start:,.0f} to {now:,.0f} in {span}"
                if now == start + gain
                else f"{name} rose by {gain:,.0f} in {span}, now {now:,.0f}"
            )
        elif level > now:
            steady.append(f"{name} {level:,.0f} before the counter fell to {now:,.0f}")
        elif level > 0:
            quiet = min(signals[f"{counter}.since"], signals["watched"])
            since = f", no rise in {_days(quiet)}" if quiet else " at its first reading"
            steady.append(f"{name} {level:,.0f}{since}")
    return "; ".join((growing + steady)[:_MOST_COUNTERS])


def precedent(pattern: str, site: Mapping[str, Record], starter: Mapping[str, Record]) -> str:
    """How often disks like it failed: here if enough have been seen, or else at Backblaze."""
    for where, records in (("here", site), ("at Backblaze", starter)):
        if record := records.get(pattern):
            rate = f"{record.rate:.0%}" if record.rate >= 0.02 else f"{record.rate:.1%}"
            return (
                f"Disks {pattern} failed within {MONTH} days {rate} of the time "
                f"({record.disks:,} disks {where})"
            )
    return ""


def sentences(*parts: str) -> str | None:
    return " ".join(f"{part[0].upper()}{part[1:]}." for part in parts if part) or None


def _days(count: float) -> str:
    return "1 day" if round(count) == 1 else f"{count:,.0f} days"
