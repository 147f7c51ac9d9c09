"""The series of smartctl_exporter and of smartmon, put back into the report that they came from."""

import math
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Any

from collectors.families import medium_of
from collectors.identity import NO_MODEL
from collectors.records import NO_VERIFY
from collectors.remote import RemoteDisk, without_clones
from collectors.smartctl import nvme
from collectors.smartctl.report import Output, from_document
from collectors.smartctl.values import Document, words

Labels = Mapping[str, str]
EXPORTER_INFO, SMARTMON_INFO = "smartctl_device", "smartmon_device_info"
POWER_ON = "smartctl_device_power_on_seconds"
_NVME = {
    f"smartctl_device_{name}": name
    for name in (
        "critical_warning",
        "available_spare",
        "available_spare_threshold",
        "percentage_used",
        "media_errors",
        "num_err_log_entries",
    )
}
_PLAIN = (
    "bytes_read|bytes_written|capacity_bytes|power_cycle_count|power_on_seconds|rotation_rate"
    "|smart_status|smartctl_exit_status|temperature|attribute|error_log_count"
)
# Every series that is read, as matchers.
WANTED = (
    f'__name__=~"{EXPORTER_INFO}|smartctl_version|smartctl_device_({_PLAIN})|{"|".join(_NVME)}'
    "|smartctl_scsi_grown_defect_list|smartctl_(read|write|verify)_total_uncorrected_errors"
    '|smartmon_(device_(info|active|smart_(available|healthy))|smartctl_run|.*_value|.*_threshold)",'
    'attribute_value_type!="worst",temperature_type=~"current|"'
)
INFO = f'__name__=~"{EXPORTER_INFO}|{SMARTMON_INFO}"'
_FIELDS = {
    "raw": "raw",
    "raw_value": "raw",
    "value": "value",
    "thresh": "thresh",
    "threshold": "thresh",
}
_SMARTMON = re.compile(r"smartmon_(.+?)_(raw_value|value|threshold)")
# smartmon.py gives an attribute's name, and not its number.
_NUMBERS = {
    "reallocated_sector_ct": 5,
    "power_on_hours": 9,
    "spin_retry_count": 10,
    "power_cycle_count": 12,
    "wear_leveling_count": 177,
    "end_to_end_error": 184,
    "reported_uncorrect": 187,
    "command_timeout": 188,
    "airflow_temperature_cel": 190,
    "load_cycle_count": 193,
    "temperature_celsius": 194,
    "reallocated_event_count": 196,
    "current_pending_sector": 197,
    "offline_uncorrectable": 198,
    "udma_crc_error_count": 199,
    "media_wearout_indicator": 233,
    "total_lbas_written": 241,
    "total_lbas_read": 242,
    "grown_defects_count": -1,
}
# smartmon.sh keeps seven digits, and so loses the low bits in which these pack their counts.
_EXACT_BELOW = 10**7
_MAGNITUDES = (241, 242)
_medium = lru_cache(4096)(medium_of)
_PROTOCOLS = {"ata": "ATA", "scsi": "SCSI", "nvme": "NVMe"}
# Bits of smartctl's exit status.
_COMMAND_FAILED, _FAILING = 4, 8
# Older exporters count an NVMe data unit as 1,024 blocks.
_OLD_DATA_UNIT = 512 * 1024


@dataclass(frozen=True, slots=True)
class Destination:
    """Where the values of one series go: to a device's `name`, or to a `part` of an attribute."""

    address: str
    name: str
    labels: Labels
    attribute: int | None = None
    part: str = ""


@dataclass(slots=True)
class Scraped:
    """All that one scrape said of one device."""

    infos: list[Labels] = field(default_factory=list)
    numbers: dict[str, int] = field(default_factory=dict)
    rows: dict[int, dict[str, Any]] = field(default_factory=dict)


Scrape = dict[str, Scraped]


def address_of(labels: Labels) -> str:
    parts = (labels.get(name, "") for name in ("device", "disk", "type"))
    if not labels.get("__name__", "").startswith("smartmon"):
        return words(labels.get("device")).removeprefix("/dev/")
    return words(" ".join(parts))


def destination_of(labels: Labels) -> Destination | None:
    """None for a series that is not read."""
    name, address = labels.get("__name__", ""), address_of(labels)
    if name == "smartctl_device_attribute":
        number, part = labels.get("attribute_id", ""), labels.get("attribute_value_type", "")
        name = labels.get("attribute_name", "")
    elif match := _SMARTMON.fullmatch(name):
        name, part = labels.get("name", "") if match[1] == "attr" else match[1], match[2]
        # Some versions number the grown defects as if they were power cycles.
        own = name == "grown_defects_count" or "smart_id" not in labels
        number = str(_NUMBERS.get(name, "")) if own else labels["smart_id"]
    else:
        current = labels.get("temperature_type", "current") == "current"
        return Destination(address, name, labels) if current and name.startswith("smart") else None
    if part not in _FIELDS or not re.fullmatch(r"-?[0-9]{1,3}", number):
        return None
    return Destination(address, name, labels, int(number), _FIELDS[part])


def number_of(value: Any) -> int | None:
    try:
        number = float(value)
    except (TypeError, ValueError):
        return None
    return int(number) if math.isfinite(number) else None


def gather(samples: Iterable[tuple[Destination, int]]) -> Scrape:
    scrape: Scrape = defaultdict(Scraped)
    for target, value in samples:
        device = scrape[target.address]
        if target.attribute is not None:
            if (row := device.rows.get(target.attribute)) is None:
                row = device.rows[target.attribute] = {"id": target.attribute, "name": target.name}
            row[target.part] = value
        elif target.name in (EXPORTER_INFO, SMARTMON_INFO, "smartctl_version"):
            device.infos.append(target.labels)
        else:
            device.numbers[target.name] = value
    return dict(scrape)


def serial_of(labels: Labels) -> str:
    return words(labels.get("serial_number"))


def read_scrape(scrape: Scrape) -> list[RemoteDisk]:
    """The devices of one host. `taken` is set where the exporter says when it ran."""
    versions = (info.get("smartctl_version", "") for info in scrape.get("", Scraped()).infos)
    version = [int(n) for n in re.findall("[0-9]{1,3}", next(versions, ""))]
    disks = [
        RemoteDisk(address, report, taken=device.numbers.get("smartmon_smartctl_run"))
        for address, device in sorted(scrape.items())
        if address and (report := _report(device, version))
    ]
    return without_clones(disks)


def _report(device: Scraped, version: list[int]) -> Output | None:
    if not device.infos:
        asleep = device.numbers.get("smartmon_device_active") == 0
        return Output("asleep", "smartmon left it alone") if asleep else None
    if len({serial_of(info) for info in device.infos}) > 1:
        why = "several disks have this instance and device; give each host its own instance label"
        return Output("unreadable", why)
    info = device.infos[-1]
    exported = info["__name__"] == EXPORTER_INFO
    document = _from_exporter(info, device) if exported else _from_smartmon(info, device)
    document["smartctl"] = {"version": version}
    document["serial_number"] = serial_of(info)
    document["firmware_version"] = info.get("firmware_version") or info.get("scsi_revision")
    report = from_document(document)
    counted = report.attributes.keys() & {"read_uncorrected", "verify_uncorrected"}
    if counted == {"read_uncorrected"}:
        return replace(report, attributes={**report.attributes, NO_VERIFY: 1})
    return report


def _attributes(rows: Iterable[dict[str, Any]]) -> Document:
    table = []
    for row in rows:
        if "raw" in row:
            failing = 0 < row.get("value", 0) <= row.get("thresh", 0)
            table.append(row | {"raw": {"value": row["raw"]}, "when_failed": "now" * failing})
    return {"ata_smart_attributes": {"table": table}}


def _spins(model: str, attributes: Collection[int]) -> int | None:
    """A stand-in for an ATA disk's speed: 0 is an SSD. Without attributes it may be a volume."""
    return int(_medium(model, frozenset(attributes)) == "hdd") if attributes else None


def _from_exporter(info: Labels, device: Scraped) -> Document:
    def number(name: str) -> int | None:
        return device.numbers.get(f"smartctl_device_{name}")

    protocol = _PROTOCOLS.get(info.get("protocol", "").lower(), "ATA")
    model = info.get("model_name", "").removeprefix("unknown")
    # Old versions write 0 for whatever smartctl left out.
    hours = (number("power_on_seconds") or 0) // 3600 if number("power_on_seconds") else None
    temperature = number("temperature")
    document: Document = {
        "device": {"protocol": protocol},
        "model_name": model or ("" if info.get("scsi_product") else NO_MODEL),
        "scsi_product": info.get("scsi_product"),
        "user_capacity": {"bytes": number("capacity_bytes")},
        "rotation_rate": number("rotation_rate") or None,
        "temperature": {"current": temperature},
        "power_on_time": {"hours": hours},
    }
    if info.get("scsi_vendor"):
        document["scsi_vendor"] = info["scsi_vendor"]
    if protocol == "NVMe":
        log = {key: device.numbers.get(name) for name, key in _NVME.items()}
        log |= {"power_on_hours": hours, "power_cycles": number("power_cycle_count")}
        for way in ("read", "written"):
            if (size := number(f"bytes_{way}")) is not None:
                unit = _OLD_DATA_UNIT if size % nvme.DATA_UNIT else nvme.DATA_UNIT
                log[f"data_units_{way}"] = size // unit
        has_data = any(log.values())
        document[nvme.LOG] = log if has_data else {}
    elif protocol == "SCSI":
        defects = device.numbers.get("smartctl_scsi_grown_defect_list")
        has_data = defects is not None or bool(temperature)
        document |= {"scsi_grown_defect_list": defects, "scsi_error_counter_log": _errors(device)}
    else:
        has_data = bool(device.rows)
        document |= _attributes(device.rows.values())
        document["ata_smart_error_log"] = {"summary": {"count": number("error_log_count")}}
        # The exporter leaves the speed out for an SSD, and for a hard disk that gives none.
        document["rotation_rate"] = document["rotation_rate"] or _spins(model, device.rows)
    passed, status = number("smart_status"), number("smartctl_exit_status") or 0
    # A status of 0 is also what a device that gave no verdict gets.
    if passed or (
        passed == 0 and (status & _FAILING or (has_data and not status & _COMMAND_FAILED))
    ):
        document["smart_status"] = {"passed": bool(passed)}
    return document


def _errors(device: Scraped) -> Document:
    log: Document = {}
    for way, size in (("read", "read"), ("write", "written"), ("verify", "")):
        errors = device.numbers.get(f"smartctl_{way}_total_uncorrected_errors")
        log[way] = {"total_uncorrected_errors": errors}
        if moved := device.numbers.get(f"smartctl_device_bytes_{size}"):
            log[way]["gigabytes_processed"] = f"{moved / 1e9:.3f}"
    return log


def _from_smartmon(info: Labels, device: Scraped) -> Document:
    protocol = "NVMe" if "nvme" in address_of(info) else "SCSI" if info.get("product") else "ATA"
    rounded = "type" in info
    rows = {
        number: row
        for number, row in device.rows.items()
        if not rounded or row.get("raw", 0) < _EXACT_BELOW or number in _MAGNITUDES
    }
    document: Document = {"device": {"protocol": protocol}}
    if info.get("product"):
        document |= {"scsi_vendor": info.get("vendor"), "scsi_product": info["product"]}
        document |= {"logical_unit_id": info.get("lun_id"), "scsi_revision": info.get("revision")}
    else:
        document["model_name"] = info.get("device_model") or NO_MODEL
    if protocol == "ATA":
        document |= _attributes(rows.values())
        document["rotation_rate"] = _spins(document.get("model_name", ""), rows)
    else:
        raw = {number: row.get("raw") for number, row in rows.items()}
        document |= {
            "temperature": {"current": raw.get(194)},
            "power_on_time": {"hours": raw.get(9)},
            "scsi_grown_defect_list": raw.get(-1),
            "scsi_start_stop_cycle_counter": {"accumulated_start_stop_cycles": raw.get(12)},
        }
    healthy = device.numbers.get("smartmon_device_smart_healthy")
    # The scripts also write 0 for a device that has no SMART.
    able = protocol == "NVMe" or device.numbers.get("smartmon_device_smart_available") != 0
    if healthy or (healthy == 0 and able):
        document["smart_status"] = {"passed": bool(healthy)}
    return document
