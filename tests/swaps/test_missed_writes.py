"""btrfs takes back a disk that was away, and does not say that it is out of date."""

import pytest

BTRFS = "e46a775e-1baa-456c-b9c0-4dbb7f88de18"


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
