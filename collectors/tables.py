"""A small CSV or XLSX table, read whole within fixed limits."""

import re
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import islice

from collectors import workbooks
from collectors.cells import DEBRIS, NOT_A_ROW, ROUNDED_SERIAL, is_blank
from collectors.delimited import RawRow, lines_of, records, text_blocks
from collectors.errors import InputError
from collectors.headers import NO_HEADER, Header, Spellings, column_name, find_header, match_columns
from collectors.sources import Source

MAX_TABLE_BYTES = 256 << 20
MAX_TABLE_ROWS = 2_000_000
MAX_TABLE_CELLS = 10_000_000

# Whether a value in a column that is not read, given with its heading, must not pass unseen.
Alarming = Callable[[str, str], bool]


@dataclass(frozen=True, slots=True)
class Row:
    """`row[name]` is a cell's trimmed text, or a blank where its sheet has no such column.

    `fault` is set where the cells do not fit the header. `alarm` quotes an alarming ignored cell.
    """

    line: int
    columns: Mapping[str, int]
    values: tuple[str, ...]
    fault: str | None = None
    alarm: str | None = None

    def __getitem__(self, name: str) -> str:
        return self.values[self.columns[name]] if name in self.columns else ""


@dataclass(slots=True)
class Table:
    """`columns` are the wanted ones that every sheet has. `ignored` are all other headings.

    `headings` has the file's own heading for each wanted column.
    """

    rows: list[Row] = field(default_factory=list)
    columns: set[str] = field(default_factory=set)
    ignored: list[str] = field(default_factory=list)
    headings: dict[str, str] = field(default_factory=dict)

    def distinct(self, name: str) -> set[str]:
        return {row[name] for row in self.rows}


def read_table(source: Source, wanted: Spellings, alarming: Alarming | None = None) -> Table:
    """The rows under the header, without empty ones, totals and repeats of the header."""
    table, lines, cells = Table(), 0, 0
    for headings, body in _sheets(source):
        positions = match_columns(headings, wanted)
        _check_renames(source.renames, headings, wanted)
        ignored = {n: h for n, h in enumerate(headings) if h and n not in positions.values()}
        table.columns = table.columns & set(positions) if table.columns else set(positions)
        table.ignored += ignored.values()
        table.headings |= {name: headings[position] for name, position in positions.items()}
        reader = _RowReader(headings, positions, ignored, alarming)
        for record in body:
            if (row := reader.row(*record)) and row["serial"] not in source.renames:
                table.rows.append(row)
                cells += len(positions)
            lines += 1
            _check_size(lines, cells)
    if not table.columns:
        raise InputError(NO_HEADER)
    return table


def _check_renames(renames: Mapping[str, str], headings: Sequence[str], wanted: Spellings) -> None:
    for theirs, ours in renames.items():
        if ours not in ("serial", *wanted):
            raise InputError(f"--column: {ours!r} is not one of serial, {', '.join(wanted)}")
        if ours not in headings:
            raise InputError(f"--column: there is no column {theirs!r}")


def _check_size(rows: int, cells: int = 0) -> None:
    if rows > MAX_TABLE_ROWS:
        raise InputError(f"has more than the limit of {MAX_TABLE_ROWS:,} rows")
    if cells > MAX_TABLE_CELLS:
        raise InputError(f"has more than the limit of {MAX_TABLE_CELLS:,} cells")


def _sheets(source: Source) -> Iterator[tuple[tuple[str, ...], Iterator[RawRow]]]:
    head = source.head()
    if not head.strip():
        raise InputError("is empty")
    if head.startswith(b"\xd0\xcf\x11\xe0"):
        raise InputError("is an old or encrypted Excel file; save it as XLSX or CSV")
    if head.startswith(b"PK"):
        yield from workbooks.sheets(source.read(MAX_TABLE_BYTES), MAX_TABLE_BYTES, source.renames)
    elif header := find_header(source):
        yield header.headings, _text_rows(source, header)


def _text_rows(source: Source, header: Header) -> Iterator[RawRow]:
    # Measured first, so that a file past a limit costs neither time nor memory.
    size, last_line = 0, 1
    for block in text_blocks(source):
        size, last_line = size + len(block), last_line + block.count("\n")
        _check_size(last_line - header.last_line - 1)
        if size > MAX_TABLE_BYTES:
            raise InputError(f"is larger than the limit of {MAX_TABLE_BYTES >> 20} MiB for a table")
    body = islice(lines_of(text_blocks(source)), header.last_line, None)
    widths: set[int] = set()
    for line, cells, fault in records(body, header.shape, header.last_line + 1):
        if line == last_line and 0 < len(cells) < min(widths, default=0):
            fault = fault or "is shorter than every other row and has no end, so it was cut off"
        if cells or fault:
            widths.add(min(len(cells), len(header.headings)))
            yield line, cells, fault


class _RowReader:
    """Keeps only the wanted cells of a sheet's rows."""

    def __init__(
        self,
        headings: Sequence[str],
        positions: Mapping[str, int],
        ignored: Mapping[int, str],
        alarming: Alarming | None,
    ) -> None:
        self.width, self.positions = len(headings), list(positions.values())
        self.columns = {name: number for number, name in enumerate(positions)}
        self.ignored, self.alarming = ignored, alarming

    def row(self, line: int, cells: list[str], fault: str | None) -> Row | None:
        if not (fault or _clean("".join(cells))):
            return None
        # Interned, because most columns repeat a few values.
        values = tuple(
            [sys.intern(_clean(cells[n])) if n < len(cells) else "" for n in self.positions]
        )
        serial = values[self.columns["serial"]]
        if NOT_A_ROW.fullmatch(serial or _clean(cells[0] if cells else "")) or _is_heading(serial):
            return None
        if _clean("".join(cells[self.width :])):
            fault = fault or "has more cells than the header"
        return Row(line, self.columns, values, fault, self._alarm(cells))

    def _alarm(self, cells: list[str]) -> str | None:
        for position, cell in enumerate(cells) if self.alarming else ():
            heading = self.ignored.get(position)
            if cell and heading and self.alarming and self.alarming(heading, _clean(cell)):
                return f"{_clean(cell)[:40]!r} under {heading[:60]!r}"
        return None


def _clean(cell: str) -> str:
    return (cell if cell.isprintable() else re.sub(DEBRIS, "", cell)).strip()


def _is_heading(serial: str) -> bool:
    return not any(map(str.isdigit, serial)) and column_name(serial) == "serial"


def serial_of(row: Row) -> str:
    """The serial of a row that fits its header."""
    serial = row["serial"].lstrip("'")
    if row.fault:
        raise InputError(row.fault)
    if is_blank(serial):
        raise InputError("the serial is blank")
    if re.fullmatch(ROUNDED_SERIAL, serial):
        raise InputError(f"the serial {serial!r} was rounded by a spreadsheet")
    return serial[:-2] if re.fullmatch(r"\d+\.0", serial) else serial
