"""A controller's volumes: bad blocks in them, and those that are one disk each."""

import json
from dataclasses import replace

import pytest

from tests.collect.layouts import behind, controller, megaraid, reply, smart_array
from tests.collect.samples import sas, volume
from tests.collect.standin import sd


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
