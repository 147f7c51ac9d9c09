"""Disks behind HPE and Microchip controllers, and drives that only a controller can see."""

import re

import pytest

from tests.collect.layouts import behind, controller, smart_array, smart_raid
from tests.collect.samples import sas

SOUND = {1: ("OK", "A"), 2: ("OK", "B"), 3: ("OK", "C"), 4: ("OK", "D", "Spare")}
DOCTOR = ("doctor", "--skip", "pdf", "--skip", "mail")


def hpe(rack, changes=(), **more):
    rack.host.tool("ssacli", {"*": smart_array("5", SOUND | dict(changes), **more)})


@pytest.fixture
def array(rack):
    behind(rack.host, "hpsa", "C A D B")
    hpe(rack)
    assert rack.poll().exit_code == 0
    return rack


@pytest.mark.parametrize("driver", ["hpsa", "smartpqi", "aacraid"])
def test_disks_are_found_with_no_list_and_no_tool(rack, driver):
    behind(rack.host, driver, "- - A " + "- " * 15 + "B")
    behind(rack.host, driver, "", "sdb")
    behind(rack.host, driver, "C", "sdc", number=1)
    assert rack.poll().exit_code == 0
    assert set(rack.disks()) == {"A", "B", "C"}
    assert not [call for call in rack.host.calls if call[-1] == "/dev/sdb" and "," in call[2]]
    assert "arcconf" in rack.run(*DOCTOR).stdout.partition("slots and groups")[2]


def test_a_disk_has_the_bay_of_its_serial_and_the_command_for_its_led(array):
    answer, said = array.check("B")
    assert (answer, "CARD01:1I:1, slot 2" in said) == ("safe", True)
    assert "ssacli ctrl slot=2 pd 1I:1:2 modify led=on" in said


def test_a_predicted_failure_is_work_and_counts_against_its_partners(array):
    hpe(array, {2: ("Predictive Failure", "B")})
    array.poll()
    assert [answer for _, answer in array.work().values()] == ["safe"]
    assert (list(array.work()), array.answer("A")) == (["B"], "wait")


@pytest.mark.parametrize(
    ("changes", "more", "answer"),
    [
        ({}, {"status": "Recovering, 5% complete"}, "wait"),
        ({}, {"status": "Ready for Rebuild"}, "wait"),
        ({}, {"status": "Erasing"}, "unchecked"),
        ({}, {"notes": "Warning: Unrecoverable Media Errors Detected on Drives"}, "wait"),
        ({}, {"notes": "         Parity Initialization Status: Initialization Failed"}, "wait"),
        ({2: ("Failed", "B")}, {}, "wait"),
        ({2: ("Erase In Progress", "B")}, {}, "unchecked"),
        ({4: ("Rebuilding", "D", "Spare")}, {}, "wait"),
    ],
)
def test_only_a_sound_array_gives_up_a_disk(array, changes, more, answer):
    hpe(array, changes, **more)
    assert array.answer("A") == answer


def test_a_failed_drive_that_lost_its_serial_is_the_disk_that_was_in_its_bay(array):
    (array.host.root / "disks/sda.3.txt").unlink()
    hpe(array, {2: ("Failed", "")}, status="Interim Recovery Mode")
    array.poll()
    assert array.work() == {"B": ("failed", "safe")}


@pytest.mark.parametrize("state", ["Failed", "Predictive Failure"])
def test_a_drive_that_never_gave_a_serial_is_work_by_its_slot(rack, state):
    behind(rack.host, "hpsa", "A C D")
    hpe(rack, {2: (state, "")})
    for _ in range(2):
        rack.poll()
    [serial] = rack.work()
    assert (serial, rack.disks()[serial]["slot"]) == ("UNKNOWN-tank-CARD01-1I-1-slot-2", "2")


def test_a_controllers_word_does_not_cover_for_a_disk_that_smartctl_has_lost(array):
    (array.host.root / "disks/sda.3.txt").unlink()
    for _ in range(2):
        assert array.poll().exit_code == 3
    assert (array.answer("A"), array.failed()) == ("wait", "")


@pytest.mark.parametrize(
    ("spelling", "answer"), [("ZC11AAAA0000C8231ABC", "safe"), ("SOMETHING-ELSE", "wait")]
)
def test_a_serial_that_the_controller_spells_its_own_way_is_never_a_second_disk(
    rack, spelling, answer
):
    behind(rack.host, "hpsa", "A ZC11AAAA C D")
    hpe(rack, {2: ("OK", spelling)})
    rack.poll()
    assert (set(rack.disks()), rack.answer("A")) == ({"A", "ZC11AAAA", "C", "D"}, answer)


def test_microchip_drives_have_slots_spares_and_leds(rack):
    behind(rack.host, "aacraid", "- " * 8 + "A B C")
    drives = [("Online", "A", 0), ("Online", "B", 0), ("Hot Spare", "C", 0)]
    rack.host.tool("arcconf", {"getconfig 1 AL": smart_raid("1", drives)})
    rack.poll()
    assert "idle spare" in rack.check("C", "--no-hold")[1]
    answer, said = rack.check("B")
    assert (answer, "CARD02:e0, slot 1" in said) == ("safe", True)
    assert "arcconf identify 1 device 0 9" in said


class TestOnlyTheControllerSeesThem:
    def megaraid(self, rack, **health):
        drives = [(slot, "Onln", f"SERIAL0{slot}") for slot in range(3)]
        rack.host.storcli(*controller("RAID5", [drives], health={1: health}))

    def test_they_are_disks_that_can_be_cleared(self, rack):
        self.megaraid(rack)
        assert rack.poll().exit_code == 0
        assert [disk["slot"] for disk in rack.disks().values()] == ["0", "1", "2"]
        assert (rack.work(), rack.answer("SERIAL00")) == ({}, "safe")
        assert "smartctl does not reach 3 drives" in rack.run(*DOCTOR).stdout

    def test_one_that_predicts_its_failure_is_work(self, rack):
        self.megaraid(rack, **{"Predictive Failure Count": 1})
        rack.poll()
        assert (rack.work(), rack.answer("SERIAL00")) == ({"SERIAL01": ("failed", "safe")}, "wait")

    def test_real_output_of_a_9600_gives_24_disks(self, rack, shared):
        real = shared / "data/raid"
        answers = {"/call show *": "storcli2_c0", "/call/eall/sall *": "storcli2_show_all"}
        texts = {
            ask: (real / f"raidmgmt__{name}.json").read_text() for ask, name in answers.items()
        }
        rack.host.tool("storcli2", texts)
        assert rack.poll().exit_code == 0
        serials = re.findall(r'"Serial Number" : "(\w+) *"', texts["/call/eall/sall *"])
        assert (set(rack.disks()), len(serials), rack.work()) == (set(serials), 24, {})

    def test_they_have_not_died_when_the_tool_fails(self, rack):
        self.megaraid(rack)
        rack.poll()
        rack.host.storcli({}, {})
        assert [rack.poll().exit_code for _ in range(2)] == [3, 3]
        assert (rack.failed(), rack.work(), rack.answer("SERIAL00")) == ("", {}, "unchecked")
        self.megaraid(rack)
        assert rack.answer("SERIAL00") == "safe"

    def test_one_that_smartctl_comes_to_read_stays_one_disk(self, rack):
        self.megaraid(rack)
        rack.poll()
        rack.host.member(11, sas("SERIAL010000C8231ABC"))
        rack.poll()
        assert set(rack.disks()) == {"SERIAL00", "SERIAL010000C8231ABC", "SERIAL02"}
