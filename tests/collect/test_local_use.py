"""Data that no layer protects, open or not, and labels that only look like it."""

import json
import time

import pytest

from collectors import agent
from collectors.layers import LOCAL_USE
from healthcheck import clock
from healthcheck.ingest.delivered import store_push
from healthcheck.store import paths, raid
from tests.collect.layouts import SINGLE, UNKNOWN, add_disks, local_use, mirror
from tests.collect.samples import sas
from tests.collect.standin import Host, capture, configure, sd

EFI = "c12a7328-f81f-11d2-ba4b-00a0c93ec93b"
RESERVED = "6a945a3b-1dd2-11b2-99a6-080020736631"


def test_a_second_partition_counts_by_what_it_holds_even_when_it_is_not_open(host, run, seen):
    cases = [
        (("ext4",), SINGLE, "holds an unmounted ext4 file system"),
        (("vfat", "PHOTOS"), SINGLE, "holds an unmounted vfat file system"),
        (("xfs", "", "", EFI), SINGLE, "holds an unmounted xfs file system"),
        (("zfs_member", "old"), UNKNOWN, "holds ZFS data (old) that is not in use here"),
        (("linux_raid_member", "", "U2"), UNKNOWN, "holds md data that is not in use here"),
        (("LVM2_member",), UNKNOWN, "holds an LVM physical volume that is not active"),
        (("crypto_LUKS",), UNKNOWN, "holds a closed LUKS volume"),
        (("VMFS",), UNKNOWN, "holds data of the type VMFS"),
        (("ceph_bluestore",), UNKNOWN, "belongs to Ceph, whose redundancy is not read"),
        (("btrfs",), UNKNOWN, "belongs to btrfs, whose redundancy is not read"),
        (("vfat", "", "", EFI), None, ""),
        (("vfat", "EFI"), None, ""),
        (("", "", "", "21686148-6449-6e6f-744e-656564454649"), None, ""),
        (("zfs_member", "old", "", RESERVED), None, ""),
        (("swap",), None, ""),
        (("linux_raid_member", "", "U1"), None, ""),
    ]
    names = [sd(number) for number in range(len(cases))]
    for name, (label, *_) in zip(names, cases, strict=True):
        host.add(name, sas(name))
        host.label(f"{name}1", "linux_raid_member", uuid="U1")
        host.label(f"{name}2", *label)
    host.md("md0", "raid1", [f"{name}1" for name in names])
    run("collect")
    expected = {name: case[1:] for name, case in zip(names, cases, strict=True) if case[1]}
    assert local_use(seen) == expected


def test_layers_that_are_not_read_are_named_however_they_are_stacked(host, run, seen):
    add_disks(host, 5)
    host.stack("dm-0", ["sda"], "ceph--1f-osd--block--2a", "LVM-1")
    host.stack("dm-1", ["dm-0"], "secret", "CRYPT-LUKS2-1")
    host.stack("dm-2", ["sdb"], "vg-data_rimage_0", "LVM-2")
    host.stack("dm-3", ["sdc"], "vg-data_rimage_1", "LVM-3")
    host.stack("dm-4", ["dm-2", "dm-3"], "vg-data", "LVM-4")
    host.stack("dm-5", ["sdd"], "vault", "CRYPT-LUKS2-2")
    host.write("sys/fs/btrfs/1234/devices/dm-5", "")
    host.label("sde", "btrfs")
    host.write("proc/mounts", "/dev/mapper/vg-data /srv xfs rw 0 0\n/dev/sde /a ext4 rw 0 0\n")
    run("collect")
    unread = {"S1": "Ceph", "S2": "LVM RAID", "S3": "LVM RAID", "S4": "btrfs"}
    assert local_use(seen) == {
        "S5": (SINGLE, "holds a mounted ext4 file system"),
        **{
            s: (UNKNOWN, f"belongs to {n}, whose redundancy is not read") for s, n in unread.items()
        },
    }


def test_what_lies_under_over_or_beside_a_member_is_no_other_use(host, run, seen):
    add_disks(host, 5)
    host.label("sda", "ext4")
    host.label("sda1", "LVM2_member")
    host.label("sdb1", "xfs")
    host.label("sdc1", "crypto_LUKS")
    host.stack("dm-0", ["sdc1"], "secret", "CRYPT-LUKS2-1")
    host.add("sdx", sas("S3"))
    host.label("sdx1", "crypto_LUKS")
    host.md("md0", "raid5", ["sda1", "sdb", "dm-0"])
    host.label("md0", "LVM2_member")
    for node in ("sdd1", "sdd9", "sde", "sde1"):
        host.label(node, "zfs_member", "tank", "42")
    host.zpool(mirror("/dev/sdd1 ONLINE 0 0 0", "/dev/sde1 ONLINE 0 0 0"))
    run("collect")
    assert local_use(seen) == {}
    host.label("sdd2", "zfs_member", "tank", "43")
    run("collect")
    assert list(local_use(seen)) == ["S4"]


def test_a_part_that_has_left_a_failed_array_may_be_needed(host, run, seen):
    add_disks(host, 3)
    for node in ("sda1", "sdb1", "sdc1"):
        host.label(node, "linux_raid_member", uuid="U1")
    for members, seats, needed in ((["sda1", "sdb1"], "UU_", []), (["sda1"], "U__", ["S2", "S3"])):
        host.md("md0", "raid5", members, seats)
        run("collect")
        assert sorted(local_use(seen)) == needed


def test_a_file_system_that_is_mounted_during_the_poll_counts(host, run, seen):
    host.add("sda", sas("S1"), "meanwhile")
    host.write("proc/mounts", "")
    host.write("meanwhile", "echo '/dev/sda /a xfs rw 0 0' > proc/mounts")
    run("collect")
    assert local_use(seen) == {"S1": (SINGLE, "holds a mounted xfs file system")}


@pytest.fixture
def heads(tmp_path, host):
    """Two hosts on one shelf. The first has the pool, and the second sees only its labels."""
    other = Host(tmp_path / "other")
    for head in (host, other):
        add_disks(head, 2)
        head.label("sda1", "zfs_member", "tank")
        head.label("sdb1", "zfs_member", "tank")
    host.zpool(mirror("/dev/sda1 ONLINE 0 0 0", "/dev/sdb1 ONLINE 0 0 0"))
    return host, other


def notes(store, array):
    states = raid.states(store, clock.now() + clock.SKEW, (), {array})
    return [group.note for state in states if state.layer == LOCAL_USE for group in state.groups]


def test_a_pool_that_another_head_runs_is_not_idle(heads, home, run):
    active, passive = heads
    configure(home, active.array("a"), passive.array("b"))

    def doubts():
        run("collect", "a")
        run("collect", "b")
        with home.read() as store:
            return len(notes(store, "b"))

    assert doubts() == 0
    passive.label("sda2", "crypto_LUKS")
    assert doubts() == 1
    active.zpool("no pools available\n")
    assert doubts() == 2


def test_a_push_that_sees_another_arrays_disk_casts_doubt_and_takes_nothing(heads, store, seen):
    active, passive = heads
    for _ in range(2):
        assert len(store_push(store, "b", capture(passive, clock.now(), "b1")).disk_ids) == 2
        assert not store_push(store, "a", capture(active, clock.now(), "a1")).disk_ids
    assert notes(store, "a") == ["is also attached to array a, which may be using it"] * 2
    assert paths.viewers(store, [1]) == {1: {("a", "a1"), ("b", "b1")}}


@pytest.mark.parametrize("width", [1, 2])
def test_a_chain_of_20_000_devices_takes_linear_time(host, store, width):
    host.add("sda", sas("S1"))
    *lines, topology, end = capture(host, clock.now()).splitlines(True)
    names = ["sda", *(f"dm-{n}" for n in range(20_000))]
    topology = json.loads(topology)
    for number, name in enumerate(names[1:], 1):
        topology["blocks"][name] = {"below": names[max(0, number - width) : number]}
    topology["used"] = names[10_000:]
    members = " ".join(f"{name}[0]" for name in names[:10_000:4])
    mdstat = f"Personalities :\nmd0 : active raid0 {members}\n"
    layer = {"kind": "raid", "layer": "md", "outputs": [mdstat]}
    start = time.process_time()
    store_push(store, "tank", b"".join([*lines, *map(agent.line_of, (layer, topology)), end]))
    assert time.process_time() - start < 3
    assert notes(store, "tank") == ["holds a file system or swap"]
