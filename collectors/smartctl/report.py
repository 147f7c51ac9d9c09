"""One run of smartctl, to a reading or a named outcome."""

import re
import zlib
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

import orjson

from collectors.agent import ASLEEP
from collectors.errors import InputError
from collectors.identity import is_serial, wwn_key
from collectors.records import COUNTER_LIMIT, Identity, Medium, Place, Protocol, Reading
from collectors.smartctl import ata, gaps, nvme, sas, text
from collectors.smartctl.values import Document, Values, get, items, whole, words

DeviceOutcome = Literal["read", "asleep", "skipped", "unreadable", "timed out", "volume"]
# Some versions print a stray "Pending defect count:" ahead of the JSON, on the same line.
JSON_START = re.compile(r'(?m)(?:^\[?|count:)\s{0,20}(?=\{\s*")')
_READERS = {"ATA": ata.read, "SCSI": sas.read, "NVMe": nvme.read}
_PROTOCOLS: dict[str, Protocol] = {"ATA": "ATA", "SCSI": "SAS", "NVMe": "NVMe"}
# Some volumes and LUNs claim to be healthy, so they are also known by name.
_VOLUME = re.compile(
    r"\b(raid|volume|logical|virtual|lun|perc|vd|iscsi|vraid)\b|megaraid|serveraid|\bMR9\d{3}"
    r"|^(avago|lsi|broadcom|adaptec|areca|3pardata|compelnt|eqlogic|lio-org|nimble|pure"
    r"|msft|dgc) |symmetrix|\bopen-v\b|persistentdisk",
    re.IGNORECASE,
)
# Hypervisors and NVMe-oF targets invent SMART data as well.
INVENTED = re.compile(
    r"QEMU|VBOX|VMware|Amazon Elastic|nvme_card-pd|MSFT NVMe Accelerator"
    r"|Linux$|(SPDK|Ceph) .*Controller"
    r"|NetApp (ONTAP|E-Series)|Pure Storage|Lightbits|Dell ?EMC.Power|HPE Alletra|IBM +2145",
    re.IGNORECASE,
)
# What smartctl prints, after the identity, of a SCSI disk that will take no commands.
_NOT_READY = re.compile(
    r"(?m)^ *(device is NOT READY|device Test Unit Ready|NO MEDIUM present|device becoming ready).*"
)
MAX_EVIDENCE_BYTES = 64 << 10
_OPEN_FAILED = 2
_MEGARAID_VOLUME = "please try adding '-d megaraid"
_COMPLAINT = re.compile(
    r"(?m)^.{0,200}( failed|Unable to|Unknown USB|INVALID|UNRECOGNIZED|Exception:|denied).*"
)


@dataclass(frozen=True, slots=True)
class Output:
    """`identity` is set where the outcome is "read". `evidence` is smartctl's own words.

    `named` is the identity of a disk that gave one and then no reading. `names` are those that
    smartctl gave to an SSD's own attributes.
    """

    outcome: DeviceOutcome
    detail: str = ""
    identity: Identity | None = None
    verdict: int | None = None
    counters: Mapping[str, int] = field(default_factory=dict)
    attributes: Mapping[str, Any] = field(default_factory=dict)
    flags: tuple[str, ...] = ()
    local_time: Any = None
    evidence: str = ""
    named: Identity | None = None
    names: Mapping[int, str] = field(default_factory=dict)

    def reading(self, place: Place, at: int) -> Reading:
        assert self.identity is not None
        values = self.verdict, self.counters, self.attributes, self.flags
        return Reading(self.identity, place, at, *values)


def parse(output: str, status: int | None = None) -> Output:
    """The exit status never decides: the sickest disks have the highest."""
    try:
        if (start := JSON_START.search(output)) is None:
            return _report(text.to_document(output), output, output, status)
        document = _load(output[start.end() :])
        lines = items(document, "smartctl", "output")
        printed = "\n".join([line for line in lines if type(line) is str])
        if printed and "scsi_vendor" not in document and "vendor" in document:
            # Before 7.3, a SAS disk's WWN, self-tests and cycles are only in the text.
            document = text.to_document(printed) | document
        if status is None:
            status = whole(document, "smartctl", "exit_status")
        return _report(document, printed, printed or output, status)
    except InputError as error:
        return Output("unreadable", str(error))


def from_document(document: Document) -> Output:
    """For a report that was put together from another tool's copy of its values."""
    return _report(document, "", "", None)


def pack(evidence: str) -> bytes:
    return zlib.compress(evidence.encode("utf-8", "replace")[:MAX_EVIDENCE_BYTES], 1)


def _load(output: str) -> Document:
    try:
        # A warning on standard error may follow it.
        document: Document = orjson.loads(output[: output.rfind("}") + 1])
    except orjson.JSONDecodeError as error:
        raise InputError(f"the JSON is damaged or cut short: {error.msg}") from error
    if any(type(part) is not int for part in items(document, "json_format_version")):
        raise InputError("another program rewrote its whole numbers; use smartctl's own output")
    return document


def _report(document: Document, printed: str, evidence: str, status: int | None) -> Output:
    kind = words(document, "device_type", "name")
    if kind and not re.search("disk|zoned|host managed|direct", kind):
        return Output("volume", f"a device of type {kind}")
    protocol = _protocol(document)
    model, serial = _model(document), words(document, "serial_number")
    identity = _identity(document, protocol, model, serial)
    values = Values()
    values.count("temperature_c", get(document, "temperature", "current"))
    verdict = _READERS[protocol](document, identity, values)
    wears = values.counters.keys() - {"temperature_c", "self_test_failures", "failing_attribute"}
    silent = verdict is None and not values.counters
    refusal = (
        _refusal(printed, status)
        if model and protocol == "SCSI" and not wears and verdict is None
        else ""
    )
    if model and _is_volume(
        document, identity, values, silent=silent and not refusal, wears=bool(wears)
    ):
        return Output("volume", model)
    if refusal:
        outcome: DeviceOutcome = "asleep" if "becoming ready" in refusal else "unreadable"
        return Output(outcome, refusal, named=identity if is_serial(serial) else None)
    if not model or not is_serial(serial):
        return _without_identity(document, printed, bool(model))
    if protocol == "SCSI":
        values.note("non_medium_errors", gaps.non_medium_errors(printed))
    values.note("exit_status", status)
    absent = [("health", verdict is None), ("counters", not wears)]
    if missing := " and ".join(name for name, lacking in absent if lacking):
        values.attributes["missing"] = missing
    return Output(
        "read",
        "it gave its name but no health data; SMART may be off" if silent else "",
        identity,
        verdict,
        values.counters,
        values.attributes,
        tuple(sorted(values.flags)),
        document.get("local_time"),
        evidence,
        names=values.names,
    )


def _refusal(printed: str, status: int | None) -> str:
    """Why a SCSI disk that gave its name gave nothing more, if it refused."""
    if said := _NOT_READY.search(printed):
        return words(said[0])
    # JSON alone leaves the words out.
    return "it gave its name, and then was not ready" if (status or 0) & _OPEN_FAILED else ""


def _is_volume(
    document: Document, identity: Identity, values: Values, *, silent: bool, wears: bool
) -> bool:
    if INVENTED.match(identity.model) or (not wears and _VOLUME.search(identity.model)):
        return True
    # A target can be given any name, but it has no PCI vendor and no spare blocks.
    if whole(document, "nvme_pci_vendor", "id") == 0 and "spare_percent" not in values.counters:
        return True
    # A real disk that is too sick to report still names its transport or its speed.
    physical = identity.medium == "hdd" or words(document, "scsi_transport_protocol", "name")
    return bool(silent and identity.protocol == "SAS" and identity.capacity_bytes and not physical)


def _without_identity(document: Document, printed: str, has_model: bool) -> Output:
    messages = [words(message, "string") for message in items(document, "smartctl", "messages")]
    said = "\n".join([*messages, printed])
    if asleep := ASLEEP.search(said):
        return Output("asleep", asleep[0].partition(",")[0])
    if _MEGARAID_VOLUME in said:
        return Output("volume", "a MegaRAID volume")
    if has_model:
        return Output("unreadable", "it has no serial number")
    complaint = _COMPLAINT.search(said)
    detail = words(complaint[0]) if complaint else next(iter(messages), "")
    return Output("unreadable", detail or "it has no model or serial number; run smartctl with -i")


def _protocol(document: Document) -> str:
    named = words(document, "device", "protocol")
    if named in _READERS:
        return named
    if nvme.LOG in document:
        return "NVMe"
    return "SCSI" if "vendor" in document or "scsi_vendor" in document else "ATA"


def _vendor(document: Document) -> str:
    return words(document, "scsi_vendor") or words(document, "vendor")


def _model(document: Document) -> str:
    product = words(document, "scsi_product") or words(document, "product")
    if named := words(document, "model_name") or words(document, "scsi_model_name"):
        model = named
    else:
        model = f"{_vendor(document)} {product}".strip() if product else ""
    return product if product and _vendor(document) in ("ATA", "NVMe") else model


def _identity(document: Document, protocol: str, model: str, serial: str) -> Identity:
    naa, oui, number = (whole(document, "wwn", key) for key in ("naa", "oui", "id"))
    wwn = words(document, "logical_unit_id")
    if naa and oui and number is not None:
        wwn = f"{naa:x}{oui:06x}{number:09x}"
    # Behind SCSI translation, the unit's id may be the adapter's invention.
    if protocol == "SCSI" and _vendor(document) in ("ATA", "NVMe"):
        protocol, wwn = _vendor(document), ""
    rate = whole(document, "rotation_rate")
    medium: Medium | None = "hdd" if rate else None
    if rate == 0 or protocol == "NVMe" or (rate is None and "SSD" in model):
        medium = "ssd"
    size = whole(document, "user_capacity", "bytes") or whole(document, "nvme_total_capacity")
    revisions = (words(document, key) for key in ("firmware_version", "scsi_revision", "revision"))
    return Identity(
        serial,
        model,
        _PROTOCOLS[protocol],
        medium,
        wwn_key(wwn),
        next(filter(None, revisions), None),
        size if size and 0 < size < COUNTER_LIMIT else None,
    )
