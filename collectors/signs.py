"""Tells each kind of file by its name or its first bytes, without loading its parser."""

import json
import re
from contextlib import suppress

import webencodings

_SIGNATURE = re.compile(rb'(?:\xef\xbb\xbf)?\s*(?=\{[^{}\n]{0,2000}"healthcheck_capture")')
_TRACES = re.compile(r'"healthcheck_capture" *:|\{"kind": ?"(disk|topology|raid)"')
_FIRST_LINE = re.compile(r'\{[^{}]{0,2000}"healthcheck_capture"[^{}]{0,2000}\}')
_ATTRLOG_NAME = re.compile(
    r"(?:.*\.)?(?P<model>[\w-]+?)-(?P<serial>\w*)(?:-n\d+)?\.(?P<kind>ata|scsi|nvme)\.csv(\.\d+|-\d{8})?(\.gz)?",
    re.ASCII,
)
ATTRLOG_STAMP = re.compile(r"(\d{4}-\d\d-\d\d)[ \tT]([01]\d|2[0-3]):([0-5]\d):([0-5]\d);", re.ASCII)
_ATTRLOG_LINE = re.compile(
    ATTRLOG_STAMP.pattern + r"[ \t]*(\d+;\d+;\d+;|[a-z][a-z-]*;\d)", re.ASCII
)
_CEPH_METRICS = re.compile(r'\s*\{\s*"(\d{8}-\d{6}|(?=[^"]*[A-Z])[^"]*_[^"]*)"\s*:\s*\{')
_REPORT = re.compile(
    r"(?m)smartctl (version |pre-)?\d+\.\d|=== START OF |^ *(Device Model|Model Number|Vendor): "
    r'|"(json_format_version|smartctl|smart_status|ata_smart_attributes|serial_number)" *:'
)
_SCRAPE = re.compile(rb"(?m)^(# (HELP|TYPE) [a-z]\w+ |smart(ctl|mon)_\w+\{)")


def is_capture(head: bytes) -> bool:
    return bool(_SIGNATURE.match(head))


def resembles_capture(head: bytes) -> bool:
    """True also of one that has lost its first line, or was saved again in another encoding."""
    return bool(_TRACES.search(roughly(head)))


def first_line(text: str) -> dict[str, object]:
    """What is left of a damaged capture's host, array and time."""
    with suppress(ValueError):
        if match := _FIRST_LINE.search(text):
            return dict(json.loads(match[0]))
    return {}


def roughly(data: bytes) -> str:
    """Good enough to find ASCII in, whatever the encoding."""
    return data.replace(b"\0", b"").decode(errors="replace")


def is_attrlog(name: str, head: bytes) -> bool:
    return bool(
        attrlog_name(name)
        or _ATTRLOG_LINE.match(webencodings.decode(head[:200], "utf-8")[0].lstrip())
    )


def attrlog_name(name: str) -> re.Match[str] | None:
    return _ATTRLOG_NAME.fullmatch(name.rpartition("/")[2][-255:])


def is_health_metrics(head: bytes) -> bool:
    return bool(_CEPH_METRICS.match(webencodings.decode(head[:1000], "utf-8")[0]))


def is_report(head: bytes) -> bool:
    return bool(_REPORT.search(head.replace(b"\0", b"").decode("latin-1").replace("\r", "\n")))


def is_scrape(head: bytes) -> bool:
    return bool(_SCRAPE.search(head.replace(b"\0", b"")))
