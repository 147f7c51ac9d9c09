"""Stores what Redfish or Prometheus said of an array's hosts, as a poll of each."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

from collectors.counters import WEAR
from collectors.identity import NO_MODEL, placeholder
from collectors.layers import LOCAL_USE
from collectors.records import FAILED, NO_VERIFY, Group, Identity, Member, Place, Reading
from collectors.remote import RemoteDisk, RemoteHost, RemoteReply
from healthcheck.clock import DAY
from healthcheck.config.arrays import ArraySettings
from healthcheck.config.settings import Settings
from healthcheck.ingest.captures import HostSummary, Summary
from healthcheck.ingest.holders import held_by_nearer
from healthcheck.store import (
    conflicts,
    disks,
    events,
    hearsay,
    latest,
    polls,
    raid,
    redecode,
    remote_paths,
    retirements,
)
from healthcheck.store.database import Store
from healthcheck.store.polls import Poll, Probe
from healthcheck.store.readings import add_readings, highest
from healthcheck.store.remote_paths import RemotePath

_NEARLY_SPENT = 80
_UNSEEN_USE = "may be used by its host in ways that its controller cannot see"


def store_remote(
    store: Store, settings: Settings, array: ArraySettings, replies: Sequence[RemoteReply]
) -> Summary:
    """The replies share one time."""
    at, summaries, read = replies[0].at, [], set[int]()
    with store.write():
        known = remote_paths.of_array(store, array.name)
        disputes: list[str] = []
        for host in _hosts(store, array, replies, known):
            poll = _HostPoll(store, settings, array, host, at)
            summaries.append(poll.store_all([path for path in known if path.host == host.name]))
            read |= poll.read
            disputes += poll.disputes
    return Summary(array.name, at, tuple(summaries), frozenset(read), tuple(disputes))


def _hosts(
    store: Store, array: ArraySettings, replies: Sequence[RemoteReply], known: Sequence[RemotePath]
) -> list[RemoteHost]:
    """Each host once, and a failed attempt for each that a server used to have."""
    heard = (host for reply in replies for host in reply.hosts)
    hosts = {host.name: host for host in sorted(heard, key=lambda host: host.outcome == "ok")}
    retired = retirements.latest(store, "host", replies[0].at + DAY)
    answered = all(reply.hosts[0].outcome == "ok" for reply in replies)
    why = "Prometheus has no recent scrape of it" if answered else "Prometheus did not give it"
    for path in known if array.transport == "prometheus" else ():
        hosts.setdefault(path.host, RemoteHost(path.host, "unreachable", why))
    # A server can go on trying a host that someone has retired.
    return [
        host
        for name, host in sorted(hosts.items())
        if host.outcome == "ok"
        or name in array.hosts
        or retired.get((array.name, name), -1) < polls.last_answer(store, array.name, name)
    ]


@dataclass(slots=True)
class _HostPoll:
    """By address, `ids` has each disk that is known, and `named` each that gave values."""

    store: Store
    settings: Settings
    array: ArraySettings
    host: RemoteHost
    at: int
    ids: dict[str, int] = field(default_factory=dict)
    named: dict[str, Identity] = field(default_factory=dict)
    read: set[int] = field(default_factory=set)
    disputes: list[str] = field(default_factory=list)

    def store_all(self, known: Sequence[RemotePath]) -> HostSummary:
        store, host, key = self.store, self.host, (self.array.name, self.host.name)
        self._identify(known)
        first = {path.disk_id: path.since for path in known}
        since = {disk_id: first.get(disk_id, self.at) for disk_id in self.ids.values()}
        held = held_by_nearer(store, self.settings, self.array, since, self.at)
        bays = self._bays()
        readings, probes, paths = [], [], []
        for disk in host.disks:
            disk_id, report = self.ids.get(disk.address), disk.report
            bay = bays.get(disk.address, (None, None))
            place = Place("poll", *key, None, *bay, "controller" if bay[1] else None)
            trouble = disk.doubt if disk.address in self.named else (report.outcome, report.detail)
            if disk_id:
                paths.append(RemotePath(*key, _seat(disk), disk_id, since[disk_id], self.at, *bay))
                self.read.update([] if trouble else [disk_id])
            if disk_id in held:
                self._second_opinion(disk, held[disk_id])
                continue
            if identity := self.named.get(disk.address):
                values = report.verdict, self._counters(disk), report.attributes, report.flags
                readings.append(Reading(identity, place, disk.taken or self.at, *values))
            if trouble:
                probes.append(Probe(disk.address, disk_id, *trouble, place if bay[1] else None))
        stored = zip(add_readings(store, readings), readings, strict=True)
        redecode.await_report(store, [i for i, r in stored if NO_VERIFY in r.attributes])
        remote_paths.save(store, self.array.name, paths)
        if host.disks or host.outcome == "ok":
            conflicts.replace(store, *key, self.disputes)
            self._add_groups({a for a, disk_id in self.ids.items() if disk_id not in held})
        polls.add(store, Poll(*key, self.at, host.outcome, host.detail, len(self.read)), probes)
        unclear = (self.array.transport,) * (host.groups is None)
        return HostSummary(host.name, host.outcome, host.detail, tuple(probes), unclear)

    def _identify(self, known: Sequence[RemotePath]) -> None:
        serials = Counter(d.report.identity.serial for d in self.host.disks if d.report.identity)
        for disk in self.host.disks:
            if said := disk.report.identity:
                self._name(disk, said, alone=serials[said.serial] == 1)
        for disk in self.host.disks:
            report = disk.report
            if report.identity or report.outcome == "volume":
                continue
            last = self._last_there(disk, known)
            if last:
                self.ids[disk.address] = last
            if last and report.verdict == FAILED:
                self.named[disk.address] = disks.identity_of(self.store, last)
            elif report.verdict == FAILED and report.named:
                # A drive that died before it was ever read is still work, by its bay.
                where = _seat(disk) if disk.slot else self.host.name + disk.address
                serial = placeholder(f"{self.array.name} {where}")
                nameless = replace(
                    report.named, serial=serial, model=report.named.model or NO_MODEL
                )
                self.ids[disk.address] = disks.identify(self.store, nameless, self.at)
                self.named[disk.address] = nameless

    def _last_there(self, disk: RemoteDisk, known: Sequence[RemotePath]) -> int | None:
        """The disk that had a nameless device's seat, unless it has been read elsewhere since."""
        for path in known:
            if path.address == _seat(disk) and path.disk_id not in self.ids.values():
                lasts = latest.readings(self.store, self.at + DAY, [path.disk_id])
                return None if any((last.at or 0) > path.at for last in lasts) else path.disk_id
        return None

    def _name(self, disk: RemoteDisk, said: Identity, *, alone: bool) -> None:
        said = replace(said, model=said.model or NO_MODEL)
        # A processor may give the server maker's name for a model.
        lax = alone and self.array.transport == "redfish"
        disk_id, own = hearsay.resolve(self.store, said, disk.taken or self.at, any_model=lax)
        self.ids[disk.address] = disk_id
        self.named[disk.address] = replace(own, firmware=said.firmware)

    def _bays(self) -> dict[str, tuple[str | None, str | None]]:
        """By address, the bays that hold just one disk, of disks that are in just one bay."""
        placed = {d.address: (d.enclosure, d.slot) for d in self.host.disks if d.slot}
        pairs = {(self.ids.get(address, address), bay) for address, bay in placed.items()}
        claims = Counter[object](part for pair in pairs for part in pair)
        sure = {
            address: bay
            for address, bay in placed.items()
            if claims[bay] == claims[self.ids.get(address, address)] == 1
        }
        self.disputes += sorted(
            {
                f"In {self.array.name}, the drives listed in enclosure {bay[0]} slot {bay[1]} "
                "do not add up. No slot is given."
                for address, bay in placed.items()
                if address not in sure
            }
        )
        return dict(sure)

    def _counters(self, disk: RemoteDisk) -> Mapping[str, int]:
        """No life left is believed of an SSD that was seen to count down to it."""
        counters = disk.report.counters
        if disk.no_life_left and WEAR not in counters:
            worn = highest(self.store, self.ids[disk.address], WEAR)
            return {**counters, WEAR: 100} if worn >= _NEARLY_SPENT else counters
        return counters

    def _second_opinion(self, disk: RemoteDisk, last: latest.Latest) -> None:
        """A controller can fail a disk that its host still reads, or can no longer reach."""
        # A processor calls a disk failed for being at the end of its rated life.
        worn = (last.counter(WEAR) or 0) >= 100
        failed = disk.report.verdict == FAILED and last.verdict != FAILED and not worn
        if failed and self.array.transport == "redfish":
            events.observe_failure(self.store, last.id, self.at // DAY, "raid", self.at)

    def _add_groups(self, own: set[str]) -> None:
        key, layer = (self.array.name, self.host.name), self.array.transport
        before = polls.layers(self.store, *key, self.at)
        layers: dict[str, list[Group] | None] = dict.fromkeys([layer, LOCAL_USE])
        if self.host.groups is not None:
            earlier = {group.name: group for group in before.get(layer, ())}
            groups = [self._seated(group, earlier.get(group.name)) for group in self.host.groups]
            layers = {layer: groups, LOCAL_USE: list(self._distrusted(groups, own))}
        for name, found in layers.items():
            if found or name in before or (found is None and name == layer):
                raid.add_state(self.store, *key, name, self.at, found)

    def _seated(self, group: Group, earlier: Group | None) -> Group:
        """The group with its disks. A member that was pulled is often just left out of it."""
        warnings = {disk.address: disk.warning for disk in self.host.disks}
        here = set(self.ids.values())
        gone = {
            m.name: m.disk_id for m in (earlier.seated if earlier else ()) if m.disk_id not in here
        }
        members = [
            replace(
                m,
                disk_id=self.ids.get(m.name)
                or (gone.pop(m.name, None) if m.state == "missing" else None),
            )
            for m in group.members
        ]
        state = group.state
        if earlier and (short := len(earlier.seated) - len(group.seated)) > 0:
            lost = [(name, disk_id) for name, disk_id in gone.items() if disk_id][:short]
            if state == "optimal":
                # Either the volume's health lags behind, or it was made anew with fewer disks.
                lasts = latest.readings(self.store, self.at, [disk_id for _, disk_id in lost])
                recent = {last.id for last in lasts if self.at - (last.at or 0) < DAY}
                lost = [seat for seat in lost if seat[1] in recent]
                state = "unknown" if lost else state
            members += [Member(name, "missing", disk_id=disk_id) for name, disk_id in lost]
        # In a group that is not whole, a warning would be taken for all that is wrong with it.
        if state == "optimal":
            members = [replace(m, warning=warnings.get(m.name, "")) for m in members]
        return replace(group, state=state, members=tuple(members))

    def _distrusted(self, groups: Sequence[Group], own: set[str]) -> Iterator[Group]:
        """A stand-in group for each warning that no volume carries."""
        carried = {member.name for group in groups for member in group.members if member.warning}
        for disk in self.host.disks:
            if disk.warning and disk.address in own - carried:
                member = Member(disk.address, "active", 0, self.ids[disk.address], {}, disk.warning)
                name = f"slot {disk.slot}" if disk.slot else disk.address
                yield Group(name, "single", "optimal", (), (member,), note=_UNSEEN_USE)


def _seat(disk: RemoteDisk) -> str:
    """A processor may number its drives anew, and does not rename a bay."""
    return f"{disk.enclosure} slot {disk.slot}" if disk.slot else disk.address
