"""MegaRAID and PERC controllers, from the JSON of storcli and perccli, versions 1 and 2."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import chain
from typing import Any

import orjson

from collectors.identity import is_serial
from collectors.layers import listings
from collectors.layers.contract import EMPTY_SEAT, Commands, Drive, LayerOutput, sudo
from collectors.layers.levels import level_name, tolerances, worst
from collectors.layers.storcli_volumes import VirtualDrive, virtual_drives
from collectors.records import (
    COUNTER_LIMIT,
    Group,
    GroupState,
    Identity,
    Medium,
    Member,
    MemberState,
    Protocol,
)
from collectors.smartctl.values import get, items, whole, words
from collectors.topology import Block, Position, Topology

_GROUP_STATES: dict[str, GroupState] = {
    "optl": "optimal",
    "dgrd": "degraded",
    "pdgd": "degraded",
    "rec": "rebuilding",
    "ofln": "failed",
    "offln": "failed",
}
_MEMBER_STATES: dict[str, MemberState] = {
    **dict.fromkeys(("onln", "online"), "active"),
    **dict.fromkeys(("rbld", "rebuild", "cpybck", "replace"), "rebuilding"),
    # An operator can set a good drive offline, so that is no failure.
    **dict.fromkeys(("msng", "missing", "offln", "offline"), "missing"),
    **dict.fromkeys(("dhs", "ghs"), "spare"),
    **dict.fromkeys(("failed", "ubad", "bad"), "faulty"),
}
_UNUSED = ("ugood", "good", "jbod")
_OFFLINE = ("offln", "offline")
_COPY_TARGET = {"cpybck", "replace"}
_COUNTERS = {
    "Media Error Count": "raid_media_errors",
    "Predictive Failure Count": "raid_predictive_failures",
}
_PROTOCOLS: dict[str, Protocol] = {"SATA": "ATA", "NVMe": "NVMe"}
_MEDIA: dict[str, Medium] = {"HDD": "hdd", "SSD": "ssd"}
_BAY = re.compile(r"([0-9]{1,5})?:([0-9]{1,5})")
_MAX_SPANS = 256
_HOLES = "its controller lists bad blocks that it could not repair"
_NO_CONTROLLER = r"no controllers? found|controller \d+ not found"


def groups(output: LayerOutput, topology: Topology) -> list[Group] | None:
    """The groups in `/call show all J`."""
    replies = _replies(output.outputs[0])
    described = {drive.name: drive for drive in drives(output)}
    shown, bad_blocks = (_by_controller(output.files.get(name, "")) for name in ("all", "bbmt"))
    found: list[Group] = []
    for reply in replies:
        data = get(reply, "Response Data")
        if re.search(_NO_CONTROLLER, words(reply, "Command Status", "Description"), re.I):
            continue
        if words(reply, "Command Status", "Status") != "Success" or not get(data, "Basics"):
            return None
        if not items(data, "TOPOLOGY") and (items(data, "VD LIST") or get(data, "Virtual Drives")):
            return None
        name = _controller(reply)
        virtual = virtual_drives(shown.get(name), bad_blocks.get(name))
        found += _groups(name, data, described, virtual)
    if "unanswered" in output.files:
        # They may have bad blocks.
        found = [replace(g, state="unknown") if g.state == "optimal" else g for g in found]
    return [replace(group, handle=output.tool) for group in found] if replies else None


def drives(output: LayerOutput) -> list[Drive]:
    """Every drive whose serial the controller gave, and every bad one."""
    replies = [_replies(text) for text in output.outputs]
    # Controllers are numbered in the order found, so an enclosure is named by a serial instead.
    owners = {
        _controller(reply): words(reply, "Response Data", "Basics", "Serial Number")
        or words(reply, "Response Data", "Basics", "SAS Address")
        for reply in replies[0]
    }
    found: dict[str, Drive] = {}
    for reply in chain.from_iterable(replies):
        controller = _controller(reply)
        for row, details in _described(get(reply, "Response Data")):
            if bay := _bay(row):
                name, owner = _name(controller, row), owners.get(controller) or controller
                position = Position(
                    "controller",
                    f"{owner}:e{bay[1]}" if bay[1] else owner,
                    bay[2],
                    sudo(output.tool, name, "start", "locate") if output.tool else None,
                )
                drive = _drive(name, position, row, details)
                if drive.identity.serial or (drive.bad and name not in found):
                    found[name] = drive
    return list(found.values())


def still_holds(block: Block, group: Group, member: Member) -> bool:
    """Its members are drives, never block devices."""
    return False


def commands(group: Group, member: Member, new: str) -> Commands:
    """The controller rebuilds onto a new drive in the same bay by itself."""
    if not group.handle or member.state != "active":
        return Commands()
    return Commands(offline=(sudo(group.handle, member.name, "set", "offline"),))


def _drive(name: str, position: Position, row: Any, details: dict[str, Any]) -> Drive:
    serial = words(details, "SN") or words(details, "Serial Number")
    number = whole(row, "DID")
    counts = {counter: whole(details, key) for key, counter in _COUNTERS.items()}
    heat = whole(details, "Temperature(C)")
    alert = words(details, "S.M.A.R.T alert flagged by drive") == "Yes"
    return Drive(
        name,
        Identity(
            serial if is_serial(serial) else "",
            words(row, "Model").strip("-"),
            _PROTOCOLS.get(words(row, "Intf"), "SAS"),
            _MEDIA.get(words(row, "Med")),
        ),
        "" if number is None else f"megaraid,{number}",
        _word(row),
        _MEMBER_STATES.get(_word(row)) == "faulty",
        position,
        {key: n for key, n in counts.items() if n is not None and 0 <= n < COUNTER_LIMIT},
        "its controller reports a SMART alert" * alert,
        understood=_word(row) in (*_MEMBER_STATES, *_UNUSED),
        gauges=listings.gauges(words(details, "Drive Temperature") or str(heat), ""),
        spun_down=words(row, "Sp") == "D",
    )


def _replies(output: str) -> list[Any]:
    try:
        return items(orjson.loads(output[output.find("{") : output.rfind("}") + 1]), "Controllers")
    except orjson.JSONDecodeError:
        return []


def _controller(reply: Any) -> str:
    return "c" + re.sub(r"\D", "", str(get(reply, "Command Status", "Controller")))[:4]


def _by_controller(output: str) -> dict[str, Any]:
    return {_controller(reply): get(reply, "Response Data") for reply in _replies(output)}


def _described(data: Any) -> Iterator[tuple[Any, dict[str, Any]]]:
    """Each drive's row and details. One that has died may have only a row in the list."""
    for row in items(data, "PD LIST"):
        yield row, {}
    for entry in items(data, "Drives List"):
        yield get(entry, "Drive Information"), _flat(get(entry, "Drive Detailed Information"))
    data = get(data, "Physical Device Information") or data
    for key in data if isinstance(data, dict) else ():
        for row in items(data, key)[:1] if key.startswith("Drive /") else ():
            yield row, _flat(get(data, f"{key} - Detailed Information"))


def _flat(details: Any) -> dict[str, Any]:
    """The values of all sections, which each version divides differently."""
    if not isinstance(details, dict):
        return {}
    sections = [section for section in details.values() if isinstance(section, dict)]
    return {key: value for section in (*sections, details) for key, value in section.items()}


def _bay(row: Any) -> re.Match[str] | None:
    return _BAY.fullmatch(words(row, "EID:Slt") or words(row, "EID:Slot"))


def _name(controller: str, row: Any) -> str:
    if (bay := _bay(row)) is None:
        return EMPTY_SEAT
    return f"/{controller}{f'/e{bay[1]}' if bay[1] else ''}/s{bay[2]}"


def _word(row: Any) -> str:
    """Version 2 splits a drive's state in two: its use, and how it is doing."""
    use, status = words(row, "State").lower(), words(row, "Status").lower()
    return status if use in ("conf", "uconf") and status else use


def _groups(
    controller: str, data: Any, described: Mapping[str, Drive], virtual: Mapping[str, VirtualDrive]
) -> Iterator[Group]:
    def member(row: Any, span: int = 0) -> Member:
        name = _name(controller, row)
        return _member(name, _word(row), span, described.get(name), busy == [row])

    rows_of = defaultdict(list)
    for row in items(data, "TOPOLOGY"):
        rows_of[whole(row, "DG")].append(row)
    listed = items(data, "PD LIST")
    # The source of a copy is not named, but can be the only working drive with a background task.
    busy = [
        row
        for row in (items(data, "TOPOLOGY") if _COPY_TARGET & set(map(_word, listed)) else ())
        if words(row, "BT") == "Y" and _MEMBER_STATES.get(_word(row)) == "active"
    ]
    spares = [member(row) for row in listed if _word(row) == "ghs"]
    # The target of a copy belongs to no group yet, so any group could be its source.
    copying = any(_MEMBER_STATES.get(_word(row)) == "rebuilding" for row in rows_of.pop(None, []))
    copying |= any(
        _MEMBER_STATES.get(_word(row)) == "rebuilding" and whole(row, "DG") is None
        for row in listed
    )
    for number, rows in rows_of.items():
        level = level_name(words(rows[0], "Type"))
        seats = [row for row in rows if words(row, "Type") == "DRIVE"]
        spans = sorted({span for row in seats if (span := _span(row)) is not None})[:_MAX_SPANS]
        members = [
            member(row, spans.index(span) if (span := _span(row)) in spans else 0) for row in seats
        ]
        volumes = [
            row for row in items(data, "VD LIST") if words(row, "DG/VD").startswith(f"{number}/")
        ]
        summaries = [row for row in rows + volumes if words(row, "Type") != "DRIVE"]
        states = {
            _GROUP_STATES.get(word, "unknown") for row in summaries if (word := _word(row)) != "-"
        }
        if copying or any(_word(row) == "cpybck" and whole(row, "DG") == number for row in listed):
            states.add("rebuilding")
        if not states:
            states.add("unknown")
        tolerates = tolerances(level, len(spans))
        if any(tolerates):
            members += [spare for spare in spares if spare not in members]
        state = worst(states, members, tolerates)
        own = [virtual.get(words(v, "DG/VD").partition("/")[2], VirtualDrive()) for v in volumes]
        yield Group(
            f"{controller}/dg{number}",
            level,
            state,
            tolerates,
            tuple(members),
            _HOLES * any(v.has_holes for v in own),
            volume=own[0].wwn if len(own) == 1 else "",
        )


def _span(row: Any) -> int | None:
    return whole(row, "Span" if "Span" in row else "Arr")


def _member(name: str, word: str, span: int, drive: Drive | None, copied: bool = False) -> Member:
    state = _MEMBER_STATES.get(word, "unknown")
    if drive is None:
        return Member(name, state, span, leaving=copied or word in _OFFLINE)
    # The drives were asked about after the groups, so their state is the newer.
    if state == "active":
        state = _MEMBER_STATES.get(drive.state, state)
    # A controller also sets a drive offline by itself, but not one that it has nothing against.
    set_aside = word in _OFFLINE and not (drive.warning or any(drive.counts.values()))
    return Member(name, state, span, None, drive.counts, drive.warning, copied or set_aside)
