"""Values over days, and counts by week, with their dates and their scale."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from math import ceil
from typing import NamedTuple

from markupsafe import Markup

from healthcheck.charts import canvas
from healthcheck.charts.canvas import ACCENT, ALARM, FAINT, MUTED, TINT, Size
from healthcheck.words import day_and_month

_MOST_DATES = 5


class Point(NamedTuple):
    """`words` are shown when it is tapped."""

    day: int
    value: float
    words: str


@dataclass(frozen=True, slots=True)
class _Axes:
    size: Size
    start: float
    end: float
    top: float

    @property
    def left(self) -> float:
        return 3.2 * self.size.font

    @property
    def right(self) -> float:
        return self.size.width - 0.6 * self.size.font

    def x(self, day: float) -> float:
        share = (day - self.start) / max(self.end - self.start, 1)
        return round(self.left + share * (self.right - self.left), 1)

    def y(self, value: float) -> float:
        ceiling, floor = 1.3 * self.size.font, self.size.height - 1.5 * self.size.font
        return round(floor - max(value, 0) / self.top * (floor - ceiling), 1)

    def draw(self, days: Sequence[int], unit: str) -> Iterator[Markup]:
        font, levels = self.size.font, (0, self.top / 2, self.top)
        yield canvas.stroke(
            "".join(f"M{self.left} {self.y(v)}H{self.right}" for v in levels), FAINT
        )
        # Laying out text is most of a printed chart's cost.
        for level in levels if self.size.width > 200 else levels[::2]:
            words = canvas.short(level) + unit
            yield canvas.text(self.left - 3, self.y(level) + font / 3, words, "end")
        yield canvas.stroke("".join(f"M{self.x(day)} {self.y(0)}v2.5" for day in days), MUTED)
        for day in days:
            x = self.x(day)
            anchor = "end" if x > self.size.width - 2 * font else "middle"
            at = self.size.width - 1 if anchor == "end" else x
            yield canvas.text(at, self.size.height - 2, day_and_month(day), anchor)


def over_days(
    points: Sequence[Point],
    start: int,
    end: int,
    label: str,
    size: Size,
    *,
    unit: str = "",
    usual: tuple[float, float] | None = None,
    marks: Sequence[tuple[int, str]] = (),
    gap: int = 3,
) -> Markup:
    """The line breaks where more than `gap` days are missing. `marks` are (day, letter)."""
    highest = max([point.value for point in points] + [usual[1] if usual else 0])
    top = canvas.round_top(highest)
    axes = _Axes(size, start, end, min(top, 100) if unit == "%" and highest <= 100 else top)
    shapes = []
    if usual and usual[1]:
        band = f"M{axes.left} {axes.y(usual[0]) + 0.5}H{axes.right}V{axes.y(usual[1]) - 0.5}"
        shapes.append(canvas.fill(f"{band}H{axes.left}Z", TINT))
    steps = 3 if size.width > 200 else 2
    shapes += axes.draw(
        sorted({start + (end - start) * n // steps for n in range(steps + 1)}), unit
    )
    shapes += _marks(axes, [(day, letter) for day, letter in marks if start <= day <= end])
    if points:
        runs = _runs(axes, points, gap)
        path = "".join("M" + "L".join(f"{x} {y}" for x, y in run) for run in runs)
        shapes.append(canvas.stroke(path, ACCENT, size.font / 6))
        ends = {runs[-1][-1], *(run[0] for run in runs if len(run) == 1)}
        shapes += [canvas.dot(x, y, size.font / 4.5, ACCENT) for x, y in sorted(ends)]
    return canvas.svg(size, label, shapes, [(axes.x(point.day), point.words) for point in points])


def by_week(weeks: Sequence[int], points: Sequence[Point], label: str, size: Size) -> Markup:
    """A column for each week that has a point, and a question mark for each other one."""
    top = canvas.round_top(max((point.value for point in points), default=0))
    axes = _Axes(size, weeks[0] - 4, weeks[-1] + 4, top)
    half = min((axes.x(weeks[0] + 7) - axes.x(weeks[0])) * 0.35, 1.2 * size.font)
    columns = "".join(
        f"M{axes.x(day) - half:.1f} {axes.y(0)}V{axes.y(value)}h{2 * half:.1f}V{axes.y(0)}Z"
        for day, value, _ in points
    )
    dated = weeks[::-1][:: ceil(len(weeks) / _MOST_DATES)]
    shapes = [*axes.draw(dated, ""), canvas.fill(columns, ACCENT)]
    unknown = sorted(set(weeks) - {point.day for point in points})
    shapes += [canvas.text(axes.x(day), axes.y(0) - 2, "?", "middle") for day in unknown]
    return canvas.svg(size, label, shapes, [(axes.x(point.day), point.words) for point in points])


def _runs(axes: _Axes, points: Sequence[Point], gap: int) -> list[list[tuple[float, float]]]:
    runs: list[list[tuple[float, float]]] = []
    previous = None
    for day, value, _ in points:
        if previous is None or day - previous > gap:
            runs.append([])
        run, y = runs[-1], axes.y(value)
        # A level stretch needs only its two ends.
        if len(run) > 1 and run[-1][1] == run[-2][1] == y:
            run.pop()
        run.append((axes.x(day), y))
        previous = day
    return runs


def _marks(axes: _Axes, marks: Sequence[tuple[int, str]]) -> Iterator[Markup]:
    """From the right, so that crowded letters step left and stay within the chart."""
    font, free = axes.size.font, float(axes.size.width)
    for day, same_day in groupby(sorted(marks, key=lambda m: -m[0]), lambda mark: mark[0]):
        letters = "".join(letter for _, letter in same_day)
        x, half = axes.x(day), 0.38 * font * len(letters)
        yield canvas.stroke(f"M{x} {1.1 * font:.1f}V{axes.y(0)}", ALARM, 0.7, "2 2")
        x = min(x, free - half)
        yield canvas.text(x, 0.85 * font, letters, "middle", ALARM)
        free = x - half
