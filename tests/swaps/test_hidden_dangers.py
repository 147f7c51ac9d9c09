"""Data and damage that a layer's plain state does not show, and alarms that it seems to raise."""

import json
from dataclasses import replace

import pytest

from tests.collect.layouts import behind, controller, smart_array
from tests.collect.samples import not_ready, sas, volume
from tests.collect.standin import sd

MIB = 2048
LINUX, PLAIN_CRYPT = "0fc63daf-8483-4772-8e79-3d69d8477de4", "7ffec5c9-2d00-49b7-8941-3ea10a5586b7"
BIOS_BOOT = "21686148-6449-6e6f-744e-656564454649"
BTRFS = "e46a775e-1baa-456c-b9c0-4dbb7f88de18"


def bare_partition(host, purpose=LINUX, sectors_written=0):
    host.label("sda2", "", purpose=purpose)
    host.write("sys/block/sda/sda2/size", str(9000 * MIB))
    host.write("sys/block/sda/sda2/stat", f"90 0 4200 11 7 0 {sectors_written} 3 0 20 14")


@pytest.mark.parametrize(
    ("purpose", "written", "answer"),
    [
        (LINUX, 0, "safe"),
        (LINUX, 10 * MIB, "safe"),
        (BIOS_BOOT, 100 * MIB, "safe"),
        (LINUX, 100 * MIB, "unchecked"),
        (PLAIN_CRYPT, 0, "unchecked"),
    ],
)
def test_a_partition_with_no_signature_counts_if_it_shows_use(raid5, purpose, written, answer):
    bare_partition(raid5.host, purpose, written)
    assert (raid5.answer("A"), raid5.answer("B")) == (answer, "safe")


def test_a_dropped_members_old_writes_do_not_count_but_an_open_partition_does(raid5):
    bare_partition(raid5.host, sectors_written=100 * MIB)
    raid5.md("raid5", "A(F) B C D")
    assert raid5.answer("A") == "safe"
    raid5.host.link("proc/812/fd/9", "dev/sda2")
    answer, said = raid5.check("A")
    assert (answer, "sda2, that a program is using" in said) == ("unchecked", True)


def scrub(host, started, **changes):
    fields = {"uncorrectable_errors": 0, "t_start": started, "canceled": 0, "finished": 1} | changes
    record = "|".join(f"{name}:{value}" for name, value in fields.items())
    lines = "".join(f"{BTRFS}:{device}|{record}\n" for device in (1, 2))
    host.write(f"var/lib/btrfs/scrub.status.{BTRFS}", "scrub status:1\n" + lines)


@pytest.fixture
def without_b(rack):
    """A btrfs mirror of A and B, which was scrubbed and has since lost B."""
    rack.fit("AB")
    rack.host.btrfs("raid1", ["sda", "sdb"])
    scrub(rack.host, 1000)
    rack.poll()
    rack.pull("B")
    rack.host.btrfs("raid1", ["sda", "sdb MISSING"])
    rack.poll()
    return rack


def test_a_btrfs_disk_that_was_away_is_no_copy_until_a_whole_scrub(without_b):
    rack = without_b
    rack.fit("B")
    rack.host.btrfs("raid1", ["sda", "sdb"])
    answer, said = rack.check("A")
    assert (answer, "B missed writes" in said, rack.answer("B")) == ("wait", True, "safe")
    for flaw in ({"finished": 0}, {"canceled": 1}, {"uncorrectable_errors": 2}, {"csum_errors": 9}):
        scrub(rack.host, 2000, **flaw)
        assert rack.answer("A") == "wait"
    scrub(rack.host, 3000, csum_errors=9, corrected_errors=9)
    assert rack.answer("A") == "safe"
    assert not rack.report().exposures


def test_a_poll_while_btrfs_is_unmounted_does_not_forget_who_was_away(without_b):
    rack = without_b
    (rack.host.sysfs / "fs").rename(rack.folder / "unmounted")
    rack.fit("B")
    rack.poll()
    rack.host.btrfs("raid1", ["sda", "sdb"])
    assert rack.answer("A") == "wait"


def test_a_new_btrfs_disk_needs_no_scrub(without_b):
    without_b.renew("B", "N")
    without_b.host.btrfs("raid1", ["sda", "sdb"])
    assert without_b.answer("A") == "safe"


def reply(data, status="Success"):
    outcome = {"Controller": 0, "Status": status}
    return json.dumps({"Controllers": [{"Command Status": outcome, "Response Data": data}]})


def megaraid(host, replies, tool="storcli64", shown=None, bad_blocks=""):
    whole, drives = replies
    answers = {"/call show *": json.dumps(whole), "/call/eall/sall *": json.dumps(drives)}
    host.tool(tool, answers | {"/call/vall show all *": reply(shown), "* bbmt *": bad_blocks})


def mirror_of_a_and_b(host):
    for slot, serial in enumerate("AB"):
        host.member(10 + slot, sas(serial))
    replies = controller("RAID1", [[(0, "Onln", "A"), (1, "Onln", "B")]])
    replies[0]["Controllers"][0]["Response Data"]["VD LIST"] = [{"DG/VD": "0/7", "State": "Optl"}]
    return replies


@pytest.mark.parametrize(
    ("bad_blocks", "answer"),
    [
        (reply([{"VD": 7, "Corrected entries": 5, "Un-Corrected entries": 0}]), "safe"),
        (reply([{"VD": 8, "Corrected entries": 0, "Un-Corrected entries": 3}]), "safe"),
        (reply(None, "Failure"), "safe"),
        (reply([{"VD": 7, "Corrected entries": 0, "Un-Corrected entries": 3}]), "wait"),
    ],
    ids=["corrected", "another volume", "not supported", "punctured"],
)
def test_a_punctured_megaraid_volume_gives_up_no_disk(rack, bad_blocks, answer):
    megaraid(rack.host, mirror_of_a_and_b(rack.host), bad_blocks=bad_blocks)
    rack.poll()
    assert rack.answer("A") == answer


def test_storcli2_tells_of_bad_blocks_among_a_volumes_properties(rack, shared):
    real = json.loads((shared / "data/raid/raidmgmt__storcli2_show_v1.json").read_text())
    shown = real["Controllers"][0]["Response Data"]
    [virtual] = shown["Virtual Drives"]
    virtual["VD Info"]["DG/VD"] = "0/7"
    for said, answer in (("No", "safe"), ("Yes", "wait")):
        virtual["VD Properties"]["Bad Block Exists"] = said
        megaraid(rack.host, mirror_of_a_and_b(rack.host), "storcli2", shown)
        rack.poll()
        assert rack.answer("A") == answer


def wwn(slot):
    return f"600062b212da5d402bd3b48eda2832e{slot}"


def each_its_own_volume(host, states=("Onln", "Onln"), known=True, bad_blocks="", serials="AB"):
    """A and B as the RAID 0 volumes sda and sdb. A volume whose drive has failed is offline."""
    drives = [(slot, states[slot], serial) for slot, serial in enumerate(serials)]
    replies = controller("RAID0", [drives])
    data = replies[0]["Controllers"][0]["Response Data"]
    summary, *seats = data["TOPOLOGY"]
    data |= {"TOPOLOGY": [], "VD LIST": []}
    for (slot, state, serial), seat in zip(drives, seats, strict=True):
        whole = {"DG": slot, "State": "Optl" if state == "Onln" else "OfLn"}
        data["TOPOLOGY"] += [summary | whole, seat | {"DG": slot}]
        data["VD LIST"].append({"DG/VD": f"{slot}/{slot}"} | whole)
        if state == "Onln":
            host.member(10 + slot, sas(serial))
            host.add(sd(slot), replace(volume(f"V{slot}"), wwn=wwn(slot)))
    shown = {f"VD{slot} Properties": {"SCSI NAA Id": wwn(slot)} for slot in (0, 1) if known}
    megaraid(host, replies, shown=shown, bad_blocks=bad_blocks)


@pytest.fixture
def mirrored_volumes(rack):
    each_its_own_volume(rack.host)
    rack.md("raid1", "A B")
    rack.poll()
    return rack


def test_a_disk_that_is_its_own_volume_is_judged_by_what_the_host_keeps_on_it(mirrored_volumes):
    rack = mirrored_volumes
    assert (rack.answer("A"), rack.answer("B")) == ("safe", "safe")
    rack.host.label("sda2", "ext4")
    assert (rack.answer("A"), rack.answer("B")) == ("wait", "safe")
    each_its_own_volume(rack.host, bad_blocks=reply([{"VD": 0, "Un-Corrected entries": 1}]))
    assert rack.answer("B") == "wait"


def test_its_death_exposes_only_the_hosts_group_and_it_can_be_pulled(mirrored_volumes):
    rack = mirrored_volumes
    rack.md("raid1", "A(F) B")
    rack.pull("A")
    (rack.host.root / "disks/0.10.txt").unlink()
    each_its_own_volume(rack.host, ("Failed", "Onln"))
    rack.poll()
    assert [exposure.view.group.name for exposure in rack.report().exposures] == ["md0"]
    assert (rack.work(), rack.answer("B")) == ({"A": ("failed", "safe")}, "wait")


def test_its_swap_ends_when_the_hosts_group_is_whole(mirrored_volumes):
    rack = mirrored_volumes
    assert "Make it a RAID 0 volume" in rack.check("A")[1]
    rack.md("raid1", "A(F) B")
    each_its_own_volume(rack.host, ("Msng", "Onln"))
    rack.pull("A")
    (rack.host.root / "disks/0.10.txt").unlink()
    rack.poll()
    each_its_own_volume(rack.host, serials="NB")
    rack.md("raid1", "A B")
    rack.poll()
    assert (rack.answer("B"), rack.failed(), rack.findings()) == ("safe", "", [])


def test_a_volume_that_is_not_found_on_the_host_is_neither_safe_nor_said_to_be_bare(rack):
    each_its_own_volume(rack.host, known=False)
    rack.md("raid1", "A B")
    rack.poll()
    answer, said = rack.check("A")
    assert (answer, "no redundancy" in said) == ("unchecked", False)


def test_an_hpe_volume_is_found_by_its_unique_identifier(rack):
    rack.host.add("sda", replace(volume("V0", "HP", "LOGICAL VOLUME"), wwn=wwn(0)))
    behind(rack.host, "hpsa", "A")
    notes = f"         Unique Identifier: {wwn(0).upper()}"
    rack.host.tool("ssacli", {"*": smart_array("0", {1: ("OK", "A")}, notes=notes)})
    rack.fit("B")
    rack.md("raid1", "A B")
    rack.poll()
    assert (rack.answer("A"), rack.answer("B")) == ("safe", "safe")


@pytest.mark.parametrize(("qualifier", "failed"), [(2, ""), (3, "A")])
def test_a_sas_disk_that_was_stopped_has_not_failed(rack, qualifier, failed):
    rack.host.add("sda", sas("A"))
    rack.fit("B")
    rack.poll()
    refusal = not_ready("A")
    trace = (
        f" [test unit ready: 00 00 00 00 00 00 ]\n  status=2: sense_key=2 asc=4 ascq={qualifier}\n"
    )
    rack.host.answer("sda", replace(refusal, text=trace + refusal.text))
    rack.poll()
    assert rack.failed() == failed


def test_a_spare_that_its_controller_has_spun_down_has_not_failed(rack):
    rack.host.member(12, sas("C"))
    replies = controller("RAID0", [], others=[(2, "UGood", "C")])
    megaraid(rack.host, replies)
    rack.poll()
    replies[1]["Controllers"][0]["Response Data"]["Drive /c0/e252/s2"][0]["Sp"] = "D"
    megaraid(rack.host, replies)
    rack.host.member(12, not_ready("C"))
    rack.poll()
    assert rack.failed() == ""
