"""How each importable format is read, and the batches that wait to be written.

A format's parser is imported when a file needs it: loading all takes longer than most imports do.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property, partial
from typing import TYPE_CHECKING

from collectors.closed_words import has_raid_state
from collectors.errors import InputError
from collectors.headers import NO_HEADER, Header, find_header, ignoring
from collectors.records import Reading
from collectors.sources import Source
from collectors.zones import Zones
from healthcheck import clock
from healthcheck.ingest.refusals import Refusal
from healthcheck.ingest.tally import Options, Tally
from healthcheck.store.database import Store

if TYPE_CHECKING:
    from collectors.backblaze import History
    from collectors.capture import Capture
    from collectors.closed import ClosedTable
    from healthcheck.ingest.history import HistoryWriter
    from healthcheck.ingest.past import PastWriter

_REPORTS_PER_WRITE = 2000
_HISTORY_BYTES_PER_WRITE = 32 << 20
# Reading a file yields steps: how much of it is done, and the write to make.
PendingWrite = tuple[float, Callable[[], None]]


class Readers:
    """They read on one thread. Only the writes that they yield may touch the store."""

    def __init__(self, store: Store, options: Options, tally: Tally) -> None:
        self.store, self.options, self.tally = store, options, tally
        self.reports: list[tuple[Reading, bytes]] = []
        self.batches: list[History] = []
        self.refusals: list[Refusal] = []
        self.ignored: set[str] = set()
        # The first write goes at once, so that reading and writing overlap from the start.
        self.batch_bytes = 0

    @cached_property
    def history(self) -> "HistoryWriter":
        from healthcheck.ingest.history import HistoryWriter

        return HistoryWriter(self.store, self.options.array, self.tally)

    @cached_property
    def past(self) -> "PastWriter":
        from healthcheck.ingest.past import PastWriter

        return PastWriter(self.store, self.tally)

    @cached_property
    def zones(self) -> Zones:
        return Zones(self.options.zones())

    def remainder(self) -> Iterator[Callable[[], None]]:
        """The writes of what is left after the last file."""
        if self.reports:
            yield self._take_reports()
        if self.batches:
            yield self._take_history()
        if "past" in vars(self):
            yield self.past.close

    def capture(self, source: Source) -> Iterator[PendingWrite]:
        from healthcheck.ingest.delivered import read_delivery

        with self.as_delivery(source):
            yield 1, partial(self._store_capture, source, read_delivery(source))

    def altered_capture(self, source: Source) -> Iterator[PendingWrite]:
        with self.as_delivery(source):
            raise InputError("is a capture that was altered; import it as the agent wrote it")

    def workbook(self, source: Source) -> Iterator[PendingWrite]:
        yield self._closed(source)

    def report(self, source: Source) -> Iterator[PendingWrite]:
        from healthcheck.ingest.saved import read_saved

        self.reports += read_saved(source, self.options.array, self.zones, self.tally)
        if len(self.reports) >= _REPORTS_PER_WRITE:
            yield 1, self._take_reports()

    def _take_reports(self) -> Callable[[], None]:
        from healthcheck.ingest.saved import store_saved

        reports, self.reports = self.reports, []
        return partial(store_saved, self.store, reports, self.tally)

    @contextmanager
    def as_delivery(self, source: Source, table: "ClosedTable | None" = None) -> Iterator[None]:
        """While a file may be an array's state, its refusal is that array's failed attempt."""
        try:
            yield
        except InputError as error:
            self.refusals.append(Refusal(source, str(error), table.latest() if table else {}))
            raise

    def parquet(self, source: Source) -> Iterator[PendingWrite]:
        from collectors import backblaze, columns
        from healthcheck.ingest import exported

        names = columns.parquet_names(source)
        if table := exported.exported_table(names):
            yield from exported.read_exported(self.store, source, table, self.tally)
        elif backblaze.is_history(names):
            yield from self._history(source, None, names)
        else:
            raise InputError("is Parquet, but neither history nor an export")

    def text_table(self, source: Source) -> Iterator[PendingWrite]:
        from collectors import backblaze

        with self.as_delivery(source):
            if (header := find_header(source)) is None:
                raise InputError(
                    "is not in a format that `import` reads: "
                    f"it is not smartctl's output, and {NO_HEADER}"
                )
            is_history = backblaze.is_history(header.names) and not has_raid_state(header.headings)
        if is_history:
            yield from self._history(source, header, header.names)
        else:
            yield self._closed(source)

    def _history(
        self, source: Source, header: Header | None, names: Sequence[str]
    ) -> Iterator[PendingWrite]:
        from collectors import backblaze

        # A year of daily files would repeat the same note 365 times.
        if new := [name for name in backblaze.ignored_columns(names) if name not in self.ignored]:
            self.tally.note(source.name, ignoring(new))
            self.ignored.update(new)
        problem = partial(self.tally.problem, source.name)
        for history in backblaze.read_history(source, header, self.options.date_order, problem):
            self.batches.append(history)
            if sum(batch.table.nbytes for batch in self.batches) >= self.batch_bytes:
                yield history.done, self._take_history()

    def _take_history(self) -> Callable[[], None]:
        batches, self.batches = self.batches, []
        self.batch_bytes = _HISTORY_BYTES_PER_WRITE
        return partial(self.history.write, batches)

    def _closed(self, source: Source) -> PendingWrite:
        from collectors.closed import ClosedTable
        from healthcheck.ingest.closed import store_closed

        faults: list[str] = []
        with self.as_delivery(source):
            table = ClosedTable(source, self.options.array, self.options.date_order, self.zones)
        with self.as_delivery(source, table):
            note = partial(self.tally.note, source.name)
            entries = table.entries(clock.now() + clock.SKEW, faults.append, note)
        for fault in faults:
            self.tally.problem(source.name, fault)
        if faults:
            self.refusals.append(Refusal(source, faults[0], table.latest(), bool(entries)))
        return 1, partial(store_closed, self.store, entries, not faults, self.tally)

    def _store_capture(self, source: Source, capture: "Capture") -> None:
        from healthcheck.ingest.delivered import store_delivery

        array = self.options.array or capture.array or capture.host
        summary = store_delivery(self.store, array, capture)
        self.tally.readings += len(summary.disk_ids)
        self.tally.disk_ids |= summary.disk_ids
        self.tally.days.add(capture.at // clock.DAY)
        self.tally.notes += summary.conflicts
        for problem in summary.problems:
            self.tally.problem(source.name, problem)
