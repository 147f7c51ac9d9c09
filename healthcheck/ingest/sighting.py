"""Which disk each device of one capture is, as far as that can be told."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from collectors.agent import NOTHING_THERE, address
from collectors.capture import Capture, Device
from collectors.identity import differ_in_age, serial_key
from collectors.layers.members import HostProof, Survey, survey
from collectors.layers.passed_on import lone_volumes
from collectors.layers.stacks import Stacks
from collectors.records import Identity
from collectors.topology import Position
from collectors.volumes import HIDDEN, hidden_volumes
from healthcheck.store import disks
from healthcheck.store.database import Store
from healthcheck.store.paths import DiskPath
from healthcheck.store.polls import Probe

_TWIN = "shares its serial with another disk, as the halves of a dual-actuator drive do"


@dataclass(slots=True)
class Sighting:
    """One host's view. Other arrays hold the `foreign` disks, so these are only `witnessed`.

    `known` are the array's paths so far, and `reused` the addresses that are known to have lost
    their last disk. `probes` and their `bays` are by address. `enrolled` disks are new, and dead.
    """

    array: str
    capture: Capture
    known: Sequence[DiskPath]
    foreign: Mapping[int, str]
    surveys: list[Survey]
    read: dict[int, list[Device]] = field(default_factory=dict)
    probes: dict[str, Probe] = field(default_factory=dict)
    bays: dict[str, list[Position]] = field(default_factory=dict)
    positions: dict[int, list[Position]] = field(default_factory=lambda: defaultdict(list))
    unread: dict[int, list[Device]] = field(default_factory=lambda: defaultdict(list))
    by_drive: dict[tuple[str, str], int] = field(default_factory=dict)
    by_dropped: dict[tuple[str, str], int] = field(default_factory=dict)
    enrolled: dict[int, Identity] = field(default_factory=dict)
    witnessed: dict[int, Device] = field(default_factory=dict)
    reused: list[str] = field(default_factory=list)
    conflicts: list[str] = field(default_factory=list)

    @property
    def devices(self) -> Iterator[tuple[int, Device]]:
        """Each device whose disk is certain, whether or not it was read."""
        for known in (self.read, self.unread):
            yield from ((disk_id, d) for disk_id, devices in known.items() for d in devices)

    @property
    def serials(self) -> dict[str, list[int]]:
        found = defaultdict(list)
        for disk_id, (device, *_) in self.read.items():
            assert device.report.identity is not None
            found[serial_key(device.report.identity.serial)].append(disk_id)
        return found

    @property
    def doubts(self) -> dict[int, str]:
        """Why pulling a disk may take more with it than its groups show."""
        twins = [disk_id for ids in self.serials.values() if len(ids) > 1 for disk_id in ids]
        shared = f"is also attached to array {self.array}, which may be using it"
        return dict.fromkeys(twins, _TWIN) | dict.fromkeys(self.witnessed, shared)

    def by_volume(self) -> dict[str, int]:
        """The block devices that are a controller's volume of one disk, each with that disk."""
        drives = {f"naa.{wwn}": drive for wwn, drive in lone_volumes(self.surveys)}
        return {
            node: self.by_drive[drive]
            for device in self.capture.devices
            if (drive := drives.get(device.mark.partition(" ")[0])) and drive in self.by_drive
            for node in device.nodes
            if node not in self.capture.topology.changed
        }

    def proof(self) -> HostProof:
        topology = self.capture.topology
        by_node = self.by_volume() | {
            node: disk_id
            for disk_id, device in self.devices
            for node in device.nodes
            if node not in topology.changed
        }
        present = {*by_node.values(), *self.by_drive.values()}
        return HostProof(Stacks(topology, by_node), self.by_drive, self.by_dropped, present)

    def add_probe(self, probe: Probe, bays: Sequence[Position] = ()) -> None:
        self.probes[probe.address] = probe
        self.bays[probe.address] = list(bays)

    def add_unread(self, disk_id: int, device: Device) -> None:
        self.unread[disk_id].append(device)
        self.positions[disk_id] += self.capture.bays_of(device)


def sight(
    store: Store,
    array: str,
    capture: Capture,
    known: Sequence[DiskPath],
    foreign: Mapping[int, str],
) -> Sighting:
    surveys = [survey(output, capture.topology) for output in capture.layers.values()]
    known = [path for path in known if path.disk_id not in foreign]
    sighting = Sighting(array, capture, known, foreign, surveys)
    for device in capture.devices:
        if identity := device.report.identity:
            disk_id = disks.identify(store, identity, capture.at)
            if disk_id in foreign:
                why = f"array {foreign[disk_id]} still reports {identity.serial} as its own"
                _refuse(sighting, device, why)
                sighting.witnessed[disk_id] = device
            else:
                sighting.read.setdefault(disk_id, []).append(device)
    _set_clones_aside(sighting)
    for disk_id, device in sighting.devices:
        sighting.positions[disk_id] += capture.bays_of(device)
    _attribute_unread(store, sighting)
    return sighting


def _refuse(sighting: Sighting, device: Device, why: str) -> None:
    probe = Probe(device.address, None, "unreadable", why)
    sighting.add_probe(probe, sighting.capture.bays_of(device))
    sighting.reused += map(address, device.paths)


def _set_clones_aside(sighting: Sighting) -> None:
    for disk_id, devices in list(sighting.read.items()):
        if differ_in_age(device.report.counters for device in devices):
            del sighting.read[disk_id]
            identity = devices[0].report.identity
            assert identity is not None
            why = f"another disk has the same model and serial, {identity.serial}"
            for device in devices:
                _refuse(sighting, device, why)
            sighting.conflicts.append(
                f"On {sighting.capture.host}, {' and '.join(sorted(d.address for d in devices))} "
                f"are different disks with one model and serial, {identity.serial}. "
                "Their readings are left out."
            )


def _attribute_unread(store: Store, sighting: Sighting) -> None:
    capture = sighting.capture
    hidden = hidden_volumes(capture, sighting.surveys)
    by_mark = defaultdict(set)
    for path in sighting.known:
        by_mark[path.mark].add(path.disk_id)
    here = {path.address: path for path in sighting.known if path.host == capture.host}
    for device in capture.devices:
        report = device.report
        if report.identity is not None:
            continue
        addresses = [address(path) for path in device.paths]
        if report.outcome == "volume":
            sighting.reused += addresses
            remedy = hidden.get(device.address)
            outcome = (HIDDEN, remedy) if remedy else (report.outcome, report.detail)
            sighting.add_probe(Probe(device.address, None, *outcome))
            continue
        last = next((here[name] for name in addresses if name in here), None)
        disk_id, detail, bays = None, report.detail, capture.bays_of(device)
        matches = by_mark[device.mark] if device.mark else set()
        if named := report.named:
            matches = {*disks.with_serial(store, named.serial, named.model)} - {*sighting.foreign}
        if len(matches) == 1:
            [disk_id] = matches
            sighting.add_unread(disk_id, device)
        elif last and (last.disk_id in sighting.read or _is_another(device, bays, last)):
            sighting.reused += addresses
        elif last and last.at <= capture.at:
            disk_id = last.disk_id
        elif device.configured and NOTHING_THERE.search(detail):
            continue
        if disk_id is None and len({(bay.enclosure, bay.slot) for bay in bays}) == 1:
            detail += f" (enclosure {bays[0].enclosure or 'without id'}, slot {bays[0].slot})"
        sighting.add_probe(Probe(device.address, disk_id, report.outcome, detail), bays)


def _is_another(device: Device, bays: Sequence[Position], last: DiskPath) -> bool:
    """Whether a device that no known disk answers to is not the disk that last had its address."""
    places = {(bay.enclosure, bay.slot) for bay in bays if bay.source == last.slot_source}
    moved = places and (last.enclosure, last.slot) not in places
    return bool(device.mark or device.report.named or moved)
