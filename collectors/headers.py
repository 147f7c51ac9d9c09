"""Finding a table's header, and matching its headings to the columns that a reader wants."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from itertools import islice

from collectors.delimited import Shape, lines_of, split, text_blocks
from collectors.errors import InputError
from collectors.sources import HEAD_BYTES, Source

MAX_COLUMNS = 4096
HEADER_WITHIN_ROWS = 50
NO_HEADER = (
    f"has no header with a `serial` column, within the limits of {HEADER_WITHIN_ROWS} lines "
    f"and {MAX_COLUMNS:,} columns; if it has another heading, give --column 'THEIRS=serial'"
)
_SEPARATORS = ",;\t|"
# Jira writes a field that a site has added as "Custom field (Serial Number)".
_SERIAL = re.compile(r"(custom_field_)?((disk|drive|hdd)_?)?(serial(_?(number|no|num))?|s_?n)")
_LONGEST_HEADING = 200

# Each column that a reader wants, with its other spellings, best first and without separators.
Spellings = Mapping[str, Sequence[str]]
PLACE_COLUMNS: Spellings = {
    "array": ("arrayname", "storagearray"),
    "enclosure": ("enclosurename", "enclosureid", "shelf", "shelfid"),
    "slot": ("slotnumber", "slotno", "slotid", "bay", "baynumber", "drivebay"),
    "raid_group": ("raidgroupname",),
    "raid_level": ("raidtype",),
}


@dataclass(frozen=True, slots=True)
class Header:
    """The header of delimited text. `last_line` counts from 1."""

    headings: tuple[str, ...]
    names: tuple[str, ...]
    last_line: int
    shape: Shape


def column_name(heading: str) -> str:
    """In lower case with underscores, and "serial" for any spelling of that."""
    plain = unicodedata.normalize("NFKC", heading[:_LONGEST_HEADING])
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z\d])|(?<=\d)(?=[A-Za-z])", "_", plain)
    name = re.sub(r"[\W_]+", "_", spaced.lower()).strip("_")
    return "serial" if _SERIAL.fullmatch(name) else name


def squeezed(heading: str) -> str:
    return column_name(heading).replace("_", "")


def _renamed(headings: list[str], renames: Mapping[str, str]) -> list[str]:
    """A column that the user has chosen displaces one that only has the right heading."""
    chosen: dict[int, str] = {}
    for theirs, ours in renames.items():
        exact = [n for n, heading in enumerate(headings) if heading == theirs]
        near = [n for n, heading in enumerate(headings) if squeezed(heading) == squeezed(theirs)]
        chosen |= dict.fromkeys(exact or near, ours)
    taken = set(map(squeezed, chosen.values()))
    return [
        chosen.get(n) or heading + " (not used)" * (squeezed(heading) in taken)
        for n, heading in enumerate(headings)
    ]


def headings_in(cells: Sequence[str], renames: Mapping[str, str]) -> tuple[str, ...] | None:
    """The cells up to the last filled one, if they are a header."""
    headings = [" ".join(cell.split()) for cell in cells[:MAX_COLUMNS]]
    headings = _renamed(headings, renames) if renames else headings
    if not any(column_name(heading) == "serial" for heading in headings if heading):
        return None
    if any(cells[MAX_COLUMNS:]):
        raise InputError(f"has more than the limit of {MAX_COLUMNS:,} columns")
    while not headings[-1]:
        headings.pop()
    return tuple(headings)


def find_header(source: Source) -> Header | None:
    """The first line with a serial column, whatever stands above it and whatever separates it."""
    with closing(text_blocks(source, HEAD_BYTES)) as blocks:
        lines = islice(lines_of(blocks), HEADER_WITHIN_ROWS)
        for number, line in enumerate(lines, 1):
            separator = max(_SEPARATORS, key=line.count)
            cells = split([line], separator)
            if headings := headings_in(cells, source.renames):
                names = tuple(map(column_name, headings))
                shape = Shape(separator, min(len(cells), MAX_COLUMNS), names.index("serial"))
                return Header(headings, names, number, shape)
    return None


def match_columns(headings: Sequence[str], wanted: Spellings) -> dict[str, int]:
    """The position of each wanted column that is there, under its best spelling."""
    positions = defaultdict(list)
    for position, heading in enumerate(headings):
        positions[squeezed(heading)].append(position)
    found = {}
    for name, others in {"serial": (), **wanted}.items():
        spellings = (name.replace("_", ""), *others)
        if places := next((positions[each] for each in spellings if each in positions), None):
            if len(places) > 1:
                raise InputError(f"has more than one column for {name!r}")
            found[name] = places[0]
    return found


def ignoring(headings: Sequence[str]) -> str:
    """The note that names columns which are not read."""
    names = ", ".join(repr(heading[:60]) for heading in dict.fromkeys(headings))
    return f"ignored the column{'s' * (len(set(headings)) > 1)} {names}"
