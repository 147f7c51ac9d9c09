"""The parser on simulated reports. JSON and text must tell the same story."""

import json
from dataclasses import replace
from datetime import UTC
from zoneinfo import ZoneInfo

import pytest

from collectors.records import FAILED, PASSED
from collectors.smartctl.faults import is_disk_fault
from collectors.smartctl.report import parse
from collectors.smartctl.saved import read_reports, taken_at
from collectors.zones import Zones
from tests.collect.samples import ata, not_ready, nvme, sas, volume


@pytest.fixture(params=["json", "text"])
def read(request):
    return lambda sample: parse(getattr(sample, request.param))


@pytest.mark.parametrize(
    "sample",
    [ata("A 1", raw={5: 3}), nvme("N1", media_errors=1234), sas("S1", defects=2, uncorrected=1)]
    + [sas("S1", version=version) for version in (7.0, 7.2, 7.5)],
)
def test_json_and_text_give_the_same_disk_and_counters(sample):
    from_json, from_text = parse(sample.json), parse(sample.text)
    assert from_json.identity.serial == sample.serial
    assert (from_json.identity, from_json.counters) == (from_text.identity, from_text.counters)
    assert from_json.verdict == from_text.verdict == PASSED


@pytest.mark.parametrize(
    ("number", "row", "counter", "expected"),
    [
        (188, ("Command_Timeout", 0x0001_0002_0007, "1 2 7"), "command_timeouts", 7),
        (188, ("Command_Timeout", 4295032833, "4295032833"), "command_timeouts", 1),
        (5, ("Reallocated_Sector_Ct", 2000 << 32, "0 (2000 0)"), "reallocated", 0),
        (5, ("Reallocated_Sector_Ct", 2818091, "43 (0 43)"), "reallocated", 43),
        (187, ("Reported_Uncorrect", 210455494656, "210455494656"), "uncorrectable", 0),
        (198, ("Uncorrectable_Sector_Ct", 11173910, "0/11173910"), "offline_uncorrectable", 0),
        (198, ("Host_Reads_GiB", 9000, "9000"), "offline_uncorrectable", None),
        (197, ("Bogus_Current_Pend_Sect", 1, "1"), "pending", None),
        (197, ("Current_Pending_ECC_Cnt", 1, "1"), "pending", None),
        (194, ("Temperature_Celsius", 163210330144, "32 (Min/Max 24/38)"), "temperature_c", 32),
        (
            9,
            ("Power_On_Hours_and_Msec", 9023116403587028, "47060h+35m+0.8s"),
            "power_on_hours",
            47060,
        ),
        (9, ("Power_On_Minutes", 5241, "87h+21m"), "power_on_hours", 87),
        (9, ("Power_On_Hours", 7218667, "7218667"), "power_on_hours", None),
        (241, ("Host_Writes_32MiB", 64, "64"), "bytes_written", 2 << 30),
    ],
)
def test_raw_values_are_decoded_by_format_and_name(read, number, row, counter, expected):
    assert read(ata("A1", raw={number: row})).counters.get(counter) == expected


def test_a_new_seagate_disks_large_raw_values_are_not_errors(read):
    counters = read(ata("A1", raw={1: 244_000_000, 7: 2**33, 189: 65537})).counters
    errors = {name for name, value in counters.items() if value}
    assert errors == {"power_on_hours", "power_cycles", "load_cycles", "temperature_c"} | {
        "bytes_read",
        "bytes_written",
    }


def test_an_mx500_with_an_old_drive_database_has_no_pending_count(read):
    assert "pending" not in read(ata("A1", "CT1000MX500SSD1", ssd=True, raw={197: 1})).counters


def test_bad_sectors_and_cable_faults_are_kept_apart_from_the_verdict(read):
    report = read(ata("A1", raw={5: 4000, 199: 70}))
    assert report.verdict == PASSED
    assert (report.counters["reallocated"], report.counters["crc_errors"]) == (4000, 70)


@pytest.mark.parametrize(
    ("number", "row", "wear"),
    [
        (233, ("Media_Wearout_Indicator", 0, "0", 81), 19),
        (177, ("Wear_Leveling_Count", 310, "310", 94), 6),
        (202, ("Percent_Lifetime_Remain", 100, "100", 0), 100),
        (231, ("SSD_Life_Left", 98, "98", 2), 2),
        (230, ("Media_Wearout_Indicator", 282, "282", 1), None),
    ],
)
def test_ssd_wear_is_read_by_the_attributes_name(read, number, row, wear):
    assert read(ata("A1", ssd=True, raw={number: row})).counters.get("wear_percent") == wear


def test_the_nvme_error_log_is_not_a_media_error(read):
    report = read(nvme("N1", log_entries=5000))
    assert (report.counters["uncorrectable"], report.verdict) == (0, PASSED)


def test_a_counter_past_64_bits_is_dropped_alone(read):
    report = read(nvme("N1", media_errors=79 * 10**27, used=7))
    assert report.flags == ("uncorrectable",)
    assert "uncorrectable" not in report.counters
    assert report.counters["wear_percent"] == 7


@pytest.mark.parametrize(
    ("health", "verdict"),
    [
        ("FAILURE PREDICTION THRESHOLD EXCEEDED [asc=5d, ascq=0]", FAILED),
        ("Warning - specified temperature exceeded [asc=b, ascq=1]", None),
        ("FAILURE PREDICTION THRESHOLD EXCEEDED (FALSE) [asc=5d, ascq=ff]", None),
        ("Warning: ascq=0xa [asc=b, ascq=a]", None),
        ("WARNING: ascq=0xd [asc=b, ascq=d]", None),
        ("Warning: ascq=0x3 [asc=b, ascq=3]", FAILED),
        ("FAILURE PREDICTION THRESHOLD EXCEEDED: ascq=0xa [asc=5d, ascq=a]", FAILED),
    ],
)
def test_a_sas_warning_is_not_a_failure(read, health, verdict):
    assert read(sas("S1", health=health)).verdict == verdict


def test_the_sas_temperature_is_found_where_x_moves_it():
    document = sas("S1").document | {"temperature": {}}
    document["scsi_environmental_reports"] = {"temperature_1": {"current": 44}}
    assert parse(json.dumps(document)).counters["temperature_c"] == 44


def test_stray_text_around_the_json_is_passed_over():
    output = f"  Pending defect count:{sas('S1', defects=3).json}\na warning\n"
    for report in (parse(output), *read_reports(output.encode())):
        assert report.counters["reallocated"] == 3


def test_absent_is_neither_zero_nor_healthy():
    absent = ("smart_status", "scsi_grown_defect_list")
    report = parse(json.dumps({k: v for k, v in sas("S1").document.items() if k not in absent}))
    assert (report.verdict, report.counters.get("reallocated")) == (None, None)
    assert report.attributes["missing"] == "health"


@pytest.mark.parametrize(
    "sample",
    [
        volume("00aa"),
        volume("00aa", "Acme", "Box 9"),
        volume("00aa", "NETAPP", "LUN C-Mode", claims_health=True),
        ata("QM1", "QEMU HARDDISK"),
        nvme("8f3a", model="Linux", spare=(0, 0)),
        nvme("8f3a", model="SPDK bdev Controller"),
    ],
)
def test_volumes_and_luns_are_not_disks(read, sample):
    assert read(sample).outcome == "volume"


@pytest.mark.parametrize("serial", ["", "--", "00000000", "[No Information Found]"])
def test_no_serial_means_no_disk(read, serial):
    assert read(ata(serial)).outcome == "unreadable"


@pytest.mark.parametrize(
    ("tests", "failures"),
    [
        (["Short offline       Completed: read failure"], 1),
        (
            [
                "Extended offline    Completed without error",
                "Short offline  Completed: read failure",
            ],
            0,
        ),
        (
            [
                "Short offline    Completed without error",
                "Extended offline  Completed: read failure",
            ],
            1,
        ),
        (["Extended offline    Aborted by host", "Short offline    Fatal or unknown error"], 1),
    ],
)
def test_a_failed_self_test_stands_until_as_thorough_a_one_passes(tests, failures):
    rows = "".join(f"# {number}  {test}   90%  100  -\n" for number, test in enumerate(tests, 1))
    text = ata("A1").text.partition("No self-tests")[0] + "Num  Test_Description  Status\n" + rows
    assert parse(text).counters["self_test_failures"] == failures


def test_failed_sas_and_nvme_self_tests_are_counted():
    failed = sas("S1").text.replace(
        "Completed                   -", "Failed in segment -->       7"
    )
    assert parse(failed).counters["self_test_failures"] == 1
    log = "\nNum  Test_Description  Status\n 0  Extended  Completed: failed segments  90  77\n"
    assert parse(nvme("N1").text + log).counters["self_test_failures"] == 1
    table = [{"self_test_code": {"value": 2}, "self_test_result": {"value": 7}}]
    document = nvme("N1").document | {"nvme_self_test_log": {"table": table}}
    assert parse(json.dumps(document)).counters["self_test_failures"] == 1


def test_the_brief_table_and_a_warm_disk():
    head = ata("A1").text.partition("ID#")[0]
    report = parse(
        head + "ID# ATTRIBUTE_NAME          FLAGS    VALUE WORST THRESH FAIL RAW_VALUE\n"
        "  5 Reallocated_Sector_Ct   PO--CK   098   098   010    -    1720\n"
        "190 Airflow_Temperature_Cel -O---K   040   038   045    NOW  60 (Min/Max 20/62)"
    )
    assert report.verdict == PASSED
    assert (report.counters["reallocated"], report.counters["temperature_c"]) == (1720, 60)


@pytest.mark.parametrize("separator", [".", " ", "\xa0", "\u202f", "’", "\ufffd", "?", "Â ", "┬á"])
def test_digits_are_grouped_as_any_locale_does(separator):
    sample = nvme("N1", media_errors=1_234_567)
    report = parse(sample.text.replace(",", separator))
    assert replace(report, evidence="") == replace(parse(sample.text), evidence="")


@pytest.mark.parametrize("form", ["json", "text"])
def test_reports_in_one_file_lend_each_other_nothing(form):
    samples = [ata("A1", raw={5: 9}), sas("S1"), ata("A2"), nvme("N1")]
    reports = read_reports("\n".join(getattr(sample, form) for sample in samples).encode())
    assert [(r.identity.serial, r.counters.get("reallocated")) for r in reports] == [
        ("A1", 9),
        ("S1", 0),
        ("A2", 0),
        ("N1", None),
    ]


@pytest.mark.parametrize(
    ("zone", "site", "hours_east"),
    [
        ("UTC", "Asia/Tokyo", 0),
        ("CEST", "UTC", 2),
        ("-0330", "UTC", -3.5),
        ("CST", "UTC", 8),
        ("CST", "America/Chicago", -6),
        ("PST", "Asia/Manila", 8),
        ("", "Asia/Tokyo", 9),
        ("XYZ", "America/Chicago", 0),
    ],
)
def test_a_report_is_dated_in_its_zone_or_else_as_early_as_it_can_be(zone, site, hours_east):
    local, zones = {"asctime": f"Thu Jan  1 00:00:00 2015 {zone}"}, Zones([UTC, ZoneInfo(site)])
    assert taken_at(local, zones, 2**31) == 1_420_070_400 - hours_east * 3600


@pytest.mark.parametrize(("ascq", "verdict"), [(0x0C, None), (0x05, FAILED)])
def test_a_sas_warning_without_words_is_judged_by_its_numbers(ascq, verdict):
    status = {"passed": False, "scsi": {"asc": 11, "ascq": ascq, "ie_string": "Warning"}}
    assert parse(json.dumps(sas("S1").document | {"smart_status": status})).verdict == verdict


@pytest.mark.parametrize(("used", "verdict"), [(100, PASSED), (40, FAILED)])
def test_a_sas_ssd_that_has_only_met_its_endurance_has_not_failed(used, verdict):
    document = sas("S1", health="FAILURE PREDICTION [asc=5d, ascq=73]").document
    document["scsi_percentage_used_endurance_indicator"] = used
    assert parse(json.dumps(document)).verdict == verdict


@pytest.mark.parametrize("version", [7.0, 7.1, 7.2, 7.4])
@pytest.mark.parametrize("defects", [8, 125])
def test_sas_defects_are_a_count_in_every_version(version, defects):
    sample = sas("S1", version=version, defects=defects)
    for output in (sample.json, sample.text, replace(sample, text="").json):
        assert parse(output).counters["reallocated"] == defects


@pytest.mark.parametrize(
    "said",
    [
        "device is NOT READY (e.g. spun down, busy)",
        "device Test Unit Ready [medium or hardware error (serious)]",
    ],
)
def test_a_sas_disk_that_names_itself_and_refuses_gives_no_reading(read, said):
    report = read(not_ready("S1", said))
    assert (report.outcome, report.detail, report.identity) == ("unreadable", said, None)
    assert report.named.serial == "S1"
    assert is_disk_fault(report.detail)


def test_a_refusal_is_known_from_json_without_the_text():
    report = parse(replace(not_ready("S1"), text="").json)
    assert (report.outcome, is_disk_fault(report.detail)) == ("unreadable", True)


def test_a_sas_disk_that_is_spun_down_or_spinning_up_is_asleep(read):
    assert read(not_ready("S1", "device becoming ready (wait)")).outcome == "asleep"
    assert parse("Device is in STANDBY BY TIMER mode, exit(2)\n", 2).outcome == "asleep"


@pytest.mark.parametrize(
    ("warning", "used", "verdict"),
    [
        (0x04, 100, PASSED),
        (0x06, 255, PASSED),
        (0x04, 60, FAILED),
        (0x05, 120, FAILED),
        (0x0C, 120, FAILED),
    ],
)
def test_an_nvme_drive_that_warns_only_of_its_used_life_has_not_failed(
    read, warning, used, verdict
):
    assert read(nvme("N1", warning=warning, used=used)).verdict == verdict


@pytest.mark.parametrize(
    ("spare", "warning", "expected"), [((0, 0), 0, None), ((0, 0), 1, 0), ((0, 10), 0, 0)]
)
def test_no_spare_with_no_limit_is_unreported(read, spare, warning, expected):
    assert read(nvme("N1", spare=spare, warning=warning)).counters.get("spare_percent") == expected


def test_an_nvme_target_under_another_name_is_a_volume():
    text = nvme("8f3a", model="Shelf 9", spare=(0, 0)).text
    assert parse(text + "PCI Vendor/Subsystem ID:  0x0000\n").outcome == "volume"
    assert parse(text + "PCI Vendor/Subsystem ID:  0x1b4b\n").outcome == "read"


@pytest.mark.parametrize(
    ("test", "failures"),
    [
        ((0xEA, "Vendor (0xea)", 65280), 0),
        ((0xEA, "Vendor (0xea)", 40_000), 0),
        ((0x8E, "Reserved (0x8e)", 100), 0),
        ((0xDF, "Vendor (0xdf)", 19_000), 1),
        ((0x01, "Short offline", 65280), 1),
    ],
)
def test_filler_in_a_self_test_log_is_no_failure(read, test, failures):
    assert read(ata("A1", tests=[test])).counters["self_test_failures"] == failures


@pytest.mark.parametrize(
    ("thresholds", "named"),
    [({}, 0), ({184: 99}, 184), ({184: 99, 197: 99}, 197), ({190: 99, 199: 99}, 0), ({3: 100}, 0)],
)
def test_the_gravest_failing_attribute_is_named_and_is_no_verdict(read, thresholds, named):
    fallen = dict.fromkeys((184, 190, 197, 199), ("Any", 1, "1", 40))
    report = read(ata("A1", raw=fallen, thresholds=thresholds))
    assert (report.counters["failing_attribute"], report.verdict) == (named, PASSED)
