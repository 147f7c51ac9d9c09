"""A disk as it stood at a moment: its last reading, its place and its fate."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from collectors.counters import of_kind
from healthcheck.clock import DAY
from healthcheck.store.events import Event
from healthcheck.store.inventory import Listing
from healthcheck.store.latest import Latest

UNASSIGNED = "unassigned"
_HOURS_A_YEAR = 8766
_MEDIA = of_kind("media")
State = Literal["working", "failed", "missing", "stale", "replaced", "retired", "left"]
# Why a disk stopped answering or its RAID layer stopped using it. Only a `death` is a failure.
Explanation = Literal[
    "death", "swap", "incident", "wrong_pull", "returned", "dismissed", "unproven"
]
# Each disk's events, oldest first.
Timelines = Mapping[int, Sequence[Event]]
Shelf = tuple[str, str | None]
# Array, enclosure and slot, and whether the hardware reported them.
Bay = tuple[str, str | None, str, bool]


@dataclass(frozen=True, slots=True)
class Loss:
    """A disk that stopped answering, or that its RAID layer stopped using, and has not come back.

    `event` is the first sign of it. `instead_of` is a disk that was to be pulled and stayed.
    """

    event: Event
    explanation: Explanation
    instead_of: int | None = None


@dataclass(frozen=True, slots=True)
class Closing:
    """How a disk left service: by an `entry`, a `successor` in its slot, or falling silent."""

    at: int
    entry: Event | None = None
    successor: str | None = None

    @property
    def day(self) -> int:
        return self.entry.day if self.entry else self.at // DAY


class Disk(NamedTuple):
    """`last` has its place and firmware as of the moment, even where it gave no reading there.

    It is `fresh` if it was read lately, and `current` if the latest attempt also read it or found
    it asleep. `trouble` is why its host's latest answer did not read it. `failure` is the event
    that made it a failure in service.
    """

    last: Latest
    array: str
    site: str | None
    state: State
    fresh: bool
    current: bool
    listing: Listing | None = None
    trouble: str | None = None
    failure: Event | None = None
    loss: Loss | None = None
    closing: Closing | None = None

    @property
    def in_service(self) -> bool:
        return self.closing is None

    @property
    def gives_health(self) -> bool:
        """Whether its last reading has a verdict, or a count of media errors."""
        return self.last.verdict is not None or any(
            self.last.counter(n) is not None for n in _MEDIA
        )

    @property
    def years_on(self) -> float | None:
        hours = self.last.counter("power_on_hours")
        return None if hours is None else hours / _HOURS_A_YEAR

    @property
    def successor(self) -> str | None:
        return self.closing.successor if self.closing else None

    @property
    def removed_on(self) -> int | None:
        """The day on which someone took it out of use, unless it had failed by then."""
        if self.failure or not (self.closing or self.loss):
            return None
        days = [self.closing.day] if self.closing and self.state in ("replaced", "retired") else []
        if self.loss and self.loss.explanation in ("swap", "wrong_pull"):
            days.append(self.loss.event.day)
        return min(days, default=None)

    @property
    def shelf(self) -> Shelf:
        """Its enclosure as reported or, failing that, as in the inventory; or else its host."""
        last, listing = self.last, self.listing
        return self.array, last.enclosure or (listing and listing.enclosure) or last.host

    @property
    def bay(self) -> Bay | None:
        """What two disks cannot share: the reported slot or, failing that, the inventory's."""
        last, listing = self.last, self.listing
        if last.slot:
            return (self.array, last.enclosure or last.host, last.slot, True)
        if listing and listing.slot:
            return (self.array, f"{listing.rack}/{listing.enclosure}", listing.slot, False)
        return None

    def closed(self, state: State, closing: Closing) -> "Disk":
        return self._replace(state=state, fresh=False, current=False, closing=closing)
