"""What a notice and the week's summary say in chat.

No line says `safe`: a chat is read hours later, and the disk's page has the present answer.
"""

from collections.abc import Iterable, Iterator

from healthcheck.config.plan import ReportSettings
from healthcheck.notify import chat
from healthcheck.notify.chat import ChatLine, Severity
from healthcheck.notify.views import NoticeView
from healthcheck.report.contents import Report
from healthcheck.report.situation import Situation
from healthcheck.report.verdict import Tone
from healthcheck.report.views import troubles
from healthcheck.report.views.outlook import roughness
from healthcheck.report.views.swaps import DiskLabel, SwapRow, swap_rows
from healthcheck.report.views.troubles import ExposureRow, FindingRow, SilentArray
from healthcheck.store.outbox import Letter
from healthcheck.templating.engine import page_url

_SEVERITIES: dict[Tone, Severity] = {
    "calm": "success",
    "act": "info",
    "stale": "warning",
    "alert": "failure",
}


def notice_post(report: Situation, notice: NoticeView, key: str, to: str) -> Letter:
    site = report.plan.settings.report
    lines = [
        *_findings(site, notice.pressing),
        *_swaps(site, [*notice.failed, *notice.listed], notice.roughness),
        *_troubles(site, notice.silent, notice.exposed),
        *(
            ChatLine(f"Not answering: {h.title}: {h.cause}.", page_url(site, "arrays", h.array))
            for h in notice.unheard
        ),
    ]
    foot = ChatLine(f"As of {notice.at}.", page_url(site, "work"))
    return chat.post(
        key, to, _title(report, notice.headline), lines, foot, _SEVERITIES[notice.tone]
    )


def weekly_post(report: Report, week: str, key: str, to: str) -> Letter:
    site, fleet = report.plan.settings.report, report.plan.fleet
    silent = map(troubles.silent_array, report.coverage.silent)
    lines = [
        ChatLine(troubles.coverage_line(report.coverage, report.limits).text),
        *_findings(site, (troubles.finding_row(f, fleet) for f in report.findings if f.pressing)),
        *_troubles(site, silent, (troubles.exposure_row(e, fleet) for e in report.exposures)),
        *_swaps(site, swap_rows(report.work), roughness(report)),
    ]
    foot = ChatLine(f"Week of {week}, {report.scope}.", page_url(site, "reports", week))
    return chat.post(key, to, _title(report, report.verdict), lines, foot, _SEVERITIES[report.tone])


def placed(disk: DiskLabel) -> str:
    """Its serial and its slot, which never stands without what contradicts it."""
    where = disk.where
    return f"{disk.serial} in {where.text}" + (f" (but {where.conflict})" if where.conflict else "")


def _title(report: Situation, headline: str) -> str:
    return f"{'(Simulated) ' * report.simulated}{report.plan.settings.report.name}: {headline}"


def _swaps(site: ReportSettings, swaps: Iterable[SwapRow], rough: str | None) -> Iterator[ChatLine]:
    for swap in swaps:
        risk = swap.risk.text
        if swap.risk.forecast:
            risk += " in 30 days" + (f" ({rough})" if rough else "")
        text = f"Replace {placed(swap.disk)}. {risk}. {swap.reason}"
        yield ChatLine(text, page_url(site, "disks", swap.disk.serial))


def _findings(site: ReportSettings, findings: Iterable[FindingRow]) -> Iterator[ChatLine]:
    for found in findings:
        disk = found.disk
        what = placed(disk) if disk else f"{found.array} {found.bay}"
        page = ("disks", disk.serial) if disk else ("arrays", found.array)
        yield ChatLine(f"Look now: {what}. {found.reason}", page_url(site, *page))


def _troubles(
    site: ReportSettings, silent: Iterable[SilentArray], exposed: Iterable[ExposureRow]
) -> Iterator[ChatLine]:
    for group in exposed:
        text = f"Exposed: {group.array} {group.group}, {group.state}: {group.why}."
        yield ChatLine(text, page_url(site, "arrays", group.array))
    for array in silent:
        yield ChatLine(
            f"Silent: {array.name}, {array.since}.", page_url(site, "arrays", array.name)
        )
