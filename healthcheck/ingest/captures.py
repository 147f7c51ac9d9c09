"""Stores what an array's hosts captured, all in one transaction."""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from collectors.agent import address
from collectors.capture import Capture
from collectors.layers import LOCAL_USE
from collectors.layers.local import local_groups
from collectors.layers.members import counts_by_disk
from collectors.records import Group, Place, Reading
from collectors.topology import Position
from healthcheck.clock import HOUR, SKEW
from healthcheck.ingest.controllers import match_drives
from healthcheck.ingest.placing import Claim, free_bays, rank, settle
from healthcheck.ingest.seating import seat
from healthcheck.ingest.sighting import Sighting, sight
from healthcheck.store import conflicts, disks, evidence, paths, polls, raid
from healthcheck.store.database import Store
from healthcheck.store.paths import DiskPath
from healthcheck.store.polls import Poll, Probe
from healthcheck.store.readings import add_readings

# Hosts push at different times. For this long, the slot that one gave can dispute another's.
_CLAIM_LASTS = 12 * HOUR
_EXPECTED = ("asleep", "skipped", "volume")
_NAMED_PER_HOST = 10


@dataclass(frozen=True, slots=True)
class HostSummary:
    """`unclear_layers` are the RAID layers whose state could not be read."""

    host: str
    outcome: str
    detail: str
    probes: tuple[Probe, ...]
    unclear_layers: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Summary:
    """What one poll, push or capture file gave for one array. `disk_ids` were read."""

    array: str
    at: int
    hosts: tuple[HostSummary, ...]
    disk_ids: frozenset[int]
    conflicts: tuple[str, ...]

    @property
    def complete(self) -> bool:
        return all(host.outcome == "ok" for host in self.hosts)

    @property
    def unread(self) -> Counter[str]:
        """Devices by outcome, without the disks that another host read."""
        probes = {
            probe.disk_id or (host.host, probe.address): probe.outcome
            for host in self.hosts
            for probe in host.probes
            if probe.disk_id not in self.disk_ids
        }
        return Counter(probes.values())

    @property
    def problems(self) -> list[str]:
        lines = []
        for host in self.hosts:
            found = [f"{host.outcome}: {host.detail}"] * (host.outcome != "ok")
            if host.outcome == "ok":
                found += [f"its {name} state could not be read" for name in host.unclear_layers]
            bad = [probe for probe in host.probes if probe.outcome not in _EXPECTED]
            found += [f"{p.address}: {p.outcome}: {p.detail}" for p in bad[:_NAMED_PER_HOST]]
            if len(bad) > _NAMED_PER_HOST:
                found.append(f"and {len(bad) - _NAMED_PER_HOST:,} more devices were not read")
            where = self.array if host.host == self.array else f"{self.array}: {host.host}"
            lines += [f"{where}: {line}" for line in found]
        return lines


def store_captures(
    store: Store, array: str, captures: Sequence[Capture], foreign: Mapping[int, str] = {}
) -> Summary:
    """The captures are of different hosts and share one time. They change no `foreign` disk."""
    at = captures[0].at
    with store.write():
        known = paths.of_array(store, array)
        sightings = [sight(store, array, capture, known, foreign) for capture in captures]
        before = {c.host: polls.layers(store, array, c.host, at) for c in captures}
        proofs = []
        for sighting in sightings:
            match_drives(store, sighting)
            proofs.append(seat(store, sighting, before[sighting.capture.host]))
        claims = list(_claims(sightings, known, at))
        agreed, disputed = settle(array, claims, disks.serials(store, {c.disk_id for c in claims}))
        for sighting, proof in zip(sightings, proofs, strict=True):
            _add_readings(store, sighting, agreed, counts_by_disk(sighting.surveys, proof))
        hosts = []
        for sighting, proof in zip(sightings, proofs, strict=True):
            capture = sighting.capture
            sighting.conflicts += [disputed[d] for d in sighting.positions if d in disputed]
            # One that arrives late adds to history, and leaves the present alone.
            answered = capture.devices or capture.outcome == "ok"
            if answered and at >= polls.last_answer(store, array, capture.host):
                paths.forget(store, array, capture.host, sighting.reused)
                paths.save(store, list(_paths(array, sighting, agreed)))
                conflicts.replace(store, array, capture.host, sighting.conflicts)
            if answered:
                elsewhere = partial(_seats_elsewhere, store, sighting, sightings)
                local = local_groups(proof.stacks, sighting.surveys, sighting.doubts, elsewhere)
                _add_layers(store, sighting, local, before[capture.host])
            unclear = tuple(sorted(s.name for s in sighting.surveys if s.groups is None))
            ended = capture.outcome, capture.detail
            probes = _placed_probes(sighting, agreed, claims)
            poll = Poll(array, capture.host, at, *ended, len(sighting.read), capture.outdated)
            polls.add(store, poll, probes)
            hosts.append(HostSummary(capture.host, *ended, probes, unclear))
    return Summary(
        array,
        at,
        tuple(hosts),
        frozenset(disk_id for sighting in sightings for disk_id in sighting.read),
        tuple(sorted({sentence for sighting in sightings for sentence in sighting.conflicts})),
    )


def _claims(sightings: Sequence[Sighting], known: Sequence[DiskPath], at: int) -> Iterator[Claim]:
    placed = set()
    for sighting in sightings:
        for disk_id, positions in sighting.positions.items():
            placed.update([disk_id] * bool(positions))
            yield from (Claim(sighting.capture.host, disk_id, found) for found in positions)
    hosts = {sighting.capture.host for sighting in sightings}
    for path in known:
        recent = path.host not in hosts and abs(at - path.at) < _CLAIM_LASTS
        if recent and path.slot and path.disk_id in placed:
            source: Any = path.slot_source
            yield Claim(path.host, path.disk_id, Position(source, path.enclosure, path.slot, None))


def _place(sighting: Sighting, bay: Position | None) -> Place:
    where = (bay.enclosure, bay.slot, bay.source) if bay else (None, None, None)
    return Place("poll", sighting.array, sighting.capture.host, None, *where)


def _add_readings(
    store: Store,
    sighting: Sighting,
    agreed: Mapping[int, Position],
    counts: Mapping[int, Mapping[str, int]],
) -> None:
    at, readings, outputs = sighting.capture.at, [], []
    for disk_id, devices in sighting.read.items():
        place = _place(sighting, agreed.get(disk_id))
        # The fullest report first, since that is the one kept as evidence.
        for device in sorted(devices, key=lambda d: (-len(d.report.counters), d.address)):
            reading = device.report.reading(place, at)
            if counts.get(disk_id):
                reading = replace(reading, counters={**reading.counters, **counts[disk_id]})
            readings.append(reading)
            outputs.append(device.evidence)
    evidence.add(store, zip(add_readings(store, readings), readings, outputs, strict=True))
    # A disk exists from its first reading, even one with no values.
    add_readings(
        store,
        (
            Reading(identity, _place(sighting, agreed.get(disk_id)), at)
            for disk_id, identity in sighting.enrolled.items()
        ),
    )


def _placed_probes(
    sighting: Sighting, agreed: Mapping[int, Position], claims: Sequence[Claim]
) -> tuple[Probe, ...]:
    unsettled = {
        name: sighting.bays[name]
        for name, probe in sighting.probes.items()
        if not sighting.positions.get(probe.disk_id or 0)
    }
    free = free_bays(sighting.capture.host, unsettled, claims)
    probes = []
    for name, probe in sorted(sighting.probes.items()):
        bay = free.get(name) if name in unsettled else agreed.get(probe.disk_id or 0)
        probes.append(probe._replace(place=_place(sighting, bay)) if bay else probe)
    return tuple(probes)


def _paths(array: str, sighting: Sighting, agreed: Mapping[int, Position]) -> Iterator[DiskPath]:
    capture = sighting.capture
    routes = [
        (disk_id, address(path), path.device, path.type, device.mark)
        for disk_id, device in sighting.devices
        for path in device.paths
    ]
    reached = {disk_id for disk_id, *_ in routes}
    routes += [
        (disk_id, name, name, layer, "")
        for (layer, name), disk_id in sighting.by_drive.items()
        if disk_id not in reached
    ]
    routes += [
        (disk_id, device.address, device.paths[0].device, paths.WITNESS, "")
        for disk_id, device in sighting.witnessed.items()
    ]
    for disk_id, name, device_name, kind, mark in routes:
        path = DiskPath(array, capture.host, name, device_name, kind, disk_id, mark, capture.at)
        for bay in sorted(sighting.positions.get(disk_id, ()), key=rank)[:1]:
            locate = bay.locate if disk_id in agreed else None
            path = path._replace(
                slot_source=bay.source, enclosure=bay.enclosure, slot=bay.slot, locate=locate
            )
        yield path


def _seats_elsewhere(
    store: Store, own: Sighting, sightings: Sequence[Sighting], disk_ids: Collection[int]
) -> Counter[int]:
    """The most seats that each disk has in the groups of any other host that sees it."""
    fresh = {(sighting.array, sighting.capture.host) for sighting in sightings}
    views = [
        [m for s in other.surveys for _, m in s.seats] for other in sightings if other is not own
    ]
    for viewer in set().union(*paths.viewers(store, disk_ids).values()) - fresh:
        layers = polls.layers(store, *viewer, own.capture.at + SKEW)
        groups = (group for name in layers if name != LOCAL_USE for group in layers[name])
        views.append([member for group in groups for member in group.members])
    most: Counter[int] = Counter()
    for members in views:
        most |= Counter(disk_id for disk_id, _ in {(m.disk_id, m.name) for m in members} if disk_id)
    return most


def _add_layers(
    store: Store, sighting: Sighting, local: list[Group], before: Collection[str]
) -> None:
    """Write every layer that has or had groups."""
    capture = sighting.capture
    layers: dict[str, list[Group] | None] = {name: [] for name in before}
    layers |= {found.name: found.stored() for found in sighting.surveys} | {LOCAL_USE: local}
    if capture.outcome != "ok":
        # What did not arrive could be another group that uses the same disks.
        layers = dict.fromkeys(layers)
    for name, groups in layers.items():
        if groups != [] or name in before:
            raid.add_state(store, sighting.array, capture.host, name, capture.at, groups)
