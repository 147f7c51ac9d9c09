"""Files, folders, ZIP members and gzip streams, all as sources that can be opened."""

import gzip
import io
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO, Any

from collectors.errors import InputError, TooLargeError

# Backblaze's archives expand about 10 times, and compressed captures up to about 100.
MAX_EXPANSION = 250
_ALWAYS_ALLOWED_BYTES = 16 << 20
MAX_ZIP_MEMBERS = 200_000
HEAD_BYTES = 64 << 10
READ_ERRORS = (OSError, EOFError, zipfile.BadZipFile, zlib.error, NotImplementedError)


@dataclass(frozen=True, slots=True)
class Source:
    """`size` is its bytes on disk, and `named` whether the user gave this very file.

    If it is a table, `renames` gives our name for some of its headings.
    """

    name: str
    size: int
    modified: int
    named: bool
    opener: Callable[[], IO[bytes]]
    renames: Mapping[str, str] = field(default_factory=dict)

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        """Its bytes, unpacked. Whatever goes wrong in reading them is an InputError."""
        try:
            with self.opener() as stream:
                if stream.peek(2)[:2] == b"\x1f\x8b":  # type: ignore[attr-defined]
                    yield io.BufferedReader(_Unpacked(gzip.GzipFile(fileobj=stream), self.size))
                else:
                    yield stream
        except READ_ERRORS as error:
            raise InputError(
                f"cannot be read: {getattr(error, 'strerror', None) or error}"
            ) from error

    def head(self) -> bytes:
        with self.open() as stream:
            return stream.read(HEAD_BYTES)

    def read(self, limit: int) -> bytes:
        with self.open() as stream:
            data = stream.read(limit + 1)
        if len(data) > limit:
            raise InputError(f"is larger than the limit of {limit >> 20} MiB for its kind")
        return data


class _Unpacked(io.RawIOBase):
    """Stops a gzip stream that expands beyond reason."""

    def __init__(self, stream: gzip.GzipFile, packed: int) -> None:
        self.stream, self.packed = stream, packed

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        count = self.stream.readinto1(buffer)
        _check_expansion(self.packed, self.stream.tell())
        return count


def _check_expansion(packed: int, unpacked: int) -> None:
    if unpacked > max(_ALWAYS_ALLOWED_BYTES, packed * MAX_EXPANSION):
        raise TooLargeError(f"expands to more than the limit of {MAX_EXPANSION} times its size")


def file_source(path: Path, *, named: bool = True, renames: Mapping[str, str] = {}) -> Source:
    status = path.stat()
    return Source(
        str(path), status.st_size, int(status.st_mtime), named, lambda: path.open("rb"), renames
    )


def walk(paths: Iterable[Path], problem: Callable[[str], None]) -> Iterator[Source]:
    """Every source under the paths, in name order. One that cannot be listed is reported."""
    for path in paths:
        for file in sorted(path.rglob("*")) if path.is_dir() else [path]:
            if file != path and (file.is_dir() or _is_litter(file.relative_to(path).parts)):
                continue
            try:
                if not file.is_file():
                    raise InputError("is not a regular file" if file.exists() else "does not exist")
                if file.suffix.lower() == ".zip":
                    yield from _zip_members(file)
                else:
                    yield file_source(file, named=file == path)
            except (InputError, *READ_ERRORS) as error:
                problem(f"{file}: {error}")


def _is_litter(parts: tuple[str, ...]) -> bool:
    return any(part.startswith((".", "~$")) or part in ("__MACOSX", "Thumbs.db") for part in parts)


def checked_members(archive: zipfile.ZipFile) -> list[zipfile.ZipInfo]:
    """An archive's members, if within the limits. zipfile never reads past a declared size."""
    members = archive.infolist()
    if len(members) > MAX_ZIP_MEMBERS:
        raise InputError(f"holds more than the limit of {MAX_ZIP_MEMBERS:,} files")
    _check_expansion(sum(m.compress_size for m in members), sum(m.file_size for m in members))
    for member in members:
        _check_expansion(member.compress_size, member.file_size)
        if member.flag_bits & 1:
            raise InputError("is encrypted; unpack it first")
    return members


def _fail(error: Exception) -> IO[bytes]:
    raise error


def _zip_members(path: Path) -> Iterator[Source]:
    """An archive that cannot be listed is one source, which fails when it is opened."""
    # Left open for the members' sake: it closes when the last of them is dropped.
    try:
        archive = zipfile.ZipFile(path)
        members = checked_members(archive)
    except (InputError, *READ_ERRORS) as error:
        yield replace(file_source(path), opener=partial(_fail, error))
        return
    for member in sorted(members, key=lambda member: member.filename):
        if member.is_dir() or _is_litter(PurePosixPath(member.filename).parts):
            continue
        try:
            modified = datetime(*member.date_time, tzinfo=UTC).timestamp()
        except ValueError:
            modified = path.stat().st_mtime
        name = f"{path}/{member.filename}"
        yield Source(
            name, member.compress_size, int(modified), False, partial(archive.open, member)
        )
