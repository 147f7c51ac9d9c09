"""Which disk sits in each seat. A seat is left without one unless that is certain."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

from collectors.layers.contract import EMPTY_SEAT, Drive, LayerOutput, LayerReader
from collectors.layers.missed import with_missed_writes
from collectors.layers.stacks import Stacks
from collectors.layers.table import BY_NAME, Layer
from collectors.records import COUNTER_LIMIT, OUT_OF_USE, Group, Member
from collectors.topology import Topology

MAX_SEATS = 16_384
_BAD_DRIVE = "is in no group, and its controller calls it bad"


@dataclass(frozen=True, slots=True)
class Survey:
    """One layer of one host. `groups` is None where its output was not understood.

    `other_data` says by block device what else the layer knows to be there.
    """

    output: LayerOutput
    layer: Layer | None
    groups: list[Group] | None
    drives: list[Drive]
    other_data: Mapping[str, str] = field(default_factory=dict)

    @property
    def name(self) -> str:
        return self.output.layer

    @property
    def reader(self) -> LayerReader:
        assert self.layer and self.layer.reader
        return self.layer.reader

    @property
    def seats(self) -> Iterator[tuple[Group, Member]]:
        return ((group, member) for group in self.groups or () for member in group.members)

    def node(self, topology: Topology, member: Member) -> str | None:
        """The block device that now has a member's name."""
        if self.layer is None or self.layer.controller:
            return None
        return topology.node(self.output.links.get(member.name) or member.name)

    def stored(self) -> list[Group] | None:
        """Its groups, with only the counts that are above zero."""

        def lean(member: Member) -> Member:
            return replace(member, errors={name: n for name, n in member.errors.items() if n})

        return self.groups and [
            replace(g, members=tuple(map(lean, g.members))) for g in self.groups
        ]


@dataclass(frozen=True, slots=True)
class HostProof:
    """What one poll of one host proves.

    `by_drive` and `by_dropped` give disk ids by layer and name: those of a controller's drives,
    and of dropped members that only their layer knows of. `present` disks are attached.
    """

    stacks: Stacks
    by_drive: Mapping[tuple[str, str], int]
    by_dropped: Mapping[tuple[str, str], int]
    present: Collection[int]


def survey(output: LayerOutput, topology: Topology) -> Survey:
    layer = BY_NAME.get(output.layer)
    if layer is None or layer.reader is None:
        return Survey(output, None, None, [])
    groups, drives = layer.reader.groups(output, topology), layer.reader.drives(output)
    if max(sum(len(group.members) or 1 for group in groups or ()), len(drives)) > MAX_SEATS:
        return Survey(output, layer, None, [])
    found = Survey(output, layer, groups, drives)
    other_data = {
        node: group.note
        for group, member in found.seats
        if group.note and (node := found.node(topology, member))
    }
    return replace(
        found, groups=groups and [g for g in groups if not g.note], other_data=other_data
    )


def seat_disks(found: Survey, proof: HostProof, before: Sequence[Group]) -> Survey:
    """The survey with its members' disks, given the groups that its layer had before."""
    if found.groups is None:
        return found
    groups = [
        replace(g, members=tuple(replace(m, disk_id=_trace(found, proof, g, m)) for m in g.members))
        for g in found.groups
    ]
    earlier = {group.name: group.members for group in before}
    groups = _with_bad_drives(groups, found, proof, earlier)
    # Names are dealt anew at a reboot, so a disk that works in a new seat has left its old one.
    were = {(group.name, m.disk_id) for group in before for m in group.members}
    moved = {
        member.disk_id
        for group in groups
        for member in group.members
        if member.state not in OUT_OF_USE and (group.name, member.disk_id) not in were
    }
    for index, group in enumerate(groups):
        members = _by_name(group.members, earlier.get(group.name, ()), moved)
        members = _by_elimination(members, earlier.get(group.name, ()), moved, proof.present)
        left = {m.disk_id for m in earlier.get(group.name, ()) if m.leaving and m.disk_id}
        for place, member in enumerate(members):
            if member.state in OUT_OF_USE:
                disk_id = member.disk_id or proof.by_dropped.get((found.name, member.name))
                # The end of a copy looks like a failure of its source.
                leaving = member.leaving or disk_id in left
                members[place] = replace(member, disk_id=disk_id, leaving=leaving)
        groups[index] = replace(group, members=tuple(members))
        if found.layer and found.layer.forgets:
            groups[index] = with_missed_writes(groups[index], earlier.get(group.name, ()))
    return replace(found, groups=groups)


def counts_by_disk(surveys: Iterable[Survey], proof: HostProof) -> dict[int, dict[str, int]]:
    """Each disk's counts, summed over its seats. A spare that serves many groups counts once."""
    totals: dict[int, Counter[str]] = defaultdict(Counter)
    for found in surveys:
        counts = {(m.disk_id, m.name): m.errors for _, m in found.seats}
        for drive in found.drives:
            counts[proof.by_drive.get((found.name, drive.name)), drive.name] = drive.counts
        for (disk_id, _), values in counts.items():
            if disk_id is not None:
                totals[disk_id].update(values)
    return {
        disk_id: {name: min(n, COUNTER_LIMIT - 1) for name, n in total.items()}
        for disk_id, total in totals.items()
    }


def _trace(found: Survey, proof: HostProof, group: Group, member: Member) -> int | None:
    topology = proof.stacks.topology
    node = found.node(topology, member)
    if node is None:
        return proof.by_drive.get((found.name, member.name))
    dropped = member.state in OUT_OF_USE
    if dropped and not found.reader.still_holds(topology.blocks[node], group, member):
        return None
    return proof.stacks.disk(node)


def _is_vacant(member: Member) -> bool:
    return member.disk_id is None and member.state in OUT_OF_USE


def _with_bad_drives(
    groups: list[Group], found: Survey, proof: HostProof, earlier: Mapping[str, Sequence[Member]]
) -> list[Group]:
    """A controller takes a bad drive out of its group, and forgets which that was."""
    seated = {member.name for group in groups for member in group.members}
    former = {
        member.disk_id: (index, member.span)
        for index, group in enumerate(groups)
        for member in earlier.get(group.name, ())
        if member.disk_id and member.state != "spare" and member.span < len(group.tolerates)
    }
    seats, alone = [list(group.members) for group in groups], []
    for drive in found.drives:
        if drive.bad and drive.name not in seated:
            disk_id = proof.by_drive.get((found.name, drive.name))
            index, span = former.get(disk_id or 0, (None, 0))
            member = Member(drive.name, "faulty", span, disk_id, drive.counts, drive.warning)
            if index is None:
                alone.append(
                    Group(drive.name, "unknown", "unknown", (), (member,), note=_BAD_DRIVE)
                )
            elif (empty := Member(EMPTY_SEAT, "missing", span)) in seats[index]:
                seats[index][seats[index].index(empty)] = member
            else:
                seats[index].append(member)
    return [replace(g, members=tuple(m)) for g, m in zip(groups, seats, strict=True)] + alone


def _by_name(
    members: Sequence[Member], earlier: Sequence[Member], moved: Collection[int | None]
) -> list[Member]:
    """A dropped member is the disk that last had its name in this group."""
    working = {m.disk_id for m in members if m.state not in OUT_OF_USE}
    # Where a successor shares the name, the member that was already dropped is meant.
    last = {
        member.name: member.disk_id
        for member in sorted(earlier, key=lambda member: member.state in OUT_OF_USE)
        if member.name != EMPTY_SEAT
        and member.disk_id not in working
        and member.disk_id not in moved
    }
    return [replace(m, disk_id=last.get(m.name)) if _is_vacant(m) else m for m in members]


def _by_elimination(
    members: list[Member],
    earlier: Sequence[Member],
    moved: Collection[int | None],
    present: Collection[int],
) -> list[Member]:
    """A span that has as many seats without a disk as it has lost disks has lost them there."""
    seated = {member.disk_id for member in members}
    lost, untraced = defaultdict(list), defaultdict(list)
    for old in earlier:
        gone = old.disk_id is None or not (old.disk_id in seated or old.disk_id in moved)
        if gone and old.state != "spare":
            lost[old.span].append(old)
    for place, member in enumerate(members):
        if member.disk_id is None and member.state != "spare":
            untraced[member.span].append(place)
    for span, places in untraced.items():
        alike = len(places) == 1 or all(members[p].name == EMPTY_SEAT for p in places)
        if alike and len(places) == len(lost[span]):
            for place, old in zip(places, lost[span], strict=True):
                member = members[place]
                if member.name == EMPTY_SEAT and old.state == "faulty" and old.disk_id in present:
                    # Taken out of the group, and not yet out of its bay.
                    member = replace(member, state="faulty")
                if _is_vacant(member):
                    members[place] = replace(member, disk_id=old.disk_id)
    return members
