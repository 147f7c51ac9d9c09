from datetime import date

import openpyxl
import pytest

from healthcheck.store.readings import add_readings
from tests.estate import listed, noon, reading


@pytest.fixture(autouse=True)
def disks(store):
    add_readings(store, [reading(serial, noon(0)) for serial in ("A1", "B2", "007")])


@pytest.fixture
def file(tmp_path):
    def file(text, encoding="utf-8"):
        (tmp_path / "list.csv").write_text(text, encoding=encoding)
        return tmp_path / "list.csv"

    return file


def events(store):
    sql = "SELECT serial, kind, date(day * 86400, 'unixepoch') FROM events JOIN disks d ON d.id = disk_id"
    return sorted(store.rows(sql + " WHERE voided_at IS NULL"))


def test_an_inventory_saved_by_a_european_spreadsheet(run, file):
    text = "Bestand\n\nSerial Number;Site;Shelf;Slot;Warranty End\n a1 ;Zürich;S1;4,0;31.01.2028\n;;;;\n"
    run("inventory", file(text, "cp1252"))
    disk = listed(run)["A1"]
    assert (disk["site"], disk["enclosure"], disk["slot"]) == ("Zürich", "S1", "4")
    assert (disk["warranty_end"], disk["location_source"]) == ("2028-01-31", "inventory")


def test_a_workbook_with_a_cover_sheet(run, tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Read me"])
    sheet = book.create_sheet()
    for row in (["Disks"], ["serial", "slot", "warranty_end"], ["007", 12, date(2028, 2, 1)]):
        sheet.append(row)
    book.save(tmp_path / "list.xlsx")
    run("inventory", tmp_path / "list.xlsx")
    assert (listed(run)["007"]["slot"], listed(run)["007"]["warranty_end"]) == ("12", "2028-02-01")


def test_a_later_file_changes_only_the_columns_that_it_has(run, file):
    run("inventory", file("serial,rack,slot\nA1,R1,4\nB2,R1,5\n"), "--on", "2026-03-02")
    run("inventory", file("serial,rack,warranty_end\nA1,,2028-01-31\n"), "--on", "2026-04-01")
    disk = listed(run)["A1"]
    assert (disk["rack"], disk["slot"], disk["location_date"]) == (None, "4", "2026-03-02")
    assert listed(run)["B2"]["rack"] == "R1"


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ("A1,1,\nA1,2,", "lines 3 and 4 disagree on A1"),
        ("A1,1,01/02/2028", "day or the month first"),
        ("A1,01-Apr,", "turned into a date"),
        ("A1,1,,R7", "more cells than the header"),
    ],
)
def test_a_doubtful_row_gives_no_slot(run, file, rows, cause):
    path = file(f"serial,slot,warranty_end\nB2,9,\n{rows}\n")
    assert cause in run("inventory", path, status=3).stderr
    assert (listed(run)["A1"]["slot"], listed(run)["B2"]["slot"]) == (None, "9")


def test_tickets_give_labels_once_and_a_preventive_swap_is_no_failure(run, file, store):
    path = file(
        "Ticket,Serial,Outcome,Closed\n"
        "1,A1,Failed and replaced,13/03/2026\n2,B2,Predictive failure,04/03/2026\n"
        "3,007,not failed,04/03/2026\n4,GHOST,failed,04/03/2026\n"
    )
    errors = run("record", "--from", path, status=3).stderr
    assert "line 4: 'not failed' is not one of" in errors
    assert "line 5: no disk has the serial 'GHOST'" in errors
    assert "0 entries; 3 already recorded" in run("record", "--from", path, status=3).stdout
    assert events(store) == [
        ("A1", "failed", "2026-03-13"),
        ("A1", "replaced", "2026-03-13"),
        ("B2", "replaced", "2026-03-04"),
    ]


def test_a_mistaken_entry_is_struck_out_and_stays_on_record(run, store):
    assert "entry 1" in run("record", "failed", "a1", "--by", "night shift").stdout
    run("record", "--undo", 1, "--by", "day shift")
    assert events(store) == []
    shown = run("disk", "A1").stdout
    assert "night shift" in shown
    assert "struck out by day shift" in shown
    assert "no entry 1" in run("record", "--undo", 1, status=1).stderr


def test_entries_that_make_no_sense_are_refused(run, store):
    assert "needs --reason" in run("record", "deferred", "A1", status=2).stderr
    assert "in the future" in run("record", "failed", "A1", "--on", "2199-01-01", status=2).stderr
    assert (
        "not been read yet"
        in run("record", "deferred", "A1", "--on", "2020-01-01", "--reason", "x", status=1).stderr
    )
    run("record", "deferred", "A1", "--reason", "x", "--until", "2020-01-01", status=1)
    assert events(store) == []


def test_a_shared_serial_must_be_told_apart(run, store):
    add_readings(store, [reading("A1", noon(0), model="Other 4")])
    assert "A1#2 (Other 4)" in run("record", "failed", "A1", status=1).stderr
    run("record", "failed", "A1#2")
    assert store.rows("SELECT model FROM failures JOIN disks ON id = disk_id") == [("Other 4",)]


@pytest.mark.parametrize(
    ("cells", "kinds"),
    [
        ("Disk replacement,Open,", []),
        ("Disk replacement,Waiting for parts,", []),
        ("Disk replacement,,", []),
        ("Disk replacement,Closed,", ["replaced"]),
        ("Disk replacement,Closed,Duplicate", []),
        ("Disk replacement,Closed Incomplete,", []),
        ("Disk replacement,Resolved,Won't Do", []),
        ("Disk replacement,On hold,Deferred", ["deferred"]),
        ("Disk failure,Cancelled,", []),
        ("Disk failure,Closed,No fault found", []),
        ("Disk failure,In Progress,", ["failed"]),
        ("Disk failure,Closed,Replaced", ["failed", "replaced"]),
        ("Disk failure,Replaced,", ["failed", "replaced"]),
        ("Disk failure,Closed,Preventive replacement", ["replaced"]),
        ("Predictive failure,Closed,Replaced", ["replaced"]),
        ("Predictive failure,New,", []),
        ("Planned replacement,Closed,", ["replaced"]),
        ("Hardware failure,Closed,Swapped", ["failed", "replaced"]),
        ("Incident,Closed,Retired", ["retired"]),
    ],
)
def test_a_tickets_type_status_and_resolution_count_together(run, file, store, cells, kinds):
    path = file(f"Serial,Type,Status,Resolution,Date,Summary\nA1,{cells},2026-03-13,why\n")
    said = run("record", "--from", path).stderr
    assert [kind for (kind,) in store.rows("SELECT kind FROM events ORDER BY id")] == kinds
    assert kinds or "ticket, on line 2" in said


@pytest.mark.parametrize(
    "cells",
    [
        "Disk replacement,Stage 4,",
        "Disk failure,Closed,Reseated",
        "Disk swap,Failed,",
        "Fan failure,Closed,Replaced",
    ],
)
def test_a_ticket_whose_end_is_unclear_is_named(run, file, store, cells):
    path = file(f"Serial,Type,Status,Resolution,Date\nA1,{cells},2026-03-13\n")
    assert "line 2" in run("record", "--from", path, status=1).stderr
    assert events(store) == []


def test_a_kind_for_every_row_closes_no_open_ticket(run, file, store):
    path = file("Serial,Status,Closed\nA1,Open,\nB2,Done,2026-03-13\n")
    run("record", "replaced", "--from", path)
    assert events(store) == [("B2", "replaced", "2026-03-13")]


def test_a_ticket_that_is_cancelled_later_names_its_entry(run, file, store):
    text = "Serial,Type,Status,Created,Closed\nA1,Disk failure,{},2026-03-12,\n"
    run("record", "--from", file(text.format("Open")))
    assert events(store) == [("A1", "failed", "2026-03-12")]
    assert "record --undo 1" in run("record", "--from", file(text.format("Cancelled"))).stderr
