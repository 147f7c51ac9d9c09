"""RAID layers: their output to groups, and each seat to its disk."""

import json

import pytest

from tests.collect.layouts import add_disks, controller, groups_of, mirror, pool, shape, surveyed
from tests.collect.samples import nvme, sas


def test_md_members_are_found_through_partitions_multipath_and_encryption(host, run, seen):
    add_disks(host, 3)
    host.add("sdx", sas("S2"))
    host.add("nvme0", nvme("N1"))
    host.stack("dm-0", ["sdb", "sdx"], "mpatha", "mpath-35000")
    host.stack("dm-1", ["dm-0"], "mpatha1", "part1-mpath-35000")
    host.stack("dm-2", ["sdc1"], "secret", "CRYPT-LUKS2-1")
    host.md("md0", "raid6", ["sda1", "dm-1", "dm-2", "nvme0n1p2"])
    host.stack("dm-3", ["md0"], "vg-data", "LVM-1")
    host.write("proc/mounts", "/dev/mapper/vg-data /srv xfs rw 0 0\n")
    run("collect")
    assert set(seen.layers) == {"md"}
    assert shape(seen.layers["md"].groups) == [("raid6", "optimal", (2,))]
    assert sorted(seen.members("md")) == [(serial, "active") for serial in ("N1", "S1", "S2", "S3")]


def test_a_part_used_outside_raid_makes_its_disk_single(host, run, seen):
    add_disks(host, 5)
    host.md("md0", "raid1", ["sda1", "sdb1", "sdc1", "sdd1", "sde1"])
    host.write("proc/mounts", f"/dev/{host.folder('sda2').name} /boot vfat rw 0 0\n")
    host.write("proc/swaps", f"Filename Type\n/dev/{host.folder('sdb2').name} partition 1 0 -2\n")
    host.stack("dm-0", ["sdc2"], "vg-scratch", "LVM-1")
    host.write(f"sys/fs/xfs/{host.folder('sdd2').name}", "")
    run("collect")
    assert shape(seen.layers["host"].groups) == [("single", "optimal", (0,))] * 4
    assert {seen.members("host", index)[0][0] for index in range(4)} == {"S1", "S2", "S3", "S4"}


def test_a_faulty_md_member_keeps_its_disk_even_after_it_vanishes(host, run, seen):
    add_disks(host, 3)
    host.md("md0", "raid5", ["sda1", "sdb1", "sdc1"])
    run("collect")
    host.md("md0", "raid5", ["sda1", "sdb1(F)", "sdc1"])
    host.remove("sdb")
    run("collect")
    assert seen.members("md")[1] == ("S2", "faulty")
    assert seen.faulty == {"S2"}


def test_a_new_disk_with_a_faulty_members_name_is_not_blamed(host, run, seen):
    add_disks(host, 2)
    host.md("md0", "raid1", ["sda1", "sdb1(F)"])
    host.remove("sdb")
    host.add("sdb", sas("NEW"))
    host.folder("sdb1")
    run("collect")
    assert seen.members("md") == [("S1", "active"), (None, "faulty")]
    assert not seen.faulty


@pytest.mark.parametrize(
    ("layout", "tolerates", "spans"),
    [("2 near-copies", (1, 1), [0, 0, 1, 1]), ("2 far-copies", (1,), [0] * 4)],
)
def test_md_raid10_has_true_spans_only_where_they_are_known(
    host, run, seen, layout, tolerates, spans
):
    add_disks(host, 4)
    host.md("md0", "raid10", ["sda", "sdb(F)", "sdc", "sdd"], notes=layout)
    run("collect")
    [group] = seen.layers["md"].groups
    assert (group.state, group.tolerates) == ("degraded", tolerates)
    assert [member.span for member in group.members] == spans
    assert seen.faulty == {"S2"}


def test_md_raid10_without_roles_gets_the_cautious_tolerance():
    text = "Personalities : [raid10]\nmd0 : active raid10 a[0] b[1] c[2] d[3]\n  9 blocks "
    groups = groups_of("md", text + "2 near-copies [4/4] [UUUU]\n")
    assert shape(groups) == [("raid10", "optimal", (1,))]


def test_zfs_vdevs_are_groups(host, run, seen):
    add_disks(host, 8)
    host.link("dev/disk/by-id/wwn-0x1-part1", f"dev/{host.folder('sda1').name}")
    host.link("dev/disk/by-vdev/A2", "dev/sdb")
    host.zpool(
        pool("""
tank ONLINE 0 0 0
  raidz2-0 ONLINE 0 0 0
    /dev/disk/by-id/wwn-0x1-part1 ONLINE 0 0 0
    /dev/disk/by-vdev/A2 ONLINE 0 0 0
    /dev/sdc ONLINE 0 0 0
special
  mirror-1 ONLINE 0 0 0
    /dev/sdd ONLINE 0 0 0
    /dev/sde ONLINE 0 0 0
logs
  /dev/sdf ONLINE 0 0 0
cache
  /dev/sdg ONLINE 0 0 0
spares
  /dev/sdh AVAIL""")
    )
    run("collect")
    assert shape(seen.layers["zfs"].groups) == [
        ("raidz2", "optimal", (2,)),
        ("mirror", "optimal", (1,)),
        ("single", "optimal", (0,)),
        ("cache", "optimal", (1,)),
    ]
    assert seen.members("zfs") == [*((f"S{n}", "active") for n in (1, 2, 3)), ("S8", "spare")]


def test_every_vdev_of_a_resilvering_pool_is_rebuilding_and_a_replacement_is_one_seat():
    table = """
tank DEGRADED 0 0 0
  mirror-0 ONLINE 0 0 0
    a ONLINE 0 0 0
    b ONLINE 0 0 0
  mirror-1 DEGRADED 0 0 0
    c ONLINE 0 0 0
    replacing-1 DEGRADED 0 0 0
      123456 UNAVAIL 0 0 0  was /dev/sdd1
      e ONLINE 0 0 0  (resilvering)"""
    groups = groups_of("zfs", pool(table, "DEGRADED", "resilver in progress since Sun"))
    assert shape(groups) == [("mirror", "rebuilding", (1,))] * 2
    assert [member.state for member in groups[1].members] == ["active", "missing", "rebuilding"]
    scrubbing = mirror("a ONLINE", "b ONLINE").replace("none requested", "scrub in progress")
    assert groups_of("zfs", scrubbing)[0].state == "optimal"


@pytest.mark.parametrize("successor", ["S2", "NEW"])
def test_a_faulted_zfs_name_blames_the_disk_that_had_it(host, run, seen, successor):
    add_disks(host, 2)
    host.zpool(mirror("/dev/sda ONLINE 0 0 0", "/dev/sdb ONLINE 0 0 0"))
    run("collect")
    host.add("sdb", sas(successor))
    host.zpool(mirror("/dev/sda ONLINE 0 0 0", "/dev/sdb FAULTED 9 0 0 too many errors"))
    run("collect")
    assert seen.faulty == {"S2"}


def test_at_first_sight_a_faulted_name_needs_the_pools_label(host, run, seen):
    add_disks(host, 2)
    host.zpool(mirror("/dev/sda ONLINE 0 0 0", "/dev/sdb FAULTED 9 0 0 too many errors"))
    run("collect")
    assert not seen.faulty
    host.label("sdb", "zfs_member", "tank")
    run("collect")
    assert seen.faulty == {"S2"}


@pytest.mark.parametrize("row", ["OFFLINE 0 0 0", "FAULTED 0 0 0 corrupted data", "REMOVED 0 0 0"])
def test_an_offline_or_renamed_zfs_member_has_not_failed(host, run, seen, row):
    add_disks(host, 2)
    for state in ("ONLINE 0 0 0", row):
        host.zpool(mirror("/dev/sda ONLINE 0 0 0", f"/dev/sdb {state}"))
        run("collect")
    assert (seen.layers["zfs"].groups[0].state, seen.faulty) == ("degraded", set())


def test_a_failed_tool_is_unknown_and_a_destroyed_pool_is_empty(host, run, seen):
    add_disks(host, 2)
    healthy = mirror("/dev/sda ONLINE 0 0 0", "/dev/sdb ONLINE 0 0 0")
    host.zpool(healthy)
    run("collect")
    for output, status in ((healthy, 1), ("something new", 0)):
        host.zpool(output, status)
        assert "zfs state could not be read" in run("collect", status=3).stderr
        assert not seen.layers["zfs"].understood
    host.zpool("no pools available\n")
    run("collect")
    assert (seen.layers["zfs"].understood, seen.layers["zfs"].groups) == (True, ())


def test_a_seat_that_cannot_be_traced_casts_doubt_on_labelled_disks(host, run, seen):
    add_disks(host, 2)
    host.md("md0", "raid1", ["sda1", "sdb1"])
    host.label("sdb2", "zfs_member")
    host.zpool(pool("tank ONLINE 0 0 0\n  /dev/disk/by-vdev/gone ONLINE 0 0 0"))
    run("collect")
    assert seen.members("host") == [("S2", "unknown")]


def test_halves_of_a_dual_actuator_drive_are_never_taken_for_independent(host, run, seen):
    host.add("sda", sas("TWIN", wwn="6000c500aaaaaaaa0000000000000000"), slot=1)
    host.add("sdb", sas("TWIN", wwn="6000c500aaaaaaaa0001000000000000"))
    host.md("md0", "raid1", ["sda", "sdb"])
    run("collect")
    assert shape(seen.layers["host"].groups) == [("unknown", "unknown", ())] * 2


def test_a_controller_gives_spans_slots_and_a_locate_command(host, run, seen):
    drives = [(slot, "Onln", f"ZJV0000{slot}") for slot in range(7)]
    for slot, _, serial in drives:
        host.member(slot + 10, sas(serial + "0000C9"))
    host.storcli(*controller("RAID50", [drives[:3], drives[3:6]], others=[(6, "GHS", "ZJV00006")]))
    run("collect")
    [group] = seen.layers["storcli"].groups
    assert shape([group]) == [("raid50", "optimal", (1, 1))]
    assert [member.span for member in group.members[:6]] == [0, 0, 0, 1, 1, 1]
    assert seen.members("storcli")[-1] == ("ZJV000060000C9", "spare")
    disk = seen.disks["ZJV000040000C9"]
    assert (disk["enclosure"], disk["slot"]) == ("SK01:e252", "4")
    command = seen.locate("ZJV000040000C9")
    assert command == f"sudo {host.root}/bin/storcli64 /c0/e252/s4 start locate"


@pytest.mark.parametrize("serial", ["S2", "ZJV000020000C9"])
def test_a_failed_drive_that_the_controller_hides_is_still_there(host, run, seen, serial):
    host.member(10, sas("S1"))
    host.member(11, sas(serial))
    host.storcli(*controller("RAID1", [[(0, "Onln", "S1"), (1, "Onln", serial[:8])]]))
    run("collect")
    host.write("scan", "/dev/bus/0 -d megaraid,10 # a device\n")
    host.storcli(*controller("RAID1", [[(0, "Onln", "S1"), (1, "Failed", serial[:8])]], "Dgrd"))
    run("collect", status=3)
    assert seen.faulty == {serial}
    assert seen.probes == {"/c0/e252/s1": ("unreadable", serial)}
    assert "/c0/e252/s1 start locate" in seen.locate(serial)


@pytest.mark.parametrize(
    ("second", "state", "others", "expected"),
    [
        (None, "Dgrd", [], "degraded"),
        ((1, "Rbld", "B"), "Dgrd", [], "rebuilding"),
        ((1, "Onln", "B"), "Optl", [(2, "Cpybck", "C")], "rebuilding"),
        ((1, "Onln", "B"), "Novel", [], "unknown"),
        ((1, "Novel", "B"), "Optl", [], "unknown"),
    ],
)
def test_a_controllers_group_takes_the_worst_state_of_its_parts(second, state, others, expected):
    replies = controller("RAID1", [[(0, "Onln", "A"), second]], state, others)
    assert shape(groups_of("storcli", json.dumps(replies[0]))) == [("raid1", expected, (1,))]


@pytest.fixture
def real(shared):
    return lambda name: (shared / "data" / "raid" / name).read_text()


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("issue43_mdstat-readd", "raid6 rebuilding 2"),
        ("issue43_mdstat-rebuilt", "raid6 degraded 2"),
        ("issue43_recovery", "raid6 rebuilding 2"),
        ("issue43_reshape", "raid6 rebuilding 2"),
        ("mdstat_issue164", "raid1 optimal 4, raid1 optimal 1"),
        ("mdstat_issue34", "raid1 optimal 1"),
        ("mdstat_issue64", "raid1 optimal 1, raid1 optimal 1, raid1 optimal 1"),
        ("mdstat_mdstat-failed", "raid5 degraded 1"),
        ("mdstat_mdstat-linear", "raid1 optimal 1, linear optimal 0"),
        ("mdstat_mdstat-none", ""),
        ("mdstat_mdstat-raid0", "raid0 optimal 0"),
        ("mdstat_mdstat-resync", "raid1 optimal 1, raid1 rebuilding 1, raid1 rebuilding 1"),
        ("mdstat_pr185_1", "raid5 optimal 1, raid5 optimal 1"),
        ("mdstat_pr24", "raid1 optimal 1, raid1 optimal 1, raid1 optimal 1"),
        ("mdstat_pr28_1", "raid1 degraded 1, raid1 rebuilding 1"),
        ("mdstat_pr77", "raid1 optimal 1, raid1 optimal 1"),
    ],
)
def test_real_mdstat_gives_each_arrays_level_state_and_tolerance(real, name, expected):
    groups = groups_of("md", real(f"checkraid__{name}.txt"))
    assert ", ".join(f"{g.level} {g.state} {g.tolerates[0]}" for g in groups) == expected


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("spares", [("mirror", "optimal", (1,))] * 4),
        ("v", [("single", "optimal", (0,))] * 3),
        ("v2", [("mirror", "degraded", (1,))]),
        ("v3", [("single", "failed", (0,))] * 2),
        ("v4", [("mirror", "optimal", (1,))] * 2),
    ],
)
def test_real_zpool_status_gives_a_group_for_each_vdev(real, name, expected):
    assert shape(groups_of("zfs", real(f"jc__generic_zpool-status-{name}.out.txt"))) == expected


@pytest.mark.parametrize(
    ("names", "expected", "drives"),
    [
        ("netdata__megaraid-controllers-info netdata__megaraid-drives-info", ["raid6"], 6),
        ("raidmgmt__controllers_c0 raidmgmt__physicaldrives_show_all", ["raid0"] * 12, 12),
        ("raidmgmt__storcli2_c0 raidmgmt__storcli2_show_e306s0", ["raid0"] * 24, 1),
        ("hwexporter__perccli_perccli_output", ["raid0"], 0),
        ("hwexporter__perccli_perccli_not_controller", [], 0),
        ("netdata__mpt3sas-controllers-info", [], None),
    ],
)
def test_real_controllers_give_their_groups_and_drives(real, names, expected, drives):
    outputs = [real(name + ".json") for name in names.split()]
    groups = groups_of("storcli", *outputs)
    assert [(group.level, group.state) for group in groups] == [(x, "optimal") for x in expected]
    listed = outputs[0].count('"SN"') if drives is None else drives
    assert len(surveyed("storcli", *outputs).drives) == listed


def test_no_layer_takes_another_tools_output_for_its_own(shared):
    for file in (shared / "data" / "raid").iterdir():
        text = file.read_text()
        assert (groups_of("md", text) is not None) == file.name.startswith("checkraid"), file
        assert (groups_of("zfs", text) is not None) == ("zpool-status" in file.name), file
        if (
            ("storcli" not in file.name and not file.name.endswith(".json"))
            or "_show_e" in file.name
            or "_show_v" in file.name
        ):
            assert groups_of("storcli", text) is None, file
