"""The model learns from the history up to a Sunday, and scores every day of the next week."""

from dataclasses import replace

import numpy as np
import orjson
import pytest
from sklearn.ensemble import RandomForestClassifier

from healthcheck.risk.population import HARD_DISK
from healthcheck.risk.scoring import score_fleet
from healthcheck.risk.trees import Trees
from healthcheck.store import runs
from healthcheck.store.model_card import card_record, read_card
from tests.risk.fleets import CLEAN, START, Disk, fleet_on, on, population, scored, write


def test_a_disk_that_worsens_on_wednesday_is_scored_by_the_weeks_model(store):
    sudden = Disk("sudden", range(200, 220), {**CLEAN, "pending": {0: 0, 212: 1800}})
    write(store, [*population(), sudden])
    (before, monday), (after, wednesday) = scored(store, 210), scored(store, 212)
    assert before["sudden"].risk < 0.05 < 0.3 < after["sudden"].risk
    assert (wednesday.as_of, wednesday.fitted_on) == (str(on(212)), str(on(209)))
    assert wednesday.kinds == monday.kinds != scored(store, 217)[1].kinds


def test_a_site_or_a_kind_first_read_after_monday_is_judged_at_once(store):
    sas = Disk("sas", [3], {"reallocated": 2000}, protocol="SAS")
    scores, card = scored(write(store, [Disk("sata", [2, 3], {"pending": 3000}), sas]), 3)
    assert (scores["sata"].method, scores["sas"].tier) == ("starter", "replace")
    assert scores["sata"].risk > 0.1
    assert set(card.kinds) == {HARD_DISK, "SAS hard disk"}


def test_a_site_that_was_silent_on_monday_keeps_what_it_had_learned(store):
    write(store, [*population(), Disk("back", [282])])
    assert scored(store, 282)[0]["back"].method == "intensity"


def test_only_a_disk_that_is_failing_now_is_urgent(store):
    worn = Disk("worn", [0], {"wear_percent": 100}, medium="ssd")
    damaged = Disk("damaged", [0], {"reallocated": 2000}, protocol="SAS")
    tested = replace(damaged, serial="tested", counters={"self_test_failures": 1})
    scores = scored(write(store, [worn, damaged, tested]), 0)[0]
    assert {each.tier for each in scores.values()} == {"replace"}
    assert [serial for serial, each in scores.items() if each.urgent] == ["tested"]


def test_a_stored_run_comes_back_as_it_was(store):
    write(store, [*population(), Disk("tested", [210], {"self_test_failures": 1})])
    run = score_fleet(store, fleet_on(store, START + 210))
    loaded = runs.load(store, runs.save(store, run, "key"))
    assert loaded == replace(run, id=loaded.id)
    assert orjson.dumps([each.urgent for each in loaded.scores.values()]).count(b"true") == 1


def test_a_card_from_before_the_weekly_fit_still_loads(seasoned):
    with seasoned.read() as store:
        record = card_record(scored(store, 210)[1])
    del record["fitted_on"], record["roughness"]
    assert record.items() <= card_record(read_card(record)).items()


@pytest.mark.parametrize("method", ["intensity", "paper"])
def test_a_stored_fit_gives_the_scores_of_a_new_one(store, method):
    write(store, [*population(), Disk("sas", [210], {"reallocated": 5}, protocol="SAS")])
    monday, friday = (fleet_on(store, START + day, method=method) for day in (210, 214))
    refitted = score_fleet(store, friday)
    runs.save(store, score_fleet(store, monday), "monday")
    reused = score_fleet(store, friday)
    assert (reused, reused.new_fit) == (refitted, None)
    assert refitted.new_fit


def test_a_stored_fit_lasts_until_the_week_the_settings_or_its_own_past_change(store):
    def refits(day, **settings):
        run = score_fleet(store, fleet_on(store, START + day, **settings))
        runs.save(store, run, f"{store.value('SELECT max(id) FROM runs')}")
        return bool(run.new_fit)

    write(store, population(20))
    assert refits(210)
    write(store, [Disk("polled later on Monday", [210])])
    assert not refits(210)
    write(store, [Disk("polled on Tuesday", [211])])
    assert not refits(211)
    write(store, [Disk("imported late", [100])])
    assert [refits(211), refits(212), refits(212, seed=1), refits(217)] == [True, False, True, True]
    assert store.value("SELECT count(*) FROM fits") == 1


def test_trees_as_plain_numbers_vote_as_scikit_learn_does():
    rng = np.random.default_rng(0)
    rows = rng.integers(0, 9, (1300, 5)).astype(np.float32)
    labels = (rng.random(len(rows)) < rows[:, 0] / 20).astype(int)
    forest = RandomForestClassifier(5, min_samples_leaf=2, random_state=0).fit(rows, labels)
    # Halves lie exactly on the trees' limits.
    asked = np.asfortranarray(rows + np.float32(0.5))
    assert Trees.of([forest]).vote(asked) == pytest.approx(forest.predict_proba(asked)[:, 1])
