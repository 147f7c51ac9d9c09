"""Whatever has been read, scoring finishes and every score is well formed."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from collectors.counters import COUNTERS
from healthcheck.home import Home
from tests.risk.fleets import START, Disk, scored, write

days = st.integers(0, 150)
counts = st.sampled_from([None, 0, 0, 1, 7, 100, 255, 5000, 2**62])
readable = sorted(COUNTERS)
disks = st.fixed_dictionaries(
    {
        "days": st.one_of(
            st.sets(days, min_size=1), st.builds(range, days, st.just(151), st.just(7))
        ),
        "counters": st.dictionaries(st.sampled_from(readable), st.dictionaries(days, counts)),
        "model": st.sampled_from(["A", "B"]),
        "protocol": st.sampled_from(["ATA", "ATA", "SAS", "NVMe"]),
        "medium": st.sampled_from(["hdd", "ssd", None]),
        "events": st.dictionaries(st.sampled_from(["failed", "replaced", "retired"]), days),
    }
)


@pytest.mark.filterwarnings("error")
@settings(max_examples=30)
@given(st.lists(disks, min_size=1, max_size=8), st.sampled_from([1, 6]), st.integers(100, 160))
def test_every_recently_read_disk_gets_one_sound_score(tmp_path_factory, drawn, copies, day):
    fleet = [Disk(f"s{at}", **traits) for at, traits in enumerate(drawn * copies)]
    with Home(tmp_path_factory.mktemp("any")).write() as store:
        scores, card = scored(write(store, fleet), day)
    assert set(scores) == {d.serial for d in fleet if any(day - 30 <= t <= day for t in d.days)}
    assert not re.search(r"\b(nan|inf)\b", repr(card))
    for score in scores.values():
        assert (score.risk is None) == (score.method in ("rules", "none"))
        assert (score.assumed_risk is not None) == (score.method == "rules")
        assert 0 <= (score.risk or score.assumed_risk or 0) <= 1
        assert score.wear_out_day is None or score.wear_out_day >= START
        assert not {"nan", "inf"} & set((score.reason or "").strip(".").split())
