"""How close each RAID group is to losing data."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from math import prod

from collectors.records import OUT_OF_USE, Member
from healthcheck.state.disks import Disk
from healthcheck.state.fleet import Fleet
from healthcheck.state.groups import GroupView, why_lost

EXPOSED_CHANCE = 0.01
# Without redundancy, a few ordinary disks already add up to the chance above.
_EXPOSED_CHANCE_UNPROTECTED = 0.1
_DOWN = {*OUT_OF_USE, "rebuilding", "stopped"}


@dataclass(frozen=True, slots=True)
class Exposure:
    """`margin` is how many more members its weakest span can lose. None means an unknown layout.

    `down` says what became of each member that it is without. It is `planned` if that is one
    member, and a swap or its rebuild explains it.
    """

    view: GroupView
    chance: float | None
    margin: int | None
    down: tuple[str, ...]
    planned: bool

    @property
    def state(self) -> str:
        """The group's state as last read or, where that was sound, what is wrong with it."""
        group = self.view.group
        if group.state == "optimal":
            return "damaged data" if group.damage else "weak members"
        return group.state


def exposures(
    groups: Iterable[GroupView], fleet: Fleet, risks: Mapping[int, float]
) -> list[Exposure]:
    """The groups that are short of members or likely to lose data, worst first.

    Only a newer state ends an exposure. An entry, or a layer that cannot be read, does not.
    """
    found: dict[object, Exposure] = {}
    # A cluster is one group, and the host that heard from it last speaks for it.
    views = {view.group.domain or view: view for view in sorted(groups, key=lambda view: view.at)}
    for view in views.values():
        group = view.group
        members = (m for part in fleet.groups.whole(view) for m in part.group.seated)
        seats = [(m, fleet.disks.get(m.disk_id or -1)) for m in members]
        known = [disk for _, disk in seats if disk]
        retired = known and all(disk.state == "retired" for disk in known)
        if not view.is_raid or group.lone or retired:
            continue
        exposure = _measure(view, seats, fleet, risks)
        limit = EXPOSED_CHANCE if any(group.tolerates) else _EXPOSED_CHANCE_UNPROTECTED
        # A lone disk's own risk is on the work list already.
        likely = (exposure.chance or 0) >= limit and (len(seats) > 1 or exposure.down)
        # Hosts that share a group see it twice, and the later sight counts.
        key = (group.name, frozenset(disk.last.id for disk in known) or (view.array, view.host))
        found.pop(key, None)
        troubled = group.state in ("degraded", "rebuilding", "failed") or group.damage
        if (troubled or likely) and not (group.level == "cache" and group.state != "failed"):
            found[key] = exposure
    return worst_first(found.values())


def worst_first(found: Iterable[Exposure]) -> list[Exposure]:
    return sorted(
        found,
        key=lambda e: (-(1 if e.chance is None else e.chance), e.view.array, e.view.group.name),
    )


def _measure(
    view: GroupView,
    seats: Sequence[tuple[Member, Disk | None]],
    fleet: Fleet,
    risks: Mapping[int, float],
) -> Exposure:
    spans: dict[int, list[float]] = defaultdict(list)
    down, planned = [], True
    for member, disk in seats:
        gone = disk and (disk.state not in ("working", "stale") or not disk.in_service)
        if gone or member.state in _DOWN:
            down.append(why_lost(member, fleet.disks) or member.name)
            spans[member.span].append(1.0)
            swapped = (
                disk and disk.removed_on is not None and not (disk.loss and disk.loss.instead_of)
            )
            planned &= bool(swapped) or view.group.state == "rebuilding"
        elif disk:
            spans[member.span].append(risks.get(disk.last.id, 0))
    chance, margin = None, None
    if limits := list(enumerate(view.group.tolerates)):
        chance = 1 - prod(_survives(spans[span], limit) for span, limit in limits)
        margin = min(limit - spans[span].count(1.0) for span, limit in limits)
    routine = len(down) == 1 or (not down and view.group.state == "rebuilding")
    sound = view.group.state != "failed" and not view.group.damage
    return Exposure(view, chance, margin, tuple(down), planned and routine and sound)


def _survives(risks: Sequence[float], tolerates: int) -> float:
    """The chance that at most `tolerates` of these independent members fail."""
    exactly = [1.0] + [0.0] * tolerates
    for risk in risks:
        for lost in range(tolerates, 0, -1):
            exactly[lost] += (exactly[lost - 1] - exactly[lost]) * risk
        exactly[0] *= 1 - risk
    return min(1.0, sum(exactly))
