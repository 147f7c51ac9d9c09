from dataclasses import replace

from collectors.records import FAILED
from healthcheck import clock
from healthcheck.notify.notices import notice_view, take_new
from healthcheck.report.render import to_html
from healthcheck.report.views.weekly import report_view
from healthcheck.store import polls
from healthcheck.store.model_card import Extent, ModelCard
from healthcheck.store.readings import add_readings
from healthcheck.templating.engine import Templates
from tests.estate import noon, reading


def mail(report, name, /, **context):
    templates = Templates(report.plan.settings.report)
    context |= {"simulated": False, "week": None}
    return [templates.render(f"mail/{name}.{kind}", context) for kind in ("txt", "html")]


def test_a_host_that_does_not_answer_is_named_with_its_cause_and_its_group_is_last_known(site):
    site.poll(0, "ABCD")
    site.raid(0, site.group("ABCD", state="degraded", A="faulty"))
    polls.add(site.store, polls.Poll("a1", "a1", noon(0) + 60, "unreachable", "key changed", 0), [])
    report = site.report(0)
    view = report_view(report)
    assert view.exposures[0].state == "last known as degraded"
    assert view.coverage.text.startswith("0 of ")
    for text in (to_html(report).split("</section>")[0], *mail(report, "report", report=view)):
        assert "unreachable: key changed" in text
        assert "last known as degraded" in text
        assert "read at the latest attempt" in text


def test_an_array_with_a_host_that_does_not_answer_is_not_fine(site):
    site.poll(0, "AB")
    assert report_view(site.report(0)).tiles[0].condition == "fine"
    polls.add(site.store, polls.Poll("a1", "other", noon(0), "timed out", "", 0), [])
    [array] = report_view(site.report(0)).arrays
    assert (array.condition, array.caption) == ("unread", "1 host not answering")


def test_a_notice_names_the_serial_and_slot_of_each_disk_of_an_incident(site):
    names = [f"DISK{n}" for n in range(12)]
    site.poll(-1, names)
    site.poll(0, ["-"] * 6 + names[6:], odd={"DISK7": {"verdict": FAILED}})
    report = site.report(0)
    notice = notice_view(report, take_new(site.store, report), report.coverage)
    for text in mail(report, "notice", notice=notice):
        assert all(f"DISK{n}" in text and f"e1, slot {n}" in text for n in (0, 1, 2, 3, 4, 5, 7))


def test_rough_risks_are_called_rough_beside_the_risks(site):
    site.poll(0, "AB")
    report = site.report(0, {"A": 0.4})
    card = ModelCard("1", "", {}, {}, Extent(None, 1, 2), {}, {}, {}, (), (), roughness="rough")
    report = replace(report, plan=replace(report.plan, run=replace(report.plan.run, card=card)))
    for text in (to_html(report), *mail(report, "report", report=report_view(report))):
        assert "Each risk is rough." in text


def test_the_mail_of_a_past_report_says_that_its_safe_is_history(site, monkeypatch):
    site.poll(0, "AB")
    site.raid(0, site.group("AB", "raid1", (1,)))
    for today, past in ((0, False), (1, True)):
        monkeypatch.setattr(clock, "now", lambda today=today: noon(today) + 60)
        report = site.report(0, {"A": 0.4})
        for text in mail(report, "report", report=report_view(report)):
            assert ("This is history" in text) == past


def test_a_card_does_not_call_a_group_optimal_that_could_not_be_read_since(site):
    site.poll(0, "ABCD")
    site.raid(0, site.group("ABCD"))
    polls.add(site.store, polls.Poll("a1", "a1", noon(0) + 60, "unreachable", "", 0), [])
    [card] = report_view(site.report(0, {"A": 0.4})).cards
    assert "md0 (raid6), 4 members, last known as optimal" in card.facts


def test_page_one_counts_the_pressing_findings_that_it_has_no_room_for(site):
    for array in "abc":
        names = [f"{array}{n}" for n in range(8)]
        site.poll(-1, names, array=array)
        site.poll(0, ["-"] * 6 + names[6:], array=array)
    page_one = to_html(site.report(0)).partition("</section>")[0]
    assert (page_one.count("Look now:"), "1 more inside." in page_one) == (2, True)


def test_the_week_lists_the_failure_that_came_after_its_issue_on_the_same_day(site, monkeypatch):
    site.poll(-7, "AB")
    site.issue(site.plan(-7))
    site.poll(0, "AB", odd={"A": {"verdict": FAILED}})
    monkeypatch.setattr(clock, "now", lambda: noon(0) + 60)
    site.issue(site.plan(0))
    add_readings(site.store, [reading("B", noon(0) + 120, verdict=FAILED)])
    monkeypatch.setattr(clock, "now", lambda: noon(7))
    assert [row.disk.serial for row in report_view(site.report(7)).record.failures] == ["B"]


def test_a_warning_counts_from_the_last_time_that_the_disk_joined_the_list(site):
    for days, risks in ((0, {"A": 0.4}), (7, {}), (70, {"A": 0.4}), (77, {"A": 0.4})):
        site.poll(days, "AB")
        site.issue(site.plan(days, risks))
    site.record("failed", "A", 80)
    [row] = report_view(site.report(84)).record.failures
    assert row.warning == "Listed 10 days before"
