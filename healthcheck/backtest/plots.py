"""A backtest as one self-contained HTML page with four plots."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from markupsafe import Markup
from numpy.typing import ArrayLike

from healthcheck.backtest.replay import OURS, PAPER
from healthcheck.backtest.results import Backtest, ResultTable
from healthcheck.config.plan import ReportSettings
from healthcheck.numeric import Floats
from healthcheck.templating.engine import Templates
from healthcheck.templating.samples import Catalogue

_LEAD_DAYS = 90
_WIDTH, _HEIGHT = 370, 240
# Each tool has a colour, a dash and a letter, so the plots also read in greyscale.
_STYLES = (
    ("#0b5cad", "none"),
    ("#b3541e", "7 3"),
    ("#1b7f5c", "2 3"),
    ("#7a4fa3", "9 3 2 3"),
    ("#59636e", "4 4"),
    ("#b8c0c8", "none"),
)


@dataclass(frozen=True)
class Axis:
    label: str
    ticks: Sequence[float]
    percent: bool = False
    log: bool = False

    def place(self, values: ArrayLike) -> Floats:
        """From 0 at the first tick to 1 at the last."""
        scale = np.log if self.log else np.asarray
        ends = np.array([self.ticks[0], self.ticks[-1]])
        return np.asarray(np.interp(scale(np.clip(values, *ends)), scale(ends), (0, 1)))

    def text(self, tick: float) -> str:
        return f"{tick * 100:g}%" if self.percent else f"{tick:,g}"


@dataclass(frozen=True)
class Mark:
    """A line through the points, or a dot at each. `style` is the tool's position in the legend."""

    style: int
    x: ArrayLike
    y: ArrayLike
    dots: bool = False
    labels: Sequence[str] = ()


@dataclass(frozen=True)
class Plot:
    title: str
    note: str
    x: Axis
    y: Axis
    marks: Sequence[Mark]


@dataclass(frozen=True, slots=True)
class Drawing:
    """A plot, or one tool's line in the legend."""

    title: str
    note: str
    chart: Markup


@dataclass(frozen=True, slots=True)
class BacktestView:
    """A backtest: what was replayed, its tables, and its plots with their legend."""

    lines: tuple[str, ...]
    tables: tuple[ResultTable, ...]
    legend: tuple[Drawing, ...]
    plots: tuple[Drawing, ...]


CATALOGUE: Catalogue = {"backtest.html": {"backtest": BacktestView}}


def page(backtest: Backtest, settings: ReportSettings) -> str:
    names = list(backtest.policies)
    plots = tuple(Drawing(plot.title, plot.note, _draw(plot, names)) for plot in _plots(backtest))
    key = Markup('<svg width="64" height="16" aria-hidden="true">{}{}</svg>')
    legend = tuple(
        Drawing(name, "", key.format(_line(style, [(0, 8), (44, 8)]), _dot(style, name, 55, 8)))
        for style, name in enumerate(names if plots else ())
    )
    view = BacktestView(tuple(backtest.lines), tuple(backtest.tables), legend, plots)
    return Templates(settings).render("backtest.html", {"backtest": view})


def _draw(plot: Plot, names: Sequence[str]) -> Markup:
    grid = Markup('<path d="{}" stroke="#e6eaee"/>')
    shapes = [
        _text(plot.x.label, _WIDTH / 2, _HEIGHT + 38),
        Markup('<text transform="translate(-53 120) rotate(-90)">{}</text>').format(plot.y.label),
    ]
    for tick in plot.x.ticks:
        x = float(plot.x.place(tick)) * _WIDTH
        shapes += [grid.format(f"M{x:.1f} 0V{_HEIGHT}"), _text(plot.x.text(tick), x, _HEIGHT + 17)]
    for tick in plot.y.ticks:
        y = (1 - float(plot.y.place(tick))) * _HEIGHT
        shapes += [grid.format(f"M0 {y:.1f}H{_WIDTH}"), _text(plot.y.text(tick), -8, y + 4, "end")]
    for mark in plot.marks:
        across, up = plot.x.place(mark.x) * _WIDTH, (1 - plot.y.place(mark.y)) * _HEIGHT
        points = list(zip(across, up, strict=True))
        if mark.dots:
            shapes += [_dot(mark.style, names[mark.style], x, y) for x, y in points]
        else:
            shapes.append(_line(mark.style, points))
        shapes += [_text(t, x - 10, y - 8) for t, (x, y) in zip(mark.labels, points, strict=False)]
    frame = Markup('<svg viewBox="-66 -14 460 300" role="img" aria-label="{}">{}</svg>')
    return frame.format(plot.title, Markup().join(shapes))


def _text(words: str, x: float, y: float, kind: str = "") -> Markup:
    return Markup('<text x="{:.1f}" y="{:.1f}" class="{}">{}</text>').format(x, y, kind, words)


def _line(style: int, points: Sequence[tuple[float, float]]) -> Markup:
    return Markup(
        '<polyline points="{}" fill="none" stroke="{}" stroke-width="2" stroke-dasharray="{}"/>'
    ).format(" ".join(f"{x:.1f},{y:.1f}" for x, y in points), *_STYLES[style % len(_STYLES)])


def _dot(style: int, tool: str, x: float, y: float) -> Markup:
    circle = Markup('<circle cx="{:.1f}" cy="{:.1f}" r="7" fill="{}"/>')
    letter = _text(tool.split()[-1][0], x, y + 3, "letter")
    return circle.format(x, y, _STYLES[style % len(_STYLES)][0]) + letter


def _plots(backtest: Backtest) -> Iterator[Plot]:
    if not backtest.failures:
        return
    style = {name: at for at, name in enumerate(backtest.policies)}
    policies, rankings = backtest.policies.items(), backtest.rankings.items()
    shares = np.linspace(0, 1, 5).tolist()
    caught = Axis("Share of failures pre-empted", shares, percent=True)
    curve = backtest.by_cost_ratio
    # The paper's method swaps so many disks that the others would shrink to one spot beside it.
    rivals = {name: policy for name, policy in policies if name != PAPER}
    every = [*rivals.values(), *curve.values()]
    yield Plot(
        "Swaps and failures pre-empted",
        "A dot is a tool as it really runs. The line is our plan, with each cost_ratio beside it.",
        Axis("Swaps", _ticks(max(policy.swaps for policy in every))),
        Axis("Failures pre-empted", _ticks(max(len(policy.lead_days) for policy in every))),
        [
            Mark(
                style[OURS],
                [policy.swaps for policy in curve.values()],
                [len(policy.lead_days) for policy in curve.values()],
                labels=[f"{ratio:g}" for ratio in curve],
            ),
            *(Mark(style[n], [p.swaps], [len(p.lead_days)], dots=True) for n, p in rivals.items()),
        ],
    )
    days = np.arange(_LEAD_DAYS + 1)
    yield Plot(
        "Lead time",
        "Failures whose disk was swapped at least this long before.",
        Axis("Days of warning", range(0, _LEAD_DAYS + 1, 30)),
        caught,
        [
            Mark(style[name], days, (policy.lead_days >= days[:, None]).sum(1) / backtest.failures)
            for name, policy in policies
        ],
    )
    if OURS not in backtest.rankings:
        return
    yield Plot(
        "Precision and recall",
        "Over disk-weeks, for failure within 30 days.",
        Axis("Recall", shares, percent=True),
        Axis("Precision", shares, percent=True),
        [Mark(style[name], *ranking.precision_curve) for name, ranking in rankings],
    )
    bands, rates = backtest.rankings[OURS].bands, (0.0001, 0.001, 0.01, 0.1, 1)
    yield Plot(
        "Calibration",
        "Bands of risk. On the diagonal, forecast and fact agree.",
        Axis("Predicted", rates, percent=True, log=True),
        Axis("Observed", rates, percent=True, log=True),
        [
            Mark(-1, rates, rates),
            *(Mark(0, [band.predicted] * 2, band.observed[1:]) for band in bands),
            Mark(0, [b.predicted for b in bands], [b.observed.value for b in bands], dots=True),
        ],
    )


def _ticks(most: int) -> range:
    """From zero to at least `most`, in at most five round steps."""
    step = next(s * 10**power for power in range(9) for s in (1, 2, 5) if 5 * s * 10**power >= most)
    return range(0, max(most, 1) + step, step)
