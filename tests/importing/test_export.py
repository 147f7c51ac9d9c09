from dataclasses import replace

import pyarrow as pa
import pyarrow.dataset
import pyarrow.parquet as pq

from collectors.records import FAILED
from healthcheck.home import Home
from healthcheck.store import facts
from healthcheck.store.readings import add_readings
from tests.estate import dump, listed, noon, reading


def test_an_export_reads_back_whole_and_can_be_queried(site, home, run, tmp_path):
    site.poll(-3, "AB")
    site.poll(0, "AB", odd={"A": {"verdict": FAILED, "uncorrectable": 2**63 - 1}})
    add_readings(site.store, [replace(reading("C", noon(0)), attributes={"1": [7, 80]})])
    site.list("B", rack="R1", warranty_end=21000)
    site.record("deferred", "B", 0, reason="no spare")
    run("record", "--undo", site.record("retired", "B", 0)[0])
    facts.put(site.store, "simulated", "seed 0")
    run("export", tmp_path / "out")

    table = pa.dataset.dataset(tmp_path / "out" / "readings", partitioning="hive").to_table()
    assert table["month"].to_pylist() == ["2026-02"] * 2 + ["2026-03"] * 3
    other = Home(tmp_path / "other")
    for _ in range(2):
        run("import", tmp_path / "out", at=other)
    assert dump(other) == dump(home)
    assert listed(run, at=other) == listed(run)
    with other.read() as store:
        assert store.value("SELECT count(*) FROM events") == 3
        assert facts.get(store, "simulated")


def test_an_export_never_overwrites(run, tmp_path):
    (tmp_path / "out").mkdir()
    (tmp_path / "out" / "mine").touch()
    assert "not empty" in run("export", tmp_path / "out", status=1).stderr


def test_a_damaged_export_is_named(site, run, tmp_path):
    site.poll(0, "A")
    run("export", tmp_path / "out")
    [path] = (tmp_path / "out").rglob("part-0.parquet")
    table = pq.ParquetFile(path).read()
    pq.write_table(table.drop_columns("protocol").append_column("protocol", [["IDE"]]), path)
    assert "column protocol" in run("import", path, status=1).stderr
