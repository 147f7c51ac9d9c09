"""Which RAID groups each disk is in, and how far what is known of each can be trusted."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from collectors.counters import COUNTERS
from collectors.layers import LOCAL_USE
from collectors.records import OUT_OF_USE, Group, Member
from healthcheck.clock import DAY, stamp
from healthcheck.state.disks import Disk
from healthcheck.state.hosts import HostKey, Hosts
from healthcheck.store.raid import LostGroup, RaidState
from healthcheck.words import series

STATE_MAX_AGE = DAY


@dataclass(frozen=True, slots=True, eq=False)
class GroupView:
    """A group as one host last saw it. `doubt` says why the latest attempt did not show it."""

    array: str
    host: str
    layer: str
    at: int
    group: Group
    doubt: str | None = None

    def __str__(self) -> str:
        return f"{self.group.name} ({self.group.level})"

    @property
    def is_raid(self) -> bool:
        """False for the stand-in group of a disk whose data no layer protects."""
        return self.layer != LOCAL_USE

    @property
    def disk_ids(self) -> set[int]:
        return {member.disk_id for member in self.group.members if member.disk_id is not None}


Seat = tuple[GroupView, Member]


class Groups:
    """`unread` has the layers of each host whose latest state could not be understood.

    `lost` are groups that their layer no longer lists, and whose disks no other group has taken.
    `dropped` are the disks that a group has stopped using, and `faulted` the seats that a layer
    counts errors against or warns of.
    """

    def __init__(
        self,
        states: Iterable[RaidState],
        lost: Iterable[LostGroup],
        hosts: Hosts,
        disks: Mapping[int, Disk],
    ) -> None:
        self.all: list[GroupView] = []
        self.lost: list[GroupView] = []
        self.dropped: set[int] = set()
        self.faulted: list[Seat] = []
        self.unread: dict[HostKey, list[str]] = defaultdict(list)
        self._seats: dict[int | None, list[Seat]] = defaultdict(list)
        self._clusters: dict[str, list[GroupView]] = defaultdict(list)
        serving = [state for state in states if (state.array, state.host) not in hosts.former]
        for state in sorted(serving, key=lambda state: -state.at):
            doubt = None
            if not state.understood:
                self.unread[state.array, state.host].append(state.layer)
                doubt = f"The {state.layer} state on {state.host} could not be read."
            if (host := hosts.serving.get((state.array, state.host))) and not host.answering:
                doubt = host.why_unheard
            for view in _views(state, doubt):
                if not self._superseded(view):
                    self._add(view)
        for gone in lost:
            state = gone.state
            doubt = f"Since {stamp(state.at)}, {state.host} no longer lists {gone.name}."
            [view] = _views(state, doubt)
            if (state.array, state.host) not in hosts.former and self._is_missed(view, gone, disks):
                self.lost.append(view)
        for view in self.lost:
            self._add(view)

    def _add(self, view: GroupView) -> None:
        self.all.append(view)
        if view.group.domain:
            self._clusters[view.group.domain].append(view)
        for member in view.group.members:
            self._seats[member.disk_id].append((view, member))
            if member.state in OUT_OF_USE and member.disk_id is not None:
                self.dropped.add(member.disk_id)
            if member.errors or member.warning:
                self.faulted.append((view, member))

    def _taken_over(self, old: GroupView) -> Iterable[GroupView]:
        """The RAID groups that now keep data on a disk on which this one did."""
        for member in old.group.members:
            if member.disk_id is not None and member.state != "spare":
                seats = self._seats.get(member.disk_id, ())
                yield from (view for view, seat in seats if view.is_raid and seat.state != "spare")

    def _superseded(self, old: GroupView) -> bool:
        """A host that fell silent gives way once another has had one of its disks for a day."""
        return (
            bool(self.all)
            and self.all[0].at - old.at >= STATE_MAX_AGE
            and any(
                view.at - old.at >= STATE_MAX_AGE
                and (view.array, view.host) != (old.array, old.host)
                for view in self._taken_over(old)
            )
        )

    def _is_missed(self, old: GroupView, gone: LostGroup, disks: Mapping[int, Disk]) -> bool:
        held = {m.disk_id for m in old.group.seated if m.state not in OUT_OF_USE}
        serving = any(disks[d].in_service for d in held if d is not None and d in disks)
        # A group that was already on other partitions of its disks is not this one come back.
        others = gone.beside - {gone.name}
        reused = any(
            view.at >= old.at and (view.host != old.host or view.group.name not in others)
            for view in self._taken_over(old)
        )
        dispensable = old.group.level == "cache" or old.group.passed_on
        return serving and not dispensable and not reused

    def of(self, disk: Disk) -> list[Seat]:
        return self._seats.get(disk.last.id, [])

    def whole(self, view: GroupView) -> list[GroupView]:
        """Every host's part of its cluster, or else just itself."""
        return self._clusters.get(view.group.domain, [view])

    def partners(self, disk: Disk) -> set[int]:
        """Every disk that shares a group or a cluster with it, spares included."""
        parts = {part for view, _ in self.of(disk) for part in self.whole(view)}
        return {other for part in parts for other in part.disk_ids} - {disk.last.id}


def _views(state: RaidState, doubt: str | None) -> list[GroupView]:
    where = state.array, state.host, state.layer, state.seen_at or state.at
    return [GroupView(*where, group, doubt) for group in state.groups]


def layer_complaint(member: Member) -> str:
    """What its layer holds against a member, as in "has 33 RAID checksum errors", or a blank."""
    counts = [f"{number:,} {COUNTERS[name].label}" for name, number in member.errors.items()]
    counted = f"has {series(counts)}" if counts else ""
    warned = member.warning and f"is distrusted ({member.warning})"
    return " and ".join(filter(None, [counted, warned]))


def why_lost(member: Member, disks: Mapping[int, Disk]) -> str | None:
    """Why a rebuild could not count on this member or spare, or None if it could."""
    disk = None if member.disk_id is None else disks.get(member.disk_id)
    name = disk.last.serial if disk else member.name
    if member.state not in ("active", "spare"):
        return f"{name} is {'in an unknown state' if member.state == 'unknown' else member.state}"
    if disk is None or disk.trouble not in (None, "asleep"):
        return f"{name} cannot be read"
    if disk.state != "working":
        return f"{name} {'has failed' if disk.state == 'failed' else 'is ' + disk.state}"
    if complaint := layer_complaint(member):
        return f"{name} {complaint}"
    last = disk.last
    if last.counter("pending"):
        return f"{name} has {COUNTERS['pending'].label_for(last.protocol)}"
    if not disk.gives_health:
        return f"{name} reports no health data"
    return None
