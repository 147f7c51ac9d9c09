"""Views of the fleet as a whole: its headline figures, its spares, and how it was judged."""

from collections.abc import Sequence
from dataclasses import dataclass

from healthcheck.plan.concerns import URGENT_RISK
from healthcheck.plan.selection import BETWEEN_REPORTS, LOYALTY
from healthcheck.plan.spares import Need, Spares
from healthcheck.report.contents import Report
from healthcheck.report.situation import Situation
from healthcheck.words import chance, count, series, share


@dataclass(frozen=True, slots=True)
class Headline:
    """A large figure with its caption. `path` leads to the dashboard's page about it."""

    figure: str
    caption: str
    path: str


@dataclass(frozen=True, slots=True)
class Estimate:
    """A best guess and its interval, such as "12" and "8 to 17"."""

    value: str
    interval: str


@dataclass(frozen=True, slots=True)
class SparesRow:
    """The spares that one kind of disk will need.

    `listed` disks are already due for a swap. `stock` is none if nobody has counted it. `shortfall`
    is the number to order.
    """

    label: str
    in_service: int
    listed: int
    in_30_days: Estimate
    in_90_days: Estimate
    stock: int | None
    on_order: int
    shortfall: int


@dataclass(frozen=True, slots=True)
class SparesTable:
    """The spares needed, by kind of disk.

    It is `stocked` if the stock of any kind has been counted. `short` has the rows with a
    shortfall.
    """

    rows: tuple[SparesRow, ...]
    stocked: bool
    short: tuple[SparesRow, ...]


@dataclass(frozen=True, slots=True)
class MethodNotes:
    """How the advice was reached.

    `rules` are paragraphs on how disks are chosen, and `model` are sentences on the failure model.
    Always print the `warnings`. `roughness` completes "Each risk is ..." while the percentages are
    only approximate, and is otherwise none.
    """

    rules: tuple[str, ...]
    model: tuple[str, ...]
    warnings: tuple[str, ...]
    roughness: str | None


def headlines(report: Report) -> tuple[Headline, ...]:
    """None at all when nothing is fresh, since each would pass for good news."""
    coverage, work = report.coverage, report.work
    if not coverage.fresh:
        return ()
    safe = sum(action.safety.answer == "safe" for action in work)
    swaps = "to replace" + f", {safe:,} safe to pull" * bool(work)
    swaps += f"; {len(report.backlog):,} in backlog" * bool(report.backlog)
    exposed, groups = f"{len(report.exposures):,}", "exposed RAID groups"
    if len(report.exposures) == 1:
        groups = "exposed RAID group"
    elif not (report.raid_known or report.exposures):
        exposed, groups = "?", f"{groups}: no RAID state is known"
    read = f"of {count(coverage.expected, 'disk')} read at the latest attempt"
    expected = f"{report.expected_failures:,.0f}" if report.expected_failures >= 1 else "<1"
    return (
        Headline(f"{len(work):,}", swaps, "/work"),
        Headline(exposed, groups, "/work?list=findings"),
        Headline(
            share(coverage.current, coverage.expected),
            "; ".join([read, *report.limits]),
            "/collection",
        ),
        Headline(expected, "failures expected in 30 days if nothing is swapped", "/model"),
    )


def estimate(need: Need) -> Estimate:
    return Estimate(f"{need.expected:,.0f}", f"{need.low:,} to {need.high:,}")


def spares_table(spares: Sequence[Spares]) -> SparesTable | None:
    rows = tuple(
        SparesRow(
            kind.label,
            kind.in_service,
            kind.listed,
            estimate(kind.in_30_days),
            estimate(kind.in_90_days),
            kind.stock,
            kind.on_order,
            kind.shortfall,
        )
        for kind in spares
    )
    stocked = any(row.stock is not None for row in rows)
    return SparesTable(rows, stocked, tuple(r for r in rows if r.shortfall)) if rows else None


def roughness(report: Situation) -> str | None:
    card = report.plan.run.card
    return card.roughness if card else None


def method_notes(report: Report) -> MethodNotes:
    card, ratio = report.plan.run.card, report.plan.settings.plan.cost_ratio
    rules = [
        "“Failed” is observed: the drive, the RAID layer or a person said so, or the disk stopped "
        "answering and nothing else explains it. “At risk” is a forecast or a stated rule.",
        f"A disk is listed when its chance of failing within 30 days reaches {chance(1 / ratio)}, "
        f"because one failure is taken to cost as much as {ratio:g} planned swaps. To join the "
        f"list between two reports, it must reach {100 * BETWEEN_REPORTS / ratio:.3g}%. It stays "
        f"listed until it falls below {100 / ratio / LOYALTY:.3g}%. "
        f"A week has room for {count(report.capacity, 'preventive swap')}. Failed disks do not "
        "count against that, nor do urgent ones, such as those with a risk of "
        f"{chance(URGENT_RISK)} or more.",
    ]
    if methods := [f"{name} {number:,}" for name, number in report.judged.methods.items()]:
        rules.append(
            f"Disks by the method that judged them: {series(methods)}. For spares and groups, a "
            "disk with no forecast counts at the observed or assumed rate for its kind."
        )
    return MethodNotes(
        tuple(rules), card.summary if card else (), card.warnings if card else (), roughness(report)
    )
