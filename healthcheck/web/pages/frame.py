"""What surrounds every page, and the small pieces that several pages use."""

from collections.abc import Iterator
from dataclasses import dataclass
from urllib.parse import quote, urlencode

from flask import g, get_flashed_messages, request
from flask_wtf.csrf import generate_csrf

from healthcheck import clock
from healthcheck.clock import stamp
from healthcheck.plan.entries import DEFERRAL_DAYS, MAX_REASON_LENGTH
from healthcheck.report.views.outlook import roughness
from healthcheck.report.views.troubles import CoverageLine, coverage_line
from healthcheck.store import events
from healthcheck.web import editions
from healthcheck.web.context import reader, shared, view
from healthcheck.web.listing import Page

_UNDO_SHOWN_FOR, _UNDOS_SHOWN = 15 * 60, 2
_MENU = {
    "/": "Overview",
    "/work": "Work",
    "/arrays": "Arrays",
    "/disks": "Disks",
    "/reports": "Reports",
    "/review": "Review",
    "/model": "Model",
    "/collection": "Collection",
}


@dataclass(frozen=True, slots=True)
class Link:
    """A link, a tab or a form's option. It is `current` if it is the one shown or chosen."""

    text: str
    target: str
    current: bool = False


@dataclass(frozen=True, slots=True)
class Fact:
    """A label and its value. A `bad` one needs attention."""

    label: str
    text: str
    bad: bool = False


@dataclass(frozen=True, slots=True)
class Banner:
    """A warning: a bold `lead`, which may be blank, then its `text` and a `link` to read more."""

    lead: str
    text: str
    link: Link | None = None


@dataclass(frozen=True, slots=True)
class Flash:
    """A message on what the last form did. If that can be undone, `entry` is its number."""

    text: str
    warning: bool
    entry: int | None


@dataclass(frozen=True, slots=True)
class Pager:
    """The page number within a long list, and the addresses of the pages on either side."""

    text: str
    previous: str | None
    next: str | None


@dataclass(frozen=True, slots=True)
class Visitor:
    """Who is signed in. Only an `operator` may record anything."""

    name: str
    operator: bool
    can_sign_out: bool


@dataclass(frozen=True, slots=True)
class Edition:
    """How up to date a page is.

    An open page regularly fetches the address `source`. If the answer no longer matches `id`, the
    page marks itself as out of date. It asks more often while it is not `settled`, because a change
    is then expected. `roughness` completes "Each risk is ..." while the percentages are only
    approximate, and is otherwise none.
    """

    id: str
    source: str
    settled: bool
    as_of: str
    coverage: CoverageLine
    roughness: str | None
    banners: tuple[Banner, ...]
    flashes: tuple[Flash, ...]


@dataclass(frozen=True, slots=True)
class Frame:
    """What every page has. `here` is its own address, and each form must send `csrf_token`.

    An entry's text may have `longest_reason` characters, and a deferral lasts `deferral_days`.
    """

    here: str
    csrf_token: str
    simulated: bool
    visitor: Visitor | None
    menu: tuple[Link, ...]
    longest_reason: int = MAX_REASON_LENGTH
    deferral_days: int = DEFERRAL_DAYS


@dataclass(frozen=True, slots=True)
class ErrorPage:
    """A request that could not be answered."""

    status: int
    title: str
    text: str


@dataclass(frozen=True, slots=True)
class LoginPage:
    """The sign-in form, and what was wrong with the last attempt.

    While nobody can sign in, `first_user` is the command that adds someone.
    """

    problem: str | None
    name: str
    first_user: str | None


def amend(**changes: object) -> str:
    """This page's address with some of its query changed."""
    query = {name: value for name, value in {**request.args, **changes}.items() if value}
    return f"{quote(request.path)}?{urlencode(query)}"


def pager(found: Page) -> Pager | None:
    number, last = found.number, found.last
    if number == last == 1:
        return None
    return Pager(
        f"Page {number:,} of {last:,}",
        amend(page=number - 1) if number > 1 else None,
        amend(page=number + 1) if number < last else None,
    )


def frame() -> Frame:
    caller, section = g.get("caller"), "/" + request.path.split("/")[1]
    return Frame(
        here=amend(),
        csrf_token=generate_csrf(),
        simulated=shared().snapshots.latest.report.simulated,
        visitor=caller and Visitor(caller.name, caller.role == "operator", bool(caller.id)),
        menu=tuple(Link(title, path, path == section) for path, title in _MENU.items()),
    )


def edition() -> Edition:
    report, (watching, number) = view().report, editions.followed()
    # A page that is read from the database owes nothing to the report in memory.
    direct = watching == "store"
    flashed = dict.fromkeys(map(tuple, get_flashed_messages(with_categories=True)))
    said = (Flash(text, category == "warning", None) for category, text in flashed)
    return Edition(
        id=number,
        source=f"/edition?of={watching}",
        settled=direct or (view().current and not shared().polls.running),
        as_of=stamp(clock.now() if direct else report.plan.fleet.moment),
        coverage=coverage_line(report.coverage, report.limits),
        roughness=roughness(report),
        banners=() if direct else tuple(_doubts()),
        flashes=(*said, *(() if direct else _own_entries())),
    )


def _doubts() -> Iterator[Banner]:
    now, report = view(), view().report
    if not now.current:
        as_of, trouble = stamp(report.plan.fleet.moment), shared().snapshots.trouble
        outlook = f"It cannot be renewed: {trouble}" if trouble else "It is being renewed."
        shows = f"It shows the fleet at {as_of}, and calls nothing safe. {outlook}"
        yield Banner("This page is out of date.", shows)
    elif not now.snapshot.scored:
        unscored = "The latest changes are not scored yet, so a disk at risk may be missing here."
        yield Banner("", unscored)
    if report.doubt and request.path != "/":
        yield Banner("", report.doubt, Link("See collection", "/collection"))


def _own_entries() -> Iterator[Flash]:
    """Read from the ledger, so that Undo outlasts a reload."""
    if g.caller.role == "operator":
        disks = view().report.plan.fleet.disks
        made = events.made_by(reader(), g.caller.name, clock.now() - _UNDO_SHOWN_FOR)
        for entry in made[::-1][:_UNDOS_SHOWN]:
            if disk := disks.get(entry.disk_id):
                yield Flash(
                    f"{disk.last.serial[:120]} is recorded as {entry.kind}.", False, entry.id
                )
