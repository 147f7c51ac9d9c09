from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from healthcheck.risk.trace import Trace

values = st.one_of(st.none(), st.integers(0, 4))
fleets = st.lists(st.lists(values, min_size=1, max_size=45), min_size=1, max_size=4)


def trend(fleet, disk, day, *, cumulative):
    rows = [(d, t, v) for d, history in enumerate(fleet) for t, v in enumerate(history)]
    disks, days, counts = zip(*rows, strict=True)
    trace = Trace(
        np.array(disks),
        np.array(days),
        np.array(counts, dtype=float),
        lambda _, days: days - 1.0,
        cumulative=cumulative,
    )
    return {name: got[0] for name, got in trace.trend(np.array([disk]), np.array([day])).items()}


@given(fleets, st.integers(0, 60))
def test_trends_equal_those_worked_out_day_by_day(fleet, day):
    seen = [(t, value) for t, value in enumerate(fleet[-1][: day + 1]) if value is not None]
    rises = {t: now - before for (_, before), (t, now) in pairwise(seen) if now > before}
    month = [gain for t, gain in rises.items() if t > day - 30]
    expected = {
        "now": seen[-1][1] if seen else np.nan,
        "rises_2": sum(0.5 ** ((day - t) / 2) for t in rises),
        "growth": sum(gain * 0.5 ** ((day - t) / 10) for t, gain in rises.items()),
        "month_rises": len(month),
        "month_gain": sum(month),
        "since": day - max(rises, default=-np.inf),
    }
    got = trend(fleet, len(fleet) - 1, day, cumulative=False)
    assert {name: got[name] for name in expected} == pytest.approx(expected, nan_ok=True)


@given(fleets, st.integers(0, 45), st.booleans())
def test_later_days_and_other_disks_change_nothing(fleet, day, cumulative):
    alone = trend([fleet[-1][: day + 1]], 0, day, cumulative=cumulative)
    together = trend(fleet, len(fleet) - 1, day, cumulative=cumulative)
    np.testing.assert_equal(together, alone)


def test_a_reset_keeps_the_record_and_growth_after_it_counts():
    got = trend([[500, 0, 3]], 0, 2, cumulative=True)
    assert (got["level"], got["now"], got["month_gain"]) == (500, 3, 3)


def test_a_misreading_of_zero_is_not_growth():
    assert trend([[500, 0, 500]], 0, 2, cumulative=True)["month_gain"] == 0
    assert trend([[500, 0, 508]], 0, 2, cumulative=True)["month_gain"] == 8
    assert trend([[8, 0, 8]], 0, 2, cumulative=False)["month_gain"] == 8
