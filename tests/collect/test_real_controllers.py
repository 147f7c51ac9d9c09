"""Real ssacli, arcconf and storcli output, beside a second and simpler reading of each file."""

import json
import re
from collections import Counter
from random import Random

import pytest

from tests.collect.layouts import shape, surveyed
from tests.collect.mutate import check_raid, damage

MASKED = re.compile(r"REDACTED|[xX]+|.*\*|")


@pytest.fixture
def files(shared):
    def files(tool):
        found = sorted((shared / "data/sources" / tool).iterdir())
        return {file.name: file.read_text() for file in found if "fragment" not in file.name}

    return files


def value(key, text):
    found = re.search(rf"(?mi)^ *{key} *: *(.*?) *$", text)
    return found[1] if found else ""


def test_ssacli_drives_have_the_bay_state_and_serial_that_are_printed(files):
    compared = 0
    for name, text in files("ssacli").items():
        expected = {}
        for part in re.split(r"(?m)^(?=\S.* in Slot )", text):
            for block in part.split("physicaldrive ")[1:]:
                key = re.search(r"in Slot (\d+)", part)[1], block.split()[0]
                if short := re.match(r"\S+ \(.*, (.*)\)", block):
                    expected.setdefault(key, (short[1], ""))
                else:
                    expected[key] = value("Status", block), value("Serial Number", block)
        drives = surveyed("ssacli", text).drives
        assert {(d.name, d.position.slot, d.state, d.identity.serial) for d in drives} == {
            (f"slot{slot}/{bay}", bay.split(":")[2], state.lower(), serial.replace("REDACTED", ""))
            for (slot, bay), (state, serial) in expected.items()
        }, name
        assert len({(d.position.enclosure, d.position.slot) for d in drives}) == len(drives)
        compared += len(drives)
    assert compared > 100


def test_ssacli_groups_have_the_levels_and_members_that_are_printed(files):
    for name, text in files("ssacli").items():
        arrays = re.split(r"(?mi)^   array:? (?=[A-Z]\b)", text)[1:]
        groups = surveyed("ssacli", text).groups
        assert len(groups) == len(arrays), name
        for group, array in zip(groups, arrays, strict=True):
            array = re.split(r"(?m)^ {0,3}\S", array[1:].partition("\n")[2])[0]
            level = re.search(r"(?:Fault Tolerance:|, RAID) ([\d+]+)", array)
            assert group.level == (f"raid{level[1].replace('+', '')}" if level else "unknown")
            bays = set(re.findall(r"physicaldrive (\S+)", array))
            assert {member.name.partition("/")[2] for member in group.members} == bays
            if "config" in name:
                assert group.state == "optimal"


def test_arcconf_drives_have_the_slot_state_and_serial_that_are_printed(files):
    compared = 0
    for name, text in files("arcconf").items():
        blocks = [block for block in text.split("Device #")[1:] if "is a Hard drive" in block]
        drives = surveyed("arcconf", text).drives
        assert len(drives) == len(blocks), name
        for drive, block in zip(drives, blocks, strict=True):
            where = re.search(r"(?:Slot|Device) (\d+)", value("Reported Location", block))
            assert where is None or drive.position.slot == where[1]
            assert drive.state == value("State", block).lower()
            serial = value("Serial number", block)
            assert MASKED.fullmatch(serial) or drive.identity.serial == serial
            assert bool(drive.warning) == ("Yes" in value(r"(?:S\.M\.A\.R\.T\.|PFA)", block))
        assert len({(d.position.enclosure, d.position.slot) for d in drives}) == len(drives)
        compared += len(drives)
    assert compared == 171


def test_arcconf_groups_have_the_members_that_are_printed(files):
    texts = files("arcconf")
    texts["three parts"] = "".join(text for name, text in texts.items() if "pyarcconf" in name)
    texts["two parts"] = texts["netdata__ld-old.txt"] + texts["netdata__pd-old.txt"]
    states = Counter()
    for name in (name for name in texts if name.endswith(("_AL.txt", "parts"))):
        found = surveyed("arcconf", texts[name])
        serials = {drive.name: drive.identity.serial for drive in found.drives}
        volumes = re.split(r"(?mi)^(?:logical|maxcache) (?:device|drive) number", texts[name])[1:]
        for group, volume in zip(found.groups, volumes, strict=True):
            lines = re.findall(r"(?m)^ .*(?:Segment|Device) \d+ +: (?:.*\))?(.*)", volume)
            printed = [re.sub(r"^x+$|Missing", "", line.strip()) for line in lines]
            members = [serials.get(member.name, "") for member in group.seated]
            # Its donor edited some serials in only one of the three files.
            edited = name == "three parts" and not set(printed) <= set(serials.values())
            assert members == printed or (edited and all(members)), name
            assert (group.state == "optimal") == (value("Status of[^:]*?", volume) == "Optimal")
            states[group.state] += 1
    assert states.keys() == {"optimal", "degraded", "rebuilding", "failed"}


@pytest.mark.parametrize(
    ("tool", "name", "expected"),
    [
        ("ssacli", "proliantutils__P822_raid50_config-detail", [("raid50", "optimal", (1, 1))]),
        ("ssacli", "netdata__P408i-a_config-detail", [("raid6", "optimal", (2,))]),
        ("ssacli", "checkraid__E200i_interim-recovery_ld-all-show", [("raid5", "degraded", ())]),
        ("arcconf", "checkraid__6405_rebuilding_AL", [("raid10", "rebuilding", (1, 1))]),
        ("arcconf", "checkraid__2025S_failed_AL", [("raid1", "degraded", (1,))]),
        ("arcconf", "checkraid__ServeRAID8k_defunct_AL", [("linear", "failed", (0,))]),
    ],
)
def test_a_real_layout_has_its_level_state_and_tolerance(files, tool, name, expected):
    assert shape(surveyed(tool, files(tool)[name + ".txt"]).groups) == expected


def test_a_mirror_group_is_half_of_an_array_and_no_pair(files):
    *_, striped = surveyed(
        "ssacli", files("ssacli")["netdata__P212_P410i_config-detail.txt"]
    ).groups
    assert (striped.level, striped.tolerates, len(striped.members)) == ("raid10", (1,), 4)


@pytest.mark.parametrize(("name", "state"), [("degraded", "degraded"), ("offline", "failed")])
def test_storclis_tables_give_the_same_in_the_json_that_the_agent_asks_for(files, name, state):
    text = files("storcli")[f"storclicheck__M5110e_{name}_show-all.txt"]
    assert surveyed("storcli", text).groups is None
    data = {"Basics": {"Serial Number": value("Serial Number", text.replace("=", ":"))}}
    for title in ("TOPOLOGY", "VD LIST", "PD LIST"):
        _, head, body, *_ = re.split(r"-{20,}\n", text.partition(f"\n{title} :")[2])
        rows = ([int(w) if w.isdigit() else w for w in line.split()] for line in body.splitlines())
        data[title] = [dict(zip(head.split()[:7], row, strict=False)) for row in rows]
    reply = {"Command Status": {"Controller": 0, "Status": "Success"}, "Response Data": data}
    groups = surveyed("storcli", json.dumps({"Controllers": [reply]})).groups
    assert shape(groups) == [("raid1", "optimal", (1,)), ("raid10", state, (1,) * 7)]
    printed = re.findall(r"24:(\d+) +\d+ +DRIVE +(\w+)", text)
    assert [(m.name, m.state == "active") for group in groups for m in group.members] == [
        (f"/c0/e24/s{slot}", word == "Onln") for slot, word in printed
    ]


def test_an_arcconf_reply_that_is_cut_short_never_shows_a_smaller_sound_group(files):
    lines = files("arcconf")["checkraid__5405_raid10_AL.txt"].splitlines()
    for end in range(len(lines)):
        for group in surveyed("arcconf", "\n".join(lines[:end])).groups or ():
            assert group.state != "optimal" or len(group.members) == 4


def test_damaged_copies_of_real_output_raise_nothing(files):
    random = Random(3)
    for text in (text for tool in ("ssacli", "arcconf") for text in files(tool).values()):
        for _ in range(3):
            check_raid(damage(random, text[:12_000]))
