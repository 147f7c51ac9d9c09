"""What every reader of tables does with quotes, odd columns, encodings and sizes."""

import csv
import io

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from collectors import columns, tables
from collectors.delimited import Shape, records, text_blocks
from collectors.sources import file_source
from healthcheck import clock
from healthcheck.store.readings import add_readings
from tests.estate import listed, noon, reading

SERIALS = ["A1", "B2", "C3", "D4"]
# The command, the header, a row, and the query for the serials that were stored.
READERS = {
    "inventory": ("inventory", "serial,rack", "{},R1", "SELECT serial_key FROM inventory"),
    "tickets": (
        "record --from",
        "serial,event,date",
        "{},failed,2026-03-13",
        "SELECT serial FROM events JOIN disks ON disks.id = disk_id",
    ),
    "closed": (
        "import",
        "date,array,serial,model,health",
        "2024-03-18,san,{},M,ok",
        "SELECT serial FROM daily WHERE model = 'M'",
    ),
    "history": (
        "import",
        "date,serial_number,model,failure",
        "2024-03-18,{},M,0",
        "SELECT serial FROM daily WHERE model = 'M'",
    ),
}


@pytest.fixture(params=READERS)
def read(request, run, store, tmp_path):
    """Read four rows that end in these remarks. Gives the serials kept, and what was said."""
    verb, header, row, query = READERS[request.param]
    add_readings(store, [reading(serial, noon(0)) for serial in SERIALS])

    def read(*remarks, status=0, above="", end="\n"):
        rows = [f"{row.format(s)},{text}" for s, text in zip(SERIALS, remarks, strict=True)]
        (path := tmp_path / "t.csv").write_text("\n".join([f"{above}{header},Remark", *rows]) + end)
        said = run(*verb.split(), path, status=status).stderr
        return sorted(serial for (serial,) in store.rows(query)), said

    return read


@pytest.mark.parametrize(
    ("remarks", "bad"),
    [
        (["a", '"open', "c", "d"], 1),
        (['"open', "b", '"quoted, rightly"', "d"], 0),
        (['"open', "b", "c", 'is 3.5"'], 0),
        (["a", '"open', '"two\nlines"', "d"], 1),
        (["a", "b", "c", '"open'], 3),
    ],
)
def test_an_unclosed_quote_costs_only_its_row(read, remarks, bad):
    kept, said = read(*remarks, status=3, end="")
    assert kept == SERIALS[:bad] + SERIALS[bad + 1 :]
    assert f"line {bad + 2}: a quote is never closed" in said


def test_a_long_title_and_a_cell_of_several_lines_are_read_and_a_strange_column_is_named(read):
    kept, said = read(
        '"one, two\n\nthree, ""four"""', 'is 3.5"', "", "d", above="x" * 200_000 + "\n"
    )
    assert kept == SERIALS
    assert "ignored the column 'remark'" in said.lower()


@given(st.lists(st.lists(st.text('a ,"\n', max_size=5), min_size=5, max_size=5), max_size=5))
def test_sound_csv_reads_as_it_was_written(rows):
    rows = [["two words", *row] for row in rows]
    text = io.StringIO()
    csv.writer(text, lineterminator="\n", quoting=csv.QUOTE_ALL).writerows(rows)
    found = records(io.StringIO(text.getvalue()), Shape(",", 60, 0), 1)
    assert [(cells, fault) for _, cells, fault in found if cells] == [(row, None) for row in rows]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-be"])
@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_no_block_splits_a_character_or_a_line_end(tmp_path, encoding, end):
    text = "serial,site\nA,Zürich\nBB,東京\nC,Malmö"
    mark = "\ufeff" * (encoding == "utf-16-be")
    (path := tmp_path / "t.csv").write_bytes((mark + text.replace("\n", end)).encode(encoding))
    for size in range(1, 20):
        assert "".join(text_blocks(file_source(path), size)) == text


@pytest.mark.parametrize("encoding", ["cp1252", "utf-8"])
def test_an_accent_may_come_late_in_a_history(run, tmp_path, monkeypatch, encoding):
    monkeypatch.setattr(columns, "BLOCK_BYTES", 100_000)
    rows = "2024-03-18,A1,M,0,Basel\n" * 9000 + "2024-03-18,B2,M,0,Zürich\n"
    path = tmp_path / "t.csv"
    path.write_text("date,serial_number,model,failure,datacenter\n" + rows, encoding)
    run("import", path)
    assert listed(run)["B2"]["site"] == "Zürich"


@pytest.mark.parametrize("site", ["袄酷皇肺", "Зигазу", "Åre"])
def test_utf_8_is_never_taken_for_another_encoding(tmp_path, site):
    text = "serial,model,site\n" + f"K1,X377_HLBRE10TA07,{site}\n" * 4
    (path := tmp_path / "t.csv").write_text(text, "utf-8")
    assert "".join(text_blocks(file_source(path))) == text


def test_a_file_that_ends_within_a_row_does_not_clear_its_last_cells(run, tmp_path):
    (path := tmp_path / "t.csv").write_text("serial,slot,rack\nA1,11,R1\nB2,1")
    assert "line 3: is shorter than every other row" in run("inventory", path, status=3).stderr


def test_a_formatted_cell_in_the_last_column_of_a_sheet_changes_nothing(run, tmp_path):
    book = openpyxl.Workbook()
    for number, row in enumerate([["serial", "slot"], ["A1", 4], ["B2", 5]], 1):
        book.active.append(row)
        book.active[f"XFD{number}"].number_format = "0.00"
    book.save(tmp_path / "t.xlsx")
    assert "Listed 2 disks" in run("inventory", tmp_path / "t.xlsx").stdout


@pytest.mark.parametrize("limit", ["MAX_TABLE_ROWS", "MAX_TABLE_CELLS"])
def test_a_table_at_a_limit_is_read_and_one_past_it_is_refused(run, tmp_path, monkeypatch, limit):
    monkeypatch.setattr(tables, limit, 3 if "ROWS" in limit else 6)
    (path := tmp_path / "t.csv").write_text("serial,slot\nA1,1\nB2,2\nC3,3\n")
    run("inventory", path)
    path.write_text(path.read_text() + "D4,4\n")
    assert "more than the limit" in run("inventory", path, status=1).stderr


@pytest.mark.parametrize(
    ("protocol", "medium", "spare"),
    [
        ("", "", "disk of unknown interface"),
        ("", "ssd", "SSD of unknown interface"),
        ("SAS", "hdd", "SAS HDD"),
    ],
)
def test_a_spare_has_no_interface_that_the_table_did_not_give(
    run, tmp_path, protocol, medium, spare
):
    path = tmp_path / "san.csv"
    path.write_text(
        "date,array,serial,model,health,protocol,medium\n"
        f"{clock.to_date(clock.now() // clock.DAY)},san,K1,X377,ok,{protocol},{medium}\n"
    )
    run("import", path)
    assert f"{spare}, unknown size, like X377" in run("check", "K1", status=1).stdout
    assert ("SAS" in run("disk", "K1").stdout) == bool(protocol)
