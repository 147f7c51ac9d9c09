"""Finds the header of a CSV or XLSX file, and reads small tables whole."""

import csv
import io
import re
import zipfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice

import charset_normalizer

from collectors.cells import DEBRIS, ROUNDED_SERIAL, is_blank
from collectors.errors import InputError
from collectors.sources import Source, checked_members

MAX_TABLE_BYTES = 256 << 20
MAX_TABLE_ROWS = 2_000_000
_HEADER_WITHIN_ROWS = 50
_SEPARATORS = ",;\t|"
# A repeat of the header, a total, or the fence around a pasted table.
_NOT_A_ROW = re.compile(r"serial([ _-]?(number|no\.?))?|(grand )?totals?:?|```.*", re.IGNORECASE)
_SERIAL = dict.fromkeys(
    ("serial_number", "serial_no", "serialnumber", "sn", "s_n", "disk_serial", "drive_serial"),
    "serial",
)


@dataclass(frozen=True, slots=True)
class Header:
    """`line` counts from 1. `names` are in lower case with underscores."""

    names: tuple[str, ...]
    line: int
    separator: str
    encoding: str


@dataclass(frozen=True, slots=True)
class Row:
    """`cells` are trimmed text by column name. `fault` is set where they do not fit the header."""

    line: int
    cells: Mapping[str, str]
    fault: str | None = None


def _decode(data: bytes) -> charset_normalizer.CharsetMatch:
    """`str()` of the result is the text."""
    match = charset_normalizer.from_bytes(
        data, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1.1, language_threshold=1.1
    ).best()
    if match is None:
        raise InputError("is not text; save it as UTF-8")
    return match


def column_name(cell: str, aliases: Mapping[str, str]) -> str:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z\d])|(?<=\d)(?=[A-Za-z])", "_", cell)
    name = re.sub(r"[\W_]+", "_", spaced.lower()).strip("_")
    return aliases.get(name) or _SERIAL.get(name, name)


def find_header(head: bytes, aliases: Mapping[str, str] = {}) -> Header | None:
    """The first line with a serial column, whatever stands above it and whatever separates it."""
    text = _decode(head)
    lines = islice(io.StringIO(str(text).lstrip("\ufeff"), newline=""), _HEADER_WITHIN_ROWS)
    for number, line in enumerate(lines, 1):
        separator = max(_SEPARATORS, key=line.count)
        [cells] = csv.reader([line], delimiter=separator, skipinitialspace=True)
        if names := _header_names(cells, aliases):
            return Header(names, number, separator, text.encoding)
    return None


def _header_names(cells: Sequence[str], aliases: Mapping[str, str]) -> tuple[str, ...] | None:
    names = tuple(column_name(cell, aliases) for cell in cells)
    if "serial" not in names:
        return None
    for name in names:
        if name and names.count(name) > 1:
            raise InputError(f"has more than one column for {name!r}")
    return names


def read_table(source: Source, aliases: Mapping[str, str] = {}) -> list[Row]:
    """The rows under the header, without empty ones, totals and repeats of the header."""
    data = source.read(MAX_TABLE_BYTES)
    if data.startswith(b"\xd0\xcf\x11\xe0"):
        raise InputError("is an old or encrypted Excel file; save it as XLSX or CSV")
    sheets = _sheets(data) if data.startswith(b"PK") else [_lines(data, aliases)]
    rows: list[Row] = []
    found = False
    for sheet in sheets:
        names = None
        for line, cells in sheet:
            if line > MAX_TABLE_ROWS:
                raise InputError(f"has more than the limit of {MAX_TABLE_ROWS:,} rows")
            cells = [(c if c.isprintable() else re.sub(DEBRIS, "", c)).strip() for c in cells]
            if names is None:
                names = _header_names(cells, aliases) if line <= _HEADER_WITHIN_ROWS else None
                found |= names is not None
            elif any(cells):
                row = dict(zip(names, cells, strict=False))
                if _NOT_A_ROW.fullmatch(row.get("serial") or cells[0]):
                    continue
                fault = "has more cells than the header" if any(cells[len(names) :]) else None
                rows.append(Row(line, dict.fromkeys(names, "") | row, fault))
    if not found:
        raise InputError("has no header row with a `serial` column")
    return rows


def _lines(data: bytes, aliases: Mapping[str, str]) -> Iterator[tuple[int, list[str]]]:
    header = find_header(data, aliases)
    if header is None:
        return
    lines = io.StringIO(data.decode(header.encoding).lstrip("\ufeff"), newline="")
    body = islice(lines, header.line - 1, None)
    reader = csv.reader(body, delimiter=header.separator, skipinitialspace=True)
    start = header.line
    try:
        for cells in reader:
            if any(cell.count(header.separator) > 3 and "\n" in cell for cell in cells[-1:]) and (
                len(cells) < len(header.names)
            ):
                raise csv.Error("a quote is never closed")
            yield start, cells
            start = reader.line_num + header.line
    except csv.Error as error:
        raise InputError(f"line {start}: {error}") from error


def _sheets(data: bytes) -> Iterator[Iterable[tuple[int, list[str]]]]:
    import openpyxl

    try:
        members = checked_members(zipfile.ZipFile(io.BytesIO(data)))
        if sum(member.file_size for member in members) > MAX_TABLE_BYTES:
            raise InputError(f"unpacks to more than the limit of {MAX_TABLE_BYTES >> 20} MiB")
        book = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)
        for sheet in book.worksheets:
            if sheet.sheet_state == "visible":
                # Some exporters declare a size that is too small.
                sheet.reset_dimensions()
                rows = islice(sheet.iter_rows(values_only=True), MAX_TABLE_ROWS + 1)
                yield [
                    (line, ["" if cell is None else str(cell) for cell in row])
                    for line, row in enumerate(rows, 1)
                ]
    except (zipfile.BadZipFile, KeyError, ValueError, OSError, SyntaxError) as error:
        raise InputError(f"is not a readable XLSX workbook: {error}") from error


def serial_of(row: Row) -> str:
    """The serial of a row that fits its header."""
    serial = row.cells["serial"].lstrip("'")
    if row.fault:
        raise InputError(row.fault)
    if is_blank(serial):
        raise InputError("the serial is blank")
    if re.fullmatch(ROUNDED_SERIAL, serial):
        raise InputError(f"the serial {serial!r} was rounded by a spreadsheet")
    return re.sub(r"^(\d+)\.0$", r"\1", serial)
