"""Shapes and scales. A chart has no style sheet, so that any page may embed it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from math import floor, log10

import orjson
from markupsafe import Markup

INK, MUTED, FAINT, ACCENT, ALARM = "#1b2733", "#55626f", "#cfd6dd", "#1f5fa8", "#9c1f1f"
TINT = "#e2e6eb"
_FONTS = "Inter, Segoe UI, Helvetica, Arial, DejaVu Sans, Liberation Sans, sans-serif"


@dataclass(frozen=True, slots=True)
class Size:
    """In the chart's own units. A `touchable` one carries its values, for the page's script."""

    width: int
    height: int
    font: float
    touchable: bool = False


CARD, WIDE, SCREEN = Size(170, 62, 8.2), Size(330, 78, 8.2), Size(330, 150, 11, touchable=True)


def svg(
    size: Size, label: str, shapes: Iterable[Markup], values: Sequence[tuple[float, str]] = ()
) -> Markup:
    """`values` are (x, words to show when that position is tapped), from left to right."""
    data = Markup()
    if size.touchable and values:
        points = orjson.dumps([(round(x, 1), words) for x, words in values]).decode()
        data = Markup(' data-values="{}"').format(points)
    return Markup(
        '<svg xmlns="http://www.w3.org/2000/svg" class="chart" viewBox="0 0 {} {}" role="img" '
        'aria-label="{}" font-family="{}" font-size="{}"{}>{}</svg>'
    ).format(size.width, size.height, label, _FONTS, size.font, data, Markup().join(shapes))


def text(x: float, y: float, words: str, anchor: str = "start", colour: str = MUTED) -> Markup:
    shape = Markup('<text x="{:.1f}" y="{:.1f}" text-anchor="{}" fill="{}">{}</text>')
    return shape.format(x, y, anchor, colour, words)


def stroke(path: str, colour: str, width: float = 0.6, dashes: str = "") -> Markup:
    dashed = Markup(' stroke-dasharray="{}"').format(dashes) if dashes else ""
    return Markup(
        '<path d="{}" fill="none" stroke="{}" stroke-width="{}" stroke-linecap="round" '
        'stroke-linejoin="round"{}/>'
    ).format(path, colour, width, dashed)


def fill(path: str, colour: str) -> Markup:
    return Markup('<path d="{}" fill="{}"/>').format(path, colour)


def dot(x: float, y: float, radius: float = 2, colour: str = INK) -> Markup:
    return Markup('<circle cx="{:.1f}" cy="{:.1f}" r="{}" fill="{}"/>').format(x, y, radius, colour)


def round_top(highest: float) -> float:
    """The top of a scale from zero: a round, even number, so that its half is round too."""
    if highest <= 2:
        return 2
    power = 10 ** floor(log10(highest))
    tops = (step * power for step in (1, 1.2, 1.6, 2, 3, 4, 6, 8, 10))
    return float(next(top for top in tops if top >= highest and top % 2 == 0))


def short(value: float) -> str:
    """A number that fits beside an axis."""
    for limit, suffix in ((1e15, "P"), (1e12, "T"), (1e9, "G"), (1e6, "M"), (1e3, "k")):
        if value >= limit:
            return f"{value / limit:g}{suffix}"
    return f"{value:g}"
