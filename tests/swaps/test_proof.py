"""`safe` needs proof from the latest attempt, and has no conditions."""

import json

import pytest

from collectors.errors import InputError
from healthcheck.ingest import transports
from healthcheck.ingest.delivered import store_push
from tests.collect.layouts import controller
from tests.collect.samples import ata, not_ready, sas
from tests.collect.standin import Host, capture
from tests.swaps.rack import DAY, HOUR, MINUTE


def test_a_mirrors_good_half_stays_while_the_other_has_checksum_errors(rack):
    rack.fit("AB")
    rack.zfs("mirror", "AB", B="ONLINE 0 0 3.2K")
    rack.poll()
    answer, said = rack.check("A", "--no-hold")
    assert (answer, "RAID checksum errors" in said) == ("wait", True)
    assert rack.work() == {"B": ("at_risk", "safe")}


def test_a_few_layer_errors_ask_for_a_look_and_still_count_against_the_partner(rack):
    rack.fit("AB")
    rack.zfs("mirror", "AB", B="ONLINE 0 0 33")
    rack.poll()
    assert (rack.work(), rack.findings(), rack.answer("A")) == ({}, [("errors", "B")], "wait")


def test_checksum_errors_on_both_halves_blame_neither_disk(rack):
    rack.fit("AB")
    rack.zfs("mirror", "AB", A="ONLINE 0 0 900", B="ONLINE 0 0 900")
    rack.poll()
    assert (rack.work(), rack.findings()) == ({}, [("errors", "A"), ("errors", "B")])


def test_a_degraded_leaf_is_listed_and_is_the_one_that_may_go(rack):
    rack.fit("AB")
    rack.zfs("mirror", "AB", "DEGRADED", B="DEGRADED 0 0 57 too many errors")
    rack.poll()
    assert (rack.work(), rack.answer("A")) == ({"B": ("at_risk", "safe")}, "wait")


def test_nothing_leaves_a_pool_that_has_data_errors(rack):
    rack.fit("ABCD")
    rack.zfs("raidz2", "ABCD")
    status = (rack.host.root / "zpool-status").read_text()
    rack.host.zpool(status.replace("errors: none", "errors: 3 data errors, use '-v' for a list"))
    rack.poll()
    assert (rack.answer("A"), rack.report().tone) == ("wait", "alert")


def test_a_partner_with_md_bad_blocks_counts_as_lost(raid5):
    raid5.host.write("sys/block/md0/md/dev-sdb1/bad_blocks", "4096 8\n")
    assert raid5.answer("A") == "wait"


def test_a_partner_whose_controller_predicts_its_failure_is_listed_and_counts_as_lost(rack):
    for slot, serial in enumerate(("DISKAAAA", "DISKBBBB")):
        rack.host.member(slot + 10, sas(serial))
    drives = [[(0, "Onln", "DISKAAAA"), (1, "Onln", "DISKBBBB")]]
    health = {1: {"Predictive Failure Count": 1, "Media Error Count": 94}}
    rack.host.storcli(*controller("RAID1", drives, health=health))
    rack.poll()
    assert (rack.work(), rack.answer("DISKAAAA")) == ({"DISKBBBB": ("at_risk", "safe")}, "wait")


def test_a_partner_that_gives_its_name_and_then_not_ready_is_lost_and_is_work(rack):
    for node, serial in (("sda", "A"), ("sdb", "B")):
        rack.host.add(node, sas(serial))
    rack.md("raid1", "A B")
    rack.poll()
    rack.host.add("sdb", not_ready("B"))
    assert rack.answer("A") == "wait"
    rack.poll(after=DAY)
    assert (rack.work(), rack.findings()) == ({"B": ("failed", "safe")}, [])


@pytest.mark.parametrize("content", ["zfs_member", "LVM2_member", "crypto_LUKS", "ext4"])
def test_the_only_copy_of_something_on_another_partition_keeps_a_disk_in(raid5, content):
    raid5.host.label("sda2", content, "old")
    assert (raid5.answer("A") != "safe", raid5.answer("B")) == (True, "safe")


def test_a_disk_of_a_layer_that_is_not_read_is_not_said_to_lack_redundancy(rack):
    rack.fit("A")
    rack.host.label("sda", "oracleasm")
    rack.poll()
    answer, said = rack.check("A")
    assert (answer, "is not read" in said, "no redundancy" in said) == ("unchecked", True, False)


def test_one_heads_idle_spare_is_not_cleared_while_another_head_needs_it(rack, tmp_path):
    other = Host(tmp_path / "other")
    rack.configure(other.array("vault"))
    for host in (rack.host, other):
        rack.fit("ABCD", host)
    rack.zfs("mirror", "AB", spares="C")
    other.zpool("no pools available\n")
    rack.poll()
    rack.zfs("mirror", "CD", "DEGRADED", host=other, D="FAULTED 9 9 0 too many errors")
    assert rack.answer("C") == "wait"


def test_a_head_that_only_pushes_must_have_spoken_lately_though_it_used_nothing(rack, tmp_path):
    other = Host(tmp_path / "other")
    rack.configure(other.array("vault", transport="push"))
    for host in (rack.host, other):
        rack.fit("ABCD", host)
    rack.zfs("mirror", "AB", spares="C")
    other.zpool("no pools available\n")
    (tmp_path / "vault.jsonl").write_bytes(capture(other, rack.now, "node2", array="vault"))
    rack.run("import", tmp_path / "vault.jsonl")
    rack.poll()
    assert rack.answer("C") == "safe"
    rack.now += 3 * HOUR
    answer, printed = rack.check("C")
    assert answer == "unchecked" and "node2" in printed


@pytest.mark.parametrize("step", [5 * MINUTE, 3 * HOUR])
def test_a_clock_that_steps_back_does_not_bring_an_older_state_back(raid5, step):
    raid5.poll(after=4 * HOUR)
    raid5.now -= step
    raid5.md("raid5", "A B C D", seats="UUU_")
    assert raid5.answer("A") == "wait"
    assert [e.state for e in raid5.report().exposures] == ["rebuilding"]
    raid5.now += step + MINUTE
    assert [e.state for e in raid5.report().exposures] == ["rebuilding"]


@pytest.fixture
def pushed(rack):
    rack.configure(transport="push")
    rack.fit("ABC")
    rack.md("raid5", "A B C")
    rack.deliver()
    assert rack.answer("A") == "safe"
    return rack


def test_a_host_whose_clock_is_corrected_is_believed_again_only_once_it_has_caught_up(pushed):
    pushed.deliver(dated=5 * MINUTE)
    pushed.md("raid5", "A B C", seats="UU_")
    pushed.deliver()
    assert (pushed.answer("A"), pushed.report().tone) == ("unchecked", "stale")
    pushed.md("raid5", "A B C")
    pushed.deliver(after=10 * MINUTE)
    assert pushed.answer("A") == "safe"


def test_a_file_from_last_week_changes_nothing_now(pushed):
    pushed.md("raid5", "A B C(F)")
    pushed.deliver(dated=-7 * DAY)
    assert (pushed.answer("A"), pushed.report().tone, pushed.failed()) == ("safe", "calm", "")


def test_a_push_that_is_refused_withdraws_the_safe_before_it(pushed):
    with pushed.home.write() as store, pytest.raises(InputError, match="in the future"):
        store_push(store, "tank", capture(pushed.host, pushed.now + HOUR))
    assert (pushed.answer("A"), pushed.report().tone) == ("unchecked", "stale")
    pushed.deliver()
    assert pushed.answer("A") == "safe"


def test_a_capture_of_the_released_agent_imports_and_asks_for_an_update(pushed):
    def as_released(text):
        first, rest = text.split(b"\n", 1)
        kept = ("healthcheck_capture", "host", "array", "at")
        return json.dumps({key: json.loads(first)[key] for key in kept}).encode() + b"\n" + rest

    assert pushed.deliver(edit=as_released).exit_code == 0
    answer, said = pushed.check("A")
    assert (answer, "update the agent" in said) == ("unchecked", True)


def test_a_host_that_stops_answering_takes_its_safe_with_it_at_once(raid5):
    raid5.fit("A", passed=False)
    raid5.poll()
    assert raid5.work() == {"A": ("failed", "safe")}
    raid5.host.smartctl.unlink()
    raid5.poll()
    assert raid5.work() == {"A": ("failed", "unchecked")}


def test_the_groups_are_read_again_if_another_host_kept_the_answer_waiting(raid5, monkeypatch):
    real = transports.store_captures

    def slowly(store, array, captures):
        monkeypatch.setattr(transports, "store_captures", real)
        raid5.now += 30
        raid5.md("raid5", "A B C D(F)")
        return real(store, array, captures)

    monkeypatch.setattr(transports, "store_captures", slowly)
    assert raid5.answer("A") == "wait"


def test_an_unreadable_disk_that_was_moved_is_shown_and_lit_in_its_new_bay(raid5):
    (raid5.host.sysfs / "class/enclosure/0:0:9:0/Slot 00/device").unlink()
    raid5.host.add("sda", ata("A"), "broken", slot=7)
    said = raid5.check("A")[1]
    assert ("slot 7" in said, "Slot 07/locate" in said, "slot 0" in said) == (True, True, False)


def test_a_pulled_disk_is_not_advised_at_a_bay_that_only_the_inventory_knows(rack):
    rack.fit("ABC", slots=False)
    (rack.folder / "bays.csv").write_text("serial,array,slot\nA,tank,1\nB,tank,2\nC,tank,3\n")
    rack.run("inventory", rack.folder / "bays.csv")
    rack.md("raid5", "A B C")
    rack.poll()
    rack.md("raid5", "A(F) B C")
    rack.poll()
    assert rack.work() == {"A": ("failed", "safe")}
    rack.pull("A")
    rack.fit("N", slots=False)
    rack.poll()
    assert rack.work() == {"A": ("failed", "unchecked")}
    assert "only the inventory" in rack.report().work[0].location.conflict


def test_safe_has_no_condition_even_where_the_group_has_a_spare(rack):
    rack.fit("ABC")
    rack.md("raid1", "A B C(S)")
    rack.poll()
    answer, said = rack.check("A")
    assert (answer, "copy" in said.lower(), "first" in said) == ("safe", False, False)


def test_nobody_is_told_to_copy_onto_a_spare_that_is_due_to_go(rack):
    rack.fit("AB", raw={197: 8})
    rack.fit("C")
    rack.md("raid1", "A B C(S)")
    rack.poll()
    assert "Copy it to the group's spare" in rack.check("A")[1]
    rack.fit("C", passed=False)
    assert "Copy it to a new disk" in rack.check("A")[1]
    assert rack.work()["C"] == ("failed", "safe")


def test_a_check_reads_only_the_disks_of_its_groups_and_follows_them_if_they_changed(rack):
    def asked(serial):
        rack.host.write("calls", "")
        return rack.answer(serial), {words[-1][-1].upper() for words in rack.host.calls}

    rack.fit("ABCDE")
    rack.md("raid1", "A B")
    rack.poll()
    assert (asked("A"), rack.report().tone) == (("safe", {*"AB"}), "calm")
    rack.md("raid1", "A C")
    rack.fit("C", raw={197: 8})
    rack.pull("E")
    assert (asked("A"), rack.failed()) == (("wait", {*"ABC"}), "E")
