"""Finds the disk of a member that its layer has dropped, or makes one if it was never read."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

from collectors.capture import Device
from collectors.identity import NO_MODEL, is_serial, placeholder
from collectors.layers.contract import EMPTY_SEAT
from collectors.layers.members import HostProof, Survey
from collectors.records import OUT_OF_USE, Group, Identity, Member, Protocol
from collectors.smartctl.faults import is_disk_fault
from collectors.smartctl.values import words
from collectors.topology import Position
from healthcheck.ingest.sighting import Sighting
from healthcheck.store import disks
from healthcheck.store.database import Store
from healthcheck.store.paths import LOCAL_HOST
from healthcheck.store.polls import Probe

_NAMELESS = Identity("", "", "SAS")
_TRANSLATED: dict[str, Protocol] = {"ATA": "ATA", "NVMe": "NVMe"}
_PARTITION = re.compile(r"^(sd[a-z]+)\d+$|^(nvme\d+)n\d+(?:p\d+)?$|-part\d+$")
_FILE = re.compile(r"/(?!dev/)")


def name_dropped(
    store: Store, sighting: Sighting, proof: HostProof, surveys: Sequence[Survey]
) -> None:
    """Fill in the sighting's `by_dropped`."""
    devices = {node: device for device in sighting.capture.devices for node in device.nodes}
    for found in surveys:
        if found.layer and not found.layer.controller:
            for group, member in found.seats:
                if member.state in (*OUT_OF_USE, "stopped") and member.name != EMPTY_SEAT:
                    _adopt(store, sighting, proof, devices, found, group, member)


def enrol(
    store: Store, sighting: Sighting, identity: Identity, bays: Sequence[Position], name: str
) -> list[int]:
    """The disks with a dead device's identity, and a new one if there is none."""
    serial = identity.serial or _placeholder(sighting, bays, name)
    if matches := disks.with_serial(store, serial, identity.model):
        return [match for match in matches if match not in sighting.foreign]
    identity = replace(identity, serial=serial, model=identity.model or NO_MODEL)
    disk_id = disks.identify(store, identity, sighting.capture.at)
    sighting.enrolled[disk_id] = identity
    return [disk_id]


def _placeholder(sighting: Sighting, bays: Sequence[Position], name: str) -> str:
    """Stands for a serial that cannot be had. It is the same at every poll."""
    host = sighting.capture.host
    where = _PARTITION.sub(r"\1\2", name.rpartition("/")[2])
    if len({(bay.enclosure, bay.slot) for bay in bays}) == 1:
        where = f"{bays[0].enclosure or ''} slot {bays[0].slot}"
    owner = sighting.array if host in (sighting.array, LOCAL_HOST) else f"{sighting.array} {host}"
    return placeholder(f"{owner} {where}")


def _adopt(
    store: Store,
    sighting: Sighting,
    proof: HostProof,
    devices: Mapping[str, Device],
    found: Survey,
    group: Group,
    member: Member,
) -> None:
    topology = sighting.capture.topology
    node = found.node(topology, member)
    if node is None:
        disk_id = _without_device(store, sighting, found, group, member)
    elif device := devices.get(proof.stacks.base(node)):
        held = found.reader.still_holds(topology.blocks[node], group, member)
        disk_id = _of_device(store, sighting, device, member, held)
    else:
        return
    if disk_id is not None:
        sighting.by_dropped[found.name, member.name] = disk_id


def _of_device(
    store: Store, sighting: Sighting, device: Device, member: Member, held: bool
) -> int | None:
    """A dead device that has a dropped member's name is that member. A live one needs proof."""
    probe, report = sighting.probes.get(device.address), device.report
    if probe is None or report.outcome in ("read", "volume"):
        return None
    if member.state == "faulty":
        dead = held or report.outcome == "timed out" or is_disk_fault(report.detail)
    else:
        dead = not member.leaving and is_disk_fault(report.detail)
    if not dead or member.disk_id not in (None, probe.disk_id):
        return None
    bays, name = sighting.capture.bays_of(device), device.paths[0].device
    matches = (
        [probe.disk_id] if probe.disk_id else enrol(store, sighting, _named(device), bays, name)
    )
    if len(matches) != 1 or matches[0] in sighting.read:
        return None
    if device not in sighting.unread[matches[0]]:
        sighting.add_unread(matches[0], device)
    sighting.add_probe(probe._replace(disk_id=matches[0]), bays)
    return matches[0]


def _without_device(
    store: Store, sighting: Sighting, found: Survey, group: Group, member: Member
) -> int | None:
    among_disks = any(other.disk_id for other in group.members)
    if member.state != "faulty" or member.leaving or _FILE.match(member.name) or not among_disks:
        return None
    name = words(member.name)
    if member.disk_id is None:
        disk_id = next(iter(enrol(store, sighting, _NAMELESS, (), name)), None)
    elif member.disk_id in disks.find(store, _placeholder(sighting, (), name)):
        disk_id = member.disk_id
    else:
        return None
    why = f"{group.name} lists it as faulty, and there is no such device"
    sighting.add_probe(Probe(f"{group.name}: {name}", disk_id, "unreadable", why))
    return disk_id


def _named(device: Device) -> Identity:
    """Its identity as it told smartctl before it failed, or else as sysfs has it."""
    if device.report.named:
        return device.report.named
    plate = device.nameplate
    serial, vendor, model = words(plate.serial), words(plate.vendor), words(plate.model)
    protocol = "NVMe" if "nvme" in device.paths[0].device else _TRANSLATED.get(vendor, "SAS")
    if protocol == "SAS" and model:
        model = f"{vendor} {model}".strip()
    return Identity(serial if is_serial(serial) else "", model, protocol)
