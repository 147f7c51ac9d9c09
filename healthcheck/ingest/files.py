"""`healthcheck import`: tells what each file is, and stores it."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from collectors.errors import InputError
from collectors.sources import Source, walk
from healthcheck.ingest.ahead import one_ahead
from healthcheck.ingest.formats import FORMATS
from healthcheck.ingest.readers import PendingWrite, Readers
from healthcheck.ingest.refusals import record_refusal
from healthcheck.ingest.tally import Options, Tally
from healthcheck.store.database import Store
from healthcheck.words import series


def import_paths(
    store: Store,
    paths: Sequence[Path],
    options: Options,
    advance: Callable[[float, float], None] = lambda done, total: None,
) -> Tally:
    """Store all that can be read under the paths. A bad file or row costs only itself."""
    tally = Tally()
    sources = [replace(found, renames=options.renames) for found in walk(paths, tally.file_problem)]
    if not sources and not tally.problems:
        raise InputError(f"there are no files in {', '.join(map(str, paths))}")
    total = sum(source.size for source in sources)
    readers = Readers(store, options, tally)
    for done, write in one_ahead(_steps(readers, sources)):
        write()
        advance(done, total)
    # Last, so that each is weighed against the good files that came with it.
    for refusal in readers.refusals:
        if arrays := record_refusal(store, refusal, options.array):
            tally.file_problem(
                f"{refusal.source.name}: no pull in {series(sorted(arrays))} is called safe "
                "until a whole file as new as this one is imported"
            )
    return tally


def _steps(readers: Readers, sources: Sequence[Source]) -> Iterator[PendingWrite]:
    before = 0
    for source in sources:
        try:
            with readers.as_delivery(source):
                if not (head := source.head()).strip():
                    raise InputError("is empty")
            read = next(form.read for form in FORMATS if form.fits(source, head))
            for share, write in read(readers, source):
                yield before + share * source.size, write
        except InputError as error:
            readers.tally.file_problem(f"{source.name}: {error}")
        before += source.size
    yield from ((before, write) for write in readers.remainder())
