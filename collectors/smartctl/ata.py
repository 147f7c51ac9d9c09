"""The counters of an ATA disk."""

import re
from typing import Any

from collectors.decode import RULES, rule_for, traffic_unit, wear_percent
from collectors.records import Identity
from collectors.smartctl.values import (
    Document,
    Values,
    get,
    items,
    own_verdict,
    test_passed,
    whole,
    words,
)

_LEADING = re.compile(r"\d{1,20}")
_EXTENDED_TESTS = (2, 130)


def read(document: Document, identity: Identity, values: Values) -> int | None:
    """Fill in the values, and return the verdict."""
    values.count("power_on_hours", get(document, "power_on_time", "hours"))
    rows = {}
    for row in items(document, "ata_smart_attributes", "table"):
        # The hottest loop of a poll, so it does without the accessors.
        try:
            number, raw, printed = row["id"], row["raw"]["value"], row["raw"].get("string")
            level = row.get("value")
        except (KeyError, TypeError, AttributeError):
            continue
        if type(number) is not int or not 0 < number < 256:
            continue
        if type(raw) is not int or not 0 <= raw < 2**64:
            values.flags.add(RULES[number].counter if number in RULES else str(number))
            continue
        kept: list[Any] = [raw, level if type(level) is int else None]
        if printed != str(raw) and type(printed) is str:
            kept.append(printed[:60])
        values.attributes[str(number)] = kept
        rows[number] = row
    for number in RULES:
        if number in rows:
            _decode(number, words(rows[number], "name"), identity, values)
    if identity.medium != "hdd":
        _flash(document, rows, values)
    _logs(document, values)
    return own_verdict(document)


def _decode(number: int, name: str, identity: Identity, values: Values) -> None:
    raw, _, *printed = values.attributes[str(number)]
    leading = _LEADING.match(printed[0]) if printed else None
    if number == 9 and leading and name.lower().startswith("power_on"):
        # Only the host's drive database knows the unit, and it has printed hours.
        values.count("power_on_hours", int(leading[0]))
    elif number in (241, 242) and (unit := traffic_unit(name)):
        values.count(RULES[number].counter, raw, unit)
    elif rule := rule_for(number, name or None, identity.model, identity.medium):
        value, plausible = rule.decode(raw)
        if leading and printed[0][leading.end() :].startswith("/"):
            value = int(leading[0])  # "errors/operations"
        elif number == 5 and identity.medium == "ssd" and not printed and raw < 2**32:
            value = raw  # The database says that this SSD counts past 16 bits.
        values.count(rule.counter, value if plausible or value == 0 else -1)


def _flash(document: Document, rows: dict[int, Any], values: Values) -> None:
    for number in sorted(rows, reverse=True):
        if number < 160:
            break
        name, (raw, level, *_) = words(rows[number], "name"), values.attributes[str(number)]
        values.count("wear_percent", wear_percent(number, name, raw, level))
        if name == "Available_Reservd_Space" and level and level <= 100:
            values.count("spare_percent", level)
            values.count("spare_threshold", whole(rows[number], "thresh"))
    # Only as a last resort: some SSDs fill this statistic with 255 from new.
    for page in items(document, "ata_device_statistics", "pages"):
        for row in items(page, "table"):
            if (
                get(row, "name") == "Percentage Used Endurance Indicator"
                and get(row, "value") != 255
            ):
                values.count("wear_percent", get(row, "value"))


def _logs(document: Document, values: Values) -> None:
    errors = get(document, "ata_smart_error_log")
    values.note("error_log", whole(get(errors, "extended") or get(errors, "summary"), "count"))
    logs = get(document, "ata_smart_self_test_log")
    if log := get(logs, "extended") or get(logs, "standard"):
        values.self_tests(
            (whole(test, "type", "value") in _EXTENDED_TESTS, _result(test))
            for test in items(log, "table")
        )


def _result(test: Any) -> bool | None:
    status = whole(test, "status", "value")
    return None if status is None else test_passed(status >> 4, range(3, 9))
