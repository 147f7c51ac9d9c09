"""The views of the archive, of an issued week and of a report made on request."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import date

import orjson

from healthcheck.clock import stamp, to_date, today
from healthcheck.report.contents import Report
from healthcheck.service.requested import STEPS, Request
from healthcheck.store.weeks import Week
from healthcheck.templating.engine import page_path
from healthcheck.web.listing import Page
from healthcheck.web.pages.frame import Link, Pager, pager
from healthcheck.web.pages.work import site_names

_FILES = ("report.pdf", "report.html", "actions.csv", "disks.csv", "report.json")


@dataclass(frozen=True, slots=True)
class WeekRow:
    """An issued week, and the `path` of its page."""

    monday: date
    path: str
    issued: str
    verdict: str


@dataclass(frozen=True, slots=True)
class RequestPage:
    """A report made on request.

    `by` and `at` say who asked for it, and when. While it is being made, `step` says what is
    happening and `progress` goes from 0 to 1. Afterwards, `result` is its verdict, or the reason
    that it `failed`. It is `past` if it shows a day before today.
    """

    path: str
    scope: str
    as_of: date
    by: str
    at: str
    state: str
    past: bool
    step: str | None
    progress: float
    failed: bool
    result: str
    files: tuple[Link, ...]


@dataclass(frozen=True, slots=True)
class ReportsPage:
    """The form that asks for a report, the latest `requests`, and the issued `weeks`.

    `scopes` are the form's options: the whole fleet, a site or an array.
    """

    scopes: tuple[Link, ...]
    today: date
    requests: tuple[RequestPage, ...]
    weeks: tuple[WeekRow, ...]
    pager: Pager | None


@dataclass(frozen=True, slots=True)
class IssuedFile:
    """A file of an issued week, with its SHA-256 hash."""

    link: Link
    digest: str


@dataclass(frozen=True, slots=True)
class WeekPage:
    """An issued week. `altered` names the files that are gone or have changed since."""

    week: WeekRow
    as_of: date
    altered: tuple[str, ...]
    files: tuple[IssuedFile, ...]


def reports_page(
    report: Report, former: Iterable[str], requests: Iterable[Request], weeks: Page
) -> ReportsPage:
    scopes = (
        Link("The whole fleet", ""),
        *(Link(f"Site {name}", f"site:{name}") for name in site_names(report)),
        *(Link(f"Array {array.name}", f"array:{array.name}") for array in report.coverage.arrays),
        *(Link(f"Former array {name}", f"array:{name}") for name in former),
    )
    asked, issued = tuple(map(request_page, requests)), tuple(map(_week_row, weeks.rows))
    return ReportsPage(scopes, report.as_of, asked, issued, pager(weeks))


def request_page(asked: Request) -> RequestPage:
    path = page_path("requests", asked.id)
    number = min(asked.step, len(STEPS) - 1)
    step = f"Step {number + 1} of {len(STEPS)}: {STEPS[number]}"
    return RequestPage(
        path=path,
        scope=str(asked.scope),
        as_of=asked.as_of,
        by=asked.by,
        at=stamp(asked.at),
        state=asked.state,
        past=asked.as_of < today(),
        step={"running": step, "waiting": "Waiting for another report to be made"}.get(asked.state),
        progress=(asked.step + 0.5) / len(STEPS),
        failed=asked.state == "failed",
        result=asked.result,
        files=tuple(Link(name, f"{path}/{name}") for name in _FILES if asked.state == "done"),
    )


def week_page(week: Week, altered: Sequence[str]) -> WeekPage:
    row, hashes = _week_row(week), orjson.loads(week.hashes)
    files = (IssuedFile(Link(name, f"{row.path}/{name}"), hashes[name]) for name in hashes)
    return WeekPage(row, to_date(week.day), tuple(altered), tuple(files))


def _week_row(week: Week) -> WeekRow:
    monday = to_date(week.monday)
    return WeekRow(monday, page_path("reports", str(monday)), stamp(week.issued_at), week.verdict)
