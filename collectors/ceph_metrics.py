"""The smartctl reports that Ceph keeps: `ceph device get-health-metrics` and its kin."""

import re
from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Any

import orjson
import webencodings

from collectors.errors import InputError
from collectors.smartctl.report import Output, parse
from collectors.smartctl.values import words

MAX_FILE_BYTES = 128 << 20
# The first key is a time, or a device's id: its model and serial. smartctl's own are in lower case.
_STAMP = re.compile(r"\d{8}-\d{6}", re.ASCII)


def read_metrics(data: bytes) -> Iterator[tuple[str, int | None, Output]]:
    """Each report with its key, and the time that Ceph filed it under."""
    try:
        document = orjson.loads(webencodings.decode(data, "utf-8")[0])
    except orjson.JSONDecodeError as error:
        raise InputError(f"the JSON is damaged or cut short: {error.msg}") from error
    for key, entry in document.items() if type(document) is dict else ():
        by_time = type(entry) is dict and entry and all(map(_STAMP.fullmatch, entry))
        for name, report in entry.items() if by_time else [(key, entry)]:
            yield words(name), _filed(name), _report(report)


def _filed(key: str) -> int | None:
    try:
        return int(datetime.strptime(key, "%Y%m%d-%H%M%S").replace(tzinfo=UTC).timestamp())
    except ValueError:
        return None


def _report(entry: Any) -> Output:
    if type(entry) is not dict or not entry:
        return Output("unreadable", "it holds no report")
    if "error" in entry and "serial_number" not in entry:
        return Output("unreadable", f"Ceph says: {words(entry, 'error')}")
    try:
        return parse(orjson.dumps(entry).decode())
    except orjson.JSONEncodeError:
        return Output("unreadable", "it is nested too deeply")
