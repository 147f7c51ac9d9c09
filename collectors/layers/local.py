"""A group for each disk that holds data which no layer that we read is known to protect."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from typing import NamedTuple

from collectors.layers.members import Survey
from collectors.layers.stacks import Stacks
from collectors.layers.table import BY_LABEL, Layer, recognise
from collectors.records import OUT_OF_USE, Group, Member
from collectors.smartctl.values import words
from collectors.topology import Block

# Partition types that an installer can write again: EFI, BIOS boot, PReP, and two reserved ones.
_DISPENSABLE = re.compile(r"c12a7328-|0xef$|21686148-|9e1a2d38-|6a945a3b-|e3c9e316-", re.I)
# Types for data that may have no signature: dm-crypt, Storage Spaces, LDM, vSAN, "non-FS data".
_FOR_RAW_DATA = re.compile(r"7ffec5c9-|e75caf8f-|af9b60a0-|381cfccc-|0xda$", re.I)
# Wiping a partition's signatures writes less than this.
_MORE_THAN_A_WIPE = 16 << 20
_EFI_LABEL = re.compile(r"U?EFI|ESP", re.I)
_NO_DATA = ("swap", "mpath_member")
_FILE_SYSTEM = re.compile(r"ext[234]|xfs|f2fs|jfs|reiserfs|vfat|exfat|ntfs|hfsplus|ufs|udf|nilfs2")
_SHUT = {
    "crypto_LUKS": "holds a closed LUKS volume",
    "LVM2_member": "holds an LVM physical volume that is not active",
}
_RUNNING = ("optimal", "degraded", "rebuilding")

# How many seats each of these disks has in the groups of other hosts.
SeatsElsewhere = Callable[[Collection[int]], Mapping[int, int]]


class _Use(NamedTuple):
    """`sole` data is known to have no other copy. `idle` data is not open on this host."""

    node: str
    note: str
    sole: bool = False
    idle: bool = False


def local_groups(
    stacks: Stacks, surveys: Sequence[Survey], doubts: Mapping[int, str], elsewhere: SeatsElsewhere
) -> list[Group]:
    """`doubts` are notes for the disks that cannot be judged, whatever they seem to hold."""
    uses = _not_served_elsewhere(list(_Uses(stacks, surveys)), stacks, elsewhere)
    worst: dict[int, _Use] = {}
    walked: set[str] = set()
    for use in sorted(uses, key=lambda use: (not use.sole, use.idle, use.node)):
        for node in stacks.under([use.node], walked) & stacks.by_node.keys():
            worst.setdefault(stacks.by_node[node], use)
    for disk_id, note in doubts.items():
        worst.setdefault(disk_id, _Use("", note))
    names = {disk_id: node for node, disk_id in sorted(stacks.by_node.items(), reverse=True)}
    groups = []
    for disk_id, use in sorted(worst.items()):
        name = names.get(disk_id, f"disk {disk_id}")
        members = (Member(name, "active" if use.sole else "unknown", 0, disk_id),)
        if use.sole:
            groups.append(Group(name, "single", "optimal", (0,), members, note=use.note))
        else:
            groups.append(Group(name, "unknown", "unknown", (), members, note=use.note))
    return groups


def unread_note(layer: Layer) -> str:
    return f"belongs to {layer.title}, whose redundancy is not read"


def _not_served_elsewhere(
    uses: list[_Use], stacks: Stacks, elsewhere: SeatsElsewhere
) -> list[_Use]:
    """On a shared shelf, what looks idle from one host is a member of another host's group."""
    idle = defaultdict(set)
    for use in uses:
        if use.idle and (disk_id := stacks.disk(use.node)):
            idle[disk_id].add(stacks.extent(use.node))
    seats = elsewhere(idle) if idle else {}
    served = {disk_id for disk_id, parts in idle.items() if len(parts) <= seats.get(disk_id, 0)}
    return [use for use in uses if not (use.idle and stacks.disk(use.node) in served)]


class _Uses:
    """Every use of a host's block devices that its layers' groups do not account for."""

    def __init__(self, stacks: Stacks, surveys: Sequence[Survey]) -> None:
        self.stacks, topology = stacks, stacks.topology
        self.mounted = {
            node: topology.used_as.get(name, "")
            for name in topology.used
            if (node := topology.node(name))
        }
        self.unclear = {found.layer for found in surveys if found.groups is None}
        self.understood = {found.layer for found in surveys} - self.unclear
        self.other_data = {k: v for found in surveys for k, v in found.other_data.items()}
        self.dropped = {m.disk_id for s in surveys for _, m in s.seats if m.state in OUT_OF_USE}
        members, sound = set(), set()
        for found in surveys:
            seats = [(group, m, found.node(topology, m)) for group, m in found.seats]
            # A seat that could not be traced may be on any device with the layer's label.
            traced = all(m.disk_id or m.state != "active" for _, m, _ in seats)
            for group, member, node in seats:
                if node and member.disk_id and member.disk_id == stacks.disk(node):
                    members.add(node)
                    if traced and group.state in _RUNNING and member.state == "active":
                        sound.add(node)
        parts = {node for node in stacks.over(members) if not stacks.is_mapped(node)}
        self.covered = set(map(stacks.extent, stacks.under(members) | parts))
        self.running = {_owner(topology.blocks[node]) for node in sound}

    def __iter__(self) -> Iterator[_Use]:
        stacks, blocks = self.stacks, self.stacks.topology.blocks
        layers: dict[str, Layer | None] = {}
        unread, inner = defaultdict(list), set()
        for node, block in blocks.items():
            bypassed = node in self.mounted and self._content(node) not in BY_LABEL
            if bypassed or stacks.extent(node) not in self.covered:
                layer = layers[node] = recognise(node, block, self._content(node))
                if layer and layer.inner and layer in self.understood:
                    inner.add(node)
                elif layer and layer not in self.understood and (layer.needs or not layer.reader):
                    unread[layer].append(node)
        for layer, nodes in unread.items():
            for node in stacks.over(nodes) & layers.keys():
                del layers[node]
                yield _Use(node, self._unknown(layer))
        yield from (_Use(node, note, idle=True) for node, note in self.other_data.items())
        for node, layer in layers.items():
            # What lies under another device is judged by what that one holds.
            on_top = node in self.mounted or inner.issuperset(stacks.above.get(node, ()))
            if on_top and node not in inner and (use := self._use(node, blocks[node], layer)):
                yield use

    def _unknown(self, layer: Layer) -> str:
        if layer in self.unclear:
            return f"belongs to {layer.title}, whose state could not be read"
        return unread_note(layer)

    def _content(self, node: str) -> str:
        """A mount is a fact, and udev's record may be out of date."""
        return words(self.mounted.get(node) or self.stacks.topology.blocks[node].content)

    def _use(self, node: str, block: Block, layer: Layer | None) -> _Use | None:
        content = self._content(node)
        if node in self.mounted:
            what = f"a mounted {content} file system" if content else "a file system or swap"
            return _Use(node, f"holds {'active swap' if content == 'swap' else what}", sole=True)
        if layer and layer in self.unclear:
            return _Use(node, self._unknown(layer))
        if self.stacks.is_mapped(node) and not layer and content != "swap":
            return _Use(node, f"holds the volume {words(block.dm_name or node)}", sole=True)
        if not (content or layer):
            return self._raw_use(node, block)
        if (content in _NO_DATA and not layer) or _is_dispensable(block):
            return None
        if layer:
            # A disk that has left a group keeps its label, and the group goes on without it.
            if (block.uuid or block.label) and _owner(block) in self.running:
                return None
            named = f" ({words(block.label)})" * bool(block.label)
            return _Use(node, f"holds {layer.title} data{named} that is not in use here", idle=True)
        if _FILE_SYSTEM.fullmatch(content):
            return _Use(node, f"holds an unmounted {content} file system", sole=True, idle=True)
        return _Use(node, _SHUT.get(content, f"holds data of the type {content}"), idle=True)

    def _raw_use(self, node: str, block: Block) -> _Use | None:
        """A partition with no signature is spare room, unless something shows that it is not."""
        bare = f"has a partition with no signature, {words(block.dm_name or node)},"
        if _DISPENSABLE.match(block.purpose):
            return None
        if block.open:
            return _Use(node, f"{bare} that a program is using")
        if _FOR_RAW_DATA.match(block.purpose):
            return _Use(node, f"{bare} whose type is one for data", idle=True)
        # A member that has died or was wiped loses its signature, and keeps its count of writes.
        if block.written > _MORE_THAN_A_WIPE and self.stacks.disk(node) not in self.dropped:
            return _Use(node, f"{bare} that was written to since the host started")
        return None


def _owner(block: Block) -> tuple[str, str]:
    return block.content, block.uuid or block.label


def _is_dispensable(block: Block) -> bool:
    if block.purpose:
        plain = block.content == "vfat" or block.content in BY_LABEL
        return plain and bool(_DISPENSABLE.match(block.purpose))
    return block.content == "vfat" and bool(_EFI_LABEL.match(block.label))
