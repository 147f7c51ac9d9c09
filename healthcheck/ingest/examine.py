"""What one host's capture shows, what it cannot show, and what to install for that."""

from collections import Counter
from collections.abc import Iterator, Sequence

from collectors.capture import Capture
from collectors.identity import serial_key
from collectors.layers.local import local_groups, unread_note
from collectors.layers.members import HostProof, Survey, seat_disks, survey
from collectors.layers.stacks import Stacks
from collectors.layers.table import LAYERS
from collectors.volumes import hidden_volumes, wanted_tools
from healthcheck.diagnosis import Diagnosis
from healthcheck.ingest.controllers import with_serial
from healthcheck.words import count


def examine(capture: Capture) -> Iterator[Diagnosis]:
    if capture.outcome != "ok":
        yield "FAIL", f"{capture.outcome}: {capture.detail}"
        return
    surveys = [survey(output, capture.topology) for output in capture.layers.values()]
    yield from _disks(capture, surveys)
    for found in surveys:
        if found.groups is None:
            needs = found.layer and found.layer.needs
            remedy = f"; check {needs}" if needs else ""
            yield "FAIL", f"its {found.name} state could not be read{remedy}"
    for address, remedy in sorted(hidden_volumes(capture, surveys).items()):
        yield "FAIL", f"{address}: {remedy}"
    for tools in sorted(wanted_tools(capture, surveys)):
        yield "note", f"for the slots and groups of its controller's disks, install {tools}"
    if capture.outdated:
        yield "note", "no pull can be called safe until you update the agent (`healthcheck agent`)"
    else:
        yield from _unread_layers(capture, surveys)


def _disks(capture: Capture, surveys: Sequence[Survey]) -> Iterator[Diagnosis]:
    outcomes = Counter(device.report.outcome for device in capture.devices)
    found = ", ".join(f"{number:,} {outcome}" for outcome, number in outcomes.most_common())
    bad = [d for d in capture.devices if d.report.outcome in ("unreadable", "timed out")]
    if bad:
        found += f" ({bad[0].address}: {bad[0].report.detail})"
    read = [(d.report.identity, d) for d in capture.devices if d.report.identity]
    serials = {serial_key(identity.serial): [n] for n, (identity, _) in enumerate(read)}
    placed = {serials[serial_key(i.serial)][0] for i, device in read if capture.bays_of(device)}
    unreached = 0
    for drive in (drive for layer in surveys for drive in layer.drives):
        matches = with_serial(serials, serial_key(drive.identity.serial))
        placed.update(matches)
        unreached += not (matches or drive.bad)
    if not (outcomes["read"] + outcomes["asleep"] + unreached):
        yield "FAIL", f"no disk could be read: {found or 'none was found'}"
        return
    layers = ", ".join(f"{s.name} ({count(len(s.groups), 'group')})" for s in surveys if s.groups)
    raid = layers or "none found, so no pull can be called safe"
    yield "note" if bad else "ok", f"{found or 'smartctl found none'}; RAID: {raid}"
    if (unreached := unreached - outcomes["asleep"]) > 0:
        drives = count(unreached, "drive")
        yield "note", f"smartctl does not reach {drives}: only their controller's word is known"
    if unplaced := len(serials) - len(placed):
        yield "note", f"no slot is known for {count(unplaced, 'disk')}; an inventory can give it"


def _unread_layers(capture: Capture, surveys: Sequence[Survey]) -> Iterator[Diagnosis]:
    by_node = {node: n for n, device in enumerate(capture.devices, 1) for node in device.nodes}
    proof = HostProof(Stacks(capture.topology, by_node), {}, {}, set(by_node.values()))
    seated = [seat_disks(found, proof, ()) for found in surveys]
    notes = Counter(group.note for group in local_groups(proof.stacks, seated, {}, lambda _: {}))
    for layer in LAYERS:
        if disks := notes[unread_note(layer)]:
            remedy = f"install {layer.needs}" if layer.needs else "ask its own tools before a pull"
            yield "note", f"{layer.title} uses {count(disks, 'disk')}, and is not read: {remedy}"
