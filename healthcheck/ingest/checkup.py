"""What `doctor` says of a Redfish or Prometheus address: what it gave, and what it did not."""

from collections import Counter
from collections.abc import Iterator

from collectors.counters import DEFECTS
from collectors.remote import RemoteHost, RemoteReply
from healthcheck.config.arrays import ArraySettings
from healthcheck.diagnosis import Diagnosis
from healthcheck.ingest.transports import TRANSPORTS
from healthcheck.words import count


def describe(array: ArraySettings, reply: RemoteReply) -> Iterator[Diagnosis]:
    first, *scraped = reply.hosts
    if first.outcome == "ok" and scraped:
        yield "ok", f"it has the disks of {count(len(scraped), 'host')}"
    else:
        yield from _host(first)
    for host in scraped:
        yield from ((status, f"{host.name}: {text}") for status, text in _host(host))
    if first.outcome == "ok":
        yield "note", TRANSPORTS[array.transport].blind_to


def _host(host: RemoteHost) -> Iterator[Diagnosis]:
    if host.outcome != "ok":
        yield "FAIL", f"{host.outcome}: {host.detail}"
        return
    said = {d.address: d.doubt or (d.report.outcome, d.report.detail) for d in host.disks}
    outcomes = Counter(outcome for outcome, _ in said.values())
    found = ", ".join(f"{number:,} {outcome}" for outcome, number in outcomes.most_common())
    bad = [
        f"{a}: {why}" for a, (what, why) in said.items() if what not in ("read", "volume", "asleep")
    ]
    found += f" ({bad[0]})" if bad else ""
    if not outcomes["read"] + outcomes["asleep"] and bad:
        yield "FAIL", f"no disk could be read: {found}"
        return
    slots = sum(disk.slot is not None for disk in host.disks)
    counted = sum(not disk.report.counters.keys().isdisjoint(DEFECTS) for disk in host.disks)
    seated = {member.name for group in host.groups or () for member in group.members}
    yield (
        "note" if bad else "ok",
        f"{found or 'no disks'}; {slots:,} with a slot, {counted:,} with error counters, "
        f"{len(seated & said.keys()):,} in {count(len(host.groups or ()), 'RAID volume')}",
    )
    if host.groups is None:
        yield "FAIL", "its volumes could not be read, so no pull can be called safe"
    for group in host.groups or ():
        if group.state == "unknown":
            yield "note", f"the state of {group.name} ({group.level}) is not understood"
