"""Microchip and Adaptec controllers, from `arcconf getconfig N AL`, one output for each."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from collectors.layers import listings
from collectors.layers.contract import EMPTY_SEAT, Commands, Drive, LayerOutput, sudo
from collectors.layers.levels import level_name, tolerances, worst
from collectors.records import Group, GroupState, Member, MemberState
from collectors.topology import Block, Position, Topology

MAX_VOLUMES, MAX_DRIVES = 128, 512
_FOUND = re.compile(r"(?mi)^Controllers found: ([0-9]{1,3})")
_HEADING = re.compile(r"(?mi)^(controller|array|(logical|physical) (device|drive)) information")
_VOLUME = re.compile(r"(?:logical (?:device|drive)|maxcache device) number ([0-9]{1,5})", re.I)
_DEVICE = re.compile(r"Device #[0-9]+")
_SEAT = re.compile(r"(?:group ([0-9]{1,4}), )?(?:segment|device) [0-9]+")
_SEGMENT = re.compile(r"(\w*)[^(]*(?:\(([^)]*)\) ?(.*))?")
_ADDRESS = re.compile(r"([0-9]{1,4}),([0-9]{1,4})")
_ADDRESS_KEYS = ("reported channel,device(t:l)", "reported channel,device")
_PLACE = re.compile(r"(connector|enclosure|slot|device|channel)[ :]((?:[0-9]+:)?\w{1,8})")
_VOLUME_STATES: tuple[tuple[str, GroupState], ...] = (
    ("failed|offline", "failed"),
    # An impacted volume's parity was never completely built.
    (".*(rebuilding|recovering|reconfigur|expand|copy)|impacted", "rebuilding"),
    ("degraded|suboptimal|critical|interim recovery|ready for re", "degraded"),
    (r"(optimal|okay|ok)( \( ?verify.*)?$", "optimal"),
)
_DRIVE_STATES: dict[str, MemberState] = {
    **dict.fromkeys(("online", "online (jbod)", "ready", "raw (pass through)"), "active"),
    **dict.fromkeys(("hot spare", "global hot-spare", "dedicated hot-spare"), "spare"),
    **dict.fromkeys(("rebuilding", "copyback"), "rebuilding"),
    **dict.fromkeys(("failed", "defunct"), "faulty"),
}
_LEVELS = {"simplevolume": "single", "spannedvolume": "linear"}
_COUNTERS = {
    "raid_media_errors": ("media failures", "medium error count", "hard read errors"),
    "raid_predictive_failures": ("predictive failures", "s.m.a.r.t. warnings"),
}


@dataclass(frozen=True, slots=True)
class _Record:
    """The lines about one thing, as pairs whose keys are in lower case."""

    title: str
    lines: list[tuple[str, str]] = field(default_factory=list)

    def said(self, *keys: str) -> str:
        return next((value for key, value in self.lines if key in keys), "")


@dataclass(frozen=True, slots=True)
class _Segment:
    group: str | None
    state: str
    places: tuple[object, ...]
    serial: str


class _Controller:
    """`drives` are by their channel and number, such as "0,3"."""

    def __init__(self, number: int, text: str, output: LayerOutput) -> None:
        self.name = f"c{number}"
        self.own, *records = _records(text)
        self.volumes = [(m[1], r) for r in records if (m := _VOLUME.fullmatch(r.title))]
        self.records = {
            reported[0]: record
            for record in records
            if any(key.startswith("device is a hard drive") for key, _ in record.lines)
            and (reported := _ADDRESS.match(record.said(*_ADDRESS_KEYS)))
        }
        claims = [(p, a) for a, record in self.records.items() for p in _places_of(a, record)]
        times = Counter(place for place, _ in claims)
        self.by_place = {place: address for place, address in claims if times[place] == 1}
        own = listings.own_serials(r.said("serial number") for r in self.records.values())
        serials = {a: s for a, r in self.records.items() if (s := r.said("serial number")) in own}
        self.by_serial = {serial: address for address, serial in serials.items()}
        # A volume's own list has the serials of some drives that give none.
        listed = {(self.find(s), s.serial) for _, volume in self.volumes for s in _segments(volume)}
        lent = listings.own_serials(serial for _, serial in listed) - own
        serials = {address: s for address, s in listed if address and s in lent} | serials
        card = listings.own_serials([self.own.said("controller serial number")]) - {"BAD0"}
        owner = card.pop() if card else f"{output.host}:{self.name}"
        self.drives = {}
        for address, record in self.records.items():
            led = sudo(output.tool, "identify", str(number), "device", *address.split(","))
            bay = _bay(owner, address, record)
            position = Position("controller", *bay, led if output.tool else None)
            name, serial = f"{self.name}/{address}", serials.get(address, "")
            self.drives[address] = _drive(name, serial, position, record)

    def find(self, segment: _Segment) -> str | None:
        """The drive that a segment is on, unless its serial and its place disagree."""
        found = {self.by_serial.get(segment.serial), *map(self.by_place.get, segment.places)}
        found.discard(None)
        return found.pop() if len(found) == 1 else None


def groups(output: LayerOutput, topology: Topology) -> list[Group] | None:
    found = _FOUND.search(output.outputs[0])
    if found and int(found[1]) == 0:
        return []
    # A reply that is cut short leaves members whose drives are not listed, and those are unknown.
    if not all(map(_HEADING.search, output.outputs)):
        return None
    controllers = list(_controllers(output))
    if any(len(c.volumes) > MAX_VOLUMES or len(c.drives) > MAX_DRIVES for c in controllers):
        return None
    return [group for controller in controllers for group in _groups(controller)]


def drives(output: LayerOutput) -> list[Drive]:
    return [drive for controller in _controllers(output) for drive in controller.drives.values()]


def still_holds(block: Block, group: Group, member: Member) -> bool:
    """Its members are drives, never block devices."""
    return False


def commands(group: Group, member: Member, new: str) -> Commands:
    """The controller lets go of a drive as it is pulled, and rebuilds onto its successor."""
    return Commands()


def _controllers(output: LayerOutput) -> Iterator[_Controller]:
    return (_Controller(number, text, output) for number, text in enumerate(output.outputs, 1))


def _records(text: str) -> list[_Record]:
    """The controller's own comes first. Any heading at the margin ends the record before it."""
    records = [_Record("")]
    for line in text.splitlines():
        bare = " ".join(line[: listings.MAX_LINE].split())
        heading = line[:1].isalpha() and not re.match("controller|.* segment info", bare, re.I)
        if (heading and "array physical" not in bare.lower()) or _DEVICE.fullmatch(bare):
            records.append(_Record(bare))
        elif bare:
            key, _, value = bare.partition(" :")
            records[-1].lines.append((key.lower(), value.strip()))
    return records


def _parts(location: str) -> dict[str, str]:
    """As {"enclosure": "1", "slot": "4"}. "Connector 0:CN0" is known by either name."""
    return dict(_PLACE.findall(location.lower()))


def _places(parts: Mapping[str, str]) -> Iterator[object]:
    if parts.get("enclosure", "").isdigit() and "slot" in parts:
        connector = parts.get("connector", "").rpartition(":")[2]
        # Only controllers that name their connectors number enclosures anew on each.
        yield "bay", connector * connector.startswith("cn"), parts["enclosure"], parts["slot"]
    elif "connector" in parts and (lane := parts.get("device") or parts.get("slot")):
        yield "cable", parts["connector"].partition(":")[0], lane
    elif "channel" in parts and "device" in parts:
        yield f"{parts['channel']},{parts['device']}"


def _places_of(address: str, record: _Record) -> tuple[object, ...]:
    return address, *_places(_parts(record.said("reported location")))


def _bay(owner: str, address: str, record: _Record) -> tuple[str, str]:
    match _places_of(address, record)[-1]:
        case ("bay", str(connector), enclosure, str(slot)):
            return ":".join(filter(None, [owner, connector.upper(), f"e{enclosure}"])), slot
        case ("cable", connector, str(lane)):
            return f"{owner}:connector{connector}", lane
    channel, _, device = address.partition(",")
    return f"{owner}:channel{channel}", device


def _segments(volume: _Record) -> Iterator[_Segment]:
    for key, value in volume.lines:
        if (seat := _SEAT.fullmatch(key)) and (said := _SEGMENT.match(value)):
            where = said[2] or ""
            places = (where,) if _ADDRESS.fullmatch(where) else tuple(_places(_parts(where)))
            yield _Segment(seat[1], said[1].lower(), places, said[3] or "")


def _drive(name: str, serial: str, position: Position, record: _Record) -> Drive:
    state, vendor = record.said("state").lower(), record.said("vendor").strip("*")
    counts = {
        counter: max(numbers)
        for counter, keys in _COUNTERS.items()
        if (numbers := [n for key in keys if (n := listings.number(record.said(key))) is not None])
    }
    warning = "its controller calls it worn out" * (record.said("ssd smart trip wearout") == "True")
    if record.said("s.m.a.r.t.", "pfa") == "Yes":
        warning = "its controller reports a SMART alert"
    # Old firmware cuts a SATA drive's model in two, and calls the first part its vendor.
    joint = "" if re.search("[0-9]", vendor) else " "
    return Drive(
        name,
        listings.identity(
            serial,
            "" if vendor == "MISSING" else f"{vendor}{joint}{record.said('model')}",
            record.said("transfer speed"),
            solid=record.said("ssd") == "Yes",
            firmware=record.said("firmware"),
        ),
        "",
        state,
        _DRIVE_STATES.get(state) == "faulty",
        position,
        counts,
        warning,
        understood=state in _DRIVE_STATES,
        gauges=listings.gauges(
            record.said("current temperature", "temperature"), record.said("usage remaining")
        ),
    )


def _groups(controller: _Controller) -> Iterator[Group]:
    seated = Counter(controller.find(s) for _, v in controller.volumes for s in _segments(v))
    spares = {
        address
        for address, drive in controller.drives.items()
        if _DRIVE_STATES.get(drive.state) == "spare" and address not in seated
    }
    unnamed = spares.difference(*(_spares(volume) for _, volume in controller.volumes))
    sound = controller.own.said("controller status").lower() in ("", "optimal", "okay", "ok")
    for number, volume in controller.volumes:
        level = level_name(re.split(r" \(| Reed", volume.said("raid level") or "unknown")[0])
        level, segments = _LEVELS.get(level, level), list(_segments(volume))
        spans = _spans(level, segments)
        tolerates = tolerances(level, len(spans) or 1)
        if len(segments) <= sum(tolerates):
            tolerates = ()
        members = [_member(controller, s, spans.get(s.group, 0)) for s in segments]
        for address in sorted(spares & _spares(volume) | unnamed) if any(tolerates) else ():
            drive = controller.drives[address]
            members.append(Member(drive.name, "spare", 0, None, drive.counts, drive.warning))
        status = next((v for k, v in volume.lines if k.startswith("status of")), "").lower()
        fits = (state for sign, state in _VOLUME_STATES if re.match(sign, status))
        word: GroupState = next(fits, "unknown")
        holed = volume.said("failed stripes", "defunct stripes") == "Yes"
        alone = all(seated[controller.find(segment)] == 1 for segment in segments)
        yield Group(
            f"{controller.name}/ld{number}",
            level,
            worst([word, "optimal" if sound else "unknown"], members, tolerates),
            tolerates,
            tuple(members),
            "its controller reports failed stripes" * holed,
            volume=volume.said("volume unique identifier") if alone else "",
        )


def _spares(volume: _Record) -> set[str]:
    return {value for key, value in volume.lines if key.endswith("hot-spare")}


def _spans(level: str, segments: Sequence[_Segment]) -> dict[str | None, int]:
    """Empty where its groups are not known to be spans. As one span, it tolerates no more."""
    sizes = Counter(segment.group for segment in segments)
    paired = level == "raid10" and set(sizes.values()) == {2}
    spanned = None not in sizes and (paired or level in ("raid50", "raid60"))
    return {group: span for span, group in enumerate(sizes)} if spanned else {}


def _member(controller: _Controller, segment: _Segment, span: int) -> Member:
    drive = controller.drives.get(controller.find(segment) or "")
    if drive is None:
        gone = segment.state == "missing"
        name = EMPTY_SEAT if gone else segment.serial or "a drive that is not listed"
        return Member(name, "missing" if gone else "unknown", span)
    state = _DRIVE_STATES.get(drive.state, "unknown")
    if segment.state == "missing" and state != "faulty":
        # The drive in its bay is a successor.
        return Member(EMPTY_SEAT, "missing", span)
    if state in ("active", "spare"):
        seat: dict[str, MemberState] = {"present": "active", "rebuilding": "rebuilding"}
        state = seat.get(segment.state, "unknown")
    return Member(drive.name, state, span, None, drive.counts, drive.warning)
