from datetime import UTC, date, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from collectors import cells
from collectors.errors import InputError
from collectors.zones import Zones


@given(st.integers(0, 2**70), st.sampled_from(["", ",", ".", " ", "'", "\xa0"]))
def test_a_whole_number_survives_any_thousands_mark(number, mark):
    assert cells.whole_number(f"{number:,}".replace(",", mark)) == number


def test_three_zeros_are_read_by_the_rest_of_their_column():
    assert cells.whole_numbers(["1.000", "17"])["1.000"] == 1000
    assert cells.whole_numbers(["1.000", "0.000"])["1.000"] == 1
    assert isinstance(cells.whole_numbers(["1.000"])["1.000"], InputError)


@pytest.mark.parametrize(
    "text",
    [
        "2026-03-04",
        "2026/3/4",
        "20260304",
        "4.3.2026",
        "4 March 2026",
        "Mar 4, 2026",
        "46085",
        "2026年3月4日",
        "2026-03-04T23:30:00-08:00",
    ],
)
def test_unambiguous_spellings_of_a_date(text):
    assert cells.day(text, None) == date(2026, 3, 4)


@pytest.mark.parametrize("text", ["3/4/2026", "March 2026", "4 March", "12", "31/31/2026"])
def test_a_date_is_never_guessed(text):
    with pytest.raises(InputError):
        cells.day(text, None)


@given(st.text("0123456789-/.,:+ TZEeMar", max_size=24) | st.text(max_size=12))
def test_any_cell_gives_a_value_or_a_named_error(text):
    for read, kind in ((cells.whole_number, int), (lambda t: cells.day(t, "dmy"), date)):
        try:
            assert isinstance(read(text), kind | None)
        except InputError as error:
            assert str(error)


@pytest.mark.parametrize(
    ("text", "slot"),
    [("4E+00", "4"), ("1.1E+01", "11"), ("4.0", "4"), ("\uff14", "4"), ("1E2", "1E2")],
)
def test_a_slot_loses_a_spreadsheets_number_format_and_keeps_a_name(text, slot):
    assert cells.label(text) == slot


def test_a_dotted_slot_keeps_its_zero():
    assert cells.labels(["1.0", "1.1", "1.10"]) == {name: name for name in ("1.0", "1.1", "1.10")}
    assert cells.labels(["1.0", "2.0", ""]) == {"1.0": "1", "2.0": "2", "": None}


@pytest.mark.parametrize(
    "text",
    [
        "2026-07-04 08:00 UTC+02:00",
        "2026-07-04 08:00:00 GMT+2",
        "2026-07-04 01:00 UTC-05:00",
        "2026-07-04T11:30:00.000+05:30",
        "2026-07-04 08:00:00.000 UTC+2",
        "2026-07-04 08:00 (UTC+02:00)",
        "2026-07-04 08:00 CEST",
        "2026-07-04 08:00:00 +0200 CEST",
        "Sat Jul 04 2026 08:00:00 GMT+0200 (Central European Summer Time)",
        "Sat Jul 4 02:00:00 EDT 2026",
        "Sat Jul 4 08:00:00 GMT+02:00 2026",
        "4 July 2026 2:00 PM UTC+8",
        "04.07.2026 08:00 MESZ",
        "2026-07-04T06:00Z",
        "2026-07-04 06:00",
    ],
)
def test_a_time_is_read_in_its_own_zone(text):
    zones, meant = Zones([UTC]), datetime(2026, 7, 4, 6, tzinfo=UTC)
    assert zones.seconds(cells.moment(text, None, zones), 2**31) == meant.timestamp()


def test_an_unknown_zone_spoils_a_time_but_not_a_day():
    with pytest.raises(InputError, match="XYZ is not known"):
        cells.moment("2026-07-04 08:00 XYZ", None, Zones([UTC]))
    assert cells.day("2026-07-04 08:00 XYZ", None) == date(2026, 7, 4)
