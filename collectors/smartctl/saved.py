"""Files of saved smartctl output: telling them from others, splitting them, and dating them."""

import json
import re
from collections.abc import Iterator
from datetime import datetime
from itertools import pairwise
from typing import Any

import webencodings

from collectors.errors import InputError
from collectors.smartctl.report import JSON_START, Output, parse
from collectors.smartctl.values import whole, words
from collectors.zones import Zones

MAX_FILE_BYTES = 16 << 20
_MAX_REPORTS = 4096
_FIRST_LINE = re.compile(r"(?m)^ *(?:smartctl (?:version |pre-)?\d+\.\d|=== START OF INFO)")
_IDENTITY_LINE = re.compile(r"(?m)^[ \t]*(?:Device Model|Model Number|Vendor):")
_ASCTIME = re.compile(r"\w{3} (\w{3} \d{1,2} \d\d:\d\d:\d\d \d{4}) ?(\S*)")


def read_reports(data: bytes) -> list[Output]:
    """Every report in a file: a loop over disks leaves many in one."""
    # Drives put stray bytes in their names, and those must not cost the report.
    content, _ = webencodings.decode(data, "utf-8")
    content = re.sub(r"\r+\n?", "\n", content)
    start = JSON_START.search(content)
    reports = []
    for part in _json_parts(content, start.end()) if start else _text_parts(content):
        reports.append(parse(part))
        if len(reports) > _MAX_REPORTS:
            raise InputError(f"holds more than the limit of {_MAX_REPORTS:,} reports")
    return reports


def _json_parts(content: str, position: int) -> Iterator[str]:
    if content.count('"json_format_version"') < 2:
        yield content[position:]
        return
    while (start := content.find("{", position)) >= 0:
        try:
            position = json.JSONDecoder().raw_decode(content, start)[1]
        except (ValueError, RecursionError):
            position = len(content)
        yield content[start:position]


def _text_parts(content: str) -> Iterator[str]:
    """Split so that no part names two disks, or lends its counters to the next."""
    cuts = [0]
    for match in _FIRST_LINE.finditer(content):
        so_far = content[cuts[-1] : match.start()]
        if re.search(r"=== START|mode, exit|failed", so_far) or _IDENTITY_LINE.search(so_far):
            cuts.append(match.start())
        elif len(so_far) > 1 << 16:
            cuts[-1] = match.start()
    for start, end in pairwise([*cuts, len(content)]):
        part = content[start:end]
        inner = [match.start() for match in _IDENTITY_LINE.finditer(part)][1:]
        yield from (part[a:b] for a, b in pairwise([0, *inner, len(part)]))


def taken_at(local_time: Any, zones: Zones, saved_at: int) -> int | None:
    """When a report says that it was made."""
    if seconds := whole(local_time, "time_t"):
        return seconds
    match = _ASCTIME.match(words(local_time, "asctime"))
    if match is None:
        return None
    try:
        made = datetime.strptime(match[1], "%b %d %H:%M:%S %Y").replace(
            tzinfo=zones.named(match[2])
        )
    except ValueError:
        return None
    return zones.seconds(made, saved_at)
