"""Views of which groups of disks fail more than their peers."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from math import ceil

from markupsafe import Markup

from healthcheck.charts.estimates import interval
from healthcheck.report.views.outlook import Estimate
from healthcheck.review.answers import Review
from healthcheck.review.rates import Rate
from healthcheck.review.spells import Trait
from healthcheck.review.standouts import FALSE_ALARMS, Standout
from healthcheck.words import count, first_few, series

_ROWS: dict[Trait, int] = {
    "drive model": 12,
    "age band": 8,
    "purchase batch": 6,
    "firmware": 6,
    "rack": 4,
    "enclosure": 4,
}
_YEARS_TO_SET_SCALE = 20
_PLURALS = {"purchase batch": "purchase batches", "firmware": "firmware versions"}


@dataclass(frozen=True, slots=True)
class StandoutRow:
    """A group of disks that fails more than its peers, by more than chance explains.

    `trait` is what its disks have in common, such as a drive model. `expected` is the number of
    failures that it would have had at its peers' rate. `overlaps` is a sentence on other groups
    that look bad only because they share disks with it.
    """

    trait: str
    name: str
    in_service: int
    failures: int
    expected: str
    ratio: str
    overlaps: str | None


@dataclass(frozen=True, slots=True)
class RateRow:
    """One group's annual failure rate over the last 365 days, with a 95% interval.

    `chart` draws the interval. It `stands_out` if it fails more than its peers.
    """

    name: str
    stands_out: bool
    in_service: int
    disk_years: int
    failures: int
    rate: Estimate
    chart: Markup


@dataclass(frozen=True, slots=True)
class RateTable:
    """Failure rates, grouped `by` one trait such as drive model or age.

    `scale` is the range that all its charts share. `more` counts the rows left out.
    """

    by: str
    scale: str
    rows: tuple[RateRow, ...]
    more: int


@dataclass(frozen=True, slots=True)
class StandoutsView:
    """The review's section on which disks fail more than their peers.

    `answer` is its summary, and `rows` are the groups that stand out. `compared` says which groups
    were compared.
    """

    answer: str
    rows: tuple[StandoutRow, ...]
    compared: str
    rates: tuple[RateTable, ...]


def standouts_view(review: Review) -> StandoutsView:
    found, compared = review.comparison.standouts, review.comparison.compared
    basis = f"{count(review.failures, 'failure')} in {review.disk_years:,.0f} disk-years"
    if found:
        others = f" The same goes for {count(len(found) - 1, 'other group')}."
        answer = standout_sentence(found[0]) + others * (len(found) > 1)
    elif compared:
        answer = f"No group fails more than its peers by more than chance explains, given {basis}."
    else:
        answer = f"There are no groups to compare. The last year had {basis}."
    groups = series([count(n, trait, _PLURALS.get(trait)) for trait, n in compared.items()])
    method = (
        f"We compared {groups}, using the last year’s {basis}. If no group is really worse than "
        f"its peers, fewer than 1 review in {1 / FALSE_ALARMS:.0f} names one by mistake. "
    )
    if unknown := [trait for trait in ("purchase batch", "rack") if trait not in compared]:
        method += f"The inventory gives no {' or '.join(unknown)} to compare."
    named = {(standout.trait, standout.name) for standout in found}
    tables = (_rate_table(trait, _worth_showing(review, trait), named) for trait in _ROWS)
    return StandoutsView(
        answer, tuple(map(_row, found)), method if compared else "", tuple(filter(None, tables))
    )


def standout_sentence(standout: Standout) -> str:
    return (
        f"{standout.trait.capitalize()} {standout.name} fails more than its peers: "
        f"{standout.failures:,} failures, where their rate would give {_expected(standout)}."
    )


def _expected(standout: Standout) -> str:
    return f"{standout.expected:,.{1 if standout.expected < 10 else 0}f}"


def _row(standout: Standout) -> StandoutRow:
    ratio = f"{standout.failures / standout.expected:,.1f}×" if standout.expected else "–"
    shared = [f"{trait} {name}" for trait, name in standout.overlaps]
    return StandoutRow(
        standout.trait.capitalize(),
        standout.name,
        standout.in_service,
        standout.failures,
        _expected(standout),
        ratio,
        f"Its failures also make {first_few(shared)} look bad." if shared else None,
    )


def _worth_showing(review: Review, trait: Trait) -> Sequence[Rate]:
    rates = review.rates[trait]
    if trait == "firmware":
        # A model's only firmware would repeat the model's own line.
        versions = Counter(rate.name.rpartition(", ")[0] for rate in rates)
        return [rate for rate in rates if versions[rate.name.rpartition(", ")[0]] > 1]
    return rates if len(rates) > 1 or trait == "drive model" else ()


def _rate_table(
    trait: Trait, rates: Sequence[Rate], named: set[tuple[Trait, str]]
) -> RateTable | None:
    if trait != "age band":
        rates = sorted(rates, key=lambda rate: -rate.failures * ((trait, rate.name) in named))
    shown = rates[: _ROWS[trait]]
    # Among many places one is always the worst, and to print it would suggest a finding.
    if not shown or (trait in ("rack", "enclosure") and all(t != trait for t, _ in named)):
        return None
    # A few disks with a wild rate must not squeeze the others against the axis.
    firmest = max((rate.low for rate in shown if rate.disk_years >= _YEARS_TO_SET_SCALE), default=0)
    highest = min(max(rate.high for rate in shown), max(2 * firmest, 0.05))
    top = ceil(100 * highest) / 100
    rows = tuple(
        RateRow(
            rate.name,
            (trait, rate.name) in named,
            rate.in_service,
            round(rate.disk_years),
            rate.failures,
            Estimate(f"{rate.rate:.1%}", f"{100 * rate.low:.1f} to {100 * rate.high:.1f}"),
            interval(rate.low, rate.rate, rate.high, top, "Interval"),
        )
        for rate in shown
    )
    return RateTable(trait, f"0 to {top:.0%}", rows, len(rates) - len(shown))
