"""`healthcheck import`: tells what each file is, and stores it."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import TypeVar

from collectors import backblaze, columns, tables
from collectors.errors import InputError
from collectors.sources import Source, walk
from healthcheck.ingest.history import HistoryWriter
from healthcheck.ingest.tally import Options, Tally
from healthcheck.store.database import Store

T = TypeVar("T")
# Reading a file yields steps: how much of it is done, and the write to make.
Step = tuple[float, Callable[[], None]]


def import_paths(
    store: Store,
    paths: Sequence[Path],
    options: Options,
    advance: Callable[[float, float], None] = lambda done, total: None,
) -> Tally:
    """Store all that can be read under the paths. A bad file or row costs only itself."""
    tally = Tally()
    sources = list(walk(paths, tally.file_problem))
    if not sources and not tally.problems:
        raise InputError(f"there are no files in {', '.join(map(str, paths))}")
    total = sum(source.size for source in sources)
    for done, write in _one_ahead(_Importer(store, options, tally).steps(sources)):
        write()
        advance(done, total)
    return tally


class _Importer:
    """Reads on one thread. Only the writes that it yields may touch the store."""

    def __init__(self, store: Store, options: Options, tally: Tally) -> None:
        self.options, self.tally = options, tally
        self.history = HistoryWriter(store, options.array, tally)

    def steps(self, sources: Sequence[Source]) -> Iterator[Step]:
        before = 0
        for source in sources:
            try:
                for share, write in self._read(source):
                    yield before + share * source.size, write
                self.tally.files += 1
            except InputError as error:
                self.tally.file_problem(f"{source.name}: {error}")
            before += source.size

    def _read(self, source: Source) -> Iterator[Step]:
        head = source.head()
        if not head.strip():
            raise InputError("is empty")
        header = None
        if head.startswith(b"PAR1"):
            names = columns.parquet_names(source)
        elif header := tables.find_header(head):
            names = header.names
        else:
            raise InputError("is not in a format that `import` reads: it has no serial column")
        if not backblaze.is_history(names):
            raise InputError("has no SMART columns; an inventory goes to `healthcheck inventory`")
        problem = partial(self.tally.problem, source.name)
        for history in backblaze.read_history(source, header, self.options.date_order, problem):
            yield history.done, partial(self.history.write, history)


def _one_ahead(items: Iterator[T]) -> Iterator[T]:
    """Make the next item on another core while this one is in use."""
    with ThreadPoolExecutor(1) as pool:
        pending = pool.submit(next, items, None)
        while (item := pending.result()) is not None:
            pending = pool.submit(next, items, None)
            yield item
