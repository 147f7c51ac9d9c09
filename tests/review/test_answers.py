import re

import pytest

from healthcheck.charts.canvas import WIDE
from healthcheck.plan.followups import follow_up
from healthcheck.plan.spares import failure_interval
from healthcheck.report.views.review import review_view
from healthcheck.report.views.weekly import report_view
from healthcheck.review.answers import review_fleet
from healthcheck.review.budget import forecast_budget
from healthcheck.review.rates import rates_by
from healthcheck.review.spells import read_spells
from healthcheck.store.runs import Score
from tests.estate import day, on, pdf_pages

MANY = [f"S{n}" for n in range(200)]


def review(site, days, risks=None, **settings):
    report = site.report(days, risks, **settings)
    found = review_fleet(site.store, report.plan, report.disks, report.record)
    return found, review_view(report, found, WIDE)


def test_an_empty_home_gets_an_honest_review(run, tmp_path):
    said = run("review", "--out", tmp_path / "out").stdout
    assert said.startswith("No data") and "no forecast" in said and "Not tested here" in said
    assert "No data" in pdf_pages(tmp_path / "out" / "review.pdf")[0]


def test_service_and_a_failure_count_for_the_age_at_which_they_came(site):
    for days, hours in ((-199, 8766 - 100 * 24), (0, 8766 + 99 * 24)):
        site.poll(days, MANY, odd={serial: {"power_on_hours": hours} for serial in MANY})
    site.record("failed", "S0", -150)
    fleet = site.plan(0).fleet
    young, older = rates_by(read_spells(fleet, list(fleet.disks.values())), "age band")
    assert (young.failures, young.in_service, older.failures, older.in_service) == (1, 1, 0, 199)
    assert older.disk_years == pytest.approx(199 * 100 / 365)


def test_the_budget_counts_failures_swaps_wear_and_warranty_by_site(site):
    north, south = MANY[:100], MANY[100:]
    for days in (-364, 0):
        site.poll(days, north, site="north")
        site.poll(days, south, array="a2", site="south")
    for number, serial in enumerate(north[:10] + south[:10]):
        site.record("failed", serial, -18 * number - 1)
    for serial in MANY:
        site.list(serial, unit_cost=100, warranty_end=day(900 if serial in north else -400))
    worn = {"S150": Score("rules", assumed_risk=0.001, wear_out_day=day(200))}
    budget = review(site, 0, worn)[0].budget
    by_site = {demand.site: demand for demand in budget.by_site}
    assert budget.total.failures.low < 20 < budget.total.failures.high
    assert budget.total.failures.expected == pytest.approx(20, rel=0.2)
    assert (budget.total.listed, by_site["south"].worn, by_site["south"].covered) == (20, 1, 0)
    assert by_site["north"].covered == pytest.approx(10 + by_site["north"].failures.expected)
    bought = budget.total.disks.expected - budget.total.covered
    assert budget.total.money.expected == pytest.approx(100 * bought)
    stock = [{"interface": "SATA", "capacity_tb": 12, "count": 1, "unit_cost": 300}]
    assert review(site, 0, worn, stock=stock)[0].budget.total.money.expected == pytest.approx(
        300 * bought
    )


def test_claims_follow_their_deadlines_and_a_troubled_disks_cover_is_warned_of(site):
    site.poll(-30, "ABCDEFG")
    ends = {"A": 20, "B": 400, "C": -5, "D": -25, "E": 30, "F": 30, "G": 400}
    for serial, end in ends.items():
        site.list(serial, -30, warranty_end=day(end))
    for serial, kind in zip(
        "ABCDG", ("failed", "replaced", "failed", "failed", "retired"), strict=True
    ):
        site.record(kind, serial, -20)
    site.poll(0, "----EF")

    def statuses():
        return {c.disk.last.serial: c.status for c in review(site, 0)[0].cases}

    assert statuses() == {"A": "to claim", "B": "to claim", "C": "lapsed"}
    assert report_view(site.report(0, {"E": 0.05})).warranty == (
        f"Cover ends for 1 troubled disk: E on {on(30)}. Time runs out for 1 claim: A on {on(20)}."
    )
    follow_up(site.store, site.ids["A"], "claim", "filed", actor="ops", on=on(0))
    assert statuses()["A"] == "filed"
    assert report_view(site.report(0)).warranty is None


def test_swaps_count_at_their_risk_until_a_test_settles_them(site):
    site.poll(0, MANY)
    site.issue(site.plan(0, dict.fromkeys(MANY[:10], 0.3)))
    for serial in MANY[:8]:
        site.record("replaced", serial, 1)
    site.record("failed", "S9", 3)
    site.record("failed", "S99", 3)
    found, view = review(site, 7)
    assert (found.benefit.avoided.expected, found.benefit.wasted.expected) == pytest.approx(
        (2.4, 5.6)
    )
    assert (
        "we had warned of 1 and missed 1. The 8 preventive swaps avoided about 2"
        in view.help.answer
    )
    for serial in MANY[:8]:
        follow_up(site.store, site.ids[serial], "bench", "faulty", actor="ops", on=on(2))
    follow_up(site.store, site.ids["S0"], "vendor", "sound", actor="ops", on=on(5))
    avoided = review(site, 7)[0].benefit.avoided
    assert (avoided.low, avoided.expected, avoided.high) == (7, 7, 7)


@pytest.mark.parametrize(
    ("risk", "failures", "opening"),
    [
        (0.2, 20, "The risks have held"),
        (0.8, 20, "Badly off: the risks of the worst disks have been far too high"),
        (0.02, 20, "Badly off: the risks as a whole have been far too low"),
        (0.02, 2, "Too early to tell: only 2 failures"),
    ],
)
def test_trust_follows_what_became_of_issued_risks_even_with_no_fresh_reading(
    site, risk, failures, opening
):
    site.poll(0, MANY)
    site.issue(site.plan(0, dict.fromkeys(MANY[:100], risk)))
    for serial in MANY[:failures]:
        site.record("failed", serial, 10)
    site.poll(35, MANY)
    assert review(site, 29)[1].trust.answer.startswith("Not tested here")
    view = review(site, 120)[1]
    assert view.doubt and view.trust.answer.startswith(opening) and view.trust.plot


def test_the_bars_of_low_failure_rates_are_drawn_on_the_scale_that_is_printed(site):
    for days in (-364, 0):
        site.poll(days, [f"S{n}" for n in range(1000)])
    [table] = review(site, 0)[1].standouts.rates
    [row] = table.rows
    assert (row.rate.interval, table.scale) == ("0.0 to 0.4", "0 to 1%")
    start, end = map(float, re.search(r"M([\d.]+) 5H([\d.]+)", row.chart).groups())
    assert (end - start) / 152 == pytest.approx(0.37, abs=0.01)


def test_one_drive_models_interval_allows_for_it_to_drift_more_than_the_fleet(site):
    disks = [f"D{number}" for number in range(1000)]
    for days in (-90, 0):
        site.poll(days, disks)
    for number, serial in enumerate(disks[:200]):
        site.record("failed", serial, -1 - number % 89)
    fleet = site.plan(0).fleet
    everyone = list(fleet.disks.values())
    need = forecast_budget(fleet, everyone, read_spells(fleet, everyone), days=90).total.failures
    assert need.high > 1.25 * failure_interval(need.expected, 90)[1]
