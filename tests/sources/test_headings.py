import openpyxl
import pytest

from healthcheck import clock
from tests.collect import samples
from tests.collect.standin import Host, configure


@pytest.fixture
def table(home, run, tmp_path):
    """Writes a table, in a home that has polled the disk Z1."""
    host = Host(tmp_path / "host")
    host.add("sda", samples.sas("Z1"))
    configure(home, host.array("tank"))
    run("collect")

    def table(*lines):
        (tmp_path / "table.csv").write_text("\n".join(lines) + "\n")
        return tmp_path / "table.csv"

    return table


@pytest.mark.parametrize(
    ("lines", "array"),
    [
        (("ID,Device,Name,Part ID,Serial number", "7,tank,Disk 3,ST4000,Z1"), "tank"),
        (("Device,Slot,Serial", "/dev/sda,3,Z1"), None),
    ],
)
def test_device_is_the_array_only_in_netboxs_export(table, run, rows, lines, array):
    run("inventory", table(*lines))
    assert rows("SELECT array FROM inventory") == [(array,)]


def test_a_chosen_column_wins_over_one_with_our_heading(table, run, rows, tmp_path):
    cells = [["Serial", "Platte", "Slot", "Schacht"], ["CHASSIS9", "Z1", "PCI 2", "11"]]
    book = openpyxl.Workbook()
    for row in cells:
        book.active.append(row)
    book.save(tmp_path / "table.xlsx")
    for path in (table(*map(",".join, cells * 2)), tmp_path / "table.xlsx"):
        run("inventory", path, "--column", "Platte=serial", "--column", "schacht = Slot")
        assert rows("SELECT serial_key, slot FROM inventory") == [("Z1", "11")]


@pytest.mark.parametrize(
    ("pair", "status", "said"),
    [
        ("Bay", 2, "is not like"),
        ("Bay=shelf", 1, "not one of serial, array"),
        ("Bai=slot", 1, "no column 'Bai'"),
    ],
)
def test_a_mapping_that_cannot_apply_is_refused(table, run, pair, status, said):
    assert (
        said
        in run("inventory", table("Serial,Bay", "Z1,3"), "--column", pair, status=status).stderr
    )


def test_a_closed_arrays_own_headings_can_be_mapped(table, run, listed):
    path = table("Stand,Nr,Typ,Defekte", f"{clock.today()},C1,ST4000NM0023,12")
    pairs = ("Stand=date", "Nr=serial", "Typ=model", "Defekte=reallocated")
    run("import", path, "--array", "vault", *(f"--column={pair}" for pair in pairs))
    assert listed()["C1"]["reallocated"] == 12


def test_jiras_tickets_are_read_and_those_from_before_the_first_poll_take_one_line(
    table, run, listed
):
    old = [f"OPS-{n},Swap,Done,2024-03-0{n},GONE{n}" for n in (1, 2, 3)]
    lines = ["Issue key,Summary,Status,Erledigt,Custom field (Serial Number)", *old]
    words = "record", "replaced", "--column", "Erledigt=date", "--from"
    said = run(*words, table(*lines, f"OPS-9,Swap,Done,{clock.today()},Z1")).stderr
    assert "passed over 3 tickets for disks that left before the first poll" in said
    assert "GONE" not in said and listed()["Z1"]["state"] == "replaced"
    assert (
        "TYPO"
        in run(*words, table(*lines, f"OPS-9,Swap,Done,{clock.today()},TYPO"), status=1).stderr
    )
