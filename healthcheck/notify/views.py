"""What the mail's templates are given."""

from dataclasses import dataclass

from healthcheck.report.verdict import Tone
from healthcheck.report.views.swaps import SwapRow
from healthcheck.report.views.troubles import (
    CoverageLine,
    ExposureRow,
    FindingRow,
    HostRow,
    SilentArray,
)
from healthcheck.report.views.weekly import ReportView
from healthcheck.templating.samples import Catalogue


@dataclass(frozen=True, slots=True)
class NoticeView:
    """A notice: what has happened since its recipients were last told.

    `failed` disks have newly failed, and `listed` disks have joined the work list. `pressing`
    findings need a look now. `unheard` hosts have stopped answering. `roughness` completes "Each
    risk is ..." while the percentages are only approximate, and is otherwise none.
    """

    headline: str
    tone: Tone
    at: str
    coverage: CoverageLine
    failed: tuple[SwapRow, ...]
    listed: tuple[SwapRow, ...]
    exposed: tuple[ExposureRow, ...]
    pressing: tuple[FindingRow, ...]
    silent: tuple[SilentArray, ...]
    unheard: tuple[HostRow, ...]
    roughness: str | None


_CONTEXTS: Catalogue = {
    "report": {"report": ReportView, "week": str | None},
    "notice": {"notice": NoticeView},
}
CATALOGUE: Catalogue = {
    f"mail/{name}.{kind}": {**context, "simulated": bool}
    for name, context in _CONTEXTS.items()
    for kind in ("txt", "html")
}
