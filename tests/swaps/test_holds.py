"""A `safe` holds its groups until the swap is seen, released, or plainly not happening."""

import subprocess

import pytest

from healthcheck import clock
from tests.collect.standin import Host
from tests.processes import command
from tests.swaps.rack import HOUR, MINUTE, Rack


def test_a_second_disk_of_the_group_waits_and_is_told_who_holds_it(raid5):
    assert raid5.check("A")[0] == "safe"
    answer, said = raid5.check("B", by="bob")
    assert answer == "wait"
    assert "ann has held its group since 2026-03-02 08:02 UTC, to swap A" in said
    assert raid5.check("B")[0] == "wait"


def test_the_holder_may_ask_again_and_nobody_else_may_take_the_disk(raid5):
    raid5.check("A")
    assert [raid5.check("A", by=who)[0] for who in ("ann", "bob")] == ["safe", "wait"]


def test_looking_holds_nothing_and_a_release_ends_a_hold(raid5):
    assert [raid5.answer(serial) for serial in "AB"] == ["safe", "safe"]
    raid5.check("A")
    assert "that ann took" in raid5.run("check", "A", "--release", by="bob").stdout
    assert raid5.answer("B") == "safe"
    assert "not held" in raid5.run("check", "A", "--release").stdout


def test_a_hold_covers_spares_and_leaves_other_groups_alone(rack):
    rack.fit("ABCDE")
    rack.md("raid1", "A B C(S)")
    rack.zfs("mirror", "DE")
    rack.poll()
    rack.check("A")
    assert [rack.answer(serial) for serial in "BCD"] == ["wait", "wait", "safe"]
    rack.run("check", "A", "--release")
    assert (rack.check("C")[0], rack.answer("A")) == ("safe", "wait")


def test_the_hold_ends_with_the_swap_and_the_group_then_waits_for_its_rebuild(raid5):
    raid5.check("A")
    raid5.renew("A", "N")
    raid5.md("raid5", "A B C D", seats="_UUU")
    assert "rebuilding" in raid5.check("B")[1]
    raid5.md("raid5", "A B C D")
    assert raid5.answer("B") == "safe"
    assert (raid5.disks()["A"]["state"], raid5.failed(), raid5.findings()) == ("replaced", "", [])


def test_a_pull_that_the_layer_has_not_noticed_still_makes_the_rest_wait(rack):
    rack.fit("ABCD")
    rack.md("raid6", "A B C D")
    rack.poll()
    rack.check("A")
    rack.pull("A")
    assert rack.answer("B") == "wait"


def test_time_alone_ends_no_hold(rack):
    rack.configure(transport="push")
    rack.fit("ABC")
    rack.md("raid5", "A B C")
    rack.deliver()
    assert (rack.check("A")[0], rack.answer("B")) == ("safe", "wait")
    rack.deliver(after=3 * HOUR + 50 * MINUTE)
    rack.now += 20 * MINUTE
    assert rack.answer("B") == "wait"
    rack.deliver()
    assert rack.answer("B") == "safe"


def test_a_hold_reaches_every_array_that_sees_the_group(rack, tmp_path):
    other = Host(tmp_path / "other")
    rack.configure(other.array("vault"))
    for host in (rack.host, other):
        rack.fit("AB", host)
    rack.zfs("mirror", "AB", host=other)
    rack.poll()
    assert (rack.check("A")[0], rack.answer("B", by="bob")) == ("safe", "wait")


def test_the_work_list_and_its_turns_respect_a_hold(raid5):
    raid5.check("A")
    raid5.fit("B", passed=False)
    raid5.poll()
    assert raid5.work() == {"B": ("failed", "wait")}


def test_recording_a_swap_holds_spares_and_dropped_members_until_the_next_poll(rack):
    rack.configure(transport="push")
    rack.fit("ABCDEF")
    rack.md("raid6", "A(F) B(F) C D E F(S)")
    rack.deliver()
    assert rack.work() == {"A": ("failed", "safe"), "B": ("failed", "wait")}
    rack.record("replaced", "A")
    assert rack.work() == {"B": ("failed", "wait")}
    assert rack.answer("F") == "wait"
    assert [e.view.group.name for e in rack.report().exposures] == ["md0"]
    rack.renew("A", "N")
    rack.md("raid6", "A B(F) C D E F(S)")
    rack.deliver()
    assert rack.work() == {"B": ("failed", "safe")}


def test_an_idle_spare_waits_after_a_member_is_recorded_as_replaced(rack):
    rack.configure(transport="push")
    rack.fit("ABC")
    rack.md("raid1", "A B C(S)")
    rack.deliver()
    assert rack.answer("C") == "safe"
    rack.record("replaced", "A")
    assert rack.answer("C") == "wait"


def test_of_several_people_who_ask_at_once_only_one_is_cleared(tmp_path):
    with pytest.MonkeyPatch.context() as patch:
        now = clock.now()
        rack = Rack(tmp_path, patch)
        rack.now = now - 2 * MINUTE
        rack.fit("ABC")
        rack.md("raid5", "A B C")
        rack.poll()
    asking = [
        subprocess.Popen(command(rack.home, "check", serial), stdout=subprocess.PIPE)
        for serial in "ABC"
    ]
    assert sorted(b"Safety:    safe" in p.communicate()[0] for p in asking) == [False, False, True]
