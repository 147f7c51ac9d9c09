"""A new installation: no failures of its own, and often little history."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from healthcheck.clock import to_date
from healthcheck.risk.starter import load_starter
from tests.risk.fleets import CLEAN, Disk, on, scored, write


def judge(store, day, days=None, **counters):
    read = range(day + 1) if days is None else days
    write(store, [Disk(name, read, {**CLEAN, **each}) for name, each in counters.items()])
    return scored(store, day)[0]


def test_an_empty_store_gives_an_empty_run(store):
    scores, card = scored(store, 0)
    assert (scores, card.kinds, card.warnings) == ({}, {}, ())


def test_one_reading_is_enough_to_rank_thousands_of_bad_sectors_high(store):
    scores = judge(
        store,
        0,
        clean={},
        few={"reallocated": 2},
        remapped={"reallocated": 3000},
        unreadable={"pending": 3000},
    )
    assert {score.method for score in scores.values()} == {"starter"}
    assert scores["clean"].risk < 0.003 < scores["few"].risk < 0.05
    assert 0.1 < scores["remapped"].risk < scores["unreadable"].risk
    assert scores["remapped"].reason == "At its first reading: reallocated sectors 3,000."
    assert scores["clean"].reason is None


def test_growing_errors_outrank_the_same_count_standing_still(store):
    scores = judge(store, 100, old={"pending": 48}, new={"pending": {0: 0, 92: 16, 98: 48}})
    assert scores["new"].risk > 3 * scores["old"].risk
    assert scores["old"].reason.startswith("Pending sectors 48, no rise in 100 days.")
    assert scores["new"].reason == (
        "Pending sectors 0 to 48 in 9 days. "
        "Errors rose on 2 of the last 30 days, most recently 2 days before its latest reading."
    )


def test_a_reason_leaves_out_no_counter_that_adds_to_the_risk(store):
    counters = {"pending": 1, "uncorrectable": 1, "reallocated": 1, "spin_retries": 9}
    assert "spin retries 9" in judge(store, 20, a=counters)["a"].reason


def test_clean_disks_are_riskier_in_a_model_whose_disks_are_getting_their_first_errors(store):
    def model(name, reallocated):
        counters = [CLEAN] * 90 + [{**CLEAN, "reallocated": reallocated}] * 10
        return [Disk(f"{name}{n}", range(0, 150, 7), c, model=name) for n, c in enumerate(counters)]

    write(store, [*model("calm", 0), *model("old", 8), *model("bad", {0: 0, 60: 8})])
    before, during, after = (scored(store, day)[0] for day in (56, 70, 140))
    assert before["bad0"].risk == before["calm0"].risk
    assert during["bad0"].risk > 3 * during["calm0"].risk
    assert during["old0"].risk == during["calm0"].risk
    assert after["bad0"].risk == after["calm0"].risk


def test_heavy_damage_stays_on_the_watch_list_however_long_it_is_steady(store):
    assert judge(store, 200, days=[0, 200], a={"reallocated": 3000})["a"].tier == "watch"


def test_growth_across_a_long_gap_is_not_taken_for_sudden(store):
    counters = {**CLEAN, "pending": {0: 0, 120: 48}}
    write(store, [Disk("gap", [0, 1, 120], counters), Disk("sudden", range(121), counters)])
    scores = scored(store, 120)[0]
    assert "0 to 48 in 119 days" in scores["gap"].reason
    assert "0 to 48 in 1 day." in scores["sudden"].reason
    assert scores["gap"].risk < scores["sudden"].risk / 2


def test_a_counter_that_resets_does_not_clear_the_disk(store):
    scores = judge(store, 40, kept={"reallocated": 900}, reset={"reallocated": {0: 900, 20: 0}})
    assert scores["reset"].risk == scores["kept"].risk
    assert "900 before the counter fell to 0" in scores["reset"].reason


def test_pending_sectors_that_cleared_are_still_reported(store):
    reason = judge(store, 20, a={"pending": {0: 0, 15: 8, 18: 0}})["a"].reason
    assert reason.startswith("Pending sectors rose by 8 in 6 days, now 0.")


def test_an_unread_disk_keeps_its_risk_for_30_days_and_then_has_no_score(store):
    risk = judge(store, 10, a={"pending": {0: 0, 9: 8}})["a"].risk
    assert scored(store, 40)[0]["a"].risk == risk
    assert scored(store, 41)[0] == {}


@pytest.mark.parametrize("counter", [*CLEAN, "offline_uncorrectable"])
def test_any_one_media_counter_is_enough(store, counter):
    steps = {"quiet": 0, "rising": {0: 0, 25: 8, 28: 40}}
    write(store, [Disk(name, range(30), {counter: each}) for name, each in steps.items()])
    scores = scored(store, 29)[0]
    assert scores["rising"].risk > 15 * scores["quiet"].risk


def test_no_evidence_is_never_a_low_risk(store):
    disks = [
        Disk("mute", range(60), {"temperature_c": 30, "verdict": 0}),
        Disk("went mute", range(60), {"pending": {0: 0, 10: None}}),
        Disk("one blank day", range(60), {"pending": {0: 8, 59: None}}),
    ]
    scores, card = scored(write(store, disks), 59)
    assert scores["mute"][:2] == scores["went mute"][:2] == ("none", None)
    assert "Pending sectors 8" in scores["one blank day"].reason
    assert card.warnings == ("2 disks gave no error or wear counters to judge by.",)


def test_the_starter_saw_none_of_the_weeks_that_the_docs_judge():
    seen = [str(to_date(day)) for day in load_starter().days]
    assert {day[:4] for day in seen} == {"2014", "2015", "2018"}
    assert not [day for day in seen if "2015-04-06" <= day < "2018" or day >= "2018-04-02"]


def test_the_script_fits_a_starter_from_a_homes_history(seasoned):
    script = Path(__file__).parents[2] / "scripts" / "fit_starter.py"
    command = [sys.executable, script, "--fleet", seasoned.path, str(on(0)), str(on(200))]
    starter = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
    fitted = starter["coefficients"]
    assert fitted["pending.any"] > fitted.get("reallocated.any", 0)
    assert min(fitted.values()) > 0
    assert starter["source"]["through"] == str(on(200))
