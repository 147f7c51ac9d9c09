"""The visible sheets of an XLSX workbook, a row at a time."""

import io
import warnings
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from collectors.delimited import RawRow
from collectors.errors import InputError
from collectors.headers import HEADER_WITHIN_ROWS, headings_in
from collectors.sources import checked_members

# Cells this far past the header still show that a row does not fit it.
_MARGIN = 8
_DAMAGE = (zipfile.BadZipFile, zlib.error, LookupError, ValueError, TypeError, OSError, SyntaxError)


def sheets(
    data: bytes, limit: int, renames: Mapping[str, str]
) -> Iterator[tuple[tuple[str, ...], Iterator[RawRow]]]:
    """The headings and the rows of each sheet that has a header. `limit` is for unpacked bytes."""
    import openpyxl

    with _reading():
        members = checked_members(zipfile.ZipFile(io.BytesIO(data)))
        if sum(member.file_size for member in members) > limit:
            raise InputError(f"unpacks to more than the limit of {limit >> 20} MiB")
        with warnings.catch_warnings(action="ignore"):
            book = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)
        for sheet in book.worksheets:
            if sheet.sheet_state != "visible":
                continue
            # Some exporters declare a size that is too small.
            sheet.reset_dimensions()
            for line, cells, _ in _rows(sheet, 1, max_row=HEADER_WITHIN_ROWS):
                if headings := headings_in(cells, renames):
                    # Without a last column, one formatted cell in XFD makes a row 16,384 wide.
                    yield headings, _rows(sheet, line + 1, max_col=len(headings) + _MARGIN)
                    break


def _rows(sheet: Any, first: int, **bounds: int) -> Iterator[RawRow]:
    with _reading():
        for line, row in enumerate(sheet.iter_rows(first, values_only=True, **bounds), first):
            filled = row.count(None) < len(row)
            yield line, ["" if cell is None else str(cell) for cell in row] if filled else [], None


@contextmanager
def _reading() -> Iterator[None]:
    try:
        yield
    except MemoryError:
        raise InputError("has a row or a list of texts that is too large for the memory") from None
    except _DAMAGE as error:
        raise InputError(f"is not a readable XLSX workbook: {error}") from error
