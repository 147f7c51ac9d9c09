import gzip
import json
import os
from datetime import UTC, datetime

import pytest

from healthcheck import clock
from healthcheck.clock import DAY
from healthcheck.home import Home
from tests.collect import samples
from tests.collect.standin import Host, configure
from tests.sources.flat import FILES, in_short, read_flat
from tests.sources.prometheus import exported


def stamp(days_ago, hour=12, form="%Y-%m-%d %H:%M:%S"):
    return datetime.fromtimestamp(
        (clock.now() // DAY - days_ago) * DAY + hour * 3600, UTC
    ).strftime(form)


def write_log(folder, name, *lines):
    """Each line is its time and then its fields, without their last semicolons."""
    folder.mkdir(exist_ok=True)
    path = folder / f"attrlog.{name}.csv"
    path.write_text("".join("\t".join(f"{field};" for field in line) + "\n" for line in lines))
    return path


@pytest.mark.parametrize("folder", ["first-day", "clock-step", "dst-fallback"])
def test_a_real_ata_log_gives_the_last_line_of_each_day(shared, run, rows, folder):
    [path] = (shared / "data/sources/attrlog" / folder).iterdir()
    days = {}
    for line in path.read_text().splitlines():
        raw = {int(f.split(";")[0]): int(f.split(";")[2]) for f in line.split("\t")[1:]}
        hottest = max(raw[194] % 256, days.get(line[:10], [0])[-1])
        days[line[:10]] = (
            line[:10],
            raw[5],
            raw[9],
            raw[193],
            raw[241] * 512,
            raw[194] % 256,
            hottest,
        )
    run("import", path)
    assert rows("SELECT serial, model FROM disks") == [("ZXA00001", "ST20000NM007D-3DJ103")]
    assert sorted(days.values()) == rows(
        """SELECT date(day * 86400, 'unixepoch'), reallocated, power_on_hours, load_cycles,
           bytes_written, temperature_c, temperature_peak FROM readings ORDER BY day"""
    )


def test_a_real_scsi_log_and_cephs_real_metrics_are_read(shared, run, rows):
    folder = shared / "data/sources"
    run("import", *folder.glob("attrlog/*.scsi.csv"), *folder.glob("ceph/*health-metrics*"))
    [report] = json.loads(next(folder.glob("ceph/*health-metrics*")).read_text()).values()
    assert rows(
        "SELECT serial, at, uncorrectable, temperature_c, bytes_read FROM readings JOIN disks ON id = disk_id"
    ) == [
        (report["serial_number"], report["local_time"]["time_t"], 0, 38, 8_519_006_000_000),
        ("N4G21DPK", 1_686_722_523, 0, 27, 77_192_668_000_000),
    ]


@pytest.mark.parametrize("name", FILES)
def test_a_real_saved_scrape_reads_as_its_text_does(shared, run, listed, tmp_path, name):
    text = (shared / f"data/sources/prometheus/{name}.prom").read_text()
    undated = "\n".join(line for line in text.splitlines() if "smartctl_run" not in line)
    (tmp_path / "metrics").write_text(undated)
    run("import", tmp_path / "metrics")
    assert in_short(listed()) == read_flat(text)


def test_an_exporters_zero_for_no_verdict_is_no_failure(run, listed, tmp_path):
    (tmp_path / "metrics").write_text(
        'smartctl_device{device="sda",protocol="ATA",model_name="Bridge",serial_number="B1"} 1\n'
        'smartctl_device_smart_status{device="sda"} 0\n'
        'smartctl_device_temperature{device="sda",temperature_type="current"} 30\n'
        'smartctl_device_media_errors{device="sda"} 0\n'
    )
    run("import", tmp_path / "metrics")
    assert (listed()["B1"]["state"], listed()["B1"]["uncorrectable"]) == ("working", None)


@pytest.mark.parametrize("logs_first", [True, False])
def test_logs_merge_with_the_same_disks_when_polled(home, run, listed, rows, tmp_path, logs_first):
    host, logs = Host(tmp_path / "host"), tmp_path / "logs"
    host.add("sda", samples.ata("WD-WCC4E1234567", "WDC WD40EFRX-68WT0N0"), slot=1)
    host.add("sdb", samples.sas("Z1Z2ABCD", defects=4), slot=2)
    host.add("nvme0", samples.nvme("S64H_NE0R-1"))
    configure(home, host.array("tank"))
    sas_model = json.loads(samples.sas("x").json)["scsi_model_name"].replace(" ", "-")
    for name, fields in (
        ("WDC_WD40EFRX_68WT0N0-WD_WCC4E1234567.ata", ["5;200;0", "194;110;37"]),
        (f"{sas_model}-Z1Z2ABCD.scsi", ["read-total-unc-errors;0", "temperature;30"]),
        (
            "SAMSUNG_MZQL23T8HCLS_00A07-S64H_NE0R_1-n1.nvme",
            ["critical-warning;0", "percentage-used;2"],
        ),
    ):
        write_log(
            logs, name, *((stamp(ago, hour), *fields) for ago in (2, 1, 0) for hour in (0, 23))
        )
        (logs / f"smartd.{name}.state").write_text("# smartd state file\n")
    for step in ("import", "collect", "import") if logs_first else ("collect", "import", "import"):
        run(step, *[logs] * (step == "import"))
    assert {s: (d["array"], d["slot"], d["reallocated"]) for s, d in listed().items()} == {
        "WD-WCC4E1234567": ("tank", "1", 0),
        "Z1Z2ABCD": ("tank", "2", 4),
        "S64H_NE0R-1": ("tank", None, None),
    }
    assert rows("SELECT count(*) FROM readings GROUP BY disk_id") == [(3,)] * 3


def test_one_serial_on_two_models_stays_two_disks(run, rows, tmp_path):
    for model in ("ST4000DM000_1F2168", "HGST_HUH721212ALE600"):
        run("import", write_log(tmp_path, f"{model}-12345678.ata", (stamp(1), "5;100;0")))
    assert rows("SELECT count(*) FROM disks") == [(2,)]


def test_logs_are_decoded_as_the_drives_family_writes_them(run, listed, rows, tmp_path):
    write_log(tmp_path / "l", "Samsung_SSD_860_EVO_1TB-S1.ata", (stamp(1), "5;100;0", "177;81;260"))
    write_log(
        tmp_path / "l",
        "ST4000DM000_1F2168-Z1.ata",
        (stamp(1, 9), "188;100;4295032833", "197;100;16"),
        (stamp(1, 8), "188;100;8590065666", "197;100;0"),
    )
    write_log(
        tmp_path / "l", "CT2000P2SSD8-N1.nvme", (stamp(1), "critical-warning;8", "media-errors;12")
    )
    run("import", tmp_path / "l")
    disks = listed()
    assert disks["S1"]["wear_percent"] == 19
    assert (disks["Z1"]["command_timeouts"], disks["Z1"]["pending"]) == (2, 0)
    assert rows("SELECT max(pending_peak) FROM readings") == [(16,)]
    assert (disks["N1"]["state"], disks["N1"]["uncorrectable"]) == ("failed", 12)


def test_a_model_that_is_not_known_is_an_ssd_only_by_its_attributes(run, rows, tmp_path):
    run("import", write_log(tmp_path, "ACME_1-A1.ata", (stamp(1), "5;100;0", "231;90;90")))
    (tmp_path / "metrics").write_text(
        "".join(
            f"{name} {value}\n"
            for name, value in exported("sda", "B1", 9, [(5, "Reallocated_Sector_Ct", 0)])
            if "rotation" not in name
        )
    )
    run("import", tmp_path / "metrics")
    assert rows("SELECT serial, medium FROM disks") == [("A1", "ssd"), ("B1", "hdd")]


def test_a_damaged_line_costs_only_itself(run, rows, tmp_path):
    path = write_log(
        tmp_path, "ST4000DM000-Z1.ata", ("1970-01-01 00:00:09", "5;100;1"), (stamp(2), "5;100;8")
    )
    cut = (
        f"{stamp(2, 13)};\t5;100;1\n"
        + "\0" * 300
        + f"{stamp(1)};\t5;100;24;\n2099-01-01 00:00:00;\t5;100;0;"
    )
    packed = path.with_name(path.name + ".1.gz")
    packed.write_bytes(gzip.compress((path.read_text() + cut).encode()))
    said = run("import", packed, status=3).stderr
    assert all(words in said for words in ("not a whole line", "before 2002", "in the future"))
    assert rows("SELECT reallocated FROM readings ORDER BY day") == [(8,), (24,)]


@pytest.mark.parametrize("separator", [",", "\t", "; ", '";"'])
def test_a_log_that_was_saved_with_other_separators_reads_the_same(run, rows, tmp_path, separator):
    lines = (stamp(1, 8), "5;100;3", "197;100;16"), (stamp(1, 9), "5;100;4", "197;100;0")
    path = write_log(tmp_path, "ST4000DM000-Z1.ata", *lines)
    path.write_text(path.read_text().replace("\t", "").replace(";", separator))
    run("import", path)
    assert rows("SELECT reallocated, pending, pending_peak FROM readings") == [(4, 0, 16)]


def test_a_log_that_was_renamed_or_is_past_the_limit_is_refused(run, tmp_path):
    path = write_log(tmp_path, "ST4000DM000-Z1.ata", (stamp(1), "5;100;0"))
    (tmp_path / "sda.csv").write_text(path.read_text())
    assert (
        "only its name can say of which disk"
        in run("import", tmp_path / "sda.csv", status=1).stderr
    )
    os.truncate(path, 257 << 20)
    assert "limit of 256 MiB" in run("import", path, status=1).stderr


def test_cephs_metrics_are_dated_by_their_keys_and_join_the_polled_disk(
    home, run, listed, rows, tmp_path
):
    metrics = {
        stamp(ago, form="%Y%m%d-%H%M%S"): json.loads(samples.sas("Z1", defects=9 - ago).json)
        for ago in (3, 2)
    }
    metrics[stamp(1, form="%Y%m%d-%H%M%S")] = {"dev": "/dev/sdb", "error": "smartctl failed"}
    (tmp_path / "metrics.json").write_text(json.dumps(metrics, indent=4))
    assert "Ceph says: smartctl failed" in run("import", tmp_path / "metrics.json", status=3).stderr
    host = Host(tmp_path / "host")
    host.add("sda", samples.sas("Z1", defects=9))
    configure(home, host.array("tank"))
    run("collect")
    today = clock.now() // DAY
    assert rows("SELECT disk_id, day, reallocated FROM readings") == [
        (1, today - ago, 9 - ago) for ago in (3, 2, 0)
    ]


@pytest.mark.parametrize("steps", [("import", "collect"), ("collect", "import", "import")])
def test_verify_errors_that_an_exporter_left_out_are_no_rise(home, run, rows, tmp_path, steps):
    for ago, errors in ((3, 1), (2, 2)):
        path = tmp_path / "scrapes" / f"{9 - ago}.prom"
        path.parent.mkdir(exist_ok=True)
        path.write_text(
            'smartctl_device{device="sda",protocol="SCSI",model_name="SEAGATE ST12000NM0027",serial_number="Z1"} 1\n'
            f'smartctl_read_total_uncorrected_errors{{device="sda"}} {errors}\n'
            'smartctl_write_total_uncorrected_errors{device="sda"} 0\n'
        )
        os.utime(path, (clock.now() - ago * DAY,) * 2)
    host, sample = Host(tmp_path / "host"), samples.sas("Z1", uncorrected=2)
    sample.document["scsi_error_counter_log"]["verify"] = {"total_uncorrected_errors": 30}
    host.add("sda", sample)
    configure(home, host.array("tank"))
    for step in steps:
        run(step, *[tmp_path / "scrapes"] * (step == "import"))
    for table in ("readings", "changes"):
        assert rows(f"SELECT uncorrectable FROM {table} ORDER BY day") == [(31,), (32,), (32,)]


@pytest.mark.parametrize("polled_first", [False, True])
def test_a_second_hand_name_is_still_one_after_an_export(home, run, listed, tmp_path, polled_first):
    log = write_log(
        tmp_path, "SAMSUNG_MZQL23T8HCLS_00A07-S64H_NE0R_1.nvme", (stamp(3), "media-errors;0")
    )
    old = Home(tmp_path / "old")
    run("import", log, at=old)
    run("record", "deferred", "S64H-NE0R-1", "--reason", "no spare", at=old)
    run("export", tmp_path / "out", at=old)
    host = Host(tmp_path / "host")
    host.add("nvme0", samples.nvme("S64H_NE0R-1"))
    configure(home, host.array("tank"))
    for step in [("collect",)] * polled_first + [("import", tmp_path / "out"), ("collect",)]:
        run(*step)
    assert list(listed()) == ["S64H_NE0R-1"]
