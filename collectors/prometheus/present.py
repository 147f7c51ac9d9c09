"""One poll of a Prometheus server: the latest scrape of each host, and whether it is fresh."""

import contextlib
import threading
from dataclasses import replace

from collectors.endpoint import Endpoint
from collectors.errors import ReplyError
from collectors.prometheus.exporters import INFO, POWER_ON, Scrape, address_of, read_scrape
from collectors.prometheus.server import Server, instances, of_instance
from collectors.records import HOUR
from collectors.remote import RemoteDisk, RemoteHost
from collectors.smartctl.values import words

# A host must have been scraped within the first, and its values must have moved within the second.
SCRAPED_WITHIN, MOVED_WITHIN = HOUR, 3 * HOUR
_TRACED_HOURS = 15 * 24
_PRESENT = f'{INFO[:-1]}|smartmon_device_active"'
_NOTHING = (
    "it has no series of smartctl_exporter or smartmon from the last hour; "
    "check the exporters, and `selector`"
)
_STALE = ("stale", "its exporter keeps serving old values, as after a failed read or in standby")


def poll(endpoint: Endpoint, selector: str, now: int, stop: threading.Event) -> list[RemoteHost]:
    """The server itself, and then each host that it has scraped lately."""
    hosts: list[RemoteHost] = []
    try:
        with contextlib.closing(Server(endpoint, selector, stop)) as server:
            # The time is whole seconds, and the latest scrape may be within this one.
            end = now + 1
            lately = f"last_over_time({server.select(_PRESENT)}[{SCRAPED_WITHIN}s])"
            for instance in instances(server.at(f"count by (instance) ({lately})", end)):
                name = words(instance) or "no instance"
                try:
                    hosts.append(_host(server, name, instance, end))
                except ReplyError as error:
                    if error.outcome not in ("failed", "damaged"):
                        raise
                    hosts.append(RemoteHost(name, error.outcome, str(error)))
    except ReplyError as error:
        return [RemoteHost(endpoint.url, error.outcome, str(error)), *hosts]
    return [RemoteHost(endpoint.url, *("ok", "") if hosts else ("failed", _NOTHING)), *hosts]


def _host(server: Server, name: str, instance: str, now: int) -> RemoteHost:
    present = server.at(f"{server.select(_PRESENT, instance)}[{SCRAPED_WITHIN}s]", now)
    # Each job that scrapes the host does so at its own time.
    jobs: dict[str, float] = {}
    for labels, samples in present:
        job = labels.get("job", "")
        jobs[job] = max(samples[-1][0], jobs.get(job, 0))
    for labels, samples in server.at(f"up{{{of_instance(instance)}}}[{SCRAPED_WITHIN}s]", now):
        if samples[-1][0] > jobs.get(labels.get("job", ""), now) + 1:
            why = "cannot scrape it" if samples[-1][1] == "0" else "gets no disks from it any more"
            return RemoteHost(name, "unreachable", f"Prometheus {why}")
    disks: dict[str, RemoteDisk] = {}
    for time in sorted(set(jobs.values())):
        disks |= {disk.address: disk for disk in _disks(server, instance, time)}
    return RemoteHost(name, disks=list(disks.values()))


def _disks(server: Server, instance: str, time: float) -> list[RemoteDisk]:
    scrape = server.scrape(instance, time)
    frozen = repeats(scrape, server.scrape(instance, time - MOVED_WITHIN, MOVED_WITHIN))
    since = _still_since(server, instance, int(time)) if frozen else {}
    disks = []
    for disk in read_scrape(scrape):
        taken = disk.taken or time
        if disk.address in frozen:
            taken = min(since.get(disk.address, time), time - MOVED_WITHIN)
        if taken <= time - MOVED_WITHIN:
            disks.append(replace(disk, taken=max(int(taken), 1), doubt=_STALE))
        else:
            disks.append(replace(disk, taken=None))
    return disks


def repeats(scrape: Scrape, earlier: Scrape) -> set[str]:
    """The devices of which nothing has moved, not even the hours that they have been running."""
    return {
        address
        for address, device in scrape.items()
        if device == earlier.get(address) and (device.numbers.get(POWER_ON) or 9 in device.rows)
        if "smartmon_smartctl_run" not in device.numbers
    }


def _still_since(server: Server, instance: str, now: int) -> dict[str, float]:
    """The hour from which each device's power-on time has stood still."""
    end, found = now - now % HOUR, dict[str, float]()
    query = f"last_over_time({server.select(f'__name__={POWER_ON!r}', instance)}[1h])"
    for labels, samples in server.over(query, end - _TRACED_HOURS * HOUR, end, HOUR):
        for time, value in reversed(samples):
            if value != samples[-1][1]:
                break
            found[address_of(labels)] = time
    return found
