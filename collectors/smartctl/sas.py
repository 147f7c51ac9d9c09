"""The counters of a SAS disk, under the keys of every smartctl version."""

import re
from typing import Any

from collectors.records import FAILED, Identity
from collectors.smartctl.values import (
    Document,
    Values,
    get,
    own_verdict,
    test_passed,
    whole,
    words,
)

_GIGABYTES = re.compile(r"(\d{1,20})[.,](\d{3})")
_EXTENDED_TESTS = (2, 6)
# smartctl fails a disk for any informational exception. These say nothing against the disk.
_NOT_A_FAILURE = re.compile(
    r"^warning.*(temperature|humidity|enclosure|power loss)|\(false\)", re.I
)


def read(document: Document, identity: Identity, values: Values) -> int | None:
    """Fill in the values, and return the verdict."""
    cycles = get(document, "scsi_start_stop_cycle_counter")
    for name, value in (
        ("temperature_c", get(document, "scsi_environmental_reports", "temperature_1", "current")),
        ("power_on_hours", get(document, "power_on_time", "hours")),
        ("reallocated", get(document, "scsi_grown_defect_list")),
        ("pending", get(document, "scsi_pending_defects", "count")),
        ("pending", get(document, "pending_defects", "count")),
        ("wear_percent", get(document, "scsi_percentage_used_endurance_indicator")),
        ("wear_percent", get(document, "endurance_used", "current_percent")),
        ("power_cycles", get(cycles, "accumulated_start_stop_cycles")),
        ("load_cycles", get(cycles, "accumulated_load_unload_cycles")),
    ):
        values.count(name, value)
    _error_counters(get(document, "scsi_error_counter_log"), values)
    tests = [test for number in range(20) if (test := document.get(f"scsi_self_test_{number}"))]
    if tests:
        values.self_tests(
            (
                whole(test, "code", "value") in _EXTENDED_TESTS,
                test_passed(whole(test, "result", "value"), range(4, 8)),
            )
            for test in tests
        )
    verdict = own_verdict(document)
    if verdict == FAILED and (exception := words(document, "smart_status", "scsi", "ie_string")):
        values.attributes["health_message"] = exception
        if _NOT_A_FAILURE.search(exception):
            return None
    return verdict


def _error_counters(log: Any, values: Values) -> None:
    uncorrected = []
    for kind in ("read", "write", "verify"):
        count = get(log, kind, "total_uncorrected_errors")
        if count is not None:
            uncorrected.append(count)
        values.note(f"{kind}_uncorrected", count)
        values.note(f"{kind}_corrected", get(log, kind, "total_errors_corrected"))
    if uncorrected:
        exact = all(type(count) is int and count >= 0 for count in uncorrected)
        values.count("uncorrectable", sum(uncorrected) if exact else -1)
    for kind, name in (("read", "bytes_read"), ("write", "bytes_written")):
        if match := _GIGABYTES.fullmatch(words(log, kind, "gigabytes_processed")):
            values.count(name, int(match[1] + match[2]), 10**6)
