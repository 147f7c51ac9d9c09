"""The view of the list of disks."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from collectors.counters import COUNTERS
from healthcheck.report.records import Record
from healthcheck.web.listing import FILTERS, LISTED_COUNTERS, DiskIndex, Page, unforecast
from healthcheck.web.pages.frame import Fact, Link, Pager, amend, pager
from healthcheck.words import chance, series

_TEXT_COLUMNS = {"serial": "Disk", "array": "Where", "state": "State"}
_NUMBER_COLUMNS = {"risk": "30-day risk"} | {n: COUNTERS[n].title_for() for n in LISTED_COUNTERS}


@dataclass(frozen=True, slots=True)
class Choice:
    """A drop-down list in a form. The `target` of each option is the value to send."""

    name: str
    label: str
    options: tuple[Link, ...]


@dataclass(frozen=True, slots=True)
class DiskRow:
    """A row of the list of disks.

    `advice` names the list that it is on, if any. `numbers` are its risk and its counters.
    """

    serial: str
    model: str
    array: str
    bay: str
    bay_in_doubt: bool
    state: str
    bad: bool
    advice: str | None
    watched: bool
    numbers: tuple[Fact, ...]


@dataclass(frozen=True, slots=True)
class DisksPage:
    """One page of the list of disks.

    `total` counts the disks that match, and `empty` is what to say if none does. Each column's link
    sorts the list by that column.
    """

    total: int
    empty: str
    search: str
    choices: tuple[Choice, ...]
    text_columns: tuple[Link, ...]
    number_columns: tuple[Link, ...]
    rows: tuple[DiskRow, ...]
    pager: Pager | None


def disks_page(index: DiskIndex, found: Page, query: Mapping[str, str]) -> DisksPage:
    sort = query.get("sort", "")

    def choice(name: str, label: str, options: Mapping[str, str]) -> Choice:
        links = (Link(text, value, value == query.get(name, "")) for value, text in options.items())
        return Choice(name, label, tuple(links))

    def column(name: str, title: str, first: str, second: str) -> Link:
        arrow = {name: " ↑", f"-{name}": " ↓"}.get(sort, "")
        address = amend(sort=second if sort == first else first, page=None)
        return Link(title + arrow, address, bool(arrow))

    def values(name: str) -> Iterable[str]:
        """With the one that was asked for, so that the form never hides a filter."""
        return filter(None, [*index.choices(name), query.get(name)])

    search = query.get("q", "")
    asked = [repr(search)] if search else []
    asked += [f"{name} {query[name]!r}" for name in FILTERS if query.get(name)]
    orders = {"": "Most urgent"}
    for name, title in (_TEXT_COLUMNS | _NUMBER_COLUMNS).items():
        orders |= {name: f"{title} ↑", f"-{name}": f"{title} ↓"}
    filters = (
        choice(name, name.capitalize(), {"": "Any"} | {v: v for v in values(name)})
        for name in FILTERS
    )
    return DisksPage(
        total=found.total,
        empty=f"No disk matches {series(asked)}." if asked else "No disk is known yet.",
        search=search,
        choices=(*filters, choice("sort", "Sort", orders)),
        text_columns=tuple(column(n, title, n, f"-{n}") for n, title in _TEXT_COLUMNS.items()),
        number_columns=tuple(column(n, title, f"-{n}", n) for n, title in _NUMBER_COLUMNS.items()),
        rows=tuple(map(_disk_row, found.rows)),
        pager=pager(found),
    )


def _disk_row(record: Record) -> DiskRow:
    in_doubt = bool(record["in_service"] and record["location_conflict"])
    bay = ", ".join(
        filter(None, [record["enclosure"], record["slot"] and f"slot {record['slot']}"])
    )

    def number(name: str) -> str:
        value = record[name]
        if name == "risk" and (word := unforecast(record)):
            return word
        return "" if value is None else chance(value) if name == "risk" else f"{value:,}"

    return DiskRow(
        serial=record["serial"],
        model=record["model"],
        array=record["array"],
        bay="slot in doubt" if in_doubt else bay if record["in_service"] else "out of service",
        bay_in_doubt=in_doubt,
        state=record["state"],
        bad=record["state"] in ("failed", "missing", "stale"),
        advice=record["advice"],
        watched=record["advice"] == "watch",
        numbers=tuple(Fact(title, number(name)) for name, title in _NUMBER_COLUMNS.items()),
    )
