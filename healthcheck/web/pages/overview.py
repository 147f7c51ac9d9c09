"""The view of the overview."""

from collections.abc import Iterable
from dataclasses import dataclass

from healthcheck.charts.canvas import SCREEN
from healthcheck.report.verdict import Tone
from healthcheck.report.views import outlook, troubles
from healthcheck.report.views.outlook import Headline, SparesTable
from healthcheck.report.views.swaps import SwapRow, swap_rows
from healthcheck.report.views.trends import Panel, pulse_panels
from healthcheck.report.views.troubles import (
    ArrayRow,
    ExposureRow,
    FindingRow,
    HostRow,
    SilentArray,
)
from healthcheck.web.context import View
from healthcheck.web.pages.frame import Banner
from healthcheck.web.pages.swaps import UnderWay, under_way

_FIRST_SWAPS = 5


@dataclass(frozen=True, slots=True)
class OverviewPage:
    """The fleet now.

    `headlines` is empty if no disk was read recently. `set_up` is true once any array is configured
    or known. `first_swaps` is the top of the work list, and `swaps` is its whole length. `pulse`
    has the charts of the fleet by week.
    """

    banners: tuple[Banner, ...]
    set_up: bool
    under_way: tuple[UnderWay, ...]
    tone: Tone
    verdict: str
    headlines: tuple[Headline, ...]
    silent: tuple[SilentArray, ...]
    unheard: tuple[HostRow, ...]
    exposures: tuple[ExposureRow, ...]
    findings: tuple[FindingRow, ...]
    first_swaps: tuple[SwapRow, ...]
    swaps: int
    arrays: tuple[ArrayRow, ...]
    spares: SparesTable | None
    pulse: tuple[Panel, ...]


def overview_page(now: View, banners: Iterable[Banner]) -> OverviewPage:
    report, fleet = now.report, now.report.plan.fleet
    return OverviewPage(
        banners=tuple(banners),
        set_up=bool(fleet.settings.fleet or report.arrays),
        under_way=under_way(fleet),
        tone=now.tone,
        verdict=report.verdict,
        headlines=outlook.headlines(report),
        silent=tuple(map(troubles.silent_array, report.coverage.silent)),
        unheard=tuple(map(troubles.host_row, report.coverage.failing_hosts)),
        exposures=tuple(troubles.exposure_row(exposure, fleet) for exposure in report.exposures),
        findings=tuple(troubles.finding_row(finding, fleet) for finding in report.findings),
        first_swaps=swap_rows(report.work[:_FIRST_SWAPS]),
        swaps=len(report.work),
        arrays=tuple(map(troubles.array_row, report.arrays)),
        spares=outlook.spares_table(report.spares),
        pulse=pulse_panels(report.pulse, SCREEN),
    )
