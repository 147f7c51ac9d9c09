"""Where each disk was, and whether it was answering."""

from collections.abc import Iterable, Mapping

from healthcheck.clock import HOUR
from healthcheck.config.settings import Settings
from healthcheck.state.disks import UNASSIGNED, Disk, State
from healthcheck.state.hosts import Hosts
from healthcheck.store.inventory import Listing
from healthcheck.store.latest import Latest
from healthcheck.store.polls import Probe

# A check skips the disks of other groups. Like sleeping ones, they are there and were not asked.
_LEFT_ALONE = ("asleep", "skipped")


def as_last_seen(
    readings: Iterable[Latest],
    listings: Mapping[str, Listing],
    hosts: Hosts,
    settings: Settings,
    moment: int,
) -> dict[int, Disk]:
    """Every disk as working, stale or missing. Its fate is not looked at yet."""
    tried = (pair for host in hosts.serving.values() for pair in host.probes)
    # The latest counts, and among those the one that found it asleep.
    probes = {
        probe.disk_id: (probe, at)
        for probe, at in sorted(tried, key=lambda pair: (pair[1], pair[0].outcome in _LEFT_ALONE))
    }
    sites, serving = settings.array_sites, hosts.serving
    fresh_after = moment - settings.plan.stale_hours * HOUR
    disks = {}
    for last in readings:
        at, trouble = last.at or 0, None
        host = serving.get((last.array, last.host)) if serving else None
        if last.id in probes and probes[last.id][1] > at:
            probe = probes[last.id][0]
            trouble = "asleep" if probe.outcome in _LEFT_ALONE else probe.outcome
            last = _moved(last, probe)
        elif host and (host.complete_at or 0) > last.seen_at:
            trouble = "absent"
        elif host and last.seen_at > at:
            trouble = "mute"
        fresh = at > fresh_after and trouble != "absent"
        vouched = (host.answering or at == host.at) if host else not last.undated
        state: State = "working" if fresh else "stale"
        if trouble == "absent" or (not fresh and trouble not in (None, "asleep", "mute")):
            state = "missing"
        listing = listings.get(last.serial_key)
        array = last.array or (listing and listing.array) or UNASSIGNED
        site = sites.get(array) or (listing and listing.site) or last.site
        current = fresh and vouched and trouble in (None, "asleep")
        disks[last.id] = Disk(last, array, site, state, fresh, current, listing, trouble)
    return disks


def _moved(last: Latest, probe: Probe) -> Latest:
    """A disk that gives no reading can still be found in another bay."""
    if (place := probe.place) is None:
        return last
    return last._replace(
        array=place.array,
        host=place.host,
        enclosure=place.enclosure,
        slot=place.slot,
        slot_source=place.slot_source,
    )
