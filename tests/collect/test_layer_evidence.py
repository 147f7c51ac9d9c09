"""What the layers know of their members and their data, beyond who is in and who is out."""

import json

import pytest

from tests.collect.layouts import add_disks, controller, groups_of, mirror, pool, shape, surveyed
from tests.collect.samples import sas

SOUND = "a ONLINE 0 0 0"


def test_zfs_counts_are_read_in_its_notation():
    [group] = groups_of("zfs", mirror(SOUND, "b ONLINE 3 1.2K 16.0E  (repairing)"))
    assert [member.errors for member in group.members] == [
        {},
        {"raid_read_errors": 3, "raid_write_errors": 1229, "raid_checksum_errors": 2**63 - 1},
    ]
    assert (group.state, group.damage) == ("optimal", "")
    assert groups_of("zfs", mirror(SOUND, "b ONLINE 3 1e9 0"))[0].state == "unknown"


@pytest.mark.parametrize(
    ("old", "new", "damaged"),
    [
        ("errors: none", "errors: 12 data errors, use '-v' for a list", [True, True]),
        ("errors: none", "errors: Permanent errors have been detected in the", [True, True]),
        ("errors: none", "errors: No known data errors", [False, False]),
        ("tank ONLINE 0 0 0", "tank ONLINE 0 0 2", [True, True]),
        ("mirror-1 ONLINE 0 0 0", "mirror-1 ONLINE 4 0 0", [False, True]),
        ("c ONLINE 0 0 0", "c ONLINE 4 0 0", [False, False]),
    ],
)
def test_zfs_errors_that_no_disk_could_repair_are_damage(old, new, damaged):
    rows = ["tank", "  mirror-0", "    a", "    b", "  mirror-1", "    c", "    d"]
    status = pool("\n".join(f"{row} ONLINE 0 0 0" for row in rows)).replace(old, new)
    assert [bool(group.damage) for group in groups_of("zfs", status)] == damaged


@pytest.mark.parametrize("state", ["SUSPENDED", "UNAVAIL"])
def test_a_pool_that_has_stopped_has_failed(state):
    status = mirror(SOUND, "b ONLINE 0 0 0").replace("state: ONLINE", f"state: {state}")
    assert groups_of("zfs", status)[0].state == "failed"


def test_a_dead_cache_device_loses_no_data():
    status = pool("tank ONLINE 0 0 0\n  a ONLINE 0 0 0\ncache\n  b FAULTED 0 9 0 too many errors")
    assert shape(groups_of("zfs", status))[1] == ("cache", "degraded", (1,))


@pytest.mark.parametrize(
    ("seat", "leaving"),
    [
        ("replacing-1 ONLINE 0 0 0|b ONLINE 0 0 0|c ONLINE 0 0 0 (resilvering)", ["b"]),
        ("spare-1 ONLINE 0 0 0|b ONLINE 0 0 0|c ONLINE 0 0 0", ["b"]),
        ("spare-1 DEGRADED 0 0 0|b DEGRADED 0 0 0 too many errors|c ONLINE 0 0 0", []),
        ("replacing-1 DEGRADED 0 0 0|b FAULTED 9 0 0 too many errors|c ONLINE 0 0 0", []),
        ("b OFFLINE 0 0 0", ["b"]),
        ("b FAULTED 0 0 0 external device fault", ["b"]),
        ("b REMOVED 0 0 0", []),
    ],
)
def test_a_zfs_member_is_leaving_only_at_an_operators_request(seat, leaving):
    [group] = groups_of("zfs", mirror(SOUND, seat.replace("|", "\n      ")))
    assert [member.name for member in group.members if member.leaving] == leaving


def test_an_md_member_that_was_copied_from_is_still_leaving_once_dropped(host, run, seen):
    add_disks(host, 3)
    host.md("md0", "raid1", ["sda1", "sdb1", "sdc1(R)"], "UU")
    host.write("sys/block/md0/md/dev-sda1/state", "in_sync,write_error,want_replacement")
    host.write("sys/block/md0/md/dev-sdb1/state", "in_sync,want_replacement")
    run("collect")
    assert [(m.state, m.warning, m.leaving) for m in seen.seats("md").values()] == [
        ("active", "md marks it write_error", False),
        ("active", "", True),
        ("rebuilding", "", False),
    ]
    host.md("md0", "raid1", ["sda1", "sdc1", "sdb1(F)"], "UU")
    host.write("sys/block/md0/md/dev-sdb1/state", "faulty")
    run("collect")
    old = seen.seats("md")["S2"]
    assert (seen.layers["md"].groups[0].state, old.state, old.leaving) == (
        "optimal",
        "faulty",
        True,
    )


@pytest.mark.parametrize(
    ("running", "own", "action", "state"),
    [
        ("check", "resync=DELAYED", "check", "optimal"),
        ("check", "resync=DELAYED", "resync", "rebuilding"),
        ("check", "resync=DELAYED", None, "optimal"),
        ("resync", "resync=DELAYED", "check", "optimal"),
        ("resync", "resync=DELAYED", None, "rebuilding"),
        ("check", "resync=PENDING", "idle", "rebuilding"),
        ("check", "resync=PENDING", None, "rebuilding"),
        ("check", "[=>.]  resync = 5.0%", "repair", "optimal"),
        ("check", "", "recover", "rebuilding"),
    ],
)
def test_an_md_check_is_no_rebuild_even_while_it_waits(running, own, action, state):
    text = "Personalities : [raid1]\n" + "".join(
        f"md{n} : active raid1 a{n}[0] b{n}[1]\n      9 blocks [2/2] [UU]\n      \t{work}\n\n"
        for n, work in enumerate((f"[=>.]  {running} = 5.0%", own))
    )
    files = {"md1/sync_action": action} if action else {}
    assert groups_of("md", text, files=files)[1].state == state


def test_an_inactive_md_array_keeps_its_members(host, run, seen):
    add_disks(host, 2)
    host.stack("md0", ["sda1", "sdb1"])
    host.write("proc/mdstat", "Personalities :\nmd0 : inactive sda1[0](S) sdb1[1](S)\n  9 blocks\n")
    run("collect")
    assert seen.layers["md"].groups[0].state == "unknown"
    assert seen.members("md") == [("S1", "unknown"), ("S2", "unknown")]


def test_a_disks_counts_are_summed_over_its_seats_and_kept_without_one(host, run, seen):
    add_disks(host, 2)
    host.folder("sda1")
    host.folder("sda2")
    host.zpool(pool("tank ONLINE 0 0 0\n  /dev/sda1 ONLINE 0 0 2\n  /dev/sda2 ONLINE 0 0 3"))
    jbod = [(1, "JBOD", "S2")]
    host.storcli(*controller("RAID0", [], others=jbod, health={1: {"Media Error Count": 4}}))
    run("collect")
    names = ("raid_checksum_errors", "raid_media_errors")
    counts = {serial: [row[name] for name in names] for serial, row in seen.disks.items()}
    assert counts == {"S1": [5, None], "S2": [None, 4]}


def test_a_controllers_later_word_on_a_drive_counts():
    groups, _ = controller("RAID1", [[(0, "Onln", "A"), (1, "Onln", "B")]])
    _, drives = controller("RAID1", [[(0, "Onln", "A"), (1, "Failed", "B")]])
    assert groups_of("storcli", json.dumps(groups), json.dumps(drives))[0].state == "degraded"


@pytest.mark.parametrize(("errors", "leaving"), [(0, True), (40, False)])
def test_a_drive_that_is_offline_with_no_errors_was_set_aside(errors, leaving):
    drives = [(0, "Onln", "A"), (1, "Offln", "B")]
    replies = controller("RAID1", [drives], "Dgrd", health={1: {"Media Error Count": errors}})
    member = groups_of("storcli", *map(json.dumps, replies))[0].members[1]
    assert (member.state, member.leaving) == ("missing", leaving)


def test_the_source_of_a_copy_back_is_leaving():
    drives = [(0, "Onln", "A"), (1, "Onln", "B")]
    for others, leaving in (([(2, "Cpybck", "C")], [False, True]), ([], [False, False])):
        replies = controller("RAID1", [drives], others=others)
        replies[0]["Controllers"][0]["Response Data"]["TOPOLOGY"][2]["BT"] = "Y"
        [group] = groups_of("storcli", *map(json.dumps, replies))
        assert [member.leaving for member in group.members] == leaving


def test_the_field_cases_give_their_records(shared, host, run, seen):
    def case(name):
        return next((shared / "data/field-cases").glob(name)).read_text()

    queued = groups_of("md", case("md-queued-check/mdstat.txt"))
    assert [group.state for group in queued] == ["optimal"] * 2
    counted = groups_of("zfs", case("zfs-error-counts-ignored/zpool*"))
    assert [m.errors for g in counted for m in g.members] == [{}] * 3 + [
        {"raid_checksum_errors": 33}
    ]
    [degraded] = groups_of("zfs", case("zfs-degraded-disk-unnamed/zpool*"))
    assert degraded.state == "degraded"
    assert [(m.state, bool(m.warning)) for m in degraded.members] == [("active", 0), ("active", 1)]
    host.member(10, sas("DISKA"))
    host.member(11, sas("DISKB"))
    host.storcli(*(json.loads(case(f"storcli-pred*/*{part}.json")) for part in ("lers", "drives")))
    run("collect")
    sound, sick = seen.seats("storcli").values()
    assert (sound.errors, sound.warning, sick.state) == ({}, "", "active")
    assert sick.errors == {"raid_media_errors": 94, "raid_predictive_failures": 1}
    assert "SMART alert" in sick.warning


def test_real_controllers_of_both_versions_give_counts(shared):
    for name in ("physicaldrives_show_e251s1", "storcli2_show_e306s0"):
        text = (shared / f"data/raid/raidmgmt__{name}.json").read_text()
        [drive] = surveyed("storcli", text).drives
        assert drive.counts == {"raid_media_errors": 0, "raid_predictive_failures": 0}
