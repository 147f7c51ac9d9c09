"""The one table of the formats that `import` reads. The first that fits a file reads it."""

import re
from collections.abc import Callable, Iterable
from typing import NamedTuple

from collectors.attrlog import is_attrlog
from collectors.capture_signs import is_capture, resembles_capture
from collectors.ceph_metrics import is_health_metrics
from collectors.smartctl.saved import is_report
from collectors.sources import Source
from healthcheck.ingest import kept
from healthcheck.ingest.readers import PendingWrite, Readers

_SCRAPE = re.compile(rb"(?m)^(# (HELP|TYPE) [a-z]\w+ |smart(ctl|mon)_\w+\{)")
# What else smartd keeps in the folder of its logs.
_SMARTD_OWN = re.compile(r"(^|/)(smartd\.[^/]*\.state~?|drivedb\.h[^/]*)$")


class Format(NamedTuple):
    """`fits` is given the file and its first bytes."""

    name: str
    fits: Callable[[Source, bytes], object]
    read: Callable[[Readers, Source], Iterable[PendingWrite]]


FORMATS = (
    Format("capture", lambda _, head: is_capture(head), Readers.capture),
    Format("altered capture", lambda _, head: resembles_capture(head), Readers.altered_capture),
    Format("closed array's workbook", lambda _, head: head.startswith(b"PK"), Readers.workbook),
    Format("Parquet", lambda _, head: head.startswith(b"PAR1"), Readers.parquet),
    Format("smartd log", lambda source, head: is_attrlog(source.name, head), kept.read_attrlog),
    Format(
        "smartd's state", lambda s, _: not s.named and _SMARTD_OWN.search(s.name), lambda *_: ()
    ),
    Format("Ceph's metrics", lambda _, head: is_health_metrics(head), kept.read_ceph),
    Format("scrape", lambda _, head: _SCRAPE.search(head.replace(b"\0", b"")), kept.read_scrape),
    Format("smartctl report", lambda _, head: is_report(head), Readers.report),
    Format("table", lambda *_: True, Readers.text_table),
)
