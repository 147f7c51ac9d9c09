"""A dead disk gives no reading, yet it must be known, placed and never mistaken for another."""

import pytest

from collectors.smartctl.faults import is_disk_fault
from tests.collect.layouts import add_disks, controller, mirror
from tests.collect.samples import ata, not_ready, sas
from tests.collect.standin import ENCLOSURE, configure

FAULTED = "FAULTED 9 0 0 too many errors"


def latest_probes(seen):
    rows = seen.rows(
        """SELECT address, detail, slot FROM probes LEFT JOIN places ON places.id = place_id
           WHERE poll_id = (SELECT max(id) FROM polls)"""
    )
    return {row["address"]: row for row in rows}


def slots(seen):
    return {address: row["slot"] for address, row in latest_probes(seen).items()}


def test_a_member_that_died_before_the_first_poll_is_named_from_sysfs(host, run, seen):
    host.add("sda", ata("A1"), slot=0)
    host.add("sdb", ata("DEAD"), "broken", slot=1)
    host.write("sys/block/sdb/device/model", "ST8000NM0055-1RM")
    host.md("md0", "raid1", ["sda1", "sdb1(F)"])
    run("collect", status=3)
    first = seen.disks["DEAD"]
    assert (first["slot"], first["verdict"], first["reallocated"]) == ("1", None, None)
    run("collect", status=3)
    assert seen.disks["DEAD"] == first
    assert (seen.faulty, seen.probes) == ({"DEAD"}, {"/dev/sdb": ("unreadable", "DEAD")})
    assert "Slot 01" in seen.locate("DEAD")
    host.answer("sdb", ata("DEAD"))
    run("collect")
    assert [row["model"] for row in seen.rows("SELECT * FROM disks")] == ["ST8000NM0055-1RM112"] * 2


def test_a_placeholder_is_stable_and_never_becomes_its_replacement(host, run, seen):
    host.add("sda", sas("S1"))
    host.add("sdb", sas("DEAD"), "broken", slot=4)
    host.write("sys/block/sdb/device/vpd_pg80", "")
    host.write("sys/block/sdb/device/wwid", "")
    host.zpool(mirror("/dev/sda ONLINE 0 0 0", f"/dev/sdb {FAULTED}"))
    unknown = f"UNKNOWN-tank-{ENCLOSURE}-slot-4"
    for _ in range(2):
        run("collect", status=3)
        assert (seen.faulty, seen.probes) == ({unknown}, {"/dev/sdb": ("unreadable", unknown)})
        assert "Slot 04" in seen.locate(unknown)
    for mode, probes in (("asleep", {"/dev/sdb": ("asleep", None)}), ("", {})):
        host.add("sdb", sas("NEW"), mode, slot=4)
        run("collect")
        assert (seen.faulty, seen.probes) == ({unknown}, probes)
    assert set(seen.disks) == {"S1", "NEW", unknown}


def test_a_faulty_member_whose_device_is_gone_is_one_disk_in_all_its_arrays(host, run, seen):
    add_disks(host, 1)
    host.folder("sda1")
    host.folder("sda2")
    host.write(
        "proc/mdstat",
        "Personalities : [raid1]\n"
        + "".join(
            f"md{n} : active raid1 sda{n}[0] sdb{n}[1](F)\n  9 blocks [2/1] [U_]\n\n"
            for n in (1, 2)
        ),
    )
    for _ in range(2):
        run("collect", status=3)
        assert set(seen.probes.values()) == {("unreadable", "UNKNOWN-tank-sdb")}
        assert seen.members("md", 0) == seen.members("md", 1)
    assert (seen.faulty, len(seen.disks)) == ({"UNKNOWN-tank-sdb"}, 2)


def test_a_poll_that_may_not_open_any_disk_invents_none(host, run, seen):
    host.add("sdb", sas("S2"))
    host.write("disks/sdb.json", "Smartctl open device: /dev/sdb failed: Permission denied")
    host.zpool(mirror("/dev/sda ONLINE 0 0 0", f"/dev/sdb {FAULTED}"))
    run("collect", status=3)
    assert not seen.disks


@pytest.mark.parametrize(
    "row", ["/dev/sdb REMOVED 0 0 0", "81234 UNAVAIL 0 0 0  was /dev/sdb", "81234 UNAVAIL 0 0 0"]
)
def test_a_zfs_member_that_has_gone_keeps_its_disk(host, run, seen, row):
    add_disks(host, 2)
    host.zpool(mirror("/dev/sda ONLINE 0 0 0", "/dev/sdb ONLINE 0 0 0"))
    run("collect")
    host.remove("sdb")
    host.zpool(mirror("/dev/sda ONLINE 0 0 0", row))
    for name, serial in (("sdy", "OTHER"), ("sdb", "NEW"), ("sdx", "S2")):
        host.add(name, sas(serial))
        run("collect")
        assert seen.members("zfs") == [("S1", "active"), ("S2", "missing")]


def test_names_that_are_dealt_anew_never_blame_a_working_disk(host, run, seen):
    add_disks(host, 2)
    host.zpool(mirror("/dev/sda ONLINE 0 0 0", "/dev/sdb ONLINE 0 0 0"))
    run("collect")
    host.remove("sdb")
    host.add("sda", sas("S2"))
    host.zpool(mirror("81234 UNAVAIL 0 0 0  was /dev/sda", "/dev/sda ONLINE 0 0 0"))
    for _ in range(2):
        run("collect")
        assert seen.members("zfs") == [("S1", "missing"), ("S2", "active")]


def test_a_member_that_md_has_forgotten_keeps_its_seat(host, run, seen):
    add_disks(host, 2)
    host.md("md0", "raid1", ["sda1", "sdb1(F)"])
    run("collect")
    host.md("md0", "raid1", ["sda1"], "U_")
    run("collect")
    assert seen.faulty == {"S2"}
    host.remove("sdb")
    run("collect")
    assert seen.seats("md")["S2"].state == "missing"


@pytest.mark.parametrize("serial", ["S2", ""])
def test_a_drive_that_turns_ubad_is_faulty_in_its_former_group(host, run, seen, serial):
    for number in (1, 2, 3):
        host.member(9 + number, sas(f"S{number}"))
    first, spare = (0, "Onln", "S1"), (2, "Onln", "S3")
    host.storcli(*controller("RAID1", [[first, (1, "Onln", "S2")]]))
    run("collect")
    host.answer("0.11", sas("S2"), "broken")
    bad = [(1, "UBad", serial)]
    host.storcli(*controller("RAID1", [[first, None]], "Dgrd", bad))
    run("collect", status=3)
    assert seen.members("storcli") == [("S1", "active"), ("S2", "faulty")]
    assert list(seen.probes.values()) == [("unreadable", "S2")]
    [probe] = latest_probes(seen).values()
    assert probe["detail"].startswith("its controller lists") and is_disk_fault(probe["detail"])
    assert probe["slot"] == "1"
    host.storcli(*controller("RAID1", [[first, spare]], "Optl", bad))
    run("collect", status=3)
    assert seen.members("storcli") == [("S1", "active"), ("S3", "active"), ("S2", "faulty")]


def test_drives_that_were_bad_before_the_first_poll_become_disks(host, run, seen):
    host.member(10, sas("S1"))
    drives, bad = [(0, "Onln", "S1"), (1, "Failed", "")], [(2, "UBad", "S3")]
    host.storcli(*controller("RAID1", [drives], "Dgrd", bad))
    unknown = "UNKNOWN-tank-SK01-e252-slot-1"
    for _ in range(2):
        run("collect", status=3)
        assert seen.faulty == {serial for _, serial in seen.probes.values()} == {unknown, "S3"}
    assert {serial: row["slot"] for serial, row in seen.disks.items()} == {
        "S1": "0",
        unknown: "1",
        "S3": "2",
    }
    assert [group.state for group in seen.layers["storcli"].groups] == ["degraded", "unknown"]


def test_a_device_that_gives_no_reading_is_placed_only_beyond_doubt(host, run, seen):
    host.add("sda", sas("MOVED"), slot=0)
    host.add("sdb", sas("READ"), slot=1)
    run("collect")
    (host.sysfs / "class/enclosure/0:0:9:0/Slot 00/device").unlink()
    host.add("sda", sas("MOVED"), "broken", slot=7)
    host.add("sdc", sas("STRANGER"), "asleep", slot=2)
    host.add("sdd", sas("RIVAL"), "broken", slot=1, through="1:0:9:0")
    host.add("sde", sas("SPLIT"), "broken", slot=3)
    host.seat("sde", 4, through="1:0:9:0")
    run("collect", status=3)
    assert slots(seen) == {"/dev/sda": "7", "/dev/sdc": "2", "/dev/sdd": None, "/dev/sde": None}
    assert seen.disks["READ"]["slot"] == "1"


def test_a_name_alone_does_not_move_a_disk_to_another_bay(host, run, seen):
    for slot, mode, status in ((0, "", 0), (7, "broken", 3)):
        host.add("sda", sas(f"S{slot}"), mode, slot=slot)
        host.write("sys/block/sda/device/wwid", "")
        run("collect", status=status)
        (host.sysfs / f"class/enclosure/0:0:9:0/Slot 0{slot}/device").unlink()
    assert (seen.probes, slots(seen)) == ({"/dev/sda": ("unreadable", None)}, {"/dev/sda": "7"})


def test_a_disk_that_is_swapped_after_it_was_read_gets_nothing_of_its_successor(
    host, home, run, seen
):
    configure(home, host.array("tank", parallel_disks=1))
    host.add("sda", sas("OLD"), slot=0)
    host.add("sdb", sas("S2"), "meanwhile")
    host.md("md0", "raid1", ["sda", "sdb"])
    bay = "sys/class/enclosure/0:0:9:0/Slot 00/slot"
    host.write("meanwhile", f"echo naa.5000c5001 > sys/block/sda/device/wwid; echo 5 > '{bay}'")
    run("collect")
    assert seen.disks["OLD"]["slot"] == "0"
    assert seen.members("md") == [(None, "active"), ("S2", "active")]


def test_a_disk_that_gives_only_its_name_is_known_by_it_without_sysfs(host, run, seen):
    host.add("sda", sas("S1"), sysfs=False)
    run("collect")
    host.add("sda", not_ready("DEAD"), sysfs=False)
    host.add("sdb", not_ready("S1"), sysfs=False)
    run("collect", status=3)
    assert seen.probes == {"/dev/sda": ("unreadable", None), "/dev/sdb": ("unreadable", "S1")}
    host.folder("sda")
    host.folder("sdb")
    host.md("md0", "raid1", ["sda(F)", "sdb"])
    run("collect", status=3)
    assert seen.members("md") == [("DEAD", "faulty"), ("S1", "active")]
