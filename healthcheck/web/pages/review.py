"""The views of the review page and the model page."""

from dataclasses import dataclass

from healthcheck.charts.canvas import SCREEN
from healthcheck.report.contents import Report
from healthcheck.report.review_files import TABLES
from healthcheck.report.views.outlook import MethodNotes, method_notes
from healthcheck.report.views.review import ReviewView, review_view
from healthcheck.report.views.trust import TrustView, trust_view
from healthcheck.review.answers import Review
from healthcheck.store.followups import RESULTS, TOPICS, WITHDRAWN
from healthcheck.web.pages.frame import Link


@dataclass(frozen=True, slots=True)
class ReviewPage:
    """The fleet review, with links to its `files`.

    `results` are the options of the form that records a claim or a test of a pulled disk.
    """

    review: ReviewView
    files: tuple[Link, ...]
    results: tuple[Link, ...]


@dataclass(frozen=True, slots=True)
class ModelPage:
    """How far the risks can be trusted, and how they were reached."""

    trust: TrustView
    method: MethodNotes
    gaps: tuple[str, ...]


def review_page(report: Report, review: Review) -> ReviewPage:
    files = (Link(name, f"/review/{name}") for name in ("review.pdf", "review.html", *TABLES))
    results = (
        Link(
            f"{TOPICS[topic].capitalize()}: {'take it back' if result == WITHDRAWN else result}",
            f"{topic}:{result}",
        )
        for topic in RESULTS
        for result in RESULTS[topic]
    )
    return ReviewPage(review_view(report, review, SCREEN), tuple(files), tuple(results))


def model_page(report: Report, review: Review) -> ModelPage:
    trust = trust_view(review.trust, report.plan.run.card)
    return ModelPage(trust, method_notes(report), report.gaps)
