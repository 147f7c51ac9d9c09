"""Mounted btrfs file systems of several devices, from `btrfs` and sysfs."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping

from collectors.layers.contract import EMPTY_SEAT, Commands, Drive, LayerOutput, sudo
from collectors.layers.levels import state_of
from collectors.records import Group, Member, MemberState
from collectors.smartctl.values import words
from collectors.topology import Block, Topology

LABEL = "btrfs"
MAX_FILE_SYSTEMS = 1024

# RAID 5 and 6 are left out: a crash can leave their parity wrong, and nothing shows that it has.
_TOLERANCE = {"single": 0, "dup": 0, "raid0": 0, "raid1": 1, "raid10": 1}
_TOLERANCE |= {"raid1c3": 2, "raid1c4": 3}
_HEAD = re.compile(r"(?m)^Label: (?:'(.{0,255})'|none) +uuid: ([0-9a-f-]{36})$")
_TOTAL = re.compile(r"(?m)^\tTotal devices ([0-9]{1,3}) ")
_DEVICE = re.compile(r"(?m)^\tdevid +([0-9]{1,9}) size .{0,60}? path ?(.*?)( ?MISSING)?$")
_STAT = re.compile(r"(?m)^\[(\S+)\]\.(\w+) +([0-9]{1,18})$")
_SCRUB = re.compile(r"(?m)^[0-9a-f-]{36}:([0-9]{1,9})\|(.*)")
_SCRUB_FIELD = re.compile(r"(\w{1,40}):([0-9]{1,18})\b")
_COUNTERS = {
    "read_io_errs": "raid_read_errors",
    **dict.fromkeys(("write_io_errs", "flush_io_errs"), "raid_write_errors"),
    **dict.fromkeys(("corruption_errs", "generation_errs"), "raid_checksum_errors"),
}
_COPY_TARGET = "0"
_ID_LENGTH = 8


def groups(output: LayerOutput, topology: Topology) -> list[Group] | None:
    _, *parts = _HEAD.split(output.outputs[0])
    shown = {uuid: (label, text) for label, uuid, text in zip(*[iter(parts)] * 3, strict=True)}
    mounted = [key.partition("/")[0] for key in output.files if key.endswith("/profiles")]
    if len(mounted) > MAX_FILE_SYSTEMS:
        return None
    found = []
    for uuid in sorted(mounted):
        # The agent asks the tool nothing about a file system that has one device and one copy.
        if f"{uuid}/stats" in output.files:
            if uuid not in shown:
                return None
            found.append(_group(uuid, *shown[uuid], output, topology))
    return found if mounted else None


def drives(output: LayerOutput) -> list[Drive]:
    return []


def still_holds(block: Block, group: Group, member: Member) -> bool:
    return block.content == LABEL and group.name.endswith(f":{block.uuid[:_ID_LENGTH]}")


def commands(group: Group, member: Member, new: str) -> Commands:
    if not (member.handle and group.handle):
        return Commands()
    # With -r, the old disk is read only where no other has the data.
    start = (sudo("btrfs", "replace", "start", "-r", member.handle, new, group.handle),)
    return Commands(copy=start, replace=start)


def _group(
    uuid: str, label: str | None, text: str, output: LayerOutput, topology: Topology
) -> Group:
    counts = _counts(output.files[f"{uuid}/stats"])
    scrubs = dict(_SCRUB.findall(output.files.get(f"{uuid}/scrub", "")))
    members = []
    for number, path, missing in _DEVICE.findall(text):
        state: MemberState = "rebuilding" if number == _COPY_TARGET else "active"
        if missing or not topology.node(output.links.get(path) or path):
            state = "missing"
        elif path not in counts and state == "active":
            state = "unknown"
        name = path if path.startswith("/dev/") else EMPTY_SEAT
        errors, scrubbed_at = counts.get(path, {}), _scrubbed_at(scrubs.get(number, ""))
        members.append(Member(name, state, errors=errors, handle=number, scrubbed_at=scrubbed_at))
    # Older tools leave out a device that they cannot open.
    total = _TOTAL.search(text)
    members += [Member(EMPTY_SEAT, "missing")] * (int(total[1] if total else 0) - len(members))

    # Each block of data has its own profile, and the weakest decides.
    profiles = sorted(set(output.files[f"{uuid}/profiles"].split()))
    level = words(min(profiles, key=lambda name: _TOLERANCE.get(name, -1), default="unknown"))
    tolerates = (_TOLERANCE[level],) if level in _TOLERANCE and total else ()
    # A few blocks with one copy need not be on the device that was lost.
    most = max((_TOLERANCE.get(name, 2) for name in profiles), default=0)
    moving = output.files.get(f"{uuid}/operation", "").startswith("device ")
    return Group(
        f"{words(label or LABEL)}:{uuid[:_ID_LENGTH]}",
        level,
        state_of(members, (most,), moving) if tolerates or _is_short(members) else "unknown",
        tolerates,
        tuple(members),
        handle=output.files.get(f"{uuid}/mount", ""),
    )


def _scrubbed_at(record: str) -> int:
    """When a device's last scrub began, if it ran to its end and left nothing wrong."""
    said = Counter({name: int(number) for name, number in _SCRUB_FIELD.findall(record)})
    # A read-only scrub finds stale blocks, and corrects none.
    left_stale = (said["csum_errors"] or said["verify_errors"]) and not said["corrected_errors"]
    whole = said["finished"] and not (said["canceled"] or said["uncorrectable_errors"])
    return said["t_start"] if whole and not left_stale else 0


def _is_short(members: list[Member]) -> bool:
    return any(member.state == "missing" for member in members)


def _counts(stats: str) -> Mapping[str, Mapping[str, int]]:
    found: dict[str, Counter[str]] = defaultdict(Counter)
    for path, kind, number in _STAT.findall(stats):
        if kind in _COUNTERS:
            found[path][_COUNTERS[kind]] += int(number)
    return {path: dict(counts) for path, counts in found.items()}
