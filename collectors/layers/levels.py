"""How many members a RAID level can lose, and what state that leaves a group in."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

from collectors.records import OUT_OF_USE, GroupState, Member

# Per span. A mirror of many disks may be pairs that are striped, so it counts as one.
_TOLERANCE = {
    **dict.fromkeys(("raid0", "raid00", "linear", "single"), 0),
    **dict.fromkeys(("raid1", "raid1e", "raid10", "mirror", "raid4", "raid5", "raid50"), 1),
    **dict.fromkeys(("raid6", "raid60", "raiddp"), 2),
    "raidtec": 3,
}
_WORST_FIRST: tuple[GroupState, ...] = ("failed", "rebuilding", "degraded", "unknown", "optimal")


def level_name(text: str) -> str:
    """ "RAID-6", "RAID 1+0" and "5" as raid6, raid10 and raid5."""
    name = re.sub(r"[\W_]", "", text.lower())
    return "raid" + name if name.isdigit() else name


def tolerances(level: str, spans: int = 1, more: Mapping[str, int] = {}) -> tuple[int, ...]:
    """Empty for a level that is neither a common one nor in `more`."""
    tolerance = more.get(level, _TOLERANCE.get(level))
    return () if tolerance is None else (tolerance,) * spans


def state_of(seats: Sequence[Member], tolerates: Sequence[int], busy: bool = False) -> GroupState:
    """For a layer that gives only its members' states. It is `busy` while it copies data."""
    lost = Counter(seat.span for seat in seats if seat.state in OUT_OF_USE)
    states = {seat.state for seat in seats}
    if any(lost[span] > tolerance for span, tolerance in enumerate(tolerates)):
        return "failed"
    if busy or "rebuilding" in states:
        return "rebuilding"
    if lost:
        return "degraded"
    return "optimal" if tolerates and states - {"spare"} == {"active"} else "unknown"


def worst(
    said: Iterable[GroupState], members: Sequence[Member], tolerates: Sequence[int]
) -> GroupState:
    """For a layer that gives its own words too. Only those can say that a group has failed."""
    seats = [member for member in members if not member.surplus]
    shown = state_of(seats, [len(members)] * len(tolerates))
    return min([*said, shown], key=_WORST_FIRST.index)
