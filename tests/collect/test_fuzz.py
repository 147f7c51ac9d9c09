"""Damaged input gives a named outcome or a sound reading, and never an exception."""

import contextlib
import json
from random import Random

from hypothesis import given
from hypothesis import strategies as st

from collectors.capture import read_capture
from collectors.errors import InputError
from collectors.smartctl.report import parse
from healthcheck.ingest.delivered import store_push
from tests.collect.layouts import controller, mirror
from tests.collect.mutate import check_raid, check_report, damage
from tests.collect.samples import ata, nvme, sas
from tests.collect.standin import NOON, capture

WORD = st.integers(0, 0xFFFF)


@given(WORD, WORD, WORD)
def test_packed_counters_decode_alike_from_json_and_text(high, middle, low):
    raw = high << 32 | middle << 16 | low
    rows = {
        188: ("Command_Timeout", raw, f"{high} {middle} {low}"),
        5: ("Reallocated_Sector_Ct", raw, f"{low} ({high} {middle})"),
    }
    sample = ata("A1", raw=rows)
    for report in (parse(sample.json), parse(sample.text)):
        assert report.counters["command_timeouts"] == report.counters["reallocated"] == low
        assert report.attributes["5"][0] == report.attributes["188"][0] == raw


@given(st.binary(max_size=300) | st.text(max_size=300).map(lambda t: t.encode("utf-8", "replace")))
def test_any_bytes_raise_nothing_and_are_no_capture(data):
    check_report(data)
    check_raid(data.decode("utf-8", "replace"))
    assert read_capture([data]).outcome != "ok"


def test_a_damaged_report_gives_only_possible_values():
    random = Random(1)
    for sample in (ata("A1", ssd=True), sas("S1"), sas("S1", version=7.0), nvme("N1")):
        for text in (sample.json, sample.text) * 150:
            check_report(damage(random, text).encode("utf-8", "replace"))


def test_a_report_cut_at_any_line_never_invents_a_failure_or_a_count():
    for sample in (ata("A1", raw={5: 7}), sas("S1", defects=7), nvme("N1", media_errors=7)):
        whole, lines = parse(sample.text), sample.text.splitlines()
        for end in range(len(lines)):
            part = parse("\n".join(lines[:end]))
            assert not part.verdict
            for name in part.counters.keys() - {"temperature_c"}:
                assert part.counters[name] == whole.counters[name]


def test_damaged_raid_output_and_captures_leave_a_sound_database(host, store):
    random = Random(2)
    host.add("sda", sas("S1"), slot=1)
    host.add("sdb", ata("S2"), "asleep", slot=2)
    host.md("md0", "raid10", ["sda1", "sdb1", "sdc(F)", "sdd"], notes="2 near-copies")
    host.zpool(status := mirror("sda ONLINE 0 0 0", "sdb FAULTED 0 0 0"))
    host.storcli(*(replies := controller("RAID1", [[(0, "Onln", "S1"), (1, "Failed", "S2")]])))
    for text in ((host.root / "proc/mdstat").read_text(), status, *map(json.dumps, replies)) * 200:
        check_raid(damage(random, text))
    lines = capture(host, NOON).decode().splitlines()
    for _ in range(400):
        at = random.randrange(len(lines))
        body = "\n".join([*lines[:at], damage(random, lines[at]), *lines[at + 1 :]])
        with contextlib.suppress(InputError):
            store_push(store, "tank", body.encode("utf-8", "replace"))
    assert store.value("PRAGMA integrity_check") == "ok"
    assert store.value("SELECT count(*) FROM readings")
