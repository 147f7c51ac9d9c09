"""Small vector charts. They hold numbers only, and no styles, so any page may embed them."""

from collections.abc import Sequence

from markupsafe import Markup

INK, ACCENT, FAINT, TINT = "#1b2733", "#1f5fa8", "#b9c2cc", "#e3ecf6"


def _svg(width: int, height: int, label: str, shapes: str) -> Markup:
    head = Markup(
        '<svg xmlns="http://www.w3.org/2000/svg" class="chart" viewBox="0 0 {} {}" '
        'role="img" aria-label="{}">'
    ).format(width, height, label)
    return head + Markup(shapes + "</svg>")


def line(
    points: Sequence[tuple[int, float]],
    start: int,
    end: int,
    label: str,
    *,
    width: int = 160,
    height: int = 36,
    gap: int = 3,
) -> Markup:
    """Values over days, from zero up. The line breaks where more than `gap` days are missing."""
    top = max((value for _, value in points), default=0) or 1
    floor = height - 1.5
    runs: list[list[tuple[float, float]]] = []
    previous = None
    for day, value in points:
        if previous is None or day - previous > gap:
            runs.append([])
        x = 2.5 + (day - start) / max(end - start, 1) * (width - 5)
        point = (round(x, 1), round(floor - value / top * (floor - 3), 1))
        run = runs[-1]
        # A level stretch needs only its two ends.
        if len(run) > 1 and run[-1][1] == run[-2][1] == point[1]:
            run.pop()
        run.append(point)
        previous = day
    paths = [
        "M" + "L".join(f"{x} {y}" for x, y in (run * 2 if len(run) == 1 else run)) for run in runs
    ]
    areas = (f"{path}V{floor}H{run[0][0]}Z" for path, run in zip(paths, runs, strict=True))
    shapes = f'<path d="M0 {floor}H{width}" stroke="{FAINT}" stroke-width="0.6"/>'
    if runs:
        x, y = runs[-1][-1]
        shapes = (
            f'<path d="{"".join(areas)}" fill="{TINT}"/>{shapes}'
            f'<path d="{"".join(paths)}" fill="none" stroke="{ACCENT}" stroke-width="1.3" '
            f'stroke-linecap="round" stroke-linejoin="round"/>'
            f'<circle cx="{x}" cy="{y}" r="2" fill="{INK}"/>'
        )
    return _svg(width, height, label, shapes)


def columns(values: Sequence[float], label: str, *, width: int = 160, height: int = 36) -> Markup:
    top, step = max(values, default=0) or 1, width / max(len(values), 1)
    bars = "".join(
        f"M{(n + 0.15) * step:.1f} {height - 1}v{-value / top * (height - 3):.1f}"
        f"h{step * 0.7:.1f}V{height - 1}Z"
        for n, value in enumerate(values)
    )
    axis = f'<path d="M0 {height - 1}H{width}" stroke="{FAINT}" stroke-width="0.6"/>'
    return _svg(width, height, label, f'<path d="{bars}" fill="{ACCENT}"/>{axis}')


def interval(low: float, value: float, high: float, top: float, label: str) -> Markup:
    """An estimate and its interval, on a scale from zero to `top`."""
    left, middle, right = (3 + min(part / (top or 1), 1) * 154 for part in (low, value, high))
    return _svg(
        160,
        10,
        label,
        f'<path d="M3 0V10" stroke="{FAINT}" stroke-width="0.6"/>'
        f'<path d="M{left:.1f} 5H{right:.1f}" stroke="{ACCENT}" stroke-width="1.5"/>'
        f'<circle cx="{middle:.1f}" cy="5" r="2.6" fill="{INK}"/>',
    )


def bar(value: float, top: float, label: str) -> Markup:
    return _svg(
        160, 8, label, f'<path d="M0 0h{value / (top or 1) * 160:.1f}v8H0Z" fill="{ACCENT}"/>'
    )
