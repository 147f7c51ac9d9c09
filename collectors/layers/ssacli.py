"""HPE Smart Array controllers, from `ssacli ctrl all show config detail` or its shorter forms."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from collectors.layers import listings
from collectors.layers.contract import Commands, Drive, LayerOutput, sudo
from collectors.layers.levels import level_name, tolerances, worst
from collectors.records import Group, GroupState, Member, MemberState
from collectors.topology import Block, Position, Topology

_CONTROLLER = re.compile(r"[^\s:][^:]{0,80} in Slot (\w{1,8})\b(?:.*\(sn: (\S+)\))?")
_ARRAY = re.compile(r"[Aa]rray:? ([A-Z]{1,3})(?: \((.*)\))?")
_VOLUME = re.compile(r"Logical Drive: \d+|logicaldrive \d+ \([^,]*, RAID ([^,]*), (.*)\)")
_DRIVE = re.compile(r"physicaldrive (\w{1,8}(?::[0-9]{1,4}){1,2})(?: \((.*)\))?")
_NO_CONTROLLER = "No controllers detected"
_MEDIA_WARNING = "Warning: Unrecoverable Media Errors"
# Some controllers on the motherboard all have this serial.
_FILLER = "0123456789ABCDE"
_STAND_IN = re.compile(r"active spare(?: for)?:? ?([\w:]*)", re.I)
_VOLUME_STATES: dict[str, GroupState] = {
    "ok": "optimal",
    **dict.fromkeys(("interim recovery mode", "ready for rebuild"), "degraded"),
    **dict.fromkeys(("recovering", "rebuilding", "transforming", "expanding"), "rebuilding"),
    "failed": "failed",
}
# An array is called failed when one of its drives is.
_ARRAY_STATES: dict[str, GroupState] = {
    "ok": "optimal",
    **dict.fromkeys(("failed", "failed physical drive"), "degraded"),
}
_DRIVE_STATES: dict[str, MemberState] = {
    **dict.fromkeys(("ok", "predictive failure"), "active"),
    "rebuilding": "rebuilding",
    "failed": "faulty",
}
_THREE_COPIES = {f"raid{level}{kind}": 2 for level in ("1", "10") for kind in ("adm", "triple")}
_LEVELS = {"raid6adg": "raid6", "raidadg": "raid6", "raid60adg": "raid60"}


@dataclass(frozen=True, slots=True)
class _Node:
    """A line, and those that are indented under it."""

    text: str
    children: list["_Node"] = field(default_factory=list)

    def facts(self) -> dict[str, str]:
        pairs = (child.text.partition(": ") for child in reversed(self.children))
        return {key: value for key, _, value in pairs}

    def find(self, pattern: re.Pattern[str]) -> Iterator[tuple[re.Match[str], "_Node"]]:
        """At any depth, in the order printed."""
        waiting = self.children[::-1]
        while waiting:
            node = waiting.pop()
            if match := pattern.fullmatch(node.text):
                yield match, node
            waiting += node.children[::-1]


def groups(output: LayerOutput, topology: Topology) -> list[Group] | None:
    controllers = _controllers(output.outputs[0])
    if not controllers:
        return [] if _NO_CONTROLLER in output.outputs[0] else None
    described = {drive.name: drive for drive in drives(output)}
    sound = {h[1]: node.facts().get("Controller Status", "OK") == "OK" for h, node in controllers}
    return [
        group
        for header, controller in controllers
        for array in controller.children
        if (match := _ARRAY.fullmatch(array.text))
        for group in _groups(f"slot{header[1]}", sound[header[1]], match, array, described)
    ]


def drives(output: LayerOutput) -> list[Drive]:
    """A drive may be listed under its cage, its mirror group and each array that it serves."""
    controllers = _controllers(output.outputs[0])
    names = {h[1]: h[2] or node.facts().get("Serial Number", "") for h, node in controllers}
    owners = listings.own_serials(name for name in names.values() if _FILLER not in name)
    listed: dict[tuple[str, str], dict[str, str]] = defaultdict(dict)
    for header, controller in controllers:
        for match, node in controller.find(_DRIVE):
            facts, said = listed[header[1], match[1]], _facts(match, node)
            # Of two words on its state, the one that is not OK stands.
            kept = {"Status": facts["Status"]} if facts.get("Status", "OK") != "OK" else {}
            facts |= said | kept
    serials = listings.own_serials(facts.get("Serial Number", "") for facts in listed.values())
    found = []
    for (slot, bay), facts in listed.items():
        owner = names[slot] if names[slot] in owners else f"{output.host}:slot{slot}"
        cage, _, number = bay.rpartition(":")
        led = sudo(output.tool, "ctrl", f"slot={slot}", "pd", bay, "modify", "led=on")
        position = Position("controller", f"{owner}:{cage}", number, led if output.tool else None)
        found.append(_drive(f"slot{slot}/{bay}", position, facts, serials))
    return found


def still_holds(block: Block, group: Group, member: Member) -> bool:
    """Its members are drives, never block devices."""
    return False


def commands(group: Group, member: Member, new: str) -> Commands:
    """The controller lets go of a drive as it is pulled, and rebuilds onto its successor."""
    return Commands()


def _controllers(text: str) -> list[tuple[re.Match[str], _Node]]:
    open_nodes: list[tuple[int, _Node]] = []
    found = []
    for line in text.splitlines():
        line = line[: listings.MAX_LINE].rstrip()
        depth, node = len(line) - len(line.lstrip()), _Node(" ".join(line.split()))
        if header := _CONTROLLER.match(line):
            found.append((header, node))
            open_nodes = [(0, node)]
        elif depth and open_nodes:
            while open_nodes[-1][0] >= depth:
                open_nodes.pop()
            open_nodes[-1][1].children.append(node)
            open_nodes.append((depth, node))
        # Notices interrupt a block without ending it.
        elif line.startswith(_MEDIA_WARNING) and len(open_nodes) > 1:
            open_nodes[1][1].children.append(_Node(_MEDIA_WARNING))
    return found


def _facts(match: re.Match[str], node: _Node) -> dict[str, str]:
    """The short form is "port, interface, size, status", and then its role if it is a spare."""
    _, *values = (match[2] or "").split(", ")
    short = dict(zip(("Interface Type", "Size", "Status", "Role"), values, strict=False))
    return short | node.facts()


def _drive(name: str, position: Position, facts: Mapping[str, str], serials: set[str]) -> Drive:
    def said(key: str) -> str:
        return facts.get(key, "")

    state, interface, serial = said("Status").lower(), said("Interface Type"), said("Serial Number")
    predicted = state == "predictive failure"
    warning = "its controller calls it worn out" * (said("SSD Smart Trip Wearout") == "True")
    return Drive(
        name,
        listings.identity(
            serial if serial in serials else "",
            said("Model"),
            interface,
            solid="Solid State" in interface or "SSD" in interface,
            firmware=said("Firmware Revision"),
        ),
        "",
        state,
        state == "failed",
        position,
        {"raid_predictive_failures": int(predicted)} if state in _DRIVE_STATES else {},
        "its controller predicts its failure" if predicted else warning,
        understood=state in _DRIVE_STATES,
        gauges=listings.gauges(
            said("Current Temperature (C)"), said("Usage remaining"), said("Power On Hours")
        ),
    )


def _groups(
    slot: str, sound: bool, title: re.Match[str], array: _Node, described: Mapping[str, Drive]
) -> Iterator[Group]:
    """Every logical drive of an array lies on all of its drives, so one level is one group."""
    status = array.facts().get("Status") or title[2] or "OK"
    states: list[GroupState] = []
    if "Unused Space" not in status:
        states.append(_ARRAY_STATES.get(status.lower(), "unknown"))
    if not sound:
        states.append("unknown")
    by_level: dict[str, list[tuple[GroupState, _Node]]] = defaultdict(list)
    for match, volume in array.find(_VOLUME):
        facts = volume.facts()
        level = _level(match[1] or facts.get("Fault Tolerance", ""))
        word = (match[2] or facts.get("Status", "")).partition(",")[0].lower()
        by_level[level].append((_VOLUME_STATES.get(word, "unknown"), volume))
    seats = _seats(array)
    for level, volumes in (by_level or {"unknown": [("unknown", array)]}).items():
        spans = _parity_groups(volumes[0][1], seats)
        members = tuple(
            _member(described[f"{slot}/{bay}"], spans.get(bay, 0), spare=not serves)
            for bay, serves in seats.items()
        )
        tolerates = tolerances(level, max(spans.values(), default=0) + 1, _THREE_COPIES)
        if sum(seats.values()) <= sum(tolerates):
            tolerates = ()
        said = states + [state for state, _ in volumes]
        name = f"{slot}/{title[1]}" + f"/{level}" * (len(by_level) > 1)
        state = worst(said, members, tolerates)
        alone = len(by_level) == len(volumes) == 1
        wwn = volumes[0][1].facts().get("Unique Identifier", "") if alone else ""
        yield Group(name, level, state, tolerates, members, _damage(array), volume=wwn)


def _level(text: str) -> str:
    level = level_name("raid" + text.removeprefix("RAID"))
    level = _LEVELS.get(level, level)
    return level if tolerances(level, more=_THREE_COPIES) else "unknown"


def _seats(array: _Node) -> dict[str, bool]:
    """Whether each of its drives holds its data. A spare that another array uses is left out."""
    facts: dict[str, dict[str, str]] = defaultdict(dict)
    for match, node in array.find(_DRIVE):
        facts[match[1]] |= _facts(match, node)
    seats = {}
    for bay, said in facts.items():
        if stand_in := _STAND_IN.search("\n".join(f"{k}: {v}" for k, v in said.items())):
            if stand_in[1] in facts:
                seats[bay] = True
        else:
            seats[bay] = "spare" not in (said.get("Role", "") + said.get("Drive Type", "")).lower()
    return seats


def _parity_groups(volume: _Node, seats: Mapping[str, bool]) -> dict[str, int]:
    """Each drive's span, if all have one. Mirror groups give none: they do not name the pairs."""
    parts = (child for child in volume.children if child.text.startswith("Parity Group"))
    spans = {match[1]: span for span, part in enumerate(parts) for match, _ in part.find(_DRIVE)}
    return spans if all(bay in spans for bay, serves in seats.items() if serves) else {}


def _member(drive: Drive, span: int, *, spare: bool) -> Member:
    state = _DRIVE_STATES.get(drive.state, "unknown")
    if spare and state == "active":
        state = "spare"
    # A dead spare takes nothing from its array.
    surplus = spare and state == "faulty"
    return Member(drive.name, state, span, None, drive.counts, drive.warning, surplus=surplus)


def _damage(array: _Node) -> str:
    for facts in (array.facts(), *(volume.facts() for _, volume in array.find(_VOLUME))):
        warned = facts.get("Warning", "").startswith("Unrecoverable")
        if warned or facts.get("Unrecoverable Media Errors", "None") != "None":
            return "its controller found media errors that it could not repair"
        if "Failed" in facts.get("Parity Initialization Status", ""):
            return "its controller could not work out its parity"
    return ""
