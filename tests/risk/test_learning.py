from dataclasses import replace

import numpy as np
import pytest

from healthcheck.backtest.replay import replay
from healthcheck.config.settings import Settings
from healthcheck.home import Home
from healthcheck.risk.calibration import defer_where_censored
from healthcheck.risk.learning import fit_intensity
from healthcheck.risk.model import Recipe
from healthcheck.risk.population import HARD_DISK, read_population
from healthcheck.risk.samples import training_set
from healthcheck.risk.starter import load_starter
from healthcheck.risk.starter_fit import BLANK
from healthcheck.store.model_card import Extent
from tests.risk.fleets import CLEAN, START, Disk, fleet_on, on, population, scored, write

RISING = {0: 0, 217: 8, 224: 16, 231: 24, 238: 32}


def probe(serial, **counters):
    return Disk(serial, range(0, 240, 7), {**CLEAN, "power_on_hours": 20_000, **counters})


def test_nothing_after_a_date_changes_its_scores_or_its_card(seasoned, store):
    def until(disk, day):
        past = {kind: when for kind, when in disk.events.items() if when <= day}
        return replace(disk, days=[each for each in disk.days if each <= day], events=past)

    write(store, [until(disk, 171) for disk in population()])
    before = scored(store, 171)
    assert before[1].kinds[HARD_DISK].method == "intensity"
    with seasoned.read() as whole:
        assert scored(whole, 171) == before
    wrecked = {"pending": 9999, "wear_percent": 99}
    others = [
        replace(d, days=[172], counters=wrecked, events={"failed": 172}) for d in population()
    ]
    write(store, [*others, Disk("A newcomer", [172], model="HD-0")])
    assert scored(store, 171) == before


def test_the_order_of_import_changes_nothing_and_the_seed_does(seasoned, store):
    write(store, population()[::-1])
    with seasoned.read() as first:
        assert scored(first, 200) == scored(store, 200)
        assert scored(first, 200, seed=1)[0] != scored(store, 200)[0]


def test_shuffled_labels_give_chance_results(seasoned):
    with seasoned.read() as store:
        fleet = read_population(store, fleet_on(store, START + 238))
        samples = training_set(fleet, np.ones(len(fleet.disks), bool), load_starter().risk, 0)
    past, future = samples[samples.day < START + 100], samples[samples.day > START + 130]
    future = future[future.known]

    def skill(rows):
        """The mean risk of disks that went on to fail, over that of the others: 1 by chance."""
        risk = fit_intensity(rows, BLANK, Recipe(), 0)(future)
        return risk[future.outcome == 1].mean() / risk[future.outcome == 0].mean()

    def shuffled(seed):
        labels = past[["outcome", "known"]].sample(frac=1, random_state=seed)
        return past.assign(**labels.set_axis(past.index))

    assert skill(past) > 20
    # Noise can raise an error's coefficient but not make it negative, so chance is a little over 1.
    assert 0.7 < np.mean([skill(shuffled(seed)) for seed in range(5)]) < 1.6


def test_weight_moves_from_the_starter_as_failures_accumulate(tmp_path):
    risks = []
    for failing in (0, 0.02, 0.3):
        disks = population(failing=failing, counter="command_timeouts")
        with Home(tmp_path / str(failing)).write() as store:
            scores, card = scored(write(store, [*disks, probe("p", command_timeouts=RISING)]), 238)
        risks.append(scores["p"].risk)
        assert card.kinds[HARD_DISK].method == ("intensity" if failing else "starter")
    assert risks[0] < 0.01 < risks[1] < risks[2] - 0.2


def test_drive_models_get_their_own_rates_and_a_new_one_gets_the_sites(store):
    fragile = population(250, failing=0.5, model="FRAGILE")
    sturdy = population(250, failing=0.02, seed=1, model="STURDY")
    probes = [replace(probe(name), model=name) for name in ("FRAGILE", "NEW", "STURDY")]
    probes[1] = replace(probes[1], days=[238])
    scores = scored(write(store, [*fragile, *sturdy, *probes]), 238)[0]
    assert scores["FRAGILE"].risk > scores["NEW"].risk > scores["STURDY"].risk
    assert scores["FRAGILE"].risk > 3 * scores["STURDY"].risk
    assert scores["FRAGILE"].reason.startswith("It shows no errors. The risk is that of its drive")


def test_a_reason_says_when_the_drive_model_changes_what_errors_mean(store):
    def lives_on(disk):
        return replace(disk, days=range(0, 240, 7), events={})

    tough = map(lives_on, population(250, failing=0.4, seed=1, model="TOUGH"))
    probes = [replace(probe(name, pending=RISING), model=name) for name in ("FRAIL", "TOUGH")]
    write(store, [*population(250, failing=0.4, model="FRAIL"), *tough, *probes])
    scores = scored(store, 238)[0]
    assert scores["FRAIL"].risk > 3 * scores["TOUGH"].risk
    assert "this drive model fails more often" in scores["FRAIL"].reason
    assert "this drive model fails less often" in scores["TOUGH"].reason
    assert not [score for score in scores.values() if "%" in (score.reason or "")]


def test_the_percentages_are_called_rough_until_the_sites_failures_have_set_their_level(seasoned):
    with seasoned.read() as store:
        cards = [scored(store, day)[1] for day in (7, 98, 238)]
    methods = [card.kinds[HARD_DISK].method for card in cards]
    assert methods == ["starter", "intensity", "intensity"]
    assert [bool(card.roughness) for card in cards] == [True, True, False]
    assert [any("are rough" in line for line in c.summary) for c in cards] == [
        True,
        True,
        False,
    ]


def test_risks_sum_to_the_failures_that_follow(seasoned):
    with seasoned.read() as store:
        rows = replay(store, on(168), on(203), Settings(), with_paper=False, cost_ratios=())
    known = rows.rows[rows.rows.known]
    assert known.risk.sum() / known.fails_soon.sum() == pytest.approx(1, abs=0.3)


def test_a_refit_that_does_worse_than_the_starter_is_not_used(store):
    # A batch failed after timeouts early on. Lately timeouts are common and harmless.
    batch = population(300, days=110, failing=0.6, counter="command_timeouts", model="HD-1")
    late = {0: 0, 160: 8, 167: 16, 174: 24, 181: 32}
    harmless = [probe(f"h{number}", command_timeouts=late) for number in range(100)]
    scores, card = scored(write(store, [*batch, *harmless]), 238)
    assert {score.method for score in scores.values()} == {"starter"}
    assert "did worse than the starter on recent weeks" in card.warnings[0]
    trial = card.kinds[HARD_DISK].recent_trial
    assert trial.refit.log_loss > trial.baseline.log_loss


@pytest.mark.parametrize("recorded", [True, False])
def test_swapping_every_risky_disk_does_not_teach_that_they_are_safe(store, recorded):
    def swapped(disk):
        third = sorted(disk.counters["pending"])[3:4]
        if not third or third[0] > 225:
            return disk
        days = [day for day in disk.days if day < third[0] + 7]
        return replace(disk, days=days, events={"replaced": days[-1]} if recorded else {})

    write(store, [*map(swapped, population(failing=0.4)), probe("p", pending=RISING)])
    scores, card = scored(store, 238)
    assert scores["p"].method == "intensity"
    assert scores["p"].risk == scored(store, 238, method="starter")[0]["p"].risk > 0.15
    assert "15% to 100%" in card.kinds[HARD_DISK].censored_bands
    assert card.roughness


def test_censored_bands_join_the_others_without_a_step():
    baseline = np.geomspace(0.001, 0.5, 2000)
    risk = defer_where_censored(baseline / 2, baseline, np.array([0, 0, 0.9, 0.9]))
    assert risk[baseline < 0.03] == pytest.approx(baseline[baseline < 0.03] / 2)
    assert risk[baseline > 0.05] == pytest.approx(baseline[baseline > 0.05])
    assert (risk[1:] / risk[:-1]).max() < 1.02


def test_the_card_holds_data_settings_and_out_of_time_results(seasoned):
    with seasoned.read() as store:
        card = scored(store, 238, seed=7)[1]
    trial = card.kinds[HARD_DISK].recent_trial
    assert card.settings == {"method": "intensity", "seed": 7, "rules": []}
    assert card.data == Extent(first_day=str(on(0)), days_read=35, disks=500)
    assert trial.last_day <= str(on(208))
    assert trial.refit.log_loss < trial.baseline.log_loss


@pytest.mark.parametrize("method", ["paper", "scorecard", "starter"])
def test_each_method_can_be_selected_and_only_the_papers_carries_a_warning(seasoned, method):
    with seasoned.read() as store:
        scores, card = scored(store, 238, method=method)
    assert {score.method for score in scores.values() if score.risk is not None} == {method}
    assert any("not probabilities" in line for line in card.warnings) == (method == "paper")


def test_the_forests_learn_what_the_scorecard_has_no_term_for(store):
    def silent(disk):
        hours = disk.counters["power_on_hours"] // 2 + 20_000 * bool(disk.events)
        return replace(disk, counters={**CLEAN, "power_on_hours": hours})

    probes = [probe("old", power_on_hours=35_000), probe("young", power_on_hours=5000)]
    write(store, [*map(silent, population()), *probes])
    plain, full = scored(store, 238, method="scorecard")[0], scored(store, 238)[0]
    assert plain["old"].risk == plain["young"].risk
    assert full["old"].risk > 2 * full["young"].risk
