"""What an import kept, and what it skipped."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, tzinfo

from collectors.cells import DateOrder

_NAMED_PER_FILE = 20


@dataclass(frozen=True, slots=True)
class Options:
    """`zones` gives those in which a time may be meant. It is called only for a file with times."""

    array: str | None = None
    date_order: DateOrder | None = None
    renames: Mapping[str, str] = field(default_factory=dict)
    zones: Callable[[], Sequence[tzinfo]] = lambda: [UTC]


@dataclass(slots=True)
class Tally:
    """`notes` are worth saying but lose nothing. Problems make the exit status partial."""

    readings: int = 0
    failures: int = 0
    disk_ids: set[int] = field(default_factory=set)
    days: set[int] = field(default_factory=set)
    notes: list[str] = field(default_factory=list)
    _named: list[str] = field(default_factory=list)
    _counts: Counter[str] = field(default_factory=Counter)

    def problem(self, file: str, text: str) -> None:
        self._counts[file] += 1
        if self._counts[file] <= _NAMED_PER_FILE:
            self._named.append(f"{file}: {text}")

    def note(self, file: str, text: str) -> None:
        self.notes.append(f"{file}: {text}")

    def file_problem(self, text: str) -> None:
        """A problem with a whole file, which is named however many came before it."""
        self._named.append(text)

    @property
    def problems(self) -> list[str]:
        return self._named + [
            f"{file}: and {count - _NAMED_PER_FILE:,} more bad rows"
            for file, count in self._counts.items()
            if count > _NAMED_PER_FILE
        ]
