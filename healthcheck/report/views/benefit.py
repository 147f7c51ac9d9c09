"""Views of whether the advice has helped."""

from dataclasses import dataclass

from healthcheck.report.contents import Report
from healthcheck.report.views.outlook import estimate
from healthcheck.report.views.record import RecordView, record_view
from healthcheck.review.benefit import Benefit
from healthcheck.words import count


@dataclass(frozen=True, slots=True)
class KeyFigure:
    """A large number with its caption. An estimate also has an `interval`."""

    value: str
    interval: str | None
    caption: str


@dataclass(frozen=True, slots=True)
class HelpView:
    """The review's section on whether the advice has helped.

    `answer` is its summary. `basis` explains how the avoided failures were estimated. `record` is
    none until an issued week can be looked back on.
    """

    answer: str
    figures: tuple[KeyFigure, ...]
    basis: str | None
    record: RecordView | None


def help_view(report: Report, benefit: Benefit | None) -> HelpView:
    record = report.record
    if record is None:
        answer = "It is too early to say: that takes an issued week, and some time after it."
        return HelpView(answer, (), None, None)
    listed, watched, missed = map(record.count, ("listed", "watched", "missed"))
    failures, warned = len(record.failures), listed + watched
    answer = "No disk has failed in service since the first issued week."
    if failures:
        answer = (
            f"Of {count(failures, 'failure')} in service, we had warned of {warned:,} "
            f"and missed {missed:,}."
        )
    figures = [
        KeyFigure(f"{warned:,}", None, f"warned of: {listed:,} listed, {watched:,} watched"),
        KeyFigure(f"{missed:,}", None, "failures missed"),
    ]
    basis = None
    if benefit:
        avoided, wasted, swaps = estimate(benefit.avoided), estimate(benefit.wasted), benefit.swaps
        answer += (
            f" The {count(len(swaps), 'preventive swap')} avoided about "
            f"{count(round(benefit.avoided.expected), 'failure')} ({avoided.interval})."
        )
        figures += [
            KeyFigure(avoided.value, avoided.interval, "failures avoided"),
            KeyFigure(wasted.value, wasted.interval, "swaps wasted, or over 30 days early"),
        ]
        faulty, sound = (sum(swap.verdict == v for swap in swaps) for v in ("faulty", "sound"))
        basis = (
            "Nobody can see what a swapped disk would have done, so each counts as its last 30-day "
            f"risk, unless a test settled it: {faulty:,} tested faulty and {sound:,} sound. The "
            "intervals are 90%. Many disks that would have lasted 30 days would have failed later, "
            "so the true waste is probably lower."
        )
    return HelpView(
        answer, tuple(figures), basis, record_view(record, record.failures, report.plan.fleet)
    )
