"""The reference page for template authors, written from the views themselves."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import is_dataclass
from inspect import cleandoc
from types import NoneType
from typing import Any, Literal, get_args, get_origin

from markupsafe import Markup

from healthcheck.templating.engine import Look
from healthcheck.templating.samples import Catalogue, field_types

_WORDS = {str: "text", Markup: "SVG", int: "number", float: "number", bool: "yes or no"}
_INTRODUCTION = """# Templates

This page is for anyone who writes their own Jinja templates for the report, the mail or the
dashboard. [Your own look](report.md#your-own-look) says where to put them.

Each template receives one or more *views*. A view is a set of named values that are ready to print,
so the template only has to lay them out. This page, which is generated, lists every view.

A template whose name begins with an underscore is included by others, and can use the same values
as the template that includes it. Every template can also use these:

- `site`: [Look](#look)
- `link(kind, name)`: an address on the dashboard, such as `link("disks", serial)`, or none if
  `dashboard_url` is not set
- `served`: whether this is a dashboard page, which cannot have inline styles or scripts
- `template_fault`: why your own templates could not be used, or none
- `version`: the version of storage-healthcheck
- the filters `number` (1,234), `counted("disk")` (2 disks), `chance` (4.2%), `share(whole)`,
  `series` (a, b and c), `brief(limit)`, `terabytes`, `date`, `stamp` (a time) and `qr` (an address
  as a QR code, for the `src` of an image)

## What each template is given

| Template | Names |
|---|---|"""


def views_of(kinds: Iterable[Any]) -> list[Any]:
    """Every view that can be reached from these types."""
    found: set[Any] = set()
    waiting = list(kinds)
    while waiting:
        kind = waiting.pop()
        if kind not in found and hasattr(kind, "__dataclass_fields__"):
            found.add(kind)
            waiting += field_types(kind).values()
        waiting += get_args(kind)
    return sorted(found, key=lambda view: view.__name__)


def reference(catalogue: Catalogue) -> str:
    return "\n".join(_lines(catalogue)) + "\n"


def _lines(catalogue: Catalogue) -> Iterator[str]:
    yield _INTRODUCTION
    for template, types in catalogue.items():
        given = ", ".join(f"`{name}`: {_worded(kind)}" for name, kind in types.items())
        yield f"| `{template}` | {given} |"
    yield "\n## Views"
    for view in views_of(
        [Look, *(kind for types in catalogue.values() for kind in types.values())]
    ):
        yield f"\n### {view.__name__}\n\n{cleandoc(view.__doc__)}\n"
        yield from (f"- `{name}`: {_worded(kind)}" for name, kind in field_types(view).items())


def _worded(kind: Any) -> str:
    origin, parts = get_origin(kind), get_args(kind)
    if origin is Literal:
        return "one of " + ", ".join(f'`"{part}"`' for part in parts)
    if origin in (tuple, Sequence):
        return f"list of {_worded(parts[0])}"
    if parts:
        return " or ".join(map(_worded, parts))
    name: str = kind.__name__
    if is_dataclass(kind):
        return f"[{name}](#{name.lower()})"
    return "none" if kind is NoneType else _WORDS.get(kind, name)
