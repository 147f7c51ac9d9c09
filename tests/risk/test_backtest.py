import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pyarrow.dataset as ds
import pytest
from sklearn.metrics import average_precision_score

from healthcheck.backtest import metrics
from healthcheck.backtest.replay import replay
from healthcheck.backtest.results import evaluate
from healthcheck.config.plan import PlanSettings
from healthcheck.config.risk import ModelSettings
from healthcheck.config.settings import Settings
from tests.risk.fleets import CLEAN, Disk, on, scored, write


def test_the_replay_gives_the_weekly_runs_own_scores_and_stores_nothing(seasoned, run, tmp_path):
    before = seasoned.database.read_bytes()
    result = run(
        "backtest", "--from", on(180), "--to", on(190), "--scores", tmp_path / "s", at=seasoned
    )
    scores = pd.read_csv(tmp_path / "s")
    assert list(scores) == ["date", "serial_number", "risk"]
    assert list(scores.date.unique()) == [str(on(182)), str(on(189))]
    with seasoned.read() as store:
        weekly = {name: s.risk for name, s in scored(store, 189)[0].items() if s.risk is not None}
    assert scores[scores.date == str(on(189))].set_index(
        "serial_number"
    ).risk.to_dict() == pytest.approx(weekly, abs=1e-12)
    assert seasoned.database.read_bytes() == before

    page = (seasoned.reports / f"backtest-{on(180)}-{on(190)}.html").read_text()
    for name in ("healthcheck", "The paper", "smartd", "Scrutiny", "Backblaze", "Calibration"):
        assert name in result.stdout
        assert name in page
    assert page.count('role="img"') == 4
    assert "nan" not in page


def test_each_tools_swaps_are_counted_once_and_against_what_happened(store):
    def disk(serial, last, fate=None, **counters):
        return Disk(serial, range(last + 1), {**CLEAN, **counters}, events=fate or {})

    disks = [
        disk("caught", 17, {"failed": 17}, pending={0: 0, 5: 8, 6: 500}),
        disk("false alarm", 90, pending=1),
        disk("left", 10, pending=1),
        disk("sudden", 20, {"failed": 20}),
        disk("too late", 14, {"failed": 14}, pending={0: 0, 14: 8}),
        disk("remapped", 90, reallocated=1),
    ]
    replayed = replay(write(store, disks), on(7), on(14), Settings())
    backtest = evaluate(replayed, PlanSettings())
    ours, smartd = backtest.policies["healthcheck"], backtest.policies["smartd"]
    assert backtest.failures == 3
    assert [policy.swaps for policy in backtest.policies.values()] == [1, 3, 1, 4]
    assert (ours.precision.value, list(ours.lead_days)) == (1, [10])
    assert (smartd.precision.value, smartd.recall.value) == (1 / 2, 1 / 3)
    assert smartd.swaps_each.low < smartd.swaps_each.value == 3 < smartd.swaps_each.high


def test_average_precision_agrees_with_scikit_learn_where_scores_tie():
    rng = np.random.default_rng(0)
    risk = rng.integers(1, 9, 3000) / 20
    fails = rng.random(3000) < risk
    rows = pd.DataFrame({"risk": risk, "fails_soon": fails, "known": True, "day": 0})
    rows = rows.assign(disk=rows.index, failed_on=np.where(fails, 5, np.inf))
    once = metrics.ranking(rows, "risk").average_precision
    assert once.value == pytest.approx(average_precision_score(fails, risk))
    assert once.low < once.value < once.high
    # Seeing the same disks on more Mondays is no new evidence.
    again = metrics.ranking(pd.concat([rows.assign(day=day) for day in range(4)]), "risk")
    assert again.average_precision == pytest.approx(once)


def test_acting_hides_advised_disks_from_later_training_only(seasoned):
    def risks(act):
        with seasoned.read() as store:
            settings = Settings(model=ModelSettings(method="scorecard"))
            rows = replay(
                store, on(112), on(161), settings, cost_ratios=(), act=act, with_paper=False
            )
        return rows.rows.pivot(index="serial", columns="day", values="risk")

    plain, acted = risks(False), risks(True)
    assert plain.isna().equals(acted.isna())
    assert plain.iloc[:, 0].equals(acted.iloc[:, 0])
    assert acted.iloc[:, -1].max() < plain.iloc[:, -1].max()


def test_a_site_with_rules_only_and_no_failures_still_gets_its_table(run, store):
    write(store, [Disk("a", range(9), {"reallocated": 5000}, protocol="SAS")])
    output = run("backtest", "--from", on(0), "--to", on(8), "--act").stdout
    assert "1 disk, 0 failures" in output
    assert "100% of disk-weeks have no known outcome" in output
    assert "healthcheck  1 " in output


def test_a_range_that_cannot_be_replayed_says_why(run, seasoned, tmp_path):
    def refusal(start, end, *more, status=1, **where):
        return run(
            "backtest", "--from", on(start), "--to", on(end), *more, status=status, **where
        ).stderr

    assert "no readings" in refusal(0, 7)
    assert "is after" in refusal(7, 0, status=2)
    assert f"runs from {on(0)} to {on(238)}" in refusal(300, 320, at=seasoned)
    assert "does not exist" in refusal(0, 7, "--scores", tmp_path / "no" / "s.csv", status=2)


def test_on_a_slice_of_the_real_fleet_the_independent_scorer_agrees(shared, run, tmp_path):
    fleet = ds.dataset(shared / "data" / "backblaze-2018")
    failed = fleet.to_table(["serial_number"], filter=ds.field("failure") == 1)["serial_number"]
    some = fleet.head(600, ["serial_number"])["serial_number"]
    chosen = ds.field("serial_number").isin(failed.to_pylist()[::2] + some.to_pylist())
    fleet.to_table(filter=chosen).to_pandas().to_parquet(tmp_path / "slice.parquet")
    run("import", tmp_path / "slice.parquet")
    weeks = ["--from", "2018-07-02", "--to", "2018-07-16"]
    files = ["--scores", tmp_path / "scores.csv", "--swaps", tmp_path / "swaps.csv"]
    output = run("backtest", *weeks, "--no-paper", *files).stdout

    def scorer(name, file):
        words = [shared / "tools" / name, tmp_path / "slice.parquet", file, "--json", *weeks]
        done = subprocess.run([sys.executable, *words], capture_output=True, check=True)
        return json.loads(done.stdout)

    theirs = scorer("score_swaps.py", files[3])
    for tool, name in (("healthcheck", "ours"), ("smartd", "smartd"), ("Scrutiny", "scrutiny")):
        swaps, preempted = map(int, output.split(f"\n{tool}")[1].split()[:2])
        assert (swaps, preempted) == (theirs[name]["swaps"], theirs[name]["preempted"])
    found = scorer("score_replay.py", files[1])
    precision, _, hits, ratio, *_ = output.split("\nhealthcheck")[2].split()
    assert found["scored_share"] == 1
    assert float(precision) == pytest.approx(found["average_precision"], abs=0.001)
    assert (int(hits), float(ratio)) == (
        found["hits_at_10_swaps_a_week"],
        found["predicted_over_observed"],
    )
    # About 4% of this slice fails in a month, which is what chance would score.
    assert found["average_precision"] > 0.15
