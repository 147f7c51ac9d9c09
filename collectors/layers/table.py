"""The one table of redundancy layers. Only it, a layer's own module and the agent name one."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from collectors import agent
from collectors.layers import arcconf, btrfs, ceph, lvm, md, ssacli, storcli, zfs
from collectors.layers.contract import Commands, LayerReader
from collectors.layers.levels import tolerances
from collectors.records import OUT_OF_USE, Group, Member
from collectors.topology import Block, Topology

# Stands in a command for the disk that is not in yet.
NEW_DEVICE = "/dev/NEW"


@dataclass(frozen=True, slots=True)
class Layer:
    """A layer with no `reader` is only recognised, so that its disks are not called unprotected.

    `names` are those under which the agent sends it and the store keeps it. `labels` are udev's
    words for its members' content, and `signs` matches the start of the name or partition type of
    one that has no label. `builds` matches the block devices that it assembles. A `controller`'s
    members are drives, which smartctl reaches with one of those -d.

    `levels` are those that only it has. `inner` means that the devices with its signs are hidden
    parts of one that it assembles. `needs` is what a host must have before its agent sends it.
    One that `forgets` takes back a member that was away, and keeps no record of what it missed.
    """

    title: str
    names: tuple[str, ...] = ()
    reader: LayerReader | None = None
    labels: tuple[str, ...] = ()
    signs: str = ""
    builds: str = ""
    controller: tuple[str, ...] = ()
    levels: Mapping[str, int] = field(default_factory=dict, hash=False)
    inner: bool = False
    needs: str = ""
    forgets: bool = False


LAYERS = (
    Layer("md", ("md",), md, ("linux_raid_member", "isw_raid_member"), builds="md"),
    Layer("ZFS", ("zfs",), zfs, (zfs.LABEL,), levels=zfs.LEVELS),
    Layer(
        "MegaRAID",
        ("storcli", "perccli", "storcli2", "perccli2"),
        storcli,
        controller=("megaraid",),
    ),
    Layer("Smart Array", ("ssacli",), ssacli, controller=("cciss",)),
    Layer("SmartRAID", ("arcconf",), arcconf, controller=("aacraid", "cciss")),
    Layer(
        "Ceph",
        ("ceph",),
        ceph,
        ("ceph_bluestore",),
        agent.CEPH_SIGNS,
        needs="the ceph command and a key for it",
    ),
    Layer("LVM RAID", ("lvm",), lvm, signs=lvm.INNER, inner=True, needs="lvs and dmsetup"),
    Layer("btrfs", ("btrfs",), btrfs, (btrfs.LABEL,), needs="btrfs-progs", forgets=True),
    Layer("an LVM mirror", signs=r".*_mimage_\d"),
    Layer("bcachefs", labels=("bcachefs",)),
    Layer("DRBD", labels=("drbd",), signs=r"drbd\d"),
    Layer("Oracle ASM", labels=("oracleasm",)),
    Layer("GPFS", labels=("gpfs",), signs="37affc90-"),
)
BY_NAME = {name: layer for layer in LAYERS for name in layer.names}
BY_LABEL = {label: layer for layer in LAYERS for label in layer.labels}
_LEVELS = {level: tolerance for layer in LAYERS for level, tolerance in layer.levels.items()}
_BUILT = re.compile("|".join(layer.builds for layer in LAYERS if layer.builds))
_INNER = re.compile("|".join(layer.signs for layer in LAYERS if layer.inner))
_SIGNS = [(re.compile(layer.signs), layer) for layer in LAYERS if layer.signs]


def assembled(topology: Topology) -> set[str]:
    """The block devices that a layer builds from its members."""
    blocks = topology.blocks
    inner = {node for node, block in blocks.items() if _INNER.match(block.dm_name)}
    return {
        node
        for node, block in blocks.items()
        if not (block.partition or node in inner)
        and (_BUILT.match(node) or not inner.isdisjoint(block.below))
    }


def commands(name: str, group: Group, member: Member, new: str = NEW_DEVICE) -> Commands:
    """How to swap a member of a stored group, whose layer is stored under `name`."""
    layer = BY_NAME.get(name)
    known = group.tolerates or group.domain
    if layer is None or layer.reader is None or not known or group.state == "failed":
        return Commands()
    found = layer.reader.commands(group, member, new)
    if member.state in (*OUT_OF_USE, "spare"):
        return replace(found, copy=())
    # Nothing can be rebuilt where there is no other copy.
    return found if any(group.tolerates) or group.domain else Commands(found.copy)


def recognise(node: str, block: Block, content: str) -> Layer | None:
    """The layer that a block device seems to belong to."""
    names = (node, block.dm_name, block.purpose)
    signed = (layer for sign, layer in _SIGNS if any(map(sign.match, names)))
    return BY_LABEL.get(content) or next(signed, None)


def tolerances_in_any(level: str, spans: int = 1) -> tuple[int, ...]:
    """For a level that is named without its layer."""
    return tolerances(level, spans, _LEVELS)
