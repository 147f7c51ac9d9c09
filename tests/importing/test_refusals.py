"""A file that is refused or only half understood never leaves a pull cleared."""

import gzip
import os

import openpyxl
import pytest
from click.testing import CliRunner

from healthcheck import clock
from healthcheck.cli.main import healthcheck
from tests.collect.samples import sas
from tests.collect.standin import Host, capture

HEADER = (
    "date,array,serial,model,slot,health,pending,raid_group,raid_level,group_state,member_state"
)


def export(minutes_ago, array="san1", last="ok,0,g,raid5,optimal,active"):
    start = f"{clock.iso(clock.now() - 60 * minutes_ago)},{array},{array.upper()}-K"
    rows = [f"{start}{n},M,{n},ok,0,g,raid5,optimal,active" for n in (1, 2)]
    return "\n".join([HEADER, *rows, f"{start}3,M,3,{last}", ""])


@pytest.fixture
def load(run, tmp_path):
    def load(content, *more, name="export.csv", status=0):
        (path := tmp_path / name).write_bytes(
            content.encode() if isinstance(content, str) else content
        )
        return run("import", path, *more, status=status)

    return load


@pytest.fixture
def safe(home):
    def safe(serial):
        words = ["--home", str(home.path), "check", serial, "--no-hold"]
        result = CliRunner().invoke(healthcheck, words, catch_exceptions=False)
        assert result.exit_code != 2, result.output
        return result.exit_code == 0

    return safe


@pytest.fixture
def two_arrays(load, safe):
    for array in ("san1", "san2"):
        load(export(40, array))
    assert safe("SAN1-K1")


SPOILED = {
    "future": lambda: export(-24 * 60),
    "no date": lambda: export(5).replace("date", "wann"),
    "unknown header": lambda: export(5).replace("serial", "seriennummer").replace("san1", "x"),
    "not text": lambda: export(5).encode() + b"\x81\x8d",
    "cut short": lambda: gzip.compress(export(5).encode())[:-9],
    "every row bad": lambda: export(5).replace(",M,", ",,"),
}
DOUBTFUL = {
    "one bad row": lambda: export(5, last="ok,many,g,raid5,optimal,active"),
    "open quote": lambda: export(5, last='ok,0,g,raid5,optimal,"active'),
    "strange health": lambda: export(5, last="amber,0,g,raid5,optimal,active"),
    "strange member": lambda: export(5, last="ok,0,g,raid5,optimal,evacuating"),
    "strange group": lambda: export(5, last="ok,0,g,raid5,exposed,active"),
    "ignored failure": lambda: export(5, last="ok,0,g,raid5,optimal,Failed").replace(
        "member_state", "LED"
    ),
    "ignored defects": lambda: export(5, last="ok,9,g,raid5,optimal,active").replace(
        "pending", "Bad Sectors"
    ),
    "no health at all": lambda: export(5).replace("health,pending", "Zustand,Sektoren"),
}


@pytest.mark.parametrize("how", [*SPOILED, *DOUBTFUL])
def test_a_newer_bad_table_ends_safe_for_its_array_until_a_good_one(two_arrays, load, safe, how):
    said = load((SPOILED | DOUBTFUL)[how](), status=1 if how in SPOILED else 3).stderr
    assert "no pull in san1 is called safe" in said
    assert (safe("SAN1-K1"), safe("SAN2-K1")) == (False, True)
    load(export(1))
    assert safe("SAN1-K1")


@pytest.mark.parametrize(("old", "new", "status"), [(",3,ok,0", ",3,ok,x", 3), ("model", "m", 1)])
def test_a_mended_copy_of_the_same_export_is_enough(two_arrays, load, safe, old, new, status):
    good = export(5)
    load(good.replace(old, new), status=status)
    assert not safe("SAN1-K1")
    load(good)
    assert safe("SAN1-K1")


@pytest.mark.parametrize(
    "text",
    [
        export(5, last="unknown,,g,raid5,optimal,active"),
        export(5).replace("health", "Zustand"),
        export(5, last="Failed,80,g,raid5,optimal,active").replace(
            "health,pending", "Health Status,Pending Sectors"
        ),
    ],
    ids=["silent partner", "health not recognised", "failed partner"],
)
def test_a_partner_must_be_shown_to_be_sound(two_arrays, load, safe, text):
    load(text)
    assert not safe("SAN1-K1")


def test_a_file_with_nothing_in_it_is_known_by_its_name_or_by_the_option(two_arrays, load, safe):
    load("", status=1)
    assert safe("SAN1-K1")
    load("", name="san1_today.csv", status=1)
    assert (safe("SAN1-K1"), safe("SAN2-K1")) == (False, True)
    load(b"PK cut", "--array", "san2", name="export.zip", status=1)
    assert not safe("SAN2-K1")


def test_a_workbook_with_a_strange_header_is_known_by_its_serials(two_arrays, run, safe, tmp_path):
    book = openpyxl.Workbook()
    for row in (["Seriennummer", "Zustand"], ["SAN2-K3", "defekt"]):
        book.active.append(row)
    book.save(tmp_path / "export.xlsx")
    run("import", tmp_path / "export.xlsx", status=1)
    assert (safe("SAN1-K1"), safe("SAN2-K1")) == (True, False)


def test_old_files_and_bad_history_change_nothing(two_arrays, load, run, safe, tmp_path):
    load(export(600).replace("model", "m"), status=1)
    load("date,serial,model,failure\nsoon,SAN1-K1,M,0\n", "--array", "san1", status=1)
    (old := tmp_path / "san1.csv").write_text("rubbish")
    os.utime(old, (clock.now() - 3 * clock.DAY,) * 2)
    run("import", old, status=1)
    assert safe("SAN1-K1")


def test_a_refusal_outlasts_an_older_good_file_of_the_same_import(load, run, safe, tmp_path):
    (folder := tmp_path / "in").mkdir()
    (folder / "a.csv").write_text(export(5).replace("serial", "nr"))
    (folder / "b.csv").write_text(export(40))
    run("import", folder, status=3)
    assert not safe("SAN1-K1")


def test_a_refused_capture_ends_safe(load, safe, tmp_path):
    host = Host(tmp_path / "host")
    for name in "ab":
        host.add(f"sd{name}", sas(f"DISK-{name}"))
    host.md("md0", "raid1", ["sda", "sdb"])
    start = clock.now() - 3000
    whole = capture(host, start, array="tank")

    def at(moment):
        return whole.replace(str(start).encode(), str(moment).encode(), 1)

    spoiled = [at(start + 9 * clock.DAY), at(start + 1500).decode().encode("utf-16")]
    for number, bad in enumerate([*spoiled, whole.partition(b"\n")[2]]):
        load(at(start + 1000 * number))
        assert safe("DISK-a")
        load(bad, status=1)
        assert not safe("DISK-a")
