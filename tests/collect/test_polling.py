"""`collect` on one simulated host. Most tests are a fault that other monitors have had."""

import fcntl
import os
import shlex
from dataclasses import replace

import pytest

from collectors.records import FAILED, PASSED
from healthcheck.config.settings import load
from healthcheck.ingest.polling import collect
from healthcheck.store import conflicts, evidence, paths
from tests.collect.samples import ata, nvme, sas, volume
from tests.collect.standin import ENCLOSURE, Host, configure


def test_each_protocol_is_read_into_one_vocabulary(host, run, seen):
    host.add("sda", ata("A1", raw={5: 8, 187: 2, 197: 1}), slot=4)
    host.add("sdb", sas("S1", defects=12, uncorrected=3), slot=5)
    host.add("nvme0", nvme("N1", media_errors=6, used=41))
    assert "Read 3 disks. 1 of 1 array answered in full." in run("collect").stdout
    names = ("reallocated", "pending", "uncorrectable", "wear_percent", "temperature_c", "slot")
    assert {serial: [row[name] for name in names] for serial, row in seen.disks.items()} == {
        "A1": [8, 1, 2, None, 34, "4"],
        "S1": [12, None, 3, None, 36, "5"],
        "N1": [None, None, 6, 41, 41, None],
    }
    assert seen.disks["A1"]["enclosure"] == ENCLOSURE


def test_only_commands_that_read_are_sent(host, run):
    for name, sample in (("sda", ata("A1")), ("sdb", sas("S1")), ("nvme0", nvme("N1"))):
        host.add(name, sample)
    run("collect")
    assert len(host.calls) == 3
    flags = {word for call in host.calls for word in call if word.startswith("-")}
    assert flags == {"--json=co", "-d", "-n", "-i", "-H", "-A", "-l"}


@pytest.mark.parametrize("status", [4, 32, 64, 128, 216])
def test_a_sick_disks_exit_status_does_not_cost_its_reading(host, run, seen, status):
    host.add("sda", ata("A1", status=status, raw={5: 2000}))
    run("collect")
    assert seen.disks["A1"]["reallocated"] == 2000
    assert f'"exit_status":{status}' in seen.rows("SELECT * FROM attributes")[0]["attributes"]


def test_an_unread_disk_is_not_a_new_disk_and_has_failed_only_if_it_gives_errors(host, run, seen):
    host.add("sda", ata("A1"))
    host.add("sdb", ata("A2"))
    run("collect")
    host.add("sda", ata("A1"), "asleep")
    host.add("sdb", ata("A2"), "broken")
    host.add("sdc", ata("NEW"), "broken", slot=7)
    result = run("collect", status=3)
    assert seen.probes == {
        "/dev/sda": ("asleep", "A1"),
        "/dev/sdb": ("unreadable", "A2"),
        "/dev/sdc": ("unreadable", None),
    }
    assert len(seen.rows("SELECT * FROM disks")) == 2
    assert seen.failed == {"A2"}
    assert "Input/output error" in result.stderr
    assert "slot 7" in result.stderr


def test_a_sleeping_disk_is_followed_to_its_new_name_and_its_old_name_is_not(host, run, seen):
    host.add("sda", ata("A1"))
    run("collect")
    host.add("sda", ata("NEW"), "asleep")
    host.add("sdb", ata("A1"), "asleep")
    run("collect")
    assert seen.probes == {"/dev/sda": ("asleep", None), "/dev/sdb": ("asleep", "A1")}


def test_without_sysfs_a_sleeping_disk_is_the_last_one_at_its_address(host, run, seen):
    host.add("sda", ata("A1"), sysfs=False)
    run("collect")
    host.add("sda", ata("A1"), "asleep", sysfs=False)
    run("collect")
    assert seen.probes == {"/dev/sda": ("asleep", "A1")}


def test_a_disk_that_always_claims_standby_is_read_after_some_skips(host, home, run):
    configure(home, host.array("tank", max_skips=2))
    host.add("sda", ata("A1"), "asleep")
    assert ["Read 1 disk" in run("collect").stdout for _ in range(4)] == [0, 0, 1, 0]


def test_only_the_disks_asked_for_are_woken(host, home, run, seen):
    for mode in ("", "asleep"):
        host.add("sda", ata("A1"), mode)
        host.add("sdb", ata("A2"), mode)
        run("collect")
    wanted = seen.disks["A2"]["disk_id"]
    with home.write() as store:
        summary = collect(store, load(home.config_file), ["tank"], wake=[wanted])["tank"]
    assert summary.disk_ids == {wanted}
    assert summary.unread == {"asleep": 1}


def test_a_hung_or_babbling_smartctl_costs_only_its_disk(host, home, run, seen):
    configure(home, host.array("tank", disk_timeout=2))
    host.add("sda", ata("A1"), "hangs")
    host.add("sdb", ata("A2"))
    host.add("sdc", ata("A3"), "endless")
    host.add("sdd", replace(ata("A4"), document={"model_name": [], "device": 7}, text=""))
    run("collect", status=3)
    assert set(seen.disks) == {"A2"}
    assert [outcome for outcome, _ in seen.probes.values()] == ["timed out", *["unreadable"] * 2]
    assert seen.outcomes == {"tank": "ok"}


def test_no_second_probe_starts_on_a_disk_whose_first_still_hangs(host, run, seen):
    host.add("sda", sas("S1"))
    host.add("sdb", sas("S1"))
    run("collect")
    newest = max((host.root / "state").glob("*.lock"), key=lambda path: path.stat().st_mtime_ns)
    # As a smartctl that cannot be killed holds it.
    with newest.open() as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        os.utime(newest, (0, 0))
        assert "still hung" in run("collect", status=3).stderr
    assert len(host.calls) == 1
    assert list(seen.probes.values()) == [("timed out", "S1")]
    run("collect")


def test_the_scan_opens_no_disk_and_types_come_from_sysfs(host, run, seen):
    host.add("sda", ata("A1"))
    host.member(4, sas("S1"))
    run("collect")
    assert "--scan-open" not in (host.root / "calls").read_text()
    assert set(seen.disks) == {"A1", "S1"}
    assert next(call for call in host.calls if call[-1] == "/dev/sda")[1:3] == ["-d", "sat"]


def test_a_disk_with_two_paths_is_polled_once_and_falls_back(host, run, seen):
    host.add("sda", sas("S1"), slot=2)
    host.add("sdb", sas("S1"), slot=2, through="1:0:9:0")
    run("collect")
    assert len(host.calls) == 1
    host.answer("sda", sas("S1"), "broken")
    host.answer("sdb", sas("S1", defects=5))
    run("collect")
    assert (seen.disks["S1"]["reallocated"], seen.disks["S1"]["slot"]) == (5, "2")
    assert seen.ask(paths.of_disk, "S1") == [
        ("localhost", "/dev/sda", "scsi"),
        ("localhost", "/dev/sdb", "scsi"),
    ]


def test_a_megaraid_pass_through_disk_counts_once(host, run, seen):
    host.add("sda", ata("A1"))
    host.member(11, ata("A1"))
    assert "Read 1 disk." in run("collect").stdout
    assert len(seen.ask(paths.of_disk, "A1")) == 2


def test_disks_with_one_wwn_stay_apart_and_are_reported(host, home, run, seen):
    host.add("sda", ata("A1", wwn="5000c50000000001"))
    host.add("sdb", ata("A2", wwn="5000c50000000001"))
    run("collect")
    assert set(seen.disks) == {"A1", "A2"}
    with home.read() as store:
        [sentence] = conflicts.sentences(store)
    assert "5000c50000000001" in sentence and "A1 and A2" in sentence


def test_clones_with_one_identity_never_share_a_history(host, run, seen):
    host.add("sda", sas("S1", hours=100), sysfs=False)
    host.add("sdb", sas("S1", hours=9000), sysfs=False)
    assert "different disks with one model and serial" in run("collect", status=3).stderr
    assert not seen.disks


def test_configured_controller_members_keep_their_own_identity(host, home, run, seen):
    configure(home, host.array("tank", devices=["/dev/sg0 -d cciss,[0-3]"]))
    host.add("sda", volume("PDNLH0BRH8", "HP", "LOGICAL VOLUME", claims_health=True))
    host.answer("sg0.0", sas("S1"))
    host.answer("sg0.1", sas("S2"))
    run("collect")
    assert set(seen.disks) == {"S1", "S2"}
    assert seen.probes == {"/dev/sda": ("volume", None)}
    host.answer("sg0.1", sas("S2"), "broken")
    run("collect", status=3)
    assert seen.probes["/dev/sg0 -d cciss,1"] == ("unreadable", "S2")


def test_a_sas_disk_keeps_its_history_through_smartctl_upgrades(host, run, seen):
    for version in (6.6, 7.0, 7.3):
        host.write("version", f"{version}\n")
        host.add("sda", sas("S1", version=version, defects=int(version * 10)))
        run("collect")
        assert seen.disks["S1"]["reallocated"] == int(version * 10)
    assert [row["wwn"] for row in seen.rows("SELECT * FROM disks")] == [sas("S1").wwn]
    assert ["--json=co" in call for call in host.calls] == [False, True, True]
    assert ["background" in call for call in host.calls] == [True, True, False]


def test_a_sas_disk_that_aborts_json_mode_is_read_as_text(host, run, seen):
    sick = sas("S1", health="DATA CHANNEL IMPENDING FAILURE [asc=5d, ascq=32]")
    host.add("sda", replace(sick, text=sick.text + "  Pending defect count:4 Pending"), "aborts")
    run("collect")
    assert (seen.disks["S1"]["pending"], seen.disks["S1"]["verdict"]) == (4, FAILED)


def test_a_hot_nvme_disk_has_not_failed(host, run, seen):
    host.add("nvme0", nvme("HOT", warning=2))
    host.add("nvme1", nvme("WORN", warning=6))
    run("collect")
    assert (seen.disks["HOT"]["verdict"], seen.disks["HOT"]["critical_warning"]) == (PASSED, 2)
    assert seen.failed == {"WORN"}


def test_paths_that_disagree_give_no_slot(host, home, run, seen):
    host.add("sda", sas("S1"), slot=2)
    host.add("sdb", sas("S1"), slot=3, through="1:0:9:0")
    assert "No slot is given" in run("collect").stderr
    assert seen.disks["S1"]["slot"] is None
    assert seen.locate("S1") is None
    (host.sysfs / "class/enclosure/1:0:9:0/Slot 03/device").unlink()
    run("collect")
    assert seen.disks["S1"]["slot"] == "2"
    with home.read() as store:
        assert conflicts.sentences(store) == []


def test_two_disks_in_one_bay_both_lose_their_slot(host, run, seen):
    host.add("sda", sas("S1"), slot=2)
    host.add("sdb", sas("S2"), slot=2, through="1:0:9:0")
    assert "S1 and S2 are all placed" in run("collect").stderr
    assert [row["slot"] for row in seen.disks.values()] == [None, None]


def test_enclosures_without_ids_or_distinct_numbers_give_no_slot(host, run, seen):
    host.add("sda", sas("S1"), slot=1, enclosure="0x0")
    host.add("sdb", sas("S2"), slot=0, through="1:0:9:0")
    host.write("sys/class/enclosure/1:0:9:0/Slot 05/slot", "0")
    run("collect")
    assert [row["slot"] for row in seen.disks.values()] == [None, None]


def test_the_locate_command_is_quoted_and_is_withdrawn_when_the_disk_goes(host, home, run, seen):
    configure(home, host.array("tank", hosts=["node1"]))
    host.add("sda", sas("S1"), slot=2, through="0:0:9:0$(x)")
    run("collect")
    inner = "echo 1 | sudo tee '/sys/class/enclosure/0:0:9:0$(x)/Slot 02/locate'"
    assert shlex.split(seen.locate("S1")) == ["ssh", "node1", inner]
    host.remove("sda")
    run("collect")
    assert seen.locate("S1") is None


def test_evidence_is_the_latest_report_and_those_in_which_errors_moved(host, run, seen):
    for hours, defects in ((1, 0), (2, 4), (3, 4), (4, 4)):
        host.add("sda", sas("S1", hours=hours, defects=defects))
        run("collect")
    kept = [text for _, text in seen.ask(evidence.of_disk, "S1")]
    assert kept == [sas("S1", hours=hours, defects=4).text.strip() for hours in (4, 2)]


def test_a_disk_that_moves_to_another_array_keeps_its_history(tmp_path, host, home, run, seen):
    other = Host(tmp_path / "other")
    configure(home, host.array("tank"), other.array("vault"))
    host.add("sda", sas("S1"), slot=1)
    run("collect")
    host.remove("sda")
    other.add("sdq", sas("S1"), slot=9)
    run("collect")
    assert (seen.disks["S1"]["array"], seen.disks["S1"]["slot"]) == ("vault", "9")
    assert seen.ask(paths.of_disk, "S1") == [("localhost", "/dev/sdq", "scsi")]
    assert not seen.failed


def test_a_host_without_smartctl_is_a_failed_poll_not_an_empty_one(host, home, run, seen):
    configure(home, host.array("tank", smartctl=str(host.root / "absent")))
    assert "absent: No such file" in run("collect", status=1).stderr
    assert seen.outcomes == {"tank": "failed"}


def test_arrays_that_cannot_be_polled_are_explained(host, home, run):
    configure(home, host.array("tank"), {"name": "far", "transport": "push"})
    assert "did you mean 'tank'" in run("collect", "tnak", status=1).stderr
    assert "transport is push" in run("collect", "far", status=1).stderr
    configure(home)
    assert "add [[arrays]]" in run("collect", status=1).stderr


def test_two_arrays_that_see_one_disk_both_keep_it_until_one_answers_without_it(
    tmp_path, host, home, run, seen
):
    other = Host(tmp_path / "other")
    configure(home, host.array("tank", hosts=["a"]), other.array("vault", hosts=["b"]))
    host.add("sda", sas("S1"))
    other.add("sdq", sas("S1"))

    def viewers(*arrays, status=0):
        run("collect", *arrays, status=status)
        with home.read() as store:
            return paths.viewers(store, [1])[1], len(conflicts.sentences(store))

    both = {("tank", "a"), ("vault", "b")}, 1
    assert viewers() == viewers("tank") == viewers("vault") == both
    other.add("sdq", sas("S1"), "broken")
    assert viewers(status=3) == viewers("tank") == both
    other.remove("sdq")
    assert viewers("vault") == ({("tank", "a")}, 0)


def test_the_locate_command_is_only_for_the_bay_asked_about(host, home, run, seen):
    host.add("sda", sas("S1"), slot=0)
    run("collect")
    (host.sysfs / "class/enclosure/0:0:9:0/Slot 00/device").unlink()
    host.add("sda", sas("S1"), "broken", slot=7)
    run("collect", status=3)
    with home.read() as store:
        assert paths.locate_command(store, 1, ENCLOSURE, "0") is None
        assert "Slot 07" in paths.locate_command(store, 1, ENCLOSURE, "7")
