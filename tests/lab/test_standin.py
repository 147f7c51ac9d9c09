"""The stand-in host that other tests rely on, against the same layouts under a real kernel."""

import pytest

from healthcheck import clock
from healthcheck.home import Home
from healthcheck.store import raid
from lab.centre import Centre
from lab.recording import load
from tests.collect.layouts import mirror, pool
from tests.collect.samples import ata
from tests.collect.standin import Host, configure, sd
from tests.lab.conftest import RECORDINGS


def md(level, members, **more):
    return lambda host: host.md("md0", level, members.split(), **more)


def zfs(*vdevs, spare=""):
    """Each vdev is its name and then its leaves."""
    rows = ["tank ONLINE 0 0 0"]
    for name, *leaves in map(str.split, vdevs):
        rows += [f"  {name} ONLINE 0 0 0", *(f"    /dev/{leaf} ONLINE 0 0 0" for leaf in leaves)]
    if spare:
        rows += ["spares", f"  /dev/{spare} AVAIL"]
    return lambda host: host.zpool(pool("\n".join(rows)))


def zfs_mirror(first, second):
    return lambda host: host.zpool(mirror(f"/dev/sda {first}", f"/dev/sdb {second}"))


def luks(host):
    for number, disk in enumerate(("sda", "sdb")):
        host.stack(f"dm-{number}", [disk], f"crypt{number}", "CRYPT-LUKS2-0")


def label(nodes, *facts):
    return lambda host: [host.label(node, *facts) for node in nodes.split()]


def bad_blocks(host):
    host.write("sys/block/md0/md/dev-sdb/bad_blocks", "2048 8\n")


def dead(host):
    host.answer("sda", ata("LAB00001"), "broken")


MIRRORED = md("raid1", "sda1 sdb1")
POOL_LABELS = label("sda1 sdb1 sdc1", "zfs_member", "tank")
# The recording, the step of it, and how to make the same on a stand-in.
TWINS = [
    ("md-raid1.swap-in-turn", 0, [md("raid1", "sda sdb")]),
    ("md-raid6.swap-in-turn", 0, [md("raid6", "sda sdb sdc sdd")]),
    ("md-raid10.swap-in-turn", 0, [md("raid10", "sda sdb sdc sdd", notes="2 near-copies")]),
    ("md-raid5-spare.swap-in-turn", 0, [md("raid5", "sda sdb sdc sdd(S)")]),
    ("md-on-luks.swap-in-turn", 0, [luks, md("raid1", "dm-0 dm-1")]),
    ("md-raid0.no-redundancy", 0, [md("raid0", "sda sdb")]),
    ("md-raid1.bad-blocks", 1, [md("raid1", "sda sdb"), bad_blocks]),
    ("md-raid5.a-disk-dies", 2, [md("raid5", "sda(F) sdb sdc"), dead]),
    ("zfs-raidz1.swap-in-turn", 0, [zfs("raidz1-0 sda sdb sdc")]),
    ("zfs-two-mirrors.swap-in-turn", 0, [zfs("mirror-0 sda sdb", "mirror-1 sdc sdd")]),
    ("zfs-mirror-spare.swap-in-turn", 0, [zfs("mirror-0 sda1 sdb1", spare="sdc1"), POOL_LABELS]),
    ("zfs-mirror.checksum-errors", 1, [zfs_mirror("ONLINE 0 0 0", "ONLINE 0 0 1")]),
    ("zfs-mirror.a-disk-dies", 2, [zfs_mirror("UNAVAIL 3 70 0", "ONLINE 0 0 0"), dead]),
    ("mirror-beside-unmounted-ext4.an-only-copy", 0, [MIRRORED, label("sda2", "ext4")]),
    ("mirror-beside-closed-luks.an-only-copy", 0, [MIRRORED, label("sda2", "crypto_LUKS")]),
    ("mirror-beside-inactive-lvm.an-only-copy", 0, [MIRRORED, label("sda2", "LVM2_member")]),
    ("mirror-beside-exported-pool.an-only-copy", 0, [MIRRORED, label("sda2", "zfs_member", "tank")]),
    ("lvm-raid1.swap-in-turn", 0, [lambda host: host.lvm("raid1", ["sda", "sdb"], "AA")]),
    ("btrfs-raid1.swap-in-turn", 0, [lambda host: host.btrfs("raid1", ["sda", "sdb"])]),
]  # fmt: skip


def what_it_makes_of_the_host(centre):
    """The groups, without the names that differ from boot to boot, and each disk's answer."""
    centre.command("collect")
    with Home(centre.home).read() as store:
        serials = dict(store.rows("SELECT id, serial FROM disks"))
        states = raid.states(store, clock.now() + clock.SKEW)
    groups = [
        (
            (state.layer, group.level, group.state, group.tolerates, group.note),
            sorted(
                (serials.get(m.disk_id, ""), m.state, m.span, bool(m.errors)) for m in group.members
            ),
        )
        for state in states
        for group in state.groups
    ]
    answers = {serial: centre.check(serial, "ana", "--no-hold")[0] for serial in serials.values()}
    return sorted(groups), answers


@pytest.mark.parametrize(("name", "step", "make"), TWINS, ids=[twin[0] for twin in TWINS])
def test_the_stand_in_gives_the_same_groups_and_answers(name, step, make, replay, home, tmp_path):
    steps = load(RECORDINGS / f"{name}.json.xz").steps
    if step:
        replay.play(steps[0])
    replay.stage(steps[step])
    groups, answers = what_it_makes_of_the_host(replay.centre)
    assert groups and answers

    host, twin = Host(tmp_path / "host"), Centre(home.path)
    configure(home, host.array("lab"))
    for number, serial in enumerate(sorted(answers)):
        host.add(sd(number), ata(serial))
    if step:
        twin.command("collect")
    for part in make:
        part(host)
    assert what_it_makes_of_the_host(twin) == (groups, answers)
