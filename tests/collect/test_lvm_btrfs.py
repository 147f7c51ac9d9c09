"""LVM RAID and btrfs, in the words that a Debian 12 guest's tools use."""

import json
import os
from dataclasses import astuple

import pytest

from collectors import agent
from collectors.layers import table
from tests.collect.layouts import SINGLE, UNKNOWN, add_disks, local_use, mirror, shape


@pytest.mark.parametrize(
    ("level", "health", "work", "expected"),
    [
        ("raid1", "AAA", "8/8 idle", ("raid1", "optimal", (2,))),
        ("raid1", "AA", "3/8 check", ("raid1", "optimal", (1,))),
        ("raid1", "aa", "3/8 resync", ("raid1", "rebuilding", (1,))),
        ("raid1", "AA", "3/8 frozen", ("raid1", "rebuilding", (1,))),
        ("raid5_ls", "AaA", "3/8 recover", ("raid5", "rebuilding", (1,))),
        ("raid5_ls", "ADD", "8/8 idle", ("raid5", "failed", (1,))),
        ("raid6_zr", "ADDAA", "8/8 idle", ("raid6", "degraded", (2,))),
        ("raid10", "ADDA", "8/8 idle", ("raid10", "degraded", (1, 1))),
        ("raid10", "DDAA", "8/8 idle", ("raid10", "failed", (1, 1))),
        ("raid0", "AA", "8/8 idle", ("raid0", "optimal", (0,))),
        ("raid1", "AX", "8/8 idle", ("raid1", "unknown", (1,))),
        ("raid7", "AAA", "8/8 idle", ("raid7", "unknown", ())),
        ("raid1", "AA", "garbled", ("unknown", "unknown", ())),
    ],
)
def test_an_lvm_volume_is_as_the_kernel_has_it(host, run, seen, level, health, work, expected):
    add_disks(host, len(health))
    host.lvm(level, [f"sd{letter}" for letter in "abcde"[: len(health)]], health, work)
    run("collect")
    assert shape(seen.layers["lvm"].groups) == [expected]
    assert local_use(seen) == {}


def test_a_pulled_disk_is_missing_before_the_kernel_has_tried_it(host, run, seen):
    add_disks(host, 2)
    host.lvm("raid1", ["sda", "sdb"], "AA")
    run("collect")
    host.remove("sdb")
    run("collect")
    assert seen.members("lvm") == [("S1", "active"), ("S2", "missing")]
    assert seen.layers["lvm"].groups[0].state == "degraded"


def test_other_volumes_on_a_members_disk_count_whether_or_not_they_are_active(host, run, seen):
    add_disks(host, 3)
    beside = [("cold", "sda"), ("swap-1", "sdb"), ("[lvol0_pmspare]", "sdc")]
    host.lvm("raid1", ["sda", "sdb", "sdc"], "AAA", inactive=beside)
    host.stack("dm-1", ["sdb"], "vg-swap--1", "LVM-2")
    run("collect")
    assert local_use(seen) == {
        "S1": (UNKNOWN, "holds the LVM volume vg/cold, which is not active"),
        "S2": (SINGLE, "holds the volume vg-swap--1"),
    }
    assert [group.name for group in seen.layers["lvm"].groups] == ["vg/data"]


def test_an_inactive_volume_counts_beside_one_that_another_layer_mirrors(host, run, seen):
    add_disks(host, 2)
    host.stack("dm-0", ["sda"], "vg-half", "LVM-1")
    host.label("dm-0", "zfs_member", "tank")
    host.zpool(mirror("/dev/dm-0 ONLINE 0 0 0", "/dev/sdb ONLINE 0 0 0"))
    row = "  LVM2_VG_NAME='vg' LVM2_LV_NAME='{}' LVM2_DEVICES='/dev/sda(0)'\n"
    host.tool("lvs", {"*": row.format("half") + row.format("cold")})
    host.tool("dmsetup", {"*": ""})
    run("collect")
    assert list(local_use(seen)) == ["S1"]


def test_a_seat_that_is_being_moved_keeps_both_of_its_disks(host, run, seen):
    add_disks(host, 3)
    host.stack("dm-1", ["sdb", "sdc"], "vg-pvmove0", "LVM-2")
    host.lvm("raid1", ["sda", "dm-1"], "AA")
    run("collect")
    assert local_use(seen) == dict.fromkeys(("S2", "S3"), (SINGLE, "holds the volume vg-pvmove0"))


def test_lvm_is_not_known_while_lvs_fails(host, run, seen):
    add_disks(host, 2)
    host.lvm("raid1", ["sda", "sdb"], "AA")
    host.tool("lvs", {})
    run("collect", status=3)
    note = "belongs to LVM RAID, whose state could not be read"
    assert local_use(seen) == dict.fromkeys(("S1", "S2"), (UNKNOWN, note))


@pytest.mark.parametrize(
    ("profiles", "lost", "operation", "expected"),
    [
        ("raid1", 0, "balance", ("raid1", "optimal", (1,))),
        ("raid1c3 raid10", 0, "none", ("raid10", "optimal", (1,))),
        ("raid1c3", 2, "none", ("raid1c3", "degraded", (2,))),
        ("raid1 single", 0, "none", ("single", "optimal", (0,))),
        ("raid1 single", 1, "none", ("single", "degraded", (0,))),
        ("raid1", 2, "none", ("raid1", "failed", (1,))),
        ("raid1", 0, "device replace", ("raid1", "rebuilding", (1,))),
        ("raid1 raid5", 0, "none", ("raid5", "unknown", ())),
        ("raid1 raid5", 1, "none", ("raid5", "degraded", ())),
    ],
)
def test_btrfs_is_as_safe_as_its_weakest_profile(
    host, run, seen, profiles, lost, operation, expected
):
    add_disks(host, 3)
    members = ["sda", "sdb" + " MISSING" * (lost > 1), "sdc" + " MISSING" * (lost > 0)]
    host.btrfs(profiles, members, operation=operation)
    run("collect")
    assert shape(seen.layers["btrfs"].groups) == [expected]
    assert local_use(seen) == {}


def test_btrfs_on_one_device_is_a_plain_file_system_and_needs_no_tool(host, run, seen):
    add_disks(host, 1)
    host.btrfs("single dup", ["sda"])
    run("collect")
    assert local_use(seen) == {"S1": (SINGLE, "holds a mounted btrfs file system")}
    assert not (host.root / "tool-calls").exists()


def test_a_btrfs_member_whose_errors_cannot_be_read_proves_nothing(host, run, seen):
    add_disks(host, 2)
    host.btrfs("raid1", ["sda", "sdb"])
    host.write("answers/btrfs.1", "ERROR: getting device info failed\n")
    run("collect")
    assert shape(seen.layers["btrfs"].groups) == [("raid1", "unknown", (1,))]


def test_installed_tools_are_not_run_for_a_sysfs_that_is_a_copy(host, monkeypatch):
    monkeypatch.setenv("PATH", "/usr/bin")
    options = agent.load_options(None, json.dumps(host.options))
    layers = agent.Layers(agent.Sysfs(options["sysfs"]), None, options)
    assert (layers.find("env"), layers._own_tool("env")) == ("/usr/bin/env", "")
    assert layers._own_tool("smartctl") == os.fspath(host.smartctl)


def commands(seen, layer, serial):
    found = table.commands(layer, seen.layers[layer].groups[0], seen.seats(layer)[serial])
    return [[line.removeprefix("sudo ") for line in step] for step in astuple(found)]


def test_each_layer_gives_its_own_commands_for_a_swap(host, run, seen):
    add_disks(host, 3)
    host.md("md0", "raid1", ["sda1", "sdb1", "sdc1(S)"])
    host.label("sdb2", "zfs_member", "tank")
    host.zpool(mirror("/dev/sda2 ONLINE 0 0 0", "/dev/sdb2 FAULTED 0 0 0"))
    host.lvm("raid1", ["sda3", "sdb3"], "AA")
    host.btrfs("raid1", ["sda4", "sdb4"])
    run("collect")
    assert commands(seen, "md", "S2") == [
        ["mdadm /dev/md0 --replace /dev/sdb1 --with /dev/sdc1"],
        ["mdadm /dev/md0 --fail sdb1 --remove sdb1"],
        ["mdadm /dev/md0 --add /dev/NEW"],
        [],
    ]
    assert commands(seen, "md", "S3")[:2] == [[], ["mdadm /dev/md0 --remove sdc1"]]
    assert commands(seen, "zfs", "S2") == [[], [], ["zpool replace tank /dev/sdb2 /dev/NEW"], []]
    assert commands(seen, "lvm", "S2")[1:] == [
        [],
        ["vgextend vg /dev/NEW", "lvconvert --yes --repair vg/data /dev/NEW"],
        ["vgreduce --removemissing vg"],
    ]
    assert commands(seen, "btrfs", "S2")[2] == ["btrfs replace start -r 2 /dev/NEW '/mnt/my pool'"]
