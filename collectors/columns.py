"""Large tables, CSV or Parquet, as a stream of column batches in bounded memory."""

import csv
import io
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import chain
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
from numpy.typing import NDArray

from collectors import cells
from collectors.delimited import RawRow, lines_of, records, text_blocks
from collectors.errors import InputError
from collectors.headers import Header, column_name
from collectors.records import COUNTER_LIMIT
from collectors.sources import Source

BLOCK_BYTES = 16 << 20
_PARQUET_BATCH_CELLS = 4_000_000
_EXACT_FLOATS = 2.0**53


@dataclass(slots=True)
class Batch:
    """Some rows. A reader notes in `faults`, by row, why one cannot be used."""

    columns: dict[str, pa.Array]
    lines: NDArray[np.int64]
    done: float
    faults: dict[int, str] = field(default_factory=dict)
    _distinct: dict[str, tuple[list[str], NDArray[np.int64]]] = field(default_factory=dict)

    def distinct(self, name: str) -> tuple[list[str], NDArray[np.int64]]:
        """A column's distinct values as text, and each row's position among them."""
        if name not in self.columns:
            return [""], np.zeros(len(self.lines), np.int64)
        if name not in self._distinct:
            coded = pc.dictionary_encode(self.columns[name].cast(pa.string()).fill_null(""))
            positions = coded.indices.to_numpy().astype(np.int64)
            self._distinct[name] = coded.dictionary.to_pylist(), positions
        return self._distinct[name]

    def convert(self, name: str, read: Callable[[str], int]) -> NDArray[np.int64]:
        """`read` applied once to each distinct value. An InputError marks the rows that hold it."""
        texts, codes = self.distinct(name)
        values = np.zeros(len(texts), np.int64)
        for code, text in enumerate(texts):
            try:
                values[code] = read(text)
            except InputError as error:
                self.reject(codes == code, f"{name} {error}")
        return values[codes]

    def reject(self, rows: NDArray[np.bool_], why: str) -> None:
        for row in np.flatnonzero(rows).tolist():
            self.faults.setdefault(row, why)

    def counts(self, name: str) -> tuple[pa.Array, NDArray[np.bool_]]:
        """A column as exact integers, and the rows whose value is out of range or was rounded."""
        column = self.columns[name]
        dropped = np.zeros(len(column), bool)
        if pa.types.is_floating(column.type):
            floats = column.to_numpy(zero_copy_only=False)
            dropped = np.abs(floats) >= (_EXACT_FLOATS if floats.itemsize == 8 else 2.0**24)
            unknown = np.isnan(floats) | dropped
            floats = np.where(unknown, 0, floats)
            self.reject(floats % 1 != 0, f"{name} is not a whole number")
            values = pa.array(floats.astype(np.int64), mask=unknown)
        elif (values := _plain_integers(column)) is None:
            values, dropped = self._spelled_integers(name)
        if (pc.min(values).as_py() or 0) < 0:
            negative = pc.less(values, 0).fill_null(False)
            dropped = dropped | negative.to_numpy(zero_copy_only=False)
            values = pc.if_else(negative, None, values)
        return values, dropped

    def _spelled_integers(self, name: str) -> tuple[pa.Array, NDArray[np.bool_]]:
        texts, codes = self.distinct(name)
        numbers = cells.whole_numbers(texts)
        values: list[int | None] = [None] * len(texts)
        dropped = np.zeros(len(texts), bool)
        faults = {}
        for code, text in enumerate(texts):
            number = numbers[text]
            if isinstance(number, int) and abs(number) < COUNTER_LIMIT:
                values[code] = number
            elif isinstance(number, int | cells.RoundedError):
                dropped[code] = True
            elif number is not None:
                faults[code] = f"{name} {number}"
        for row in np.flatnonzero(np.isin(codes, list(faults))).tolist():
            self.faults.setdefault(row, faults[codes[row]])
        return pa.array(values, pa.int64()).take(codes), dropped[codes]


def _plain_integers(column: pa.Array) -> pa.Array | None:
    try:
        if pa.types.is_string(column.type) and pc.any(pc.ends_with(column, ".0")).as_py():
            column = pc.if_else(
                pc.ends_with(column, ".0"),
                pc.binary_slice(column.view(pa.binary()), 0, -2).view(pa.string()),
                column,
            )
        return column.cast(pa.int64())
    except (pa.ArrowInvalid, pa.ArrowNotImplementedError):
        return None


@contextmanager
def _parquet_file(source: Source) -> Iterator[Any]:
    # Late, because it loads Arrow's cloud file systems, which a CSV does not need.
    from pyarrow.parquet import ParquetFile

    with source.open() as stream:
        yield ParquetFile(stream)


def parquet_names(source: Source) -> tuple[str, ...]:
    try:
        with _parquet_file(source) as file:
            return tuple(map(column_name, file.schema_arrow.names))
    except pa.ArrowException as error:
        raise InputError(f"is not a readable Parquet file: {error}") from error


def batches(
    source: Source, header: Header | None, problem: Callable[[str], None]
) -> Iterator[Batch]:
    """A CSV file's rows under its header or, with no header, a Parquet file's."""
    try:
        yield from _parquet(source) if header is None else _csv(source, header, problem)
    except (pa.ArrowException, UnicodeError) as error:
        raise InputError(f"cannot be read to its end: {str(error)[:200]}") from error


def _parquet(source: Source) -> Iterator[Batch]:
    with _parquet_file(source) as file:
        names = [column_name(name) for name in file.schema_arrow.names]
        read = 0
        for batch in file.iter_batches(_PARQUET_BATCH_CELLS // len(names), use_threads=False):
            lines = np.arange(read + 1, read + 1 + len(batch))
            read += len(batch)
            columns = dict(zip(names, batch.columns, strict=True))
            yield Batch(columns, lines, read / file.metadata.num_rows)


def _csv(source: Source, header: Header, problem: Callable[[str], None]) -> Iterator[Batch]:
    read = 0
    for table, lines, size in _csv_blocks(source, header, problem):
        read += size
        columns = dict(zip(header.names, (c.combine_chunks() for c in table.columns), strict=False))
        yield Batch(columns, lines, min(1, read / max(source.size, 1)))


def _csv_blocks(
    source: Source, header: Header, problem: Callable[[str], None]
) -> Iterator[tuple[pa.Table, NDArray[np.int64], int]]:
    """Arrow alone reads blocks in which every line is a row. Any other needs mending first."""
    blocks = _below(header, text_blocks(source, BLOCK_BYTES))
    line = header.last_line + 1
    for block in blocks:
        rows = block.count("\n") + (not block.endswith("\n"))
        if (table := _parse(block, header, rows)) is None:
            yield from _mended(
                records(lines_of(chain([block], blocks)), header.shape, line), header, problem
            )
            return
        yield table, np.arange(line, line + rows), len(block)
        line += rows


def _below(header: Header, blocks: Iterator[str]) -> Iterator[str]:
    above = header.last_line
    for block in blocks:
        *passed, body = block.split("\n", above)
        above -= len(passed)
        if body and not above:
            yield body


def _parse(text: str, header: Header, rows: int) -> pa.Table | None:
    """None unless the text is exactly that many whole rows."""
    names = [str(position) for position in range(header.shape.width)]
    separator = header.shape.separator
    # A quote that is still open at the end swallows this added row, and so shows in the count.
    data = (text + "\n" + separator * (len(names) - 1) + "\n").encode()
    try:
        table = pa.csv.read_csv(
            pa.BufferReader(data),
            pa.csv.ReadOptions(column_names=names, block_size=len(data) + 1, use_threads=False),
            pa.csv.ParseOptions(delimiter=separator, newlines_in_values=True),
            pa.csv.ConvertOptions(
                column_types=dict.fromkeys(names, pa.string()),
                null_values=[""],
                strings_can_be_null=True,
            ),
        )
    except pa.ArrowInvalid:
        return None
    return table.slice(0, rows) if len(table) == rows + 1 else None


def _mended(
    rows: Iterator[RawRow], header: Header, problem: Callable[[str], None]
) -> Iterator[tuple[pa.Table, NDArray[np.int64], int]]:
    """The sound rows, written out again plainly for Arrow."""
    width = header.shape.width
    while True:
        text, lines = io.StringIO(), []
        writer = csv.writer(text, delimiter=header.shape.separator)
        for line, values, fault in rows:
            content = "".join(values).strip(" \t\x1a")
            if fault is None and (not content or cells.NOT_A_ROW.fullmatch(content)):
                continue
            if len(values) < len(header.names) or any(values[width:]):
                fault = fault or f"has {len(values)} cells, not {width}"
            if fault:
                problem(f"line {line}: {fault}")
                continue
            writer.writerow(values[:width] + [""] * (width - len(values)))
            lines.append(line)
            if text.tell() > BLOCK_BYTES:
                break
        if not lines:
            return
        yield _parse(text.getvalue(), header, len(lines)), np.array(lines), text.tell()
