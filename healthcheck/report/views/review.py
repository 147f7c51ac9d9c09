"""The view of the fleet review, which its PDF, its HTML and the dashboard's page are made from."""

from dataclasses import dataclass
from datetime import date
from typing import Literal

from healthcheck.charts.canvas import Size
from healthcheck.report.contents import Report
from healthcheck.report.views.benefit import HelpView, help_view
from healthcheck.report.views.budget import BudgetView, budget_view
from healthcheck.report.views.claims import ClaimsView, claims_view
from healthcheck.report.views.standouts import StandoutsView, standouts_view
from healthcheck.report.views.trends import Panel, pulse_panels
from healthcheck.report.views.troubles import CoverageLine, coverage_line
from healthcheck.report.views.trust import TrustView, trust_view
from healthcheck.review.answers import Review


@dataclass(frozen=True, slots=True)
class Question:
    """One of the review's questions, with its short answer.

    The template for its section is `review/_NAME.html`.
    """

    name: Literal["standouts", "budget", "claims", "help", "trust"]
    text: str
    answer: str


@dataclass(frozen=True, slots=True)
class ReviewView:
    """The fleet review.

    `doubt` is a warning if the data is stale or incomplete, and is otherwise none. `pulse` has the
    charts of the fleet by week.
    """

    as_of: date
    scope: str
    simulated: bool
    doubt: str | None
    coverage: CoverageLine
    questions: tuple[Question, ...]
    pulse: tuple[Panel, ...]
    standouts: StandoutsView
    budget: BudgetView
    claims: ClaimsView
    help: HelpView
    trust: TrustView


def review_view(report: Report, review: Review, size: Size) -> ReviewView:
    standouts, budget = standouts_view(review), budget_view(report, review)
    claims = claims_view(report, review.cases, any_known=review.warranties > 0)
    helped = help_view(report, review.benefit)
    trust = trust_view(review.trust, report.plan.run.card)
    return ReviewView(
        as_of=report.as_of,
        scope=str(report.scope),
        simulated=report.simulated,
        doubt=report.doubt,
        coverage=coverage_line(report.coverage, report.limits),
        questions=(
            Question("standouts", "Which disks fail more than their peers?", standouts.answer),
            Question("budget", "What will the next 12 months take?", budget.answer),
            Question("claims", "What can we claim?", claims.answer),
            Question("help", "Has it helped?", helped.answer),
            Question("trust", "How far can I trust it?", trust.answer),
        ),
        pulse=pulse_panels(report.pulse, size),
        standouts=standouts,
        budget=budget,
        claims=claims,
        help=helped,
        trust=trust,
    )
