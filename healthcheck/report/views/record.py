"""Views of how past advice turned out."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

from healthcheck.clock import to_date
from healthcheck.report.views.swaps import DiskLabel, disk_label
from healthcheck.review.track_record import LastWeek, PastFailure, TrackRecord
from healthcheck.state.fleet import Fleet
from healthcheck.words import count

_LATEST_FAILURES = 10


@dataclass(frozen=True, slots=True)
class Since:
    """What became of the work list that was last issued, on that `day`."""

    day: date
    text: str


@dataclass(frozen=True, slots=True)
class FailureRow:
    """A disk that failed in service.

    `warning` says whether we had listed, watched or `missed` it.
    """

    day: date
    disk: DiskLabel
    warning: str
    missed: bool


@dataclass(frozen=True, slots=True)
class ForecastRow:
    """One issued week's forecast, beside what happened.

    `expected` is the number of failures forecast for the 30 days after `day`, if no disk was
    swapped. `observed` is the number that came.
    """

    day: date
    expected: str
    observed: int


@dataclass(frozen=True, slots=True)
class RecordView:
    """The track record: how earlier advice turned out.

    `failures` has the latest few, and `earlier` counts those left out.
    """

    summary: str
    failures: tuple[FailureRow, ...]
    earlier: int
    forecasts: tuple[ForecastRow, ...]


def since(week: LastWeek) -> Since:
    fates = {"still open": week.still_open, "deferred": week.deferred}
    fates["no longer needed"] = week.dropped
    swaps = [f"{week.done:,} of {count(week.advised, 'swap')} done"]
    swaps += [f"{number:,} {fate}" for fate, number in fates.items() if number]
    failed = "No disk is known to have failed."
    if week.failures:
        failed = f"{count(week.failures, 'disk')} failed, of which we had listed {week.warned:,}."
    done = ", ".join(swaps) if week.advised else "no swap was due"
    return Since(to_date(week.day), f"{done}. {failed}")


def record_view(record: TrackRecord, shown: Sequence[PastFailure], fleet: Fleet) -> RecordView:
    failed = "No disk is known to have failed in service."
    if record.failures:
        failed = (
            f"{count(len(record.failures), 'disk')} failed in service: we had listed "
            f"{record.count('listed'):,}, watched {record.count('watched'):,} and missed "
            f"{record.count('missed'):,}."
        )
    summary = (
        f"In {count(record.weeks, 'issued week')} since {to_date(record.since)} we advised "
        f"{count(record.advised, 'preventive swap')}, and {count(len(record.made), 'was', 'were')} "
        f"made in time. {failed}"
    )
    failures = tuple(
        FailureRow(
            to_date(failure.day),
            disk_label(failure.disk, fleet.locate(failure.disk)),
            failure.warning.capitalize()
            + (f" {count(failure.lead_days, 'day')} before" if failure.lead_days else ""),
            failure.warning == "missed",
        )
        for failure in shown[:_LATEST_FAILURES]
    )
    forecasts = tuple(
        ForecastRow(to_date(made.day), f"{made.expected:.1f}", made.observed)
        for made in record.forecasts
    )
    return RecordView(summary, failures, len(shown) - len(failures), forecasts)
