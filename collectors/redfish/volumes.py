"""A processor's volumes as RAID groups. A plain disk is in none: only its host knows its use."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from collectors.layers.levels import level_name, tolerances
from collectors.records import OUT_OF_USE, Group, GroupState, Member
from collectors.redfish.drives import ListedDrive, is_rebuild, operations
from collectors.redfish.walk import Tree, is_short, key, links
from collectors.smartctl.values import Document, get, items, whole, words

# Redfish does not say which drives make a span, so a volume counts as one span.
_MORE_LEVELS = {
    **dict.fromkeys(("raid3", "raid01", "raid10e"), 1),
    **dict.fromkeys(("raid1triple", "raid10triple", "raid1adm", "raid10adm"), 2),
    "raid6tp": 3,
}
_FEWEST = {"raid5": 3, "raid6": 4, "raid10": 4, "raid50": 6, "raid60": 8, "raid10triple": 6}
# Older firmware gives only the kind of volume. Each stands for the weakest level that it can be.
_KINDS = {
    "NonRedundant": "raid0",
    "Mirrored": "raid1",
    "StripedWithParity": "raid5",
    "SpannedMirrors": "raid10",
    "SpannedStripesWithParity": "raid50",
}
_HARMLESS = re.compile(r"check|patrol|verif|scan|scrub", re.I)
_BEST_FIRST = ("optimal", "degraded", "rebuilding", "unknown", "failed")
Drives = Mapping[str, ListedDrive]


def read_groups(tree: Tree, drives: Drives) -> list[Group] | None:
    """None if a collection of volumes, or a volume in one, could not be read."""
    listed = {
        name
        for storage in tree.found["storage"].values()
        for name in tree.members("volume", storage.get("Volumes"))
    }
    if listed & tree.absent["volume"] or tree.absent["smart volume"]:
        return None
    groups: dict[str, Group] = {}
    for name, body in sorted(tree.found["volume"].items()):
        if not _is_plain(body):
            groups[name] = _standard(tree, name, body, drives)
    standard = dict(groups)
    for name, body in sorted(tree.found["smart volume"].items()):
        group = _smart(tree, name, body, drives)
        twins = [k for k, other in standard.items() if _seated(other) == _seated(group)]
        for twin in twins:
            state = max(group.state, groups[twin].state, key=_BEST_FIRST.index)
            groups[twin] = replace(groups[twin], state=state)
        if not twins:
            groups[name] = group
    groups |= _undescribed(tree, drives, list(groups.values()))
    taken = Counter(group.name for group in groups.values())
    return [g if taken[g.name] == 1 else replace(g, name=words(k)) for k, g in groups.items()]


def _is_plain(body: Document) -> bool:
    kind, level = words(body, "VolumeType"), words(body, "RAIDType")
    unraided = level == "None" or (not level and kind not in _KINDS)
    return unraided and len(links(get(body, "Links", "Drives"))) <= 1


def _seated(group: Group) -> set[str]:
    return {member.name for member in group.members if member.state != "spare"}


def _title(name: str, body: Document) -> str:
    """By its controller and its number, which stay when someone renames it."""
    own = words(body, "Id") or name.rpartition("/")[2]
    controller = re.split("/(?:volumes|logicaldrives)/", name)[0].rpartition("/")[2]
    return words(own if controller in own.lower() else f"{controller}/volume {own}")


def _standard(tree: Tree, name: str, body: Document, drives: Drives) -> Group:
    level = level_name(words(body, "RAIDType")) or _KINDS.get(words(body, "VolumeType"), "unknown")
    seats = [key(link) for link in links(get(body, "Links", "Drives"))]
    if not seats:
        seats = [k for k, drive in sorted(tree.found["drive"].items()) if name in _volumes(drive)]
    spares = [key(link) for link in links(get(body, "Links", "DedicatedSpareDrives"))]
    for storage in tree.found["storage"].values():
        if name in tree.members("volume", storage.get("Volumes")):
            own = (key(link) for link in links(storage.get("Drives")))
            spares += [k for k in own if _is_global_spare(tree.found["drive"].get(k))]
    dell = get(body, "Oem", "Dell", "DellVirtualDisk") or get(body, "Oem", "Dell", "DellVolume")
    expected = (whole(dell, "SpanDepth") or 0) * (whole(dell, "SpanLength") or 0)
    short = is_short(get(body, "Links"), "Drives") or len(seats) < expected
    state = _state(body, words(dell, "RaidStatus"), operations(body))
    return _group(_title(name, body), level, state, seats, spares, drives, short=short)


def _volumes(drive: Document) -> list[str]:
    return [key(link) for link in links(get(drive, "Links", "Volumes"))]


def _is_global_spare(drive: Document | None) -> bool:
    return words(drive, "HotspareType") in ("Global", "Chassis")


def _smart(tree: Tree, name: str, body: Document, drives: Drives) -> Group:
    def linked(relation: str) -> list[str]:
        return tree.members("smart drive", get(body, "Links", relation))

    reasons = [words(reason) for reason in items(body, "LogicalDriveStatusReasons")]
    doing = [reason for reason in reasons if reason not in ("Ok", "InterimRecovery")]
    state = _state(body, "Degraded" * ("InterimRecovery" in reasons), doing)
    level = level_name("raid" + words(body, "Raid"))
    seats = linked("DataDrives") + linked("ActiveSpareDrives")
    return _group(_title(name, body), level, state, seats, linked("StandbySpareDrives"), drives)


def _state(body: Document, own: str, doing: Sequence[str]) -> GroupState:
    state, health = words(body, "Status", "State"), words(body, "Status", "Health")
    if any(map(is_rebuild, doing)):
        return "rebuilding"
    if own == "Failed" or (health == "Critical" and state in ("UnavailableOffline", "Disabled")):
        return "failed"
    if state != "Enabled" or not all(map(_HARMLESS.search, doing)):
        return "unknown"
    if own == "Degraded" or health == "Warning":
        return "degraded"
    # Makers disagree on whether Critical is a volume that is degraded, or one that is lost.
    return "optimal" if health == "OK" and own in ("", "Online") else "unknown"


def _group(
    name: str,
    level: str,
    state: GroupState,
    seats: Sequence[str],
    spares: Sequence[str],
    drives: Drives,
    *,
    short: bool = False,
) -> Group:
    members = {member.name: member for member in _members(seats, drives)}
    tolerates = tolerances(level, more=_MORE_LEVELS)
    short |= len(members) < _FEWEST.get(level, sum(tolerates) + 1)
    states = {member.state for member in members.values()}
    if "rebuilding" in states and state in ("optimal", "degraded"):
        state = "rebuilding"
    elif not tolerates or (state == "optimal" and (short or states & {*OUT_OF_USE, "unknown"})):
        state = "unknown"
    for drive in filter(None, map(drives.get, spares)):
        if drive.state == "spare":
            address = drive.disk.address
            members.setdefault(address, Member(address, "spare"))
    group = Group(name, level, state, tolerates, tuple(members.values()))
    return replace(group, lone=group.is_one_disk)


def _members(seats: Sequence[str], drives: Drives) -> Iterator[Member]:
    for seat in seats:
        if (drive := drives.get(seat)) is None:
            yield Member(seat, "missing")
        else:
            # A spare that a volume lists among its drives has taken over from one of them.
            state = "unknown" if drive.state == "spare" else drive.state
            yield Member(drive.disk.address, state)


def _undescribed(tree: Tree, drives: Drives, groups: Sequence[Group]) -> dict[str, Group]:
    """A group of unknown layout for the drives that name a volume which is nowhere described."""
    placed = {member.name for group in groups for member in group.members}
    lost = defaultdict(list)
    for name, body in sorted(tree.found["drive"].items()):
        if name in drives and drives[name].disk.address not in placed:
            for volume in tree.absent["volume"].intersection(_volumes(body)):
                lost[volume].append(name)
    return {
        name: _group(_title(name, {}), "unknown", "unknown", seats, (), drives)
        for name, seats in sorted(lost.items())
    }
