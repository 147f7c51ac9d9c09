"""What today's decoder makes of readings that an earlier one stored.

It works from what was kept: each reading's attributes, and a few of the disk's whole reports.
Mending a reading that is already right changes nothing.
"""

import re
from bisect import bisect_right
from collections.abc import Mapping, Sequence
from itertools import pairwise
from math import log
from typing import Any, NamedTuple

import orjson

from collectors.decode import corrections
from collectors.records import COUNTER_LIMIT, DAY, FAILED, NO_VERIFY, Identity
from collectors.smartctl import nvme, sas
from collectors.smartctl.report import Output, parse

# The fields that mending reads or changes.
MENDED = (
    *("verdict", "reallocated", "pending", "uncorrectable", "self_test_failures"),
    *("wear_percent", "stated_wear", "spare_percent", "spare_threshold", "critical_warning"),
    *("failing_attribute", "power_on_hours", "bytes_read", "bytes_written"),
)
# A stored reading: MENDED, with `day`, `at`, `origin`, and `attributes` as JSON.
StoredReading = Mapping[str, Any]
_ONLY_IN_REPORTS = ("stated_wear", "failing_attribute", "power_on_hours")
_FROM_SMARTCTL = ("poll", "report")
_COUNTS_BYTES = re.compile(r'smartctl 7\.[01]\b|"version": ?\[\s*7,\s*[01]\b')


class KeptReport(NamedTuple):
    """smartctl's output at a time, and the error counters that were then made of it."""

    at: int
    text: str
    errors: Mapping[str, int]


class Mender:
    """Mends one disk. `turns` are its readings on every day when a counter changed, in order."""

    # The error counters that a decoder has misread, of which evidence and deferrals keep copies.
    MISREAD = frozenset({"verdict", "reallocated", "uncorrectable", "self_test_failures"})

    def __init__(
        self, identity: Identity, kept: Sequence[KeptReport], turns: Sequence[StoredReading]
    ) -> None:
        self.identity = identity
        parsed = [(report, parse(report.text)) for report in kept]
        parsed = [(report, output) for report, output in parsed if output.identity]
        # Only what is needed, since a whole fleet's menders are held at once.
        self.names = {n: name for _, output in parsed for n, name in output.names.items()}
        self.reported = {
            report.at: {"verdict": output.verdict, **output.counters} for report, output in parsed
        }
        self.self_tests = {
            report.errors["self_test_failures"]: output.counters["self_test_failures"]
            for report, output in parsed
            if "self_test_failures" in report.errors and "self_test_failures" in output.counters
        }
        counted = [t for t in turns if t["reallocated"] and t["origin"] in _FROM_SMARTCTL]
        self.days = [turn["day"] for turn in counted]
        self.entry_sizes = _entry_sizes(counted, parsed) if identity.protocol == "SAS" else []
        self.verify_errors = _verify_errors(turns) if identity.protocol == "SAS" else {}

    def changes(self, reading: StoredReading) -> dict[str, int | None]:
        """The fields that differ from what is stored."""
        attributes = orjson.loads(reading["attributes"] or "{}")
        mend = {"ATA": self._ata, "SAS": self._sas, "NVMe": self._nvme}[self.identity.protocol]
        found = mend(reading, attributes)
        return {name: value for name, value in found.items() if value != reading[name]}

    def _ata(self, reading: StoredReading, stored: dict[str, Any]) -> dict[str, int | None]:
        attributes = {int(key): kept for key, kept in stored.items() if _is_attribute(key, kept)}
        if not attributes:
            return {}
        report = self.reported.get(reading["at"], {})
        found = {name: report.get(name) for name in _ONLY_IN_REPORTS if reading[name] is None}
        # Writing a zero into every sound disk's reading would tell nothing.
        if found.get("failing_attribute") == 0:
            del found["failing_attribute"]
        if reading["self_test_failures"] in self.self_tests:
            found["self_test_failures"] = self.self_tests[reading["self_test_failures"]]
        model, medium = self.identity.model, self.identity.medium
        found |= corrections(model, medium, attributes, self.names, {**reading, **found})
        # A saved report's wear may have come from device statistics that were not kept.
        stated = any("stated_wear" in counters for counters in self.reported.values())
        if (
            stated
            and not report
            and reading["origin"] == "report"
            and not found.get("wear_percent")
        ):
            found.pop("wear_percent", None)
        return found

    def _sas(self, reading: StoredReading, attributes: dict[str, Any]) -> dict[str, int | None]:
        found: dict[str, int | None] = {}
        turn = bisect_right(self.days, reading["day"]) - 1
        if reading["reallocated"] and reading["origin"] in _FROM_SMARTCTL and turn >= 0:
            found["reallocated"] = reading["reallocated"] // self.entry_sizes[turn]
        if reading["verdict"] == FAILED and type(said := attributes.get("health_message")) is str:
            found["verdict"] = sas.verdict_of(said, reading)
        if self.verify_errors and _lacks_verify(attributes):
            # Taken as the first full count after it, or else the last before, so that none is new.
            later = (day for day in self.verify_errors if day >= reading["day"])
            counts = [attributes.get(f"{way}_uncorrected") for way in ("read", "write")]
            counts.append(self.verify_errors[next(later, max(self.verify_errors))])
            found["uncorrectable"] = min(sum(map(_count, counts)), COUNTER_LIMIT - 1)
        return found

    def _nvme(self, reading: StoredReading, _: object) -> dict[str, int | None]:
        found = nvme.unreported(reading)
        if reading["verdict"] == FAILED and (reading["critical_warning"] or 0) & nvme.UNRELIABLE:
            found["verdict"] = nvme.verdict_of(reading["critical_warning"], reading)
        return found


def _count(kept: Any) -> int:
    return max(kept, 0) if type(kept) is int else 0


def _lacks_verify(attributes: Mapping[str, Any]) -> bool:
    """On the day of a handover, smartctl's own values are merged over the exporter's."""
    return NO_VERIFY in attributes and not attributes.keys() & {"exit_status", "verify_uncorrected"}


def _verify_errors(turns: Sequence[StoredReading]) -> dict[int, int]:
    """By day, from the readings that count them. smartctl leaves out a count of none."""
    kept = ((turn["day"], orjson.loads(turn["attributes"] or "{}")) for turn in turns)
    return {
        day: _count(attributes.get("verify_uncorrected"))
        for day, attributes in kept
        if "read_uncorrected" in attributes and not _lacks_verify(attributes)
    }


def _is_attribute(key: str, kept: Any) -> bool:
    """An export can hold any JSON."""
    pair = (
        kept[:2] if key.isascii() and key.isdigit() and len(key) < 4 and type(kept) is list else []
    )
    return len(pair) == 2 and all(n is None or (type(n) is int and n >= 0) for n in pair)


def _entry_sizes(
    turns: Sequence[StoredReading], reports: Sequence[tuple[KeptReport, Output]]
) -> list[int]:
    """What each count of SAS defects must be divided by: 1 where it is no length in bytes."""
    values = [turn["reallocated"] for turn in turns]
    proven = _proven_sizes(turns, reports)
    if not proven:
        return [1] * len(values)
    known = sorted(proven)
    sizes = [proven[known[0]]] * known[0]
    for first, last in pairwise(known):
        # smartctl was changed in between, at the step that looks most like it.
        jump = proven[last] / proven[first]
        _, cut = min((abs(log(values[n + 1] / values[n] / jump)), n) for n in range(first, last))
        sizes += [proven[first]] * (cut + 1 - first) + [proven[last]] * (last - cut - 1)
    sizes += [proven[known[-1]]] * (len(values) - known[-1])
    return [1 if value % size else size for value, size in zip(values, sizes, strict=True)]


def _proven_sizes(
    turns: Sequence[StoredReading], reports: Sequence[tuple[KeptReport, Output]]
) -> dict[int, int]:
    days, values = ([turn[name] for turn in turns] for name in ("day", "reallocated"))
    faulty = {report.at for report, _ in reports if _COUNTS_BYTES.search(report.text)}
    usual = sas.ENTRY_BYTES[0]
    proven = {n: 1 for n, value in enumerate(values) if value % min(sas.ENTRY_BYTES)}
    # Defects do not heal, so a fall to an eighth is a change of unit.
    for n, (before, after) in enumerate(pairwise(values)):
        highest = before - 1 if faulty else before / usual * 1.25
        if before % usual == 0 and before / usual <= after <= highest:
            proven |= {n: usual, n + 1: 1}
    for report, output in reports:
        n = bisect_right(days, report.at // DAY) - 1
        for size in (1, *sas.ENTRY_BYTES) if report.at in faulty else (1,):
            if n >= 0 and values[n] == output.counters.get("reallocated", 0) * size:
                proven[n] = size
    # Two hosts with different versions take turns to read a disk, and an older one gave counts.
    lengths = {values[n] for n, size in proven.items() if size == usual}
    for n, value in enumerate(values):
        if value in lengths and n and values[n - 1] * usual == value:
            proven = {n - 1: 1, n: usual} | proven
    return proven
