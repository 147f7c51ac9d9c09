"""Finds the disk of each member of a host's groups."""

from collections.abc import Mapping, Sequence

from collectors.layers.members import HostProof, Survey, seat_disks
from collectors.layers.passed_on import mark_passed_on
from collectors.records import Group
from healthcheck.ingest.dropped import name_dropped
from healthcheck.ingest.sighting import Sighting
from healthcheck.store import raid
from healthcheck.store.database import Store


def seat(store: Store, sighting: Sighting, before: Mapping[str, Sequence[Group]]) -> HostProof:
    """Give the members of the sighting's surveys their disks."""
    earlier = {
        found.name: _last_seen(store, sighting, found, before.get(found.name, ()))
        for found in sighting.surveys
    }

    def seated(proof: HostProof) -> list[Survey]:
        return [seat_disks(found, proof, earlier[found.name]) for found in sighting.surveys]

    proof = sighting.proof()
    surveys = seated(proof)
    name_dropped(store, sighting, proof, surveys)
    if sighting.by_dropped:
        proof = sighting.proof()
        surveys = seated(proof)
    traced = set(sighting.by_volume().values())
    sighting.surveys = [mark_passed_on(s, traced, earlier[s.name]) for s in surveys]
    return proof


def _last_seen(
    store: Store, sighting: Sighting, found: Survey, before: Sequence[Group]
) -> Sequence[Group]:
    """A layer that forgets may have been unmounted at the last poll, to take a member back."""
    new = {group.name for group in found.groups or ()} - {group.name for group in before}
    if not (new and found.layer and found.layer.forgets):
        return before
    here = sighting.array, sighting.capture.host, found.name
    lost = (gone.state for gone in raid.lost(store, sighting.capture.at) if gone.name in new)
    return [*before, *(s.groups[0] for s in lost if (s.array, s.host, s.layer) == here)]
