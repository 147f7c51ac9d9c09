"""Numbers, lists and dates as they are written in sentences."""

from collections.abc import Iterable, Sequence
from difflib import get_close_matches

from healthcheck.clock import to_date


def count(number: int, noun: str, plural: str | None = None) -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def series(parts: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(parts[:-1]), *parts[-1:]]))


def first_few(parts: Sequence[str], most: int = 3) -> str:
    """Such as "a, b, c and 2 more"."""
    rest = len(parts) - most
    return series([*parts[:most], f"{rest:,} more"] if rest > 0 else parts)


def named_or_counted(names: Sequence[str], noun: str, most: int = 3) -> str:
    """Such as "a and b", or "7 arrays" where there are too many to name."""
    return series(names) if len(names) <= most else count(len(names), noun)


def sentence(text: str) -> str:
    return text[:1].upper() + text[1:] + ("" if text.endswith(".") else ".")


def did_you_mean(name: str, known: Iterable[str]) -> str:
    """The end of a message about an unknown name, or a blank if none is close."""
    close = get_close_matches(name, known, 1)
    return f"; did you mean {close[0]!r}?" if close else ""


def brief(text: str, limit: int) -> str:
    """As many whole sentences or clauses as fit."""
    if len(text) <= limit:
        return text
    end = text.rfind(". ", 0, limit)
    end = end if end > 0 else text.rfind("; ", 0, limit)
    return text[:end] + "." if end > 0 else text[: limit - 1] + "…"


def chance(risk: float) -> str:
    """A probability, with no more digits than it deserves."""
    if risk < 0.001:
        return "<0.1%"
    if risk > 0.99:
        return ">99%"
    return f"{risk:.1%}" if risk < 0.0995 else f"{risk:.0%}"


def share(part: int, whole: int) -> str:
    """Rounded down, so that 100% means all."""
    return f"{part * 1000 // whole / 10:g}%" if whole else "0%"


def terabytes(capacity_bytes: int | None) -> float | None:
    return float(f"{capacity_bytes / 1e12:.3g}") if capacity_bytes else None


def day_and_month(day: int) -> str:
    """Such as "3 Jan", for the axis of a chart."""
    return f"{to_date(day).day} {to_date(day):%b}"
