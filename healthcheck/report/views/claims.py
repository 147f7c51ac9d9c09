"""Views of warranty claims."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

from healthcheck.clock import to_date
from healthcheck.report.contents import Report
from healthcheck.report.views.swaps import DiskLabel, RiskLabel, disk_label, risk_label
from healthcheck.review.warranty import WARNING_DAYS, WarrantyCase, closing_soon
from healthcheck.words import count, first_few, series

_SHOWN = 20


@dataclass(frozen=True, slots=True)
class ClaimRow:
    """A disk that failed or was swapped under warranty.

    `what` says which, and when. `bought` is its supplier and order. It is `pressing` if it has not
    been claimed and its `deadline` is near.
    """

    disk: DiskLabel
    what: str
    bought: str
    deadline: date
    status: str
    pressing: bool
    note: str


@dataclass(frozen=True, slots=True)
class CoverRow:
    """A listed or watched disk whose warranty is about to end, on the day of its `deadline`."""

    disk: DiskLabel
    risk: RiskLabel
    reason: str
    deadline: date


@dataclass(frozen=True, slots=True)
class ClaimsView:
    """The review's section on warranty claims.

    `answer` is its summary. `rows` has the open claims first, and `more` counts those left out.
    `ending` has the disks with signs of trouble whose warranty ends soon.
    """

    answer: str
    rows: tuple[ClaimRow, ...]
    more: int
    ending: tuple[CoverRow, ...]


def claims_view(report: Report, cases: Sequence[WarrantyCase], any_known: bool) -> ClaimsView:
    fleet = report.plan.fleet
    soon = {case.disk.last.id for case in closing_soon(cases, fleet.day)}
    rows = []
    for case in cases[:_SHOWN]:
        disk, listing = case.disk, case.disk.listing
        bought = filter(None, [listing.supplier, listing.purchase_order] if listing else [])
        notes = filter(None, [case.verdict and f"tested {case.verdict}", case.note])
        rows.append(
            ClaimRow(
                disk_label(disk, fleet.locate(disk)),
                f"{'Failed' if disk.failure else 'Swapped'} {to_date(case.day)}",
                ", ".join(bought),
                to_date(case.deadline),
                case.status,
                disk.last.id in soon,
                "; ".join(notes),
            )
        )
    ending = tuple(
        CoverRow(
            disk_label(cover.concern.disk, fleet.locate(cover.concern.disk)),
            risk_label(cover.concern),
            cover.concern.reason,
            to_date(cover.deadline),
        )
        for cover in report.ending_cover
    )
    answer = "No warranty is known. Give warranty_end in the inventory."
    if any_known:
        answer = _answer(cases, report.plan.settings.report.currency)
    if ending:
        answer += (
            f" The cover of {count(len(ending), 'troubled disk')} ends within {WARNING_DAYS} days."
        )
    return ClaimsView(answer, tuple(rows), len(cases) - len(rows), ending)


def warranty_warning(report: Report) -> str | None:
    """For the weekly report: only what will be lost if nobody acts."""

    def named(pairs: Sequence[tuple[str, int]]) -> str:
        return first_few([f"{serial[:40]} on {to_date(day)}" for serial, day in pairs])

    sentences = []
    if ending := [(c.concern.disk.last.serial, c.deadline) for c in report.ending_cover]:
        sentences.append(f"Cover ends for {count(len(ending), 'troubled disk')}: {named(ending)}.")
    if closing := [(case.disk.last.serial, case.deadline) for case in report.closing_claims]:
        sentences.append(f"Time runs out for {count(len(closing), 'claim')}: {named(closing)}.")
    return " ".join(sentences) or None


def _answer(cases: Sequence[WarrantyCase], currency: str) -> str:
    waiting = [case for case in cases if case.status == "to claim"]
    answer = "No disk is waiting to be claimed."
    if waiting:
        paid = sum(case.disk.listing.unit_cost or 0 for case in waiting if case.disk.listing)
        worth = f", bought for {f'{paid:,.0f} {currency}'.strip()}" * bool(paid)
        first = to_date(waiting[0].deadline)
        answer = (
            f"{count(len(waiting), 'disk')} can be claimed{worth}. The first deadline is {first}."
        )
    others = Counter(case.status for case in cases if case.status != "to claim")
    if others:
        answer += f" Other claims: {series([f'{n:,} {status}' for status, n in others.items()])}."
    return answer
