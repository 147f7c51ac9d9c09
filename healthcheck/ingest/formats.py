"""The one table of the formats that `import` reads. The first that fits a file reads it."""

import re
from collections.abc import Callable, Iterable
from typing import NamedTuple

from collectors import signs
from collectors.sources import Source
from healthcheck.ingest import kept
from healthcheck.ingest.readers import PendingWrite, Readers

# What else smartd keeps in the folder of its logs.
_SMARTD_OWN = re.compile(r"(^|/)(smartd\.[^/]*\.state~?|drivedb\.h[^/]*)$")


class Format(NamedTuple):
    """`fits` is given the file and its first bytes."""

    name: str
    fits: Callable[[Source, bytes], object]
    read: Callable[[Readers, Source], Iterable[PendingWrite]]


FORMATS = (
    Format("capture", lambda _, head: signs.is_capture(head), Readers.capture),
    Format(
        "altered capture", lambda _, head: signs.resembles_capture(head), Readers.altered_capture
    ),
    Format("closed array's workbook", lambda _, head: head.startswith(b"PK"), Readers.workbook),
    Format("Parquet", lambda _, head: head.startswith(b"PAR1"), Readers.parquet),
    Format("smartd log", lambda file, head: signs.is_attrlog(file.name, head), kept.read_attrlog),
    Format(
        "smartd's state", lambda s, _: not s.named and _SMARTD_OWN.search(s.name), lambda *_: ()
    ),
    Format("Ceph's metrics", lambda _, head: signs.is_health_metrics(head), kept.read_ceph),
    Format("scrape", lambda _, head: signs.is_scrape(head), kept.read_scrape),
    Format("smartctl report", lambda _, head: signs.is_report(head), Readers.report),
    Format("table", lambda *_: True, Readers.text_table),
)
