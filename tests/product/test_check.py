import pytest

from healthcheck import clock
from healthcheck.report.issue import on_demand
from tests.collect import samples
from tests.collect.standin import Host, configure
from tests.estate import answers, listed

NODES = ["sda", "sdb", "sdc", "sdd"]


@pytest.fixture
def host(tmp_path, home, run):
    host = Host(tmp_path / "host")
    configure(home, host.array("tank"))
    for slot, node in enumerate(NODES):
        host.add(node, samples.ata(f"DISK{slot}", passed=slot != 1), slot=slot)
    host.md("md0", "raid6", [f"{node}1" for node in NODES])
    run("collect")
    return host


def test_a_safe_disk_exits_zero_with_its_slot_and_led_command(host, run):
    shown = run("check", "DISK1").stdout
    assert "Safety:    safe" in shown
    assert "slot 1" in shown
    assert "Slot 01/locate" in shown
    assert not list(host.sysfs.rglob("locate"))


def test_it_sees_what_changed_since_the_last_poll(host, run):
    host.md("md0", "raid6", ["sda1", "sdb1", "sdc1", "sdd1(F)"])
    assert "Safety:    wait" in run("check", "DISK1", status=1).stdout


def test_a_poll_that_fails_never_falls_back_on_earlier_state(host, home, run):
    configure(home, host.array("tank", python="/nonexistent", smartctl="/nonexistent"))
    assert "Safety:    safe" not in run("check", "DISK1", status=1).stdout


def test_the_slot_of_a_swapped_disk_is_never_lit(host, run):
    host.add("sdb", samples.ata("FRESH1"), slot=1)
    shown = run("check", "DISK1", status=1).stdout
    assert "now holds FRESH1" in shown
    assert "Locate" not in shown


@pytest.mark.parametrize(("checked", "state"), [(True, "working"), (False, "failed")])
def test_a_member_made_faulty_by_its_own_swap_is_no_failure_but_stays_listed(
    host, home, run, checked, state
):
    host.add("sdb", samples.ata("SOUND1"), slot=1)
    run("collect")
    if checked:
        run("check", "SOUND1")
    host.md("md0", "raid6", ["sda1", "sdb1(F)", "sdc1", "sdd1"])
    run("collect")
    assert listed(run)["SOUND1"]["state"] == state
    assert answers(on_demand(home, clock.today()).plan) == {"SOUND1": "safe"}
    assert ("checked" in run("disk", "SOUND1").stdout) == checked
