"""A site's own rules, under [[model.rules]]."""

import pytest

from tests.estate import read_csv
from tests.risk.fleets import CLEAN, Disk, on, scored, write

SCRAP = {"name": "Scrap", "counter": "reallocated", "above": 1000}
CONFIGURATION = """
[plan]
weekly_capacity = 1

[[model.rules]]
name = "Scrap"
counter = "reallocated"
above = 50
"""


def disk(serial, model="HD-1", days=range(41), events=None, **counters):
    return Disk(serial, days, {**CLEAN, **counters}, model=model, events=events or {})


def met(store, disks, day=40, **rule):
    scores = scored(write(store, disks), day, rules=[{"name": "Ours", **rule}])[0]
    return {serial: s.reason for serial, s in scores.items() if '"Ours"' in (s.reason or "")}


def test_a_rule_lists_its_disks_beyond_the_capacity_and_is_named(home, store, run, tmp_path):
    write(store, [disk("A", reallocated=51), disk("B", reallocated=60), disk("C", reallocated=50)])
    (home.path / "healthcheck.toml").write_text(CONFIGURATION)
    run("report", "--as-of", on(40), "--out", tmp_path)
    rows = read_csv(tmp_path / "actions.csv")
    swaps = {row["serial"]: row for row in rows if row["action"] == "replace"}
    assert (set(swaps), swaps["A"]["risk"]) == ({"A", "B"}, "")
    assert swaps["A"]["reason"].startswith(
        'This site\'s rule "Scrap" applies: reallocated sectors 51, which is above 50.'
    )


def test_the_backtest_shows_what_a_rule_would_have_cost_and_caught(home, store, run):
    doomed = disk("doomed", days=range(31), events={"failed": 30}, reallocated={0: 0, 9: 60})
    write(store, [doomed, disk("lives", reallocated=60), disk("clean")])
    (home.path / "healthcheck.toml").write_text(CONFIGURATION)
    said = run("backtest", "--from", on(7), "--to", on(14), "--no-paper").stdout
    [row] = [line for line in said.splitlines() if "Rule: Scrap" in line]
    assert row.split()[2:4] == ["2", "1"]


def test_a_rule_keeps_to_the_drive_models_that_it_names(store):
    disks = [disk(name, name, pending=1) for name in ("ST4000DM000", "ST8000", "WD ST4000")]
    assert set(met(store, disks, counter="pending", above=0, drive_model="st4*")) == {"ST4000DM000"}


@pytest.mark.parametrize("counter", ["crc_errors", "load_cycles"])
def test_a_rule_on_a_rise_ignores_old_growth_and_what_the_first_reading_held(store, counter):
    disks = [
        disk("rising", **{counter: {0: 100, 35: 120}}),
        disk("long ago", **{counter: {0: 0, 33: 500}}),
        disk("newcomer", days=[39, 40], **{counter: 500}),
        disk("new and rising", days=[38, 39, 40], **{counter: {38: 500, 39: 600}}),
    ]
    found = met(store, disks, counter=counter, above=10, within_days=7)
    assert set(found) == {"rising", "new and rising"}
    assert "rose by 20 within 7 days, which is above 10" in found["rising"]


@pytest.mark.parametrize("counter", ["spare_percent", "temperature_c"])
def test_a_missing_value_meets_no_rule_and_a_blank_day_clears_none(store, counter):
    disks = [
        disk("lacks it"),
        disk("low", **{counter: {0: 5, 40: None}}),
        disk("ok", **{counter: 40}),
    ]
    assert set(met(store, disks, counter=counter, below=40)) == {"low"}


def test_a_rule_to_watch_keeps_the_forecast_and_undoes_no_swap(store):
    write(store, [disk("A", reallocated=2000), disk("B", reallocated=2000, self_test_failures=1)])
    plain, ruled = scored(store, 40)[0], scored(store, 40, rules=[SCRAP | {"action": "watch"}])[0]
    assert (ruled["A"].risk, ruled["A"].tier, ruled["A"].urgent) == (
        plain["A"].risk,
        "watch",
        False,
    )
    assert (ruled["B"].tier, ruled["B"].urgent) == ("replace", True)


def test_a_rule_does_not_raise_the_failures_that_spares_are_planned_for(store):
    write(store, [disk("A", reallocated=2000)])
    assert scored(store, 40, rules=[SCRAP])[0]["A"].assumed_risk == scored(store, 40)[0]["A"].risk


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        ('counter = "realloc"\nabove = 1', "model.rules[1].counter: unknown counter; choose from"),
        ('counter = "pending"', "give one of `above` and `below`"),
        ('counter = "pending"\nabove = 1\nbelow = 5', "give one of `above` and `below`"),
        ('counter = "pending"\nbelow = 5\nwithin_days = 3', "needs `above`"),
        ('counter = "pending"\nabove = 1', "2 rules are named 'Scrap'"),
    ],
)
def test_a_rule_that_makes_no_sense_is_refused_by_its_key(home, store, run, lines, message):
    text = f'{CONFIGURATION}\n[[model.rules]]\nname = "Scrap"\n{lines}\n'
    (home.path / "healthcheck.toml").write_text(text)
    assert message in run("report", "--as-of", on(0), status=1).stderr
