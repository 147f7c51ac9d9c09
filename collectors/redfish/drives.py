"""A Drive resource, or the one that older iLOs have in its place, to a disk and its bay."""

import math
import re
from dataclasses import dataclass, replace
from typing import Any

from collectors.identity import is_serial, serial_key
from collectors.records import (
    COUNTER_LIMIT,
    FAILED,
    PASSED,
    Identity,
    Medium,
    MemberState,
    Protocol,
)
from collectors.redfish.walk import Tree, key, links
from collectors.remote import RemoteDisk
from collectors.smartctl import nvme
from collectors.smartctl.report import INVENTED, Output
from collectors.smartctl.values import Document, Values, get, items, whole, words

_PROTOCOLS: dict[str, Protocol] = {"SATA": "ATA", "AHCI": "ATA", "NVME": "NVMe", "PCIE": "NVMe"}
_MEDIA: dict[str, Medium] = {"HDD": "hdd", "SMR": "hdd", "SSD": "ssd"}
# "Slot=12:Port=2I:Box=1:Bay=3", "Box 2:Bay 5", "Drive 4".
_LABEL = re.compile(r"(.*?)[ :,]*(?:bay|slot|drive|disk)[ =]*(\d{1,6})", re.I | re.ASCII)
# "Disk.Bay.3:Enclosure.Internal.0-2:RAID.SL.3-1", or "Disk.Bay.3" under its backplane.
_ID = re.compile(r"Disk\.(?:Bay|Direct)\.(\d{1,6})(?:-\d+)?(?::(.+))?", re.ASCII)
_REBUILD = re.compile(r"rebuil|reconstruct|copy|resync|recover|replac", re.I)
_OUT = ("UnavailableOffline", "Disabled")
_IDLE = ("StandbySpare", "StandbyOffline")


@dataclass(frozen=True, slots=True)
class ListedDrive:
    """`state` is what it is to any volume that has it."""

    disk: RemoteDisk
    state: MemberState


def read_drives(tree: Tree, host: str) -> dict[str, ListedDrive]:
    """By resource key. A drive that is listed in several places is one object, under each key."""
    found: dict[str, ListedDrive] = {}
    first: dict[str, list[str]] = {}
    in_storage = _linked(tree, "storage", "Drives")
    in_use = in_storage | _linked(tree, "volume", "Links", "Drives")
    in_chassis = _linked(tree, "chassis", "Links", "Drives")
    for kind in ("drive", "smart drive"):
        for name in sorted(tree.found[kind], key=lambda name: (name not in in_storage, name)):
            body = tree.found[kind][name]
            if _is_empty_bay(body):
                continue
            drive = _drive(name, body, _metrics(tree, body), host)
            serial = (
                serial_key(drive.disk.report.identity.serial) if drive.disk.report.identity else ""
            )
            # Two drives of a controller with one serial are clones, and not one drive twice.
            copies = (k for k in first.get(serial, ()) if _is_copy(name, drive, k, found[k]))
            if serial and (original := next(copies, None)):
                old, drive = found[original], _joined(found[original], drive)
                found = {k: drive if other is old else other for k, other in found.items()}
            else:
                first.setdefault(serial, []).append(name)
            found[name] = drive
        # A chassis may keep a link to a drive that is gone. A controller or a volume does not.
        for name in sorted(tree.absent[kind] - (in_chassis - in_use)):
            report = Output("unreadable", "its processor lists it, and cannot describe it")
            found[name] = ListedDrive(RemoteDisk(name, report), "unknown")
    return found


def _linked(tree: Tree, kind: str, *path: str) -> set[str]:
    return {key(link) for body in tree.found[kind].values() for link in links(get(body, *path))}


def _is_empty_bay(body: Document) -> bool:
    state, health = words(body, "Status", "State"), words(body, "Status", "Health")
    blank = not any(body.get(name) for name in ("SerialNumber", "Model", "CapacityBytes"))
    return state == "Absent" or (blank and state in ("", "Disabled") and health in ("", "OK"))


def _is_copy(name: str, drive: ListedDrive, other_name: str, other: ListedDrive) -> bool:
    same_bay = len({drive.disk.slot, other.disk.slot} - {None}) < 2
    return same_bay and name.rpartition("/")[0] != other_name.rpartition("/")[0]


def _joined(first: ListedDrive, second: ListedDrive) -> ListedDrive:
    """The counters of both, and the worse state of either."""
    one, two = first.disk.report, second.disk.report
    verdict = FAILED if FAILED in (one.verdict, two.verdict) else one.verdict
    report = replace(one, verdict=verdict, counters={**two.counters, **one.counters})
    bay = first.disk if first.disk.slot else second.disk
    warning = first.disk.warning or second.disk.warning
    disk = replace(
        first.disk, report=report, enclosure=bay.enclosure, slot=bay.slot, warning=warning
    )
    state = second.state if first.state == "active" else first.state
    return ListedDrive(disk, state)


def _metrics(tree: Tree, body: Document) -> Document:
    return next((tree.found["metrics"].get(key(x), {}) for x in links(body.get("Metrics"))), {})


def _drive(name: str, body: Document, metrics: Document, host: str) -> ListedDrive:
    box, slot = _bay(name, body)
    # Bays repeat from host to host of one array.
    enclosure = f"{host} {box}".strip() if slot else None
    identity, state = _identity(body), _state(body)
    values = _counters(body, metrics, identity)
    verdict, warning = _verdict(body, state)
    if verdict == FAILED:
        values.attributes["health_message"] = _complaint(body)
    doubt = ("no health", "its processor gives none") if verdict is None else None
    if INVENTED.match(identity.model):
        report = Output("volume", identity.model)
    elif is_serial(identity.serial):
        flags = tuple(sorted(values.flags))
        report = Output("read", "", identity, verdict, values.counters, values.attributes, flags)
    else:
        report = Output("unreadable", "it has no serial number", None, verdict, named=identity)
    spent = _life_left(body, identity) == 0
    disk = RemoteDisk(name, report, enclosure, slot, None, doubt, warning, spent)
    return ListedDrive(disk, state)


def _identity(body: Document) -> Identity:
    """Without a WWN: what processors give as one is often the address of a port."""
    said = words(body, "Protocol") or words(body, "InterfaceType")
    protocol = _PROTOCOLS.get(said.upper(), "SAS")
    if not said and "nvme" in words(body, "@odata.id").lower():
        protocol = "NVMe"
    size = whole(body, "CapacityBytes")
    return Identity(
        words(body, "SerialNumber"),
        words(body, "Model"),
        protocol,
        "ssd" if protocol == "NVMe" else _MEDIA.get(words(body, "MediaType")),
        None,
        words(body, "Revision")
        or words(body, "FirmwareVersion", "Current", "VersionString")
        or None,
        size if size and 0 < size < COUNTER_LIMIT else None,
    )


def _bay(name: str, body: Document) -> tuple[str, str | None]:
    """The enclosure and the slot, numbered as the processor does."""
    part = get(body, "PhysicalLocation", "PartLocation")
    number, named = whole(part, "LocationOrdinalValue"), _ID.fullmatch(words(body, "Id"))
    # The resource's folder tells apart the backplanes or controllers that have no other name.
    folder = name.rpartition("/drives/")[0].rpartition("/")[2]
    if label := _LABEL.fullmatch(words(part, "ServiceLabel")):
        return label[1] or folder, str(int(label[2]))
    if number is not None and 0 <= number < 10**6:
        return (named and named[2]) or folder, str(number)
    for place in (*items(body, "Location"), body):
        form = words(place, "InfoFormat") or words(place, "LocationFormat")
        *box, bay = (words(place, "Info") or words(place, "Location")).split(":")
        if form.endswith("Box:Bay") and box and bay.isascii() and bay.isdigit():
            controller = name.rpartition("/diskdrives/")[0].rpartition("/")[2]
            return ":".join(filter(None, [controller, *box])), str(int(bay))
    return (named[2] or folder, str(int(named[1]))) if named else ("", None)


def operations(body: Document) -> list[str]:
    """What is being done to a drive or a volume."""
    names = (words(x, "Operation") or words(x, "OperationName") for x in items(body, "Operations"))
    return [name for name in names if name.lower() != "none"]


def is_rebuild(text: str) -> bool:
    return bool(_REBUILD.search(text))


def _own_status(body: Document) -> str:
    """The RAID controller's word, which Dell and Lenovo pass on."""
    dell = words(body, "Oem", "Dell", "DellPhysicalDisk", "RaidStatus")
    return dell or words(body, "Oem", "Lenovo", "DriveStatus")


def _reasons(body: Document) -> list[str]:
    return [words(reason) for reason in items(body, "DiskDriveStatusReasons")]


def _state(body: Document) -> MemberState:
    state, health = words(body, "Status", "State"), words(body, "Status", "Health")
    own, light = _own_status(body), words(body, "StatusIndicator")
    if any(map(is_rebuild, (own, light, *operations(body), *_reasons(body)))):
        return "rebuilding"
    if own in ("Failed", "Unconfigured bad") or (health == "Critical" and state in _OUT):
        return "faulty"
    if own == "Offline" or state in _OUT:
        return "missing"
    spare = words(body, "HotspareType") not in ("", "None") or state == "StandbySpare"
    if (spare or words(body, "DiskDriveUse") == "Spare") and state in ("Enabled", *_IDLE):
        return "spare"
    # Critical alone does not say whether the controller still uses it.
    unsure = health not in ("OK", "Warning") and body.get("FailurePredicted") is not True
    in_use = state == "Enabled" and own in ("", "Online") and not operations(body)
    return "active" if in_use and not unsure else "unknown"


def _verdict(body: Document, state: MemberState) -> tuple[int | None, str]:
    health, predicted = words(body, "Status", "Health"), body.get("FailurePredicted")
    foretold = words(body, "StatusIndicator") == "PredictiveFailureAnalysis" or any(
        "PredictiveFailure" in reason for reason in _reasons(body)
    )
    if predicted is True or foretold or health == "Critical" or state == "faulty":
        return FAILED, ""
    # These warnings are about a drive's label, its past or its volume, and not its health.
    excused = (
        words(body, "Oem", "Dell", "DellPhysicalDisk", "Certified") == "No"
        or _own_status(body) == "Foreign"
        or state == "rebuilding"
    )
    warning = "its processor gives its health as Warning" * (health == "Warning" and not excused)
    # A processor that cannot reach a drive gives it no health, and still predicts no failure.
    return (PASSED if health in ("OK", "Warning") else None), warning


def _complaint(body: Document) -> str:
    predicted = ["predicts its failure"] * (body.get("FailurePredicted") is True)
    health = f"gives its health as {words(body, 'Status', 'Health') or 'unknown'}"
    return "its processor " + " and ".join([*predicted, health])


def _rounded(value: Any) -> int | None:
    return round(value) if type(value) in (int, float) and math.isfinite(value) else None


def _life_left(body: Document, identity: Identity) -> int | None:
    return _rounded(body.get("PredictedMediaLifeLeftPercent")) if identity.medium == "ssd" else None


def _counters(body: Document, metrics: Document, identity: Identity) -> Values:
    values, oem = Values(), get(body, "Oem")
    log = get(metrics, "NVMeSMART")
    for name, value in (
        ("temperature_c", get(oem, "Hpe", "CurrentTemperatureCelsius")),
        ("temperature_c", get(oem, "Supermicro", "Temperature")),
        ("temperature_c", get(oem, "Lenovo", "Temperature")),
        ("temperature_c", body.get("CurrentTemperatureCelsius")),
        ("temperature_c", get(log, "CompositeTemperatureCelsius")),
        ("power_on_hours", get(oem, "Hpe", "PowerOnHours")),
        ("power_on_hours", body.get("PowerOnHours")),
        ("power_on_hours", metrics.get("PowerOnHours")),
        ("power_on_hours", get(log, "PowerOnHours")),
        ("reallocated", metrics.get("BadBlockCount")),
        ("uncorrectable", get(log, "MediaAndDataIntegrityErrors")),
        ("uncorrectable", _sum(metrics, "UncorrectableIO{}ErrorCount")),
        ("uncorrectable", _sum(body, "Uncorrected{}Errors")),
        ("wear_percent", get(log, "PercentageUsed")),
        ("spare_percent", get(log, "AvailableSparePercent")),
        ("spare_threshold", get(log, "AvailableSpareThresholdPercent")),
    ):
        values.count(name, _rounded(value))
    values.correct(nvme.unreported(values.counters))
    if identity.medium == "ssd":
        left, health = _life_left(body, identity), words(body, "Status", "Health")
        # Boot cards give 0 for a life that they do not know, and are healthy.
        if left is not None and (left or health in ("Warning", "Critical")):
            values.count("wear_percent", 100 - left if 0 <= left <= 100 else -1)
        values.count("wear_percent", _rounded(body.get("SSDEnduranceUtilizationPercentage")))
        values.count("wear_percent", _rounded(get(oem, "Supermicro", "PercentageDriveLifeUsed")))
    return values


def _sum(body: Document, pattern: str) -> int | None:
    counts = [n for way in ("Read", "Write") if (n := whole(body, pattern.format(way))) is not None]
    return sum(counts) if counts else None
