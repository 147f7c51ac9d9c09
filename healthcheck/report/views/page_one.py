"""Which swaps page one has room for, once all that must be said there has been said."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from math import ceil
from typing import TYPE_CHECKING

from healthcheck.report.views.swaps import SwapRow

if TYPE_CHECKING:
    from healthcheck.report.views.weekly import ReportView

_FEWEST, _MOST = 3, 10
# Heights in millimetres and widths in characters, as report.css prints them.
_PAGE = {"A4": 269, "Letter": 251}
_ALWAYS, _BANNER, _PULSE, _TILE_ROW, _SWAP_ROW = 70, 9, 26, 4, 10.5
_VERDICT_LINE, _VERDICT_WIDTH, _LINE, _WIDTH, _SPACING = 5.5, 75, 3.8, 125, 1.6
_NAMED_IN_A_ROW, _BARE_IN_A_ROW = 14, 50


@dataclass(frozen=True, slots=True)
class Mentions:
    """How many items of each list page one names. Up to `dated` silent arrays also get a date."""

    silent: int = 120
    dated: int = 8
    unheard: int = 4
    exposures: int = 4
    pressing: int = 2
    short: int = 6


def first_swaps(view: "ReportView", paper: str) -> tuple[SwapRow, ...]:
    tile_rows = ceil(len(view.tiles) / (_NAMED_IN_A_ROW if view.tiles_named else _BARE_IN_A_ROW))
    used = (
        _ALWAYS
        + _BANNER * (view.simulated + view.past)
        + _VERDICT_LINE * ceil(len(view.verdict) / _VERDICT_WIDTH)
        + sum(_SPACING + _LINE * ceil(length / _WIDTH) for length in _notes(view) if length)
        + (_BANNER + _TILE_ROW * tile_rows) * (len(view.tiles) > 1)
        + _PULSE * bool(view.pulse)
    )
    return _in_turns(view.work, min(max(int((_PAGE[paper] - used) / _SWAP_ROW), _FEWEST), _MOST))


def _notes(view: "ReportView") -> Iterator[int]:
    """About how long each paragraph above the tiles is, as report/_summary.html words it."""
    most = view.mentions
    dated, silent = 40 * (len(view.silent) <= most.dated), view.silent[: most.silent]
    yield sum(len(array.name) + 2 + dated for array in silent) + 50 * bool(silent)
    yield sum(
        len(host.title) + min(len(host.cause), 120) + 8 for host in view.unheard[: most.unheard]
    )
    yield sum(len(e.array + e.group + e.state) + 28 for e in view.exposures[: most.exposures])
    for finding in view.pressing[: most.pressing]:
        conflict = (finding.disk and finding.disk.where.conflict) or ""
        yield len(finding.array + finding.bay + conflict + finding.reason) + 28
    yield len(view.last_week.text) + 18 if view.last_week else 0
    yield 30 * len(view.spares.short[: most.short]) + view.spares.stocked if view.spares else 0
    yield from (len(warning) + 7 for warning in view.method.warnings)
    yield len(view.warranty or "")
    yield sum(map(len, view.standouts))


def _in_turns(work: Sequence[SwapRow], room: int) -> tuple[SwapRow, ...]:
    """One failed disk, one listed by a rule and two forecasts, in turn, until the room is full."""
    taken: Counter[tuple[bool, bool]] = Counter()
    turns = []
    for swap in work:
        kind = swap.risk.failed, swap.risk.forecast
        turns.append((taken[kind] // (1 + swap.risk.forecast), swap.number))
        taken[kind] += 1
    return tuple(work[number - 1] for number in sorted(n for _, n in sorted(turns)[:room]))
