"""Which disk each drive that a RAID controller lists is, and a reading if only it can see one."""

from collections import defaultdict
from dataclasses import replace

from collectors.agent import Handle
from collectors.capture import Device, Nameplate
from collectors.counters import of_kind
from collectors.identity import LABEL_LENGTH, NO_MODEL, serial_key
from collectors.layers.contract import Drive
from collectors.layers.table import BY_NAME
from collectors.records import FAILED, PASSED
from collectors.smartctl.report import Output, pack
from healthcheck.ingest.dropped import enrol
from healthcheck.ingest.sighting import Sighting
from healthcheck.store import disks, hearsay, latest, paths
from healthcheck.store.database import Store
from healthcheck.store.polls import Probe


def match_drives(store: Store, sighting: Sighting) -> None:
    drives = [(found.name, drive) for found in sighting.surveys for drive in found.drives]
    if drives:
        _match(store, sighting, drives)
    _note_unlisted(store, sighting)


def _match(store: Store, sighting: Sighting, drives: list[tuple[str, Drive]]) -> None:
    serials, remembered = sighting.serials, defaultdict(list)
    for known_id, serial in disks.serials(store, {p.disk_id for p in sighting.known}).items():
        remembered[serial_key(serial)].append(known_id)
    were_read = [_among_read(store, sighting, serials, drive) for _, drive in drives]
    strays = _stray_routes(sighting, {disk_id for matches in were_read for disk_id in matches})
    for (layer, drive), matches in zip(drives, were_read, strict=True):
        if not matches:
            matches = _unreached(store, sighting, drive, remembered)
            # A disk that was read through the controller and fits no drive may be this one.
            alone = strays.isdisjoint(BY_NAME[layer].controller)
            if alone and _is_beyond_smartctl(store, sighting, drive, matches):
                matches = _take_its_word(store, sighting, layer, drive, matches)
            else:
                _note_unreached(sighting, drive, matches[0] if len(matches) == 1 else None)
        if len(matches) == 1:
            sighting.by_drive[layer, drive.name] = matches[0]
            sighting.positions[matches[0]].append(drive.position)


def _among_read(
    store: Store, sighting: Sighting, serials: dict[str, list[int]], drive: Drive
) -> list[int]:
    if matches := with_serial(serials, serial_key(drive.identity.serial)):
        return matches
    found = hearsay.find(store, drive.identity, any_model=True) if drive.identity.serial else None
    return [found[0]] if found and found[0] in sighting.read else []


def _stray_routes(sighting: Sighting, listed: set[int]) -> set[str]:
    """The kinds of controller through which smartctl read a disk that none of them lists."""
    return {
        device.address.partition(" -d ")[2].partition(",")[0]
        for disk_id, devices in sighting.read.items()
        if disk_id not in listed
        for device in devices
    }


def with_serial(serials: dict[str, list[int]], key: str) -> list[int]:
    if key in serials or len(key) < LABEL_LENGTH:
        return serials.get(key, [])
    return [
        disk_id
        for serial, ids in serials.items()
        if serial == "WD-" + key or (len(key) == LABEL_LENGTH and serial.startswith(key))
        for disk_id in ids
    ]


def _unreached(
    store: Store, sighting: Sighting, drive: Drive, remembered: dict[str, list[int]]
) -> list[int]:
    """The disks that a drive could be, when smartctl read none with its serial."""
    serial, model = drive.identity.serial, drive.identity.model
    if serial:
        matches = with_serial(remembered, serial_key(serial))
        matches = matches or disks.with_serial(store, serial, model)
    else:
        matches = _last_in_bay(sighting, drive)
    if (drive.bad or (_is_failing(drive) and not serial)) and not matches:
        matches = enrol(store, sighting, drive.identity, [drive.position], drive.name)
    return [match for match in matches if match not in sighting.foreign]


def _is_failing(drive: Drive) -> bool:
    return bool(drive.warning or drive.counts.get("raid_predictive_failures"))


def _is_beyond_smartctl(store: Store, sighting: Sighting, drive: Drive, matches: list[int]) -> bool:
    """A controller's report must not stand in for a disk that smartctl should have read."""
    named = drive.identity.serial or (_is_failing(drive) and matches)
    if drive.bad or not (named and drive.understood) or len(matches) > 1:
        return False
    tried = _attempt(sighting, drive) or any(p.disk_id in matches for p in sighting.probes.values())
    # What did not arrive may have been smartctl's own reading.
    if tried or sighting.capture.outcome != "ok":
        return False
    return not any(
        last.array == sighting.array and any(last.counter(n) is not None for n in of_kind("media"))
        for last in latest.readings(store, sighting.capture.at, matches)
    )


def _take_its_word(
    store: Store, sighting: Sighting, layer: str, drive: Drive, matches: list[int]
) -> list[int]:
    """Make a reading of what the controller says."""
    if matches:
        disk_id, identity = matches[0], disks.identity_of(store, matches[0])
    else:
        said = replace(drive.identity, model=drive.identity.model or NO_MODEL)
        disk_id, identity = hearsay.resolve(store, said, sighting.capture.at, any_model=True)
    if disk_id in sighting.foreign or disk_id in sighting.read:
        return []
    sighting.enrolled.pop(disk_id, None)
    verdict = FAILED if _is_failing(drive) else PASSED
    report = Output("read", "", identity, verdict, drive.gauges, {"missing": "counters"})
    evidence = f"smartctl cannot reach it. Its controller lists {drive.name} as {drive.state}."
    path, packed = Handle(drive.name, layer), pack(f"{evidence}\n{drive.warning}")
    sighting.read[disk_id] = [Device((path,), (), "", False, report, packed, Nameplate())]
    return [disk_id]


def _last_in_bay(sighting: Sighting, drive: Drive) -> list[int]:
    bay = (sighting.capture.host, drive.position.enclosure, drive.position.slot)
    there = [(p.at, p.disk_id) for p in sighting.known if (p.host, p.enclosure, p.slot) == bay]
    probe = _attempt(sighting, drive)
    disk_id = max(there)[1] if there else probe and probe.disk_id
    return [disk_id] if disk_id and disk_id not in sighting.read else []


def _attempt(sighting: Sighting, drive: Drive) -> Probe | None:
    """smartctl's try at the drive, unless two controllers have a drive of its number."""
    tried = [p for p in sighting.probes.values() if drive.route and p.address.endswith(drive.route)]
    return tried[0] if len(tried) == 1 else None


def _note_unreached(sighting: Sighting, drive: Drive, disk_id: int | None) -> None:
    """A controller hides a failed drive from smartctl, but it is still in its bay."""
    own = (probe for probe in sighting.probes.values() if disk_id and probe.disk_id == disk_id)
    probe = next(own, None) or _attempt(sighting, drive)
    if probe is None or drive.bad:
        name = drive.identity.serial or "a drive with no serial"
        why = f"its controller lists {name} as {drive.state}, and smartctl cannot reach it"
        probe = Probe(probe.address if probe else drive.name, None, "unreadable", why)
    elif drive.spun_down and drive.understood and probe.outcome == "unreadable":
        probe = probe._replace(outcome="asleep", detail="its controller has spun it down")
    # The controller's serial outranks the memory of what was at that address.
    sighting.add_probe(probe._replace(disk_id=disk_id), [drive.position])


def _note_unlisted(store: Store, sighting: Sighting) -> None:
    """A drive that only its controller sees has not gone just because the controller is silent."""
    host = sighting.array, sighting.capture.host
    listing = {s.name for s in sighting.surveys if s.drives and s.groups is not None}
    seated = {m.name for s in sighting.surveys for _, m in s.seats if m.state != "missing"}
    seated -= {drive.name for s in sighting.surveys for drive in s.drives}
    probed = {probe.disk_id for probe in sighting.probes.values()}
    unlisted = [
        path
        for path in sighting.known
        if path.host == host[1] and path.type in BY_NAME
        if path.type not in listing or path.address in seated
        if path.disk_id not in sighting.read and path.disk_id not in probed
    ]
    viewers = paths.viewers(store, [path.disk_id for path in unlisted]) if unlisted else {}
    for path in unlisted:
        if host in viewers.get(path.disk_id, ()):
            why = f"only {path.type} can see it, and did not describe it"
            sighting.add_probe(Probe(path.address, path.disk_id, "unreadable", why))
