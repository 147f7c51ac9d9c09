import csv
import gzip
import json
import sqlite3
import subprocess
import sys
import zipfile
from datetime import date

import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from collectors import columns
from collectors.decode import RULES
from collectors.records import Identity, Place, Reading
from healthcheck.clock import DAY, to_day
from healthcheck.home import Home
from healthcheck.ingest.files import import_paths
from healthcheck.ingest.tally import Options
from healthcheck.store.readings import add_readings
from tests.estate import dump, listed

HEADER = "date,serial_number,model,capacity_bytes,failure,smart_5_normalized,smart_5_raw,smart_188_raw,smart_194_raw\n"
ROWS = (
    "2024-03-13,007,ST8000NM0055,8001563222016,0,100,0,0,30\n"
    "2024-03-14,007,ST8000NM0055,8001563222016,1,98,1024,4295032833,31\n"
    "2024-03-14,ZB2,ST8000NM0055,-1,0,,,,29\n"
)
CLEAN = HEADER + ROWS


@pytest.fixture
def bring(run, tmp_path):
    def bring(content, name="day.csv", *more, **how):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return run("import", path, *more, **how)

    return bring


@pytest.fixture
def expected(bring, tmp_path):
    other = Home(tmp_path / "other")
    bring(CLEAN, "clean.csv", at=other)
    return dump(other)


def test_rows_become_decoded_readings_attributes_and_failures(bring, run, store):
    assert "3 readings of 2 disks, 2024-03-13 to 2024-03-14" in bring(CLEAN).stdout
    disks = listed(run)
    assert (disks["007"]["reallocated"], disks["007"]["command_timeouts"]) == (1024, 1)
    assert (disks["007"]["state"], disks["007"]["failed_on"]) == ("failed", "2024-03-14")
    assert (disks["ZB2"]["reallocated"], disks["ZB2"]["capacity_bytes"]) == (None, None)
    kept = [json.loads(text) for (text,) in store.rows("SELECT attributes FROM attributes")]
    assert kept == [{"5": [0, 100]}, {"5": [1024, 98], "188": [4295032833, None]}]
    assert disks["ZB2"]["temperature_c"] == 29


SAVED = {
    "semicolons": CLEAN.replace(",", ";"),
    "tabs in UTF-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "Windows": b"\xef\xbb\xbf" + CLEAN.replace("\n", "\r\n").encode(),
    "title and empty rows": "Drive stats, March\n\n" + HEADER + "\n,,,,,,,,\n" + ROWS + "\n\n",
    "capitals and spaces": HEADER.upper().replace("_", " ") + ROWS,
    "two files joined": CLEAN + CLEAN,
    "month first": CLEAN.replace("2024-03-13", "3/13/2024").replace("2024-03-14", "3/14/2024"),
    "day first": CLEAN.replace("2024-03-13", "13.03.2024").replace("2024-03-14", "14-Mar-24"),
    "floats and thousands": CLEAN.replace(",1,98,1024,", ',1.0,98.0,"1,024",'),
    "gzip": gzip.compress(CLEAN.encode()),
}


@pytest.mark.parametrize("how", SAVED)
def test_a_file_as_people_save_it_gives_the_clean_result(bring, home, expected, how):
    bring(SAVED[how])
    assert dump(home) == expected


def test_zip_parquet_and_folders_give_the_same(run, home, expected, tmp_path):
    folder = tmp_path / "in"
    (folder / "deep").mkdir(parents=True)
    first, second, third = ROWS.splitlines(keepends=True)
    with zipfile.ZipFile(folder / "q1.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("q1/2024-03-14.csv", HEADER + second)
        archive.writestr("__MACOSX/q1/._2024-03-14.csv", b"\0\5")
    (folder / "z.csv").write_text(HEADER + first)
    table = pa.csv.read_csv(pa.BufferReader((HEADER + third).encode()))
    pq.write_table(table, folder / "deep" / "part.parquet")
    run("import", folder)
    run("import", folder)
    assert dump(home) == expected


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("2024-03-14,BAD,M,1,0,100,lots,0,30", "line 3: smart_5_raw 'lots' is not a whole number"),
        ("2024-03-14,BAD,M,1,0,100,1.5,0,30", "line 3: smart_5_raw '1.5' is not a whole number"),
        ("soon,BAD,M,1,0,100,0,0,30", "line 3: date 'soon' is not a date"),
        ("2199-01-01,BAD,M,1,0,100,0,0,30", "line 3: date 2199-01-01 is in the future"),
        ("2024-03-14,,M,1,0,100,0,0,30", "line 3: serial is blank"),
        ("2024-03-14,1.2E+11,M,1,0,100,0,0,30", "line 3: serial was rounded"),
        ("2024-03-14,BAD,M,1,maybe,100,0,0,30", "line 3: failure 'maybe' is neither 0 nor 1"),
        ("2024-03-14,BAD,M", "line 3: has 3 cells, not 9"),
    ],
)
def test_a_bad_row_is_named_and_the_rest_kept(bring, home, expected, row, cause):
    first, rest = ROWS.split("\n", 1)
    assert cause in bring(f"{HEADER}{first}\n{row}\n{rest}", status=3).stderr
    assert dump(home) == expected


def test_line_numbers_hold_across_blocks_and_skipped_rows(bring, monkeypatch):
    monkeypatch.setattr(columns, "BLOCK_BYTES", 512)
    rows = [f"2024-03-14,S{n},M,1,0,100,0,0,30" for n in range(100)]
    rows[10], rows[40], rows[90] = "short,row", "", rows[90].replace(",30", ",warm")
    errors = bring("Title\n" + HEADER + "\n".join(rows), status=3).stderr
    assert "line 13: has 2 cells" in errors
    assert "line 93: smart_194_raw" in errors


def test_an_ambiguous_date_is_settled_by_the_file_name_or_the_user_but_never_guessed(bring):
    text = HEADER + "1/2/2024,A,M,1,0,100,0,0,30\n"
    assert "day or the month first" in bring(text, status=1).stderr
    assert "2024-01-02 to" in bring(text, "2024-01-02.csv").stdout
    assert "2024-02-01 to" in bring(text, "day.csv", "--date-order", "dmy").stdout


def test_counters_are_exact_or_unknown_and_flagged(bring, store):
    rows = [(2**63 - 1, "A"), (2**63, "B"), ("3.94E+10", "C")]
    text = "date,serial_number,model,smart_1_raw,smart_9_raw\n"
    text += "".join(f"2024-03-14,{serial},M,{value},5\n" for value, serial in rows)
    assert "stored as unknown" in bring(text + "2024-03-14,D,M,1,999999999\n", status=3).stderr
    assert store.rows(
        """SELECT attributes ->> '$."1"[0]', flags, power_on_hours
           FROM daily LEFT JOIN attributes USING (day, disk_id) ORDER BY serial"""
    ) == [(2**63 - 1, None, 5), (None, "1", 5), (None, "1", 5), (1, "power_on_hours", None)]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("empty.csv", b"", "is empty"),
        ("cut.csv.gz", gzip.compress(CLEAN.encode())[:40], "cannot be read"),
        ("cut.zip", b"PK\3\4 cut", "not a zip file"),
        ("cut.parquet", b"PAR1 cut", "not a readable Parquet"),
        ("notes.txt", b"call the vendor", "not in a format"),
        ("undated.csv", b"serial_number,model,failure\nA,M,0\n", "has no date column"),
        ("twice.csv", b"date,serial_number,model,failure,Failure\n", "more than one column"),
    ],
)
def test_a_bad_file_is_named_and_costs_only_itself(
    run, home, expected, tmp_path, name, content, cause
):
    (tmp_path / name).write_bytes(content)
    errors = run("import", tmp_path / name, tmp_path / "clean.csv", status=3).stderr
    assert name in errors
    assert cause in errors
    assert dump(home) == expected


def test_archives_that_expand_beyond_reason_are_refused(run, bring, tmp_path):
    huge = HEADER.encode() + b"\n" * (40 << 20)
    with zipfile.ZipFile(tmp_path / "big.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("a.csv", huge)
    assert "limit of 250 times" in run("import", tmp_path / "big.zip", status=1).stderr
    huge = HEADER.encode() + b" " * (40 << 20)
    assert "limit of" in bring(gzip.compress(huge), status=1).stderr


def test_location_columns_are_used(bring, run):
    text = "date,serial_number,model,failure,datacenter,vault_id,pod_id,pod_slot_num,smart_5_raw\n"
    bring(text + "2024-03-14,A,M,0,phx1,1064.0,0.0,35.0,0\n")
    disk = listed(run)["A"]
    assert [disk[k] for k in ("site", "array", "enclosure", "slot")] == [
        "phx1",
        "vault-1064",
        "pod-0",
        "35",
    ]


def test_every_real_schema_keeps_every_value(shared, run, tmp_path):
    for path in sorted((shared / "data" / "backblaze-samples").glob("*.csv")):
        home = Home(tmp_path / path.stem)
        run("import", path, at=home)
        with home.read() as store:
            store.conn.row_factory = sqlite3.Row
            rows = store.rows("SELECT * FROM daily LEFT JOIN attributes USING (day, disk_id)")
            stored = {(row["date"], row["serial"]): row for row in rows}
        with path.open(encoding="utf-8-sig") as file:
            rows = list(csv.DictReader(file))
        assert len(stored) == len(rows)
        for row in rows:
            day = date(*map(int, row["date"].replace("/", "-").split("-")))
            kept = stored[str(day), row["serial_number"]]
            values = {
                str(number): [(kept[rule.counter] or 0) // rule.scale, None]
                for number, rule in RULES.items()
                if kept[rule.counter] is not None
            } | json.loads(kept["attributes"] or "{}")
            for name, text in row.items():
                if name.startswith("smart_") and text:
                    _, number, kind = name.split("_")
                    assert values[number][kind != "raw"] == int(text.removesuffix(".0"))


@settings(max_examples=40)
@given(
    st.lists(
        st.tuples(st.integers(1, 4), st.sampled_from("AB"), st.sampled_from(["", "0", "8"])),
        min_size=1,
        max_size=12,
    ),
    st.integers(0, 12),
)
def test_any_split_of_any_rows_stores_what_single_readings_would(tmp_path_factory, rows, cut):
    folder = tmp_path_factory.mktemp("split")
    bulk, single = Home(folder / "bulk"), Home(folder / "single")
    with bulk.write() as store:
        for n, part in enumerate((rows[:cut], rows[cut:])):
            lines = "".join(
                f"2024-03-0{day},{serial},M,{value},30\n" for day, serial, value in part
            )
            (folder / f"{n}.csv").write_text(
                "date,serial_number,model,smart_197_raw,smart_194_raw\n" + lines
            )
            import_paths(store, [folder / f"{n}.csv"], Options())
    with single.write() as store, store.write():
        for day, serial, value in rows:
            counters = {"temperature_c": 30} | ({"pending": int(value)} if value else {})
            at = to_day(date(2024, 3, day)) * DAY
            add_readings(
                store,
                [
                    Reading(
                        Identity(serial, "M", "ATA", "hdd"), Place("history"), at, None, counters
                    )
                ],
            )
    assert dump(bulk) == dump(single)


def test_importing_history_loads_no_library_that_it_has_no_use_for(home, tmp_path):
    (tmp_path / "days.csv").write_text(HEADER + ROWS)
    command = ["-m", "healthcheck", "--home", home.path, "import", tmp_path / "days.csv"]
    done = subprocess.run(
        [sys.executable, "-X", "importtime", *command], capture_output=True, text=True, check=True
    )
    assert "Imported 3 readings" in done.stdout
    loaded = {line.rpartition("| ")[2].strip() for line in done.stderr.splitlines()}
    assert "pyarrow.csv" in loaded
    assert loaded.isdisjoint({"pandas.core", "pydantic", "rich", "pyarrow.parquet"})


def test_a_large_day_keeps_each_value_where_a_column_is_nearly_constant(run, home, tmp_path):
    for day, size in (("13", -1), ("14", 8000)):
        rows = (
            f"2024-03-{day},S{n:03},it's,{size if n == 300 else -1},0,,{int(n == 300)},,30\n"
            for n in range(600)
        )
        (tmp_path / "day.csv").write_text(HEADER + "".join(rows))
        run("import", tmp_path / "day.csv")
    with home.read() as store:
        assert store.rows(
            """SELECT model, capacity_bytes, last_day - first_day, reallocated, temperature_peak,
                      command_timeouts, count(*)
               FROM readings JOIN disks ON id = disk_id GROUP BY 1, 2, 3, 4, 5, 6"""
        ) == [("it's", None, 1, 0, 30, None, 1198), ("it's", 8000, 1, 1, 30, None, 2)]
