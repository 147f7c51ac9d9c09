"""Made-up values for any view, drawn from its field types, so that they cannot fall behind it."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import fields, is_dataclass
from datetime import date
from functools import cache
from types import NoneType, UnionType
from typing import Any, Literal, Union, get_args, get_origin, get_type_hints

from markupsafe import Markup

# For each template that a command renders, the type of each name that it is given.
Catalogue = Mapping[str, Mapping[str, Any]]
PLAIN: dict[Any, object] = {
    str: "sample",
    Markup: Markup("<svg></svg>"),
    int: 2,
    float: 0.25,
    bool: True,
    NoneType: None,
    date: date(2026, 3, 2),
}
# No Literal in any view has more values than this.
_VARIANTS = 9
_DEEPEST = 4


@cache
def field_types(view: Any) -> dict[str, Any]:
    hints = get_type_hints(view)
    return {field.name: hints[field.name] for field in fields(view)}


def contexts(types: Mapping[str, Any]) -> Iterator[dict[str, object]]:
    """Full samples that cover every Literal value, then ones that are empty below some depth."""
    shapes = [(variant, None) for variant in range(_VARIANTS)]
    for variant, empty_from in [*shapes, *((depth, depth) for depth in range(1, _DEEPEST))]:
        yield {name: _sample(kind, variant, 0, empty_from) for name, kind in types.items()}


def _sample(kind: Any, variant: int, depth: int, empty_from: int | None) -> object:
    origin, parts = get_origin(kind), get_args(kind)
    empty = empty_from is not None and depth >= empty_from
    if origin is Literal:
        return parts[variant % len(parts)]
    if origin in (Union, UnionType):
        return (
            None if empty and NoneType in parts else _sample(parts[0], variant, depth, empty_from)
        )
    if origin in (tuple, Sequence):
        return (
            ()
            if empty
            else tuple(_sample(parts[0], variant + n, depth, empty_from) for n in (0, 1))
        )
    if kind is bool:
        return variant % 2 == 0
    if isinstance(kind, type) and is_dataclass(kind):
        types = field_types(kind).values()
        return kind(*(_sample(each, variant, depth + 1, empty_from) for each in types))
    return PLAIN[kind]
