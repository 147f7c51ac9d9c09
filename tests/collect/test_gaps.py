"""What a poll cannot see or cannot vouch for is said, with the remedy."""

import json

from collectors import agent
from tests.collect.layouts import controller
from tests.collect.samples import ata, nvme, sas, volume
from tests.collect.standin import NOON, capture, configure

DOCTOR = ("doctor", "--skip", "pdf", "--skip", "mail")
HPE = volume("PDNLH0", "HPE", "LOGICAL VOLUME", claims_health=True)


def outcomes(seen):
    return {address: outcome for address, (outcome, _) in seen.probes.items()}


def test_only_a_local_controllers_volumes_hide_disks(host, run, seen):
    local = [
        "HP LOGICAL VOLUME",
        "Adaptec data",
        "DELL PERC H730P",
        "AVAGO MR9361-8i",
        "ATA DELLBOSS VD",
    ]
    other = [
        "NETAPP LUN C-Mode",
        "DGC RAID 5",
        "HP MSA 2050 SAN",
        "VMware Virtual disk",
        "LSI INF-01-00",
    ]
    for letter, name in zip("abcdefghij", local + other, strict=True):
        host.add(f"sd{letter}", volume(f"V{letter}", *name.split(" ", 1)))
    host.adapter("sdh", 1, "hpsa")
    host.add("sdk", volume("Vk", "MSCC", "scratch"))
    host.adapter("sdk", 2, "smartpqi")
    run("collect", status=3)
    assert list(outcomes(seen).values()) == ["hidden"] * 5 + ["volume"] * 5 + ["hidden"]


def test_a_hidden_volume_is_a_gap_until_its_disks_are_configured_or_excluded(host, home, run, seen):
    host.add("sda", HPE)
    host.add("sdb", sas("BOOT"))
    host.answer("sda.20", sas("S1"))
    remedy = 'add "/dev/sda -d cciss,[0-23]" to `devices`'
    assert remedy in run("collect", status=3).stderr
    assert remedy in run(*DOCTOR, status=1).stdout
    for settings, expected in (
        ({"devices": ["/dev/sda -d cciss,[0-23]"]}, {"/dev/sda": "volume"}),
        ({"exclude": ["/dev/sda"]}, {}),
    ):
        configure(home, host.array("tank", **settings))
        run("collect")
        run(*DOCTOR)
        assert outcomes(seen) == expected
    configure(home, host.array("tank", devices=["/dev/sda -d cciss,[8-9]"]))
    run("collect", status=3)
    assert outcomes(seen) == {"/dev/sda": "hidden"}


def test_disks_behind_one_controller_do_not_vouch_for_another(host, run, seen):
    for number, name in enumerate(("sda", "sdb")):
        host.add(name, volume(name))
        host.adapter(name, number, "megaraid_sas")
    host.member(10, sas("S1"))
    assert "install storcli" in run("collect", status=3).stderr
    assert outcomes(seen) == {"/dev/sda": "volume", "/dev/sdb": "hidden"}
    host.storcli(*controller("RAID0", [[(0, "Onln", "S1")]]))
    run("collect")


def test_a_capture_from_the_first_agent_is_stored_and_marked(host, home, tmp_path, run, seen):
    host.add("sda", sas("S1"), slot=2)
    host.md("md0", "raid1", ["sda1", "sdb1"])
    (tmp_path / "new").write_bytes(new := capture(host, NOON + 60))
    start, topology, disk, layer, _, end = map(json.loads, new.splitlines())
    del start["revision"], topology["used_as"], disk["nameplate"], layer["files"]
    old = (start | {"at": NOON}, topology, disk, layer, end)
    (tmp_path / "old").write_bytes(b"".join(map(agent.line_of, old)))
    run("import", tmp_path / "old")
    assert (seen.disks["S1"]["slot"], seen.members("md")[0]) == ("2", ("S1", "active"))
    run("import", tmp_path / "new")
    assert [poll["outdated"] for poll in seen.rows("SELECT * FROM polls ORDER BY at")] == [1, 0]
    assert "update the agent" not in run(*DOCTOR).stdout
    installed = host.program("agent", f"#!/bin/sh\ncat '{tmp_path}/old'\n")
    configure(home, host.array("tank", agent=str(installed), sudo=False))
    assert "update the agent" in run(*DOCTOR).stdout


def test_doctor_fails_on_a_layer_that_cannot_be_read(host, run):
    host.add("sda", sas("S1"))
    host.zpool("permission denied", 1)
    assert "its zfs state could not be read" in run(*DOCTOR, status=1).stdout


def test_only_disks_that_may_be_sata_are_asked_for_statistics_and_none_is_woken(host, run):
    for name, sample in (("sda", ata("A1")), ("sdb", sas("S1")), ("nvme0", nvme("N1"))):
        host.add(name, sample)
    host.member(10, ata("A2"))
    host.add("sdc", ata("USB"))
    host.adapter("sdc", "9/usb1", "usb-storage")
    run("collect")
    asked = [call for call in host.calls if "devstat" in call]
    assert sorted(call[-1] for call in asked) == ["/dev/bus/0", "/dev/sda"]
    assert all("standby,3" in call for call in asked)


def test_doctor_says_what_it_found_what_it_cannot_see_and_what_to_install(host, run):
    for number, name in enumerate(("sda", "sdb", "sdc", "sdd")):
        host.add(name, sas(f"S{number}"), slot=number or None)
    host.md("md0", "raid1", ["sda1", "sdb1"])
    host.label("sdc", "ceph_bluestore")
    host.label("sdd", "drbd")
    said = run(*DOCTOR).stdout
    for line in (
        "4 read; RAID: md (1 group)",
        "no slot is known for 1 disk",
        "Ceph uses 1 disk, and is not read: install the ceph command and a key for it",
        "DRBD uses 1 disk, and is not read: ask its own tools",
    ):
        assert line in said
