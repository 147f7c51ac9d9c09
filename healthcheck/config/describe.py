"""The commented configuration file and its reference page, both from the settings' own help.

`python scripts/reference.py` rewrites the page.
"""

import json
import textwrap
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, get_args, get_origin

from pydantic.fields import FieldInfo
from pydantic_core import to_jsonable_python

from healthcheck.config.arrays import ArrayDefaults, ArraySettings
from healthcheck.config.section import Section
from healthcheck.config.settings import Settings

_EXAMPLE = """\
[array_defaults]
user = "healthcheck-agent"
agent = "/usr/local/sbin/healthcheck-agent"

[[arrays]]
name = "ams-[01-40]"
hosts = ["{name}-a", "{name}-b"]
site = "Amsterdam"

[[arrays]]
name = "this-host"
transport = "local"
"""
_PREFACE = """\
# Configuration

This page lists every setting. Settings go in `healthcheck.toml` in the [home](words.md). The file
is optional. `healthcheck init` writes one with every setting commented out, and
`healthcheck doctor` checks it. An unknown key is an error, and all errors are reported at once.
[Words](words.md) defines the terms used here, and [Collecting](collecting.md) explains how hosts
are reached.

This example polls 40 arrays of two hosts each, and the disks of the centre itself:
"""
_FILE_PREFACE = """\
## storage-healthcheck. Every setting is shown with its default. To change one, remove
## the # from it and from its table's heading. For example:
##"""


@dataclass(frozen=True, slots=True)
class SettingsTable:
    heading: str
    description: str
    keys: dict[str, FieldInfo]


def tables(
    section: type[Section] = Settings, path: str = "", description: str = ""
) -> Iterator[SettingsTable]:
    keys = {}
    inner: list[SettingsTable] = []
    for name, field in section.model_fields.items():
        if child := _section_in(field.annotation):
            heading = f"{path.strip('[]')}.{name}".lstrip(".")
            heading = f"[[{heading}]]" if get_origin(field.annotation) is tuple else f"[{heading}]"
            inner += tables(child, heading, field.description or "")
        elif section is not ArraySettings or name not in ArrayDefaults.model_fields:
            keys[field.alias or name] = field
    if keys:
        yield SettingsTable(path, description, keys)
    yield from inner


def _section_in(annotation: Any) -> type[Section] | None:
    for candidate in (annotation, *get_args(annotation)):
        if isinstance(candidate, type) and issubclass(candidate, Section):
            return candidate
    return None


def _default(field: FieldInfo) -> str | None:
    """As TOML, or None where there is none."""
    value = None if field.is_required() else field.get_default(call_default_factory=True)
    return None if value is None else json.dumps(to_jsonable_python(value), ensure_ascii=False)


def commented_file() -> str:
    lines = [_FILE_PREFACE, *(f"##   {line}".rstrip() for line in _EXAMPLE.splitlines())]
    for table in tables():
        lines += ["", "", *_comment(table.description), f"# {table.heading}"]
        for name, field in table.keys.items():
            text = f"Required. {field.description}" if field.is_required() else field.description
            lines += ["", *_comment(text or ""), f"# {name} = {_default(field) or ''}".rstrip()]
    return "\n".join(lines) + "\n"


def _comment(text: str) -> list[str]:
    return textwrap.wrap(text, 100, initial_indent="## ", subsequent_indent="## ")


def reference() -> str:
    lines = [_PREFACE, f"```toml\n{_EXAMPLE}```"]
    for table in tables():
        lines += ["", f"## `{table.heading}`", "", table.description, ""]
        lines += ["| Key | Default | Meaning |", "|---|---|---|"]
        lines += (_row(name, field) for name, field in table.keys.items())
    return "\n".join(lines) + "\n"


def _row(name: str, field: FieldInfo) -> str:
    default = _default(field)
    shown = "required" if field.is_required() else f"`{default}`" if default else ""
    meaning = (field.description or "").replace("|", "\\|")
    return f"| `{name}` | {shown} | {meaning} |"
