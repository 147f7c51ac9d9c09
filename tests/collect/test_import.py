"""Saved reports, capture files and pushes."""

import gzip
import json
import os
from dataclasses import replace

import pytest

from collectors.errors import InputError, TooLargeError
from healthcheck import clock
from healthcheck.clock import DAY, HOUR
from healthcheck.ingest.delivered import store_push
from healthcheck.store import evidence
from healthcheck.store.retention import prune
from tests.collect.samples import ata, sas, volume
from tests.collect.standin import NOON, capture


def dated(sample, at):
    return replace(sample, document=sample.document | {"local_time": {"time_t": at}}).json


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "in").mkdir()
    return tmp_path / "in"


def test_json_text_and_history_make_one_disk(folder, run, seen):
    (folder / "a.json").write_text(dated(ata("ZA1", raw={5: 2}), NOON))
    local = "Local Time is:    Thu Nov 16 00:30:00 2023 CET\nSMART support is: Av"
    text = ata("ZA1", raw={5: 3}).text.replace("SMART support is: Av", local)
    (folder / "b.txt").write_text(text, encoding="utf-16", newline="\r\n")
    (folder / "c.txt").write_text(ata("ZA1", raw={5: 4}).text)
    os.utime(folder / "c.txt", (NOON + 2 * DAY,) * 2)
    (folder / "d.csv").write_text(
        "date,serial_number,model,capacity_bytes,failure,smart_5_raw\n"
        "2023-11-01,ZA1,ST8000NM0055,8001563222016,0,1\n"
    )
    for _ in range(2):
        assert "4 readings of 1 disks" in run("import", folder, "--array", "old").stdout
    assert seen.rows("SELECT date, reallocated, array FROM daily") == [
        {"date": f"2023-11-{day}", "reallocated": count, "array": "old"}
        for day, count in (("01", 1), ("15", 3), ("17", 4))
    ]


@pytest.mark.parametrize("order", [1, -1])
def test_a_model_cut_short_by_scsi_translation_is_the_same_disk(folder, run, seen, order):
    full = ata("K1", "HGST HUS726060ALE610")
    translated = (
        sas("K1").text.replace("SEAGATE", "ATA").replace("ST12000NM0027", "HGST HUS726060AL")
    )
    for number, text in enumerate([full.text, translated, ata("K1", "Another").text][::order]):
        (folder / f"{number}.txt").write_text(text)
    run("import", folder)
    assert sorted(row["model"] for row in seen.rows("SELECT * FROM disks")) == [
        "Another",
        "HGST HUS726060ALE610",
    ]


def test_a_bad_report_is_named_and_costs_no_other(folder, run, seen):
    (folder / "good.json").write_text(ata("A1").json)
    (folder / "cut.json").write_text(ata("A2").json[:900])
    (folder / "deep.json").write_text('{"smartctl":' + "[" * 200_000 + "}")
    (folder / "future.json").write_text(dated(ata("A3"), clock.now() + 400 * DAY))
    (folder / "volume.json").write_text(volume("00aa").json)
    stderr = run("import", folder, status=3).stderr
    assert set(seen.disks) == {"A1"}
    for said in ("cut.json: unreadable", "deep.json: unreadable", "A3 is dated in the future"):
        assert said in stderr
    assert "volume.json: is a volume" in stderr


def test_evidence_stays_bounded_and_keeps_the_first_move(folder, run, seen):
    for day in range(30):
        (folder / f"{day:02}.json").write_text(dated(sas("S1", defects=day), NOON + day * DAY))
    run("import", folder)
    days = [(at - NOON) // DAY for at, _ in seen.ask(evidence.of_disk, "S1")]
    assert days == [*range(29, 20, -1), 1]


def test_a_capture_file_is_a_poll_at_its_own_time(host, folder, run, seen):
    host.add("sda", sas("S1"), slot=3)
    (folder / "node1.jsonl.gz").write_bytes(gzip.compress(capture(host, NOON, array="vault")))
    run("import", folder)
    before = [seen.rows(f"SELECT * FROM {table}") for table in ("daily", "polls", "evidence")]
    run("import", folder)
    assert [seen.rows(f"SELECT * FROM {t}") for t in ("daily", "polls", "evidence")] == before
    assert [before[0][0][name] for name in ("at", "array", "slot")] == [NOON, "vault", "3"]


def test_a_late_capture_adds_history_and_leaves_the_present(host, store, seen):
    host.add("sda", sas("OLD"), slot=3)
    late = capture(host, NOON - DAY)
    host.add("sda", sas("NEW"), slot=3)
    for body in (capture(host, NOON), late):
        store_push(store, "tank", body)
    assert set(seen.disks) == {"OLD", "NEW"}
    assert seen.locate("OLD") is None
    assert "Slot 03" in seen.locate("NEW")


def test_hosts_that_push_in_turn_must_agree_on_slots(host, store, seen):
    host.add("sda", sas("S1"), slot=3)
    store_push(store, "tank", capture(host, NOON, "left"))
    host.write("sys/class/enclosure/0:0:9:0/Slot 03/slot", "4")
    assert store_push(store, "tank", capture(host, NOON + HOUR, "right")).conflicts
    assert (seen.disks["S1"]["slot"], seen.locate("S1")) == (None, None)


def test_a_cut_off_capture_keeps_its_readings_and_proves_no_raid_state(host, store, seen):
    host.add("sda", sas("S1"))
    host.add("sdb", sas("S2"))
    host.md("md0", "raid1", ["sda", "sdb"])
    whole = capture(host, NOON)
    cut = whole[: whole.rindex(b'{"kind":"end"')]
    assert len(store_push(store, "tank", cut).disk_ids) == 2
    assert (seen.outcomes, seen.layers["md"].understood) == ({"tank": "cut off"}, False)
    for body in (whole, cut):
        store_push(store, "tank", body)
        assert (seen.outcomes, seen.layers["md"].understood) == ({"tank": "ok"}, True)
        assert all(state.understood for state in seen.layers.values())


def test_pushes_that_cannot_be_trusted_store_nothing(host, store, seen):
    host.add("sda", sas("S1"))
    first = capture(host, NOON).partition(b"\n")[0] + b"\n"
    for body, kind, message in (
        (capture(host, clock.now() + 900 * DAY), InputError, "future; set the clock on node1"),
        (capture(host, 86400), InputError, "before 2015"),
        (capture(host, NOON, array="other"), InputError, "of array 'other', not 'tank'"),
        (capture(host, NOON, "-oProxyCommand=x"), InputError, "valid host name"),
        (b"", InputError, "not one that the agent wrote"),
        (b"x" * (17 << 20), TooLargeError, "limit of 16 MiB"),
        (gzip.compress(first + b" " * (40 << 20), 1), TooLargeError, "limit of"),
    ):
        with pytest.raises(kind, match=message):
            store_push(store, "tank", body)
    assert not seen.rows("SELECT * FROM polls") and not seen.rows("SELECT * FROM disks")


def test_a_push_cannot_change_a_disk_that_another_array_holds(host, store, seen):
    now = clock.now()
    host.add("sda", ata("A1"))
    store_push(store, "vault", capture(host, now - 30))
    host.add("sda", ata("A1", passed=False))
    claim = capture(host, now - 10)
    assert "vault still reports A1" in store_push(store, "tank", claim).problems[0]
    assert (seen.disks["A1"]["array"], seen.failed) == ("vault", set())
    host.remove("sda")
    store_push(store, "vault", capture(host, now - 20))
    store_push(store, "tank", claim)
    assert (seen.disks["A1"]["array"], seen.failed) == ("tank", {"A1"})


def test_a_deeply_nested_line_costs_only_itself(host, store):
    host.add("sda", sas("S1"))
    first, rest = capture(host, NOON).split(b"\n", 1)
    summary = store_push(store, "tank", first + b'\n{"kind":' + b"[" * 10**6 + b"\n" + rest)
    assert (summary.hosts[0].outcome, len(summary.disk_ids)) == ("damaged", 1)


def test_retention_thins_past_days_and_leaves_readings(host, store, seen):
    host.add("sda", sas("S1"))
    host.md("md0", "raid1", ["sda", "sdb"])
    body = capture(host, NOON)
    times = [NOON + day * DAY + hour * HOUR for day in (0, 1, 30) for hour in (0, 6)]
    for at in times:
        store_push(store, "tank", body.replace(str(NOON).encode(), str(at).encode(), 1))
    readings = seen.rows("SELECT * FROM readings")

    def kept(table):
        return [row["at"] for row in seen.rows(f"SELECT at FROM {table} ORDER BY at")]

    prune(store, times[-1])
    assert kept("polls") == kept("raid_states") == [times[1], times[3], *times[4:]]
    prune(store, times[-1] + 500 * DAY)
    assert (kept("polls"), kept("evidence")) == ([times[-1]], [])
    assert kept("raid_states") == times[1::2]
    assert seen.rows("SELECT * FROM readings") == readings


def test_json_that_another_program_saved_again_is_read_or_named(host, folder, run, seen):
    host.add("sda", sas("S1"))
    lines = [
        json.dumps(json.loads(line), sort_keys=True) for line in capture(host, NOON).splitlines()
    ]
    (folder / "sorted.jsonl").write_text("\n".join(lines))
    (folder / "floats.json").write_text(json.dumps(json.loads(ata("A1").json, parse_int=float)))
    assert "rewrote its whole numbers" in run("import", folder, status=3).stderr
    assert (set(seen.disks), seen.outcomes) == ({"S1"}, {"node1": "ok"})
