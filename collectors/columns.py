"""Large tables, CSV or Parquet, as a stream of column batches in bounded memory."""

import codecs
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pyarrow.parquet
from numpy.typing import NDArray

from collectors import cells
from collectors.errors import InputError
from collectors.records import COUNTER_LIMIT
from collectors.sources import Source
from collectors.tables import Header, column_name

# Also the limit for one line.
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

    def distinct(self, name: str) -> tuple[list[str], NDArray[np.int64]]:
        """A column's distinct values as text, and each row's position among them."""
        if name not in self.columns:
            return [""], np.zeros(len(self.lines), np.int64)
        coded = pc.dictionary_encode(self.columns[name].cast(pa.string()).fill_null(""))
        return coded.dictionary.to_pylist(), coded.indices.to_numpy().astype(np.int64)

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


def parquet_names(source: Source) -> tuple[str, ...]:
    try:
        with source.open() as stream:
            return tuple(column_name(name, {}) for name in pa.parquet.read_schema(stream).names)
    except pa.ArrowException as error:
        raise InputError(f"is not a readable Parquet file: {error}") from error


def batches(
    source: Source, header: Header | None, problem: Callable[[str], None]
) -> Iterator[Batch]:
    """A CSV file's rows under its header or, with no header, a Parquet file's."""
    try:
        yield from _parquet(source) if header is None else _csv(source, header, problem)
    except (pa.ArrowException, UnicodeError) as error:
        if "straddl" in str(error):
            raise InputError(f"has a line over the limit of {BLOCK_BYTES >> 20} MiB") from error
        raise InputError(f"cannot be read to its end: {str(error)[:200]}") from error


def _parquet(source: Source) -> Iterator[Batch]:
    with source.open() as stream:
        file = pa.parquet.ParquetFile(stream)
        names = [column_name(name, {}) for name in file.schema_arrow.names]
        read = 0
        for batch in file.iter_batches(_PARQUET_BATCH_CELLS // len(names), use_threads=False):
            lines = np.arange(read + 1, read + 1 + len(batch))
            read += len(batch)
            columns = dict(zip(names, batch.columns, strict=True))
            yield Batch(columns, lines, read / file.metadata.num_rows)


def _csv(source: Source, header: Header, problem: Callable[[str], None]) -> Iterator[Batch]:
    names = [name or f"_{position}" for position, name in enumerate(header.names)]
    skipped: list[int] = []

    def skip(row: pa.csv.InvalidRow) -> str:
        skipped.append(row.number)
        if row.text.strip(header.separator + ' \t"\x1a'):
            problem(f"line {row.number}: has {row.actual_columns} cells, not {len(names)}")
        return "skip"

    with source.open() as stream:
        reader = pa.csv.open_csv(
            stream,
            pa.csv.ReadOptions(
                column_names=names,
                skip_rows=header.line - 1,
                block_size=BLOCK_BYTES,
                use_threads=False,
                encoding=codecs.lookup(header.encoding).name,
            ),
            pa.csv.ParseOptions(
                delimiter=header.separator, ignore_empty_lines=False, invalid_row_handler=skip
            ),
            pa.csv.ConvertOptions(
                column_types=dict.fromkeys(names, pa.string()),
                null_values=[""],
                strings_can_be_null=True,
            ),
        )
        line = header.line
        for number, batch in enumerate(reader, 1):
            candidates = np.arange(line, line + len(batch) + len(skipped))
            lines = candidates[~np.isin(candidates, skipped)][: len(batch)]
            if len(batch):
                line = int(lines[-1]) + 1
                skipped[:] = [later for later in skipped if later >= line]
            # The header is read as a row, so that a file with nothing under it is no error.
            start = int(number == 1)
            columns = dict(zip(names, batch.slice(start).columns, strict=True))
            yield Batch(columns, lines[start:], min(1, number * BLOCK_BYTES / max(source.size, 1)))
