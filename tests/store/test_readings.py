import json
from dataclasses import replace

from hypothesis import given, settings
from hypothesis import strategies as st

from collectors.records import FAILED, Identity, Place, Reading
from healthcheck.home import Home
from healthcheck.store.readings import add_readings
from tests.estate import day, dump, noon, reading

small = st.integers(0, 2)
readings = st.builds(
    Reading,
    identity=st.sampled_from([Identity("A", "Bulk", "ATA"), Identity("B", "Bulk", "ATA")]),
    place=st.sampled_from([Place("poll", "a1", slot="1"), Place("poll", "a1"), Place("history")]),
    at=st.builds(lambda days, hours: noon(days) + 3600 * hours, small, small),
    verdict=st.sampled_from([None, 0, 1]),
    counters=st.dictionaries(st.sampled_from(["pending", "reallocated", "temperature_c"]), small),
    attributes=st.dictionaries(
        st.sampled_from(["1", "5"]), st.lists(small | st.none(), min_size=2, max_size=2)
    ),
    flags=st.sampled_from([(), ("bytes_read",), ("9",)]),
)


@settings(max_examples=60)
@given(st.lists(readings, min_size=1, max_size=8), st.randoms())
def test_order_batching_and_repeats_do_not_change_what_is_stored(tmp_path_factory, polls, random):
    together, apart = (Home(tmp_path_factory.mktemp("home")) for _ in range(2))
    with together.write() as store:
        store.conn.execute("PRAGMA synchronous = OFF")
        add_readings(store, polls)
    with apart.write() as store:
        store.conn.execute("PRAGMA synchronous = OFF")
        for poll in random.sample(polls * 2, 2 * len(polls)):
            add_readings(store, [poll])
    assert dump(apart) == dump(together)


def test_a_day_keeps_the_latest_known_values_the_worst_verdict_and_its_peaks(store):
    morning = reading(
        "A", noon(0) - 3600, verdict=FAILED, pending=8, temperature_c=51, load_cycles=7
    )
    evening = reading("A", noon(0) + 3600, pending=0, reallocated=8, temperature_c=40)
    add_readings(store, [replace(evening, attributes={"5": [8, 99]})])
    add_readings(store, [replace(morning, attributes={"1": [3, 80], "5": [0, 100]})])
    columns = (
        "verdict, pending, pending_peak, reallocated, temperature_c, temperature_peak, load_cycles"
    )
    assert store.rows(f"SELECT {columns} FROM readings") == [(FAILED, 0, 8, 8, 40, 51, 7)]
    assert json.loads(store.value("SELECT attributes FROM attributes")) == {
        "1": [3, 80],
        "5": [8, 99],
    }


def test_changes_hold_only_the_days_that_differ_or_follow_a_gap(store):
    for days, pending in {0: 0, 1: 0, 2: 8, 3: 8, 6: 8}.items():
        add_readings(store, [reading("A", noon(days), pending=pending, temperature_c=30 + days)])
    assert store.rows("SELECT day, pending FROM changes") == [(day(0), 0), (day(2), 8), (day(6), 8)]


def test_the_largest_counter_is_exact(store):
    add_readings(store, [reading("A", noon(0), uncorrectable=2**63 - 1)])
    assert store.value("SELECT uncorrectable FROM readings") == 2**63 - 1


def test_placements_show_where_a_disk_has_sat(store):
    for days, slot in enumerate("1122"):
        add_readings(store, [reading("A", noon(days), Place("poll", "a1", slot=slot))])
    assert store.rows("SELECT since, slot FROM placements") == [
        ("2026-03-02", "1"),
        ("2026-03-04", "2"),
    ]
