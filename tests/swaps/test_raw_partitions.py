"""A partition with no signature may be spare room, or a database."""

import pytest

MIB = 2048
LINUX, PLAIN_CRYPT = "0fc63daf-8483-4772-8e79-3d69d8477de4", "7ffec5c9-2d00-49b7-8941-3ea10a5586b7"
BIOS_BOOT = "21686148-6449-6e6f-744e-656564454649"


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
