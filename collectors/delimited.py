"""Delimited text as a stream of lines and records, in which a stray quote costs only its row."""

import codecs
import csv
import io
import math
from collections.abc import Generator, Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, islice

import charset_normalizer

from collectors.errors import InputError
from collectors.sources import Source

MAX_LINE_BYTES = 16 << 20
_SMALL_BLOCK_BYTES = 1 << 20
_MAX_LINES_IN_ROW = 10_000


@dataclass(frozen=True, slots=True)
class Shape:
    """What a row looks like: its separator, its number of cells, and which holds the serial."""

    separator: str
    width: int
    serial_at: int

    def fits(self, line: str) -> bool:
        cells = line.split(self.separator)
        return len(cells) == self.width and len(cells[self.serial_at].split()) == 1


# The line on which it starts, its cells, and why they cannot be trusted.
RawRow = tuple[int, list[str], str | None]


def text_blocks(source: Source, size: int = _SMALL_BLOCK_BYTES) -> Generator[str]:
    """Whole lines, a block at a time. Each line ends in a line feed, except perhaps the last."""
    newlines, rest = io.IncrementalNewlineDecoder(None, translate=True), ""
    for block in _byte_blocks(source, size):
        text = rest + newlines.decode(_decode(block))
        end = text.rfind("\n") + 1
        if end:
            yield text[:end]
        rest = text[end:]
    if rest := rest + newlines.decode("", final=True):
        yield rest


def _decode(data: bytes) -> str:
    # The first of these in which the bytes are valid. Scoring the text as prose, which these
    # settings turn off, takes a table with Chinese in UTF-8 for Windows-1252.
    match = charset_normalizer.from_bytes(
        data,
        cp_isolation=["utf_8", "utf_16", "cp1252"],
        steps=1,
        chunk_size=1,
        threshold=math.inf,
        preemptive_behaviour=False,
    ).best()
    if match is None:
        raise InputError("is not text; save it as UTF-8")
    return str(match)


def _byte_blocks(source: Source, size: int) -> Iterator[bytes]:
    """Pieces that can each be decoded alone: cut between characters, under the file's own mark."""
    with source.open() as stream:
        held = stream.read(2)
        mark = held if held in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE) else b""
        held = held.removeprefix(mark)
        while more := stream.read(size):
            held += more
            # An even offset beside a line end splits no character, of one byte or of two.
            cut = (max(held.rfind(b"\n"), held.rfind(b"\r")) + 1) & ~1
            if len(held) - cut > MAX_LINE_BYTES:
                raise InputError(f"has a line over the limit of {MAX_LINE_BYTES >> 20} MiB")
            # A short read is the last, and what it leaves over would be a block of one line.
            if cut and len(more) == size:
                yield mark + held[:cut]
                held = held[cut:]
        yield mark + held


def lines_of(blocks: Iterable[str]) -> Iterator[str]:
    return chain.from_iterable(map(io.StringIO, blocks))


def split(lines: Iterable[str], separator: str) -> list[str]:
    """The cells of the first record, or none if one of them is too long to be read."""
    try:
        return next(csv.reader(lines, delimiter=separator, skipinitialspace=True), [])
    except csv.Error:
        return []


def records(lines: Iterable[str], shape: Shape, first_line: int) -> Iterator[RawRow]:
    """A quoted cell may run over several lines, but never over lines that are rows themselves."""
    # The added line makes a quote that is open at the very end run over too.
    rest, number = chain(lines, ["\n"]), first_line
    line = next(rest, None)
    while line is not None:
        taken = [line]
        cells = split(chain([line], _noting(rest, taken)), shape.separator)
        if len(taken) == 1 or (cells and _is_one_row(taken, shape)):
            yield number, cells, None if cells else _too_long(line)
            line = next(rest, None)
        else:
            # The line that ended the runaway cell may itself open a sound one.
            line = taken.pop()
            yield from (_alone(number + n, text, shape) for n, text in enumerate(taken))
        number += len(taken)


def _noting(lines: Iterator[str], taken: list[str]) -> Iterator[str]:
    for line in islice(lines, _MAX_LINES_IN_ROW):
        taken.append(line)
        yield line


def _is_one_row(lines: list[str], shape: Shape) -> bool:
    try:
        list(csv.reader(lines, delimiter=shape.separator, skipinitialspace=True, strict=True))
    except csv.Error:
        return False
    # Two stray quotes close each other, and the rows between them look like one long cell.
    first_is_whole = lines[0].count(shape.separator) >= shape.width - 1
    return not (first_is_whole and any(map(shape.fits, lines[1:])))


def _alone(number: int, line: str, shape: Shape) -> RawRow:
    cells = split([line.rstrip("\n") + "\n"], shape.separator)
    if not cells:
        return number, cells, _too_long(line)
    return number, cells, "a quote is never closed" if cells[-1].endswith("\n") else None


def _too_long(line: str) -> str | None:
    limit = csv.field_size_limit()
    return f"has a cell over the limit of {limit >> 10} KiB" if len(line) > limit else None
