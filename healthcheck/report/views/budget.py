"""Views of what the next twelve months will take."""

from dataclasses import dataclass

from markupsafe import Markup

from healthcheck.charts.estimates import bar
from healthcheck.clock import to_date
from healthcheck.plan.spares import Need
from healthcheck.report.contents import Report
from healthcheck.report.views.outlook import Estimate, estimate
from healthcheck.report.views.swaps import DiskLabel, disk_label
from healthcheck.review.answers import Review
from healthcheck.review.budget import Demand
from healthcheck.words import count


@dataclass(frozen=True, slots=True)
class DemandRow:
    """The disks that one kind of disk, or one site, will need in the next 12 months.

    `disks` is the sum of those `listed` now, the expected `failures`, further preventive `swaps`
    and SSDs that will be `worn` out. `covered` of them are replaced under warranty. `money` is the
    cost of the others, or none if no price is known. `total` marks the row that adds up the rest.
    """

    name: str
    total: bool
    in_service: int
    listed: int
    failures: int
    swaps: int
    worn: int
    disks: Estimate
    covered: int
    money: Estimate | None


@dataclass(frozen=True, slots=True)
class DemandTable:
    """One table of the budget.

    `by` is "kind" or "site". It is `priced` if any row has a cost.
    """

    by: str
    priced: bool
    rows: tuple[DemandRow, ...]


@dataclass(frozen=True, slots=True)
class WearBand:
    """The number of SSDs that have `used` this share of their rated life, with a bar for it."""

    used: str
    disks: int
    chart: Markup


@dataclass(frozen=True, slots=True)
class WornRow:
    """One of the most worn SSDs.

    `used` is the share of its rated life. `wears_out` is a date, "now" or "unknown".
    """

    disk: DiskLabel
    used: str
    wears_out: str


@dataclass(frozen=True, slots=True)
class BudgetView:
    """The review's section on the next 12 months.

    `answer` is its summary, and `money_title` is the heading of the cost column. `stock` is a
    sentence on the spares in stock, or none if they were not counted.
    """

    answer: str
    money_title: str
    tables: tuple[DemandTable, ...]
    stock: str | None
    wear: tuple[WearBand, ...]
    most_worn: tuple[WornRow, ...]


def budget_view(report: Report, review: Review) -> BudgetView:
    fleet, budget, currency = report.plan.fleet, review.budget, report.plan.settings.report.currency
    answer, tables = "No disk has a current reading, so there is no forecast.", []
    if budget:
        answer, priced = _answer(budget.total, currency), budget.total.money is not None
        kinds = [_row(demand.kind or "", demand) for demand in budget.by_kind]
        total = [_row("All", budget.total, total=True)] * (len(kinds) > 1)
        tables.append(DemandTable("kind", priced, (*kinds, *total)))
        if len(budget.by_site) > 1:
            sites = (_row(demand.site or "No site", demand) for demand in budget.by_site)
            tables.append(DemandTable("site", priced, tuple(sites)))
    stock = None
    if counted := [kind for kind in report.spares if kind.stock is not None]:
        stock = (
            f"These figures do not subtract the "
            f"{count(sum(kind.stock or 0 for kind in counted), 'spare')} in stock or the "
            f"{sum(kind.on_order for kind in counted):,} on order."
        )
    bands, worst = (review.wear.bands, review.wear.most_worn) if review.wear else ((), ())
    most = max((number for _, number in bands), default=0)
    return BudgetView(
        answer,
        f"Cost, {currency}" if currency else "Cost",
        tuple(tables),
        stock,
        tuple(WearBand(used, number, bar(number, most, used)) for used, number in bands),
        tuple(
            WornRow(
                disk_label(disk, fleet.locate(disk)),
                f"{used}%",
                "unknown" if day is None else "now" if day <= fleet.day else str(to_date(day)),
            )
            for disk, used, day in worst
        ),
    )


def _money(amount: float) -> str:
    """With no more digits than a forecast deserves."""
    return f"{float(f'{amount:.3g}'):,.0f}"


def _cost(need: Need) -> Estimate:
    return Estimate(_money(need.expected), f"{_money(need.low)} to {_money(need.high)}")


def _answer(total: Demand, currency: str) -> str:
    disks = estimate(total.disks)
    answer = f"About {count(round(total.disks.expected), 'disk')} ({disks.interval})"
    if covered := round(total.covered):
        answer += f", {covered:,} of them replaced under warranty"
    if total.money is None:
        return f"{answer}. Give a unit_cost in the inventory or under [[stock]] to see the cost."
    cost = _cost(total.money)
    answer += f", costing about {f'{cost.value} {currency}'.strip()} ({cost.interval})."
    if unpriced := round(total.unpriced):
        answer += f" That leaves out {count(unpriced, 'disk')} with no known price."
    return answer


def _row(name: str, demand: Demand, total: bool = False) -> DemandRow:
    return DemandRow(
        name=name,
        total=total,
        in_service=demand.in_service,
        listed=demand.listed,
        failures=round(demand.failures.expected),
        swaps=round(demand.swaps),
        worn=demand.worn,
        disks=estimate(demand.disks),
        covered=round(demand.covered),
        money=_cost(demand.money) if demand.money else None,
    )
