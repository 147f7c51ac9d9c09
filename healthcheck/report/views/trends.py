"""Views of how a disk, and the fleet, moved over time."""

from collections.abc import Sequence
from dataclasses import dataclass

from markupsafe import Markup

from healthcheck.charts.canvas import Size
from healthcheck.charts.dated import Point, by_week, over_days
from healthcheck.clock import to_date
from healthcheck.report.evidence import Course, Series
from healthcheck.review.pulse import Beat
from healthcheck.words import chance, day_and_month, series

_WEEKLY_GAP = 10


@dataclass(frozen=True, slots=True)
class Panel:
    """A chart with its title.

    `summary` has its main figures, such as "0 → 24". `note` gives the usual range for the drive
    model, or is blank.
    """

    title: str
    summary: str
    note: str
    chart: Markup


@dataclass(frozen=True, slots=True)
class CourseView:
    """The charts of one disk over time.

    `marks` explain the letters on the charts. `uncharted` are counters that changed but had no room
    for a chart. `steady` is a sentence on those that did not change.
    """

    panels: tuple[Panel, ...]
    marks: tuple[str, ...]
    uncharted: tuple[str, ...]
    steady: str | None


def course_view(course: Course, size: Size, room: int | None = None) -> CourseView:
    """With `room` for that many charts."""
    panels = [_risk_panel(course, size)] if len(course.risks) > 1 else []
    fits = len(course.moved) if room is None else room - len(panels)
    panels += [_counter_panel(each, course, size) for each in course.moved[:fits]]
    zero = [label for label, value in course.steady if not value]
    steady = [f"{label} {value:,}" for label, value in course.steady if value]
    steady += [f"{series(zero)} 0"] * bool(zero)
    return CourseView(
        tuple(panels),
        tuple(f"{what[0].upper()} {what} {day_and_month(day)}" for day, what in course.milestones),
        tuple(f"{each.label} {_summary(each)}" for each in course.moved[fits:]),
        f"Unchanged: {'; '.join(steady)}." if steady else None,
    )


def pulse_panels(beats: Sequence[Beat], size: Size) -> tuple[Panel, ...]:
    def panel(title: str, counts: Sequence[int]) -> Panel:
        points = [
            Point(beat.day, number, f"Week to {to_date(beat.day)}: {number:,}")
            for beat, number in zip(beats, counts, strict=True)
            if beat.read or number
        ]
        summary = f"(latest: {counts[-1]:,})" if beats[-1].read else "(not read lately)"
        return Panel(title, summary, "", by_week([b.day for b in beats], points, title, size))

    if not beats:
        return ()
    return (
        panel("Failures by week", [beat.failures for beat in beats]),
        panel("Disks with growing errors by week", [beat.worsening for beat in beats]),
    )


def _letters(course: Course) -> list[tuple[int, str]]:
    return [(day, what[0].upper()) for day, what in course.milestones]


def _point(course: Course, day: int, value: float, words: str) -> Point:
    happened = "".join(f" · {what}" for when, what in course.milestones if when == day)
    return Point(day, value, f"{to_date(day)}: {words}{happened}")


def _risk_panel(course: Course, size: Size) -> Panel:
    points = [_point(course, day, 100 * risk, chance(risk)) for day, risk in course.risks]
    title, span = "30-day risk", (course.start, course.end)
    chart = over_days(points, *span, title, size, unit="%", marks=_letters(course), gap=_WEEKLY_GAP)
    summary = f"{chance(course.risks[0][1])} → {chance(course.risks[-1][1])}"
    return Panel(title, summary, "", chart)


def _counter_panel(counter: Series, course: Course, size: Size) -> Panel:
    def words(day: int, value: int) -> str:
        later = counter.settled.get(day)
        return f"{value:,}" if later is None else f"peak {value:,}, last reading {later:,}"

    points = [_point(course, day, value, words(day, value)) for day, value in counter.points]
    span, usual = (course.start, course.end), counter.usual
    chart = over_days(points, *span, counter.label, size, usual=usual, marks=_letters(course))
    note = ""
    if usual:
        note = f"Usual for its model: {usual[0]:,}" + f" to {usual[1]:,}" * (usual[1] > usual[0])
    return Panel(counter.label, _summary(counter), note, chart)


def _summary(counter: Series) -> str:
    first, last = (counter.settled.get(*point) for point in (counter.points[0], counter.points[-1]))
    peak = max(value for _, value in counter.points)
    moved = f"{first:,} → {last:,}" if first != last else f"{last:,}"
    return moved + f", peak {peak:,}" * (peak > max(first, last))
