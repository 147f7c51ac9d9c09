"""Views of how far the risks can be trusted."""

from dataclasses import dataclass
from typing import Literal

from markupsafe import Markup

from healthcheck.charts.estimates import BandResult, calibration
from healthcheck.report.views.outlook import Estimate
from healthcheck.review.trust import RISKY, Reckoning, Trust, reckon
from healthcheck.store.model_card import ModelCard
from healthcheck.words import chance, count

_ORDER_IS_FIRMER = "Trust the order of the disks more than their percentages."


@dataclass(frozen=True, slots=True)
class BandRow:
    """The forecasts in one band of risk, beside what happened.

    `predicted` is their average risk, and `observed` is the share that failed within 30 days.
    """

    band: str
    forecasts: int
    failures: int
    predicted: str
    observed: Estimate


@dataclass(frozen=True, slots=True)
class TrustView:
    """How far the risks can be trusted.

    `answer` is the summary, and `grounds` are the paragraphs that support it. `tone` is `act` if
    the risks have held, `alert` if they were badly off, and `stale` if it is too early to tell.
    """

    tone: Literal["act", "alert", "stale"]
    answer: str
    grounds: tuple[str, ...]
    plot: Markup | None
    bands: tuple[BandRow, ...]


def trust_view(trust: Trust | None, card: ModelCard | None) -> TrustView:
    learned = _learned(card)
    if trust is None:
        answer = (
            "Not tested here yet: no forecast has been checked against a failure at this site. "
            + _ORDER_IS_FIRMER
        )
        return TrustView("stale", answer, learned, None, ())
    overall, risky = trust.overall, trust.risky
    whose = (
        "the risks of issued weeks"
        if trust.issued
        else "the risks for weeks that the model had not seen"
    )
    grounds = [
        f"This rests on {count(trust.failures, 'failure')} and {whose}, from "
        f"{trust.first_day} to {trust.last_day}. Over all disks we gave a risk of "
        f"{_percent(overall.predicted)}, and {_percent(overall.observed)} failed within 30 days."
    ]
    if risky and trust.failures:
        grounds.append(
            f"Where we gave {RISKY:.0%} or more, the average was {_percent(risky.predicted)}, and "
            f"{_percent(risky.observed)} failed. Those disks had {trust.foreseen:.0%} of the "
            "failures. The rest came with less warning, or none."
        )
    rows, outcomes = [], []
    for band in trust.bands:
        found = reckon([band], trust.failures)
        said = f"We gave {_percent(found.predicted)}, and {_percent(found.observed)} failed"
        outcomes.append(BandResult(found.predicted, found.observed, found.low, found.high, said))
        observed = Estimate(
            _percent(found.observed), f"{_percent(found.low)} to {_percent(found.high)}"
        )
        name = f"{100 * band.lowest:g}% to {100 * band.highest:g}%"
        rows.append(
            BandRow(name, round(band.forecasts), band.failures, _percent(found.predicted), observed)
        )
    plot = calibration(outcomes, "Calibration: the risk that we gave against the share that failed")
    return TrustView(*_verdict(overall, risky), (*grounds, *learned), plot, tuple(rows))


def _verdict(
    overall: Reckoning, risky: Reckoning | None
) -> tuple[Literal["act", "alert", "stale"], str]:
    for which, found in (("risks of the worst disks", risky), ("risks as a whole", overall)):
        if found and found.grade in ("too high", "too low"):
            return "alert", (
                f"Badly off: the {which} have been far {found.grade}. We gave "
                f"{_percent(found.predicted)}, and {_percent(found.observed)} failed. "
                + _ORDER_IS_FIRMER
            )
    if overall.grade == "untested":
        return "stale", (
            f"Too early to tell: only {count(overall.failures, 'failure')} could test the risks. "
            + _ORDER_IS_FIRMER
        )
    came = 10 * overall.observed / overall.predicted
    answer = (
        f"The risks have held within a factor of two: for every 10 failures that we forecast, "
        f"{came:.0f} came. That rests on {count(overall.failures, 'failure')}."
    )
    return "act", answer


def _learned(card: ModelCard | None) -> tuple[str, ...]:
    if card is None or not card.kinds:
        return ()
    own = sum(
        kind.failures for kind in card.kinds.values() if kind.method not in ("rules", "starter")
    )
    methods = {kind.method for kind in card.kinds.values()}
    if methods == {"rules"}:
        return ("All disks here are judged by stated rules, which give no percentage.",)
    starter = f"{card.starter['failures']:,} failures at other sites"
    if own:
        return (f"The model learned from {starter}, and then from {own:,} at this one.",)
    return (f"The model in use learned from {starter}, and from none at this one.",)


def _percent(share: float) -> str:
    return f"{share:.2%}" if 0 < share < 0.01 else chance(share) if share else "0%"
