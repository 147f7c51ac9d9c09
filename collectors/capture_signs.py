"""Tells a capture, whole or altered, from other files without loading its parser."""

import json
import re
from contextlib import suppress

_SIGNATURE = re.compile(rb'(?:\xef\xbb\xbf)?\s*(?=\{[^{}\n]{0,2000}"healthcheck_capture")')
_TRACES = re.compile(r'"healthcheck_capture" *:|\{"kind": ?"(disk|topology|raid)"')
_FIRST_LINE = re.compile(r'\{[^{}]{0,2000}"healthcheck_capture"[^{}]{0,2000}\}')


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
