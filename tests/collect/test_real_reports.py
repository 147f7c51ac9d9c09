"""Every real smartctl output, against values taken from the file by other, simpler means."""

import csv
import json
import re

import pytest

from collectors.agent import parse_scan
from collectors.smartctl.saved import read_reports

ATA = {
    "Reallocated_Sector_Ct": "reallocated",
    "Current_Pending_Sector": "pending",
    "Offline_Uncorrectable": "offline_uncorrectable",
    "Reported_Uncorrect": "uncorrectable",
    "UDMA_CRC_Error_Count": "crc_errors",
    "Command_Timeout": "command_timeouts",
}
LABELS = {
    "Elements in grown defect list": "reallocated",
    "Media and Data Integrity Errors": "uncorrectable",
    "Percentage Used": "wear_percent",
    "Available Spare": "spare_percent",
    "Power On Hours": "power_on_hours",
    "Current Drive Temperature": "temperature_c",
}
NOT_AS_PRINTED = {
    # 8,192 sectors, in the 34 blocks of attributes 170 and 196.
    "text/bsdhw__SSD_Crucial_M4-CT256M4SSD2_DAA9F21D7EC7.txt": {"reallocated": 34},
    # Normalised 1, so the high word is no other counter.
    "text/lhwent__HDD_WDC_WD10EZEX-60M2NA0_206B9D411509.txt": {"uncorrectable": 1_131_439},
}


@pytest.fixture(scope="module")
def files(shared):
    folder = shared / "data" / "smartctl"
    with (folder / "MANIFEST.tsv").open() as manifest:
        rows = list(csv.DictReader(manifest, delimiter="\t"))
    # The redacted serial "--" is rightly no serial at all.
    unredact = re.compile(rb"(?i)(serial number: +)--")
    return [(row, unredact.sub(rb"\1X1", (folder / row["file"]).read_bytes())) for row in rows]


def printed_count(name, printed):
    """The count that smartctl shows, without what some drives pack into the high bits."""
    words = printed.split()
    word = words[-1] if name == "Command_Timeout" else words[0].partition("/")[0]
    if name in ("Command_Timeout", "Reported_Uncorrect"):
        return int(word) % 65536
    return int(word) % 2**32


def from_json(document):
    expected = {"serial": document.get("serial_number")}
    if "smart_status" in document:
        expected["passed"] = document["smart_status"]["passed"]
    if document.get("temperature", {}).get("current"):
        expected["temperature_c"] = document["temperature"]["current"]
    if "power_on_time" in document:
        expected["power_on_hours"] = document["power_on_time"]["hours"]
    for row in document.get("ata_smart_attributes", {}).get("table", []):
        if row["name"] in ATA:
            expected[ATA[row["name"]]] = printed_count(row["name"], row["raw"]["string"])
    if log := document.get("nvme_smart_health_information_log"):
        expected |= {"uncorrectable": log["media_errors"], "wear_percent": log["percentage_used"]}
    if "scsi_grown_defect_list" in document:
        expected["reallocated"] = document["scsi_grown_defect_list"]
    if log := document.get("scsi_error_counter_log"):
        expected["uncorrectable"] = sum(row["total_uncorrected_errors"] for row in log.values())
    return expected


def from_text(text):
    expected = {"serial": None}
    for line in text.splitlines():
        label, _, value = (part.strip() for part in line.partition(":"))
        words = line.split()
        if label.lower() == "serial number":
            expected["serial"] = value
        elif label.startswith(("SMART overall-health", "SMART Health Status")):
            expected["passed"] = value in ("PASSED", "OK")
        elif label == "Critical Warning":
            expected["critical_warning"] = int(value, 16)
        elif label in LABELS and re.search("[0-9]", value):
            expected[LABELS[label]] = int(re.sub("[^0-9]", "", value))
        elif label in ("read", "write", "verify"):
            expected["uncorrectable"] = expected.get("uncorrectable", 0) + int(words[-1])
        elif len(words) > 7 and words[0].isdigit():
            raw = " ".join(words[9:] if words[2].startswith("0x") else words[7:])
            if words[1] in ATA:
                expected[ATA[words[1]]] = printed_count(words[1], raw)
            elif words[0] == "194" and "Temp" in words[1] and 0 < int(raw.split()[0]) <= 120:
                expected["temperature_c"] = int(raw.split()[0])
    if expected.get("critical_warning"):
        worn = expected["wear_percent"] >= 100
        expected["passed"] = expected["critical_warning"] in ((2, 4, 6) if worn else (2,))
    if "MX500" in text:
        expected.pop("pending", None)
    if expected.get("temperature_c") == 0:
        del expected["temperature_c"]
    return expected


def test_every_file_gives_the_right_reading_or_a_named_outcome(files):
    wrong, readings, values = [], 0, 0
    for row, data in files:
        if row["protocol"] == "scan":
            continue
        report, *_ = read_reports(data)
        text = data.decode("utf-8", "replace")
        expected = (
            from_json(json.loads(text)) if row["file"].startswith("json") else from_text(text)
        )
        expected |= NOT_AS_PRINTED.get(row["file"], {})
        if report.identity is None:
            named = re.search(r"Device Model|Model Number|Product:|model_name", text)
            if not report.detail or (named and expected["serial"] and report.outcome != "volume"):
                wrong.append((row["file"], report.outcome))
            # Nothing that reports wear may be passed over as a volume.
            if report.outcome == "volume" and expected.keys() - {"serial"}:
                wrong.append((row["file"], "volume"))
            continue
        found = {"serial": report.identity.serial, "passed": report.verdict == 0, **report.counters}
        readings, values = readings + 1, values + len(expected)
        if "passed" not in expected and report.verdict is not None:
            wrong.append((row["file"], "invented a verdict"))
        protocol = {"SCSI": "SAS"}.get(row["protocol"], row["protocol"])
        if (
            protocol not in (report.identity.protocol, "none")
            and "Vendor:               NVMe" not in text
        ):
            wrong.append((row["file"], report.identity.protocol))
        wrong += [
            (row["file"], name, value, found.get(name))
            for name, value in expected.items()
            if found.get(name) != value
        ]
    assert not wrong, "\n".join(map(str, wrong))
    assert readings > 600 and values > 3000


def test_every_scan_gives_its_devices(files):
    scans = [data.decode() for row, data in files if row["protocol"] == "scan"]
    assert scans
    for scan in scans:
        listed = scan.count('"info_name"') if scan.startswith("{") else scan.count(" -d ")
        assert len(parse_scan(scan)) == listed
