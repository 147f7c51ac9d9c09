"""Which RAID groups each disk is in, and how close each group is to losing data."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from math import prod

from collectors.records import Group, Member
from healthcheck.clock import DAY
from healthcheck.plan.fleet import Disk, Fleet
from healthcheck.store.raid import RaidState

STATE_MAX_AGE = DAY
EXPOSED_CHANCE = 0.01
# Without redundancy, a few ordinary disks already add up to the chance above.
_EXPOSED_CHANCE_UNPROTECTED = 0.1


@dataclass(frozen=True, slots=True, eq=False)
class Seen:
    """A group as one host saw it."""

    array: str
    host: str
    at: int
    group: Group

    def __str__(self) -> str:
        return f"{self.group.name} ({self.group.level})"


@dataclass(frozen=True, slots=True)
class Exposure:
    """`margin` is how many more members its weakest span can lose. None means an unknown layout."""

    seen: Seen
    chance: float | None
    margin: int | None
    down: tuple[str, ...]


class Groups:
    def __init__(self, states: Iterable[RaidState]) -> None:
        self.all: list[Seen] = []
        self.unclear_hosts: dict[tuple[str | None, str | None], str] = {}
        self.members: dict[int | None, list[tuple[Seen, Member]]] = defaultdict(list)
        for state in sorted(states, key=lambda state: -state.at):
            if not state.understood:
                self.unclear_hosts[state.array, state.host] = state.layer
            for group in state.groups:
                known = group if state.understood else replace(group, state="unknown")
                seen = Seen(state.array, state.host, state.at, known)
                if not self._superseded(seen):
                    self.all.append(seen)
                    for member in group.members:
                        self.members[member.disk_id].append((seen, member))

    def _superseded(self, old: Seen) -> bool:
        """A host that fell silent gives way once another has had one of its disks for a day."""
        if not self.all or self.all[0].at - old.at < STATE_MAX_AGE:
            return False
        return any(
            seen.at - old.at >= STATE_MAX_AGE and (seen.array, seen.host) != (old.array, old.host)
            for member in old.group.members
            if member.disk_id is not None
            for seen, _ in self.members.get(member.disk_id, ())
        )

    def of(self, disk: Disk) -> list[tuple[Seen, Member]]:
        return self.members.get(disk.last.id, [])

    def is_faulty(self, disk: Disk) -> bool:
        return any(member.state == "faulty" for _, member in self.of(disk))


def why_lost(member: Member, disks: Mapping[int, Disk]) -> str | None:
    """Why a rebuild could not count on this member, or None if it could."""
    disk = None if member.disk_id is None else disks.get(member.disk_id)
    name = disk.last.serial if disk else member.name
    if member.state != "active":
        return f"{name} is {'in an unknown state' if member.state == 'unknown' else member.state}"
    if disk is None or disk.trouble not in (None, "asleep"):
        return f"{name} cannot be read"
    if disk.state != "working":
        return f"{name} {'has failed' if disk.state == 'failed' else 'is ' + disk.state}"
    if disk.last.pending:
        return f"{name} has pending sectors"
    if (
        disk.last.verdict is None
        and disk.last.reallocated is None
        and disk.last.uncorrectable is None
    ):
        return f"{name} reports no health data"
    return None


def exposures(
    groups: Iterable[Seen], fleet: Fleet, risk: Callable[[Disk], float]
) -> list[Exposure]:
    """The groups that are short of members or likely to lose data, worst first."""
    found: dict[object, Exposure] = {}
    for seen in sorted(groups, key=lambda seen: seen.at):
        group = seen.group
        seats = [m for m in group.members if m.state != "spare"]
        disks = [None if m.disk_id is None else fleet.disks.get(m.disk_id) for m in seats]
        known = [disk for disk in disks if disk]
        retired = known and not any(disk.in_service for disk in known)
        if group.level == "single" or retired:
            continue
        spans: dict[int, list[float]] = defaultdict(list)
        down = []
        for member, disk in zip(seats, disks, strict=True):
            gone = member.state in ("faulty", "missing", "rebuilding")
            if gone or (disk and disk.state == "failed"):
                down.append(why_lost(member, fleet.disks) or member.name)
                spans[member.span].append(1.0)
            elif disk:
                spans[member.span].append(risk(disk))
        chance, margin = None, None
        if group.tolerates:
            limits = list(enumerate(group.tolerates))
            chance = 1 - prod(_survives(spans[span], limit) for span, limit in limits)
            margin = min(limit - spans[span].count(1.0) for span, limit in limits)
        limit = EXPOSED_CHANCE if any(group.tolerates) else _EXPOSED_CHANCE_UNPROTECTED
        # Hosts that share a group see it twice, and the later sight counts.
        key = (seen.array, group.name, frozenset(disk.last.id for disk in known) or seen.host)
        found.pop(key, None)
        if group.state in ("degraded", "rebuilding", "failed") or (chance or 0) >= limit:
            found[key] = Exposure(seen, chance, margin, tuple(down))
    return sorted(
        found.values(),
        key=lambda e: (-(1 if e.chance is None else e.chance), e.seen.array, e.seen.group.name),
    )


def _survives(risks: Sequence[float], tolerates: int) -> float:
    """The chance that at most `tolerates` of these independent members fail."""
    exactly = [1.0] + [0.0] * tolerates
    for risk in risks:
        for lost in range(tolerates, 0, -1):
            exactly[lost] += (exactly[lost - 1] - exactly[lost]) * risk
        exactly[0] *= 1 - risk
    return min(1.0, sum(exactly))
