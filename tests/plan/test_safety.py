import pytest
from hypothesis import event, given, settings
from hypothesis import strategies as st

from collectors.records import FAILED, Group, Member
from healthcheck.home import Home
from healthcheck.report.build import build_report
from healthcheck.store import polls, raid
from tests.estate import Site, answers, noon, serials

LEVELS = {
    "raid0": (4, (0,)),
    "mirror": (2, (1,)),
    "raid5": (4, (1,)),
    "raid6": (5, (2,)),
    "raid10": (4, (1, 1)),
    "raid50": (6, (1, 1)),
    "raid60": (8, (2, 2)),
    "raidz3": (6, (3,)),
}
DISKS = "ABCDEFGH"


@pytest.mark.parametrize("level", LEVELS)
def test_one_disk_of_a_sound_group_is_safe_unless_nothing_protects_it(site, level):
    width, tolerates = LEVELS[level]
    site.poll(0, DISKS)
    site.raid(0, site.group(DISKS[:width], level, tolerates))
    [action] = site.plan(0, {"A": 0.5}).lists.work
    assert action.safety.answer == ("wait" if level == "raid0" else "safe")
    assert action.safety.observed_at == (None if level == "raid0" else noon(0))


@pytest.mark.parametrize("state", ["degraded", "rebuilding", "failed"])
def test_a_failing_disk_that_its_group_still_needs_waits(site, state):
    site.poll(0, DISKS, odd={"A": {"verdict": FAILED}})
    site.raid(0, site.group(DISKS, state=state))
    assert answers(site.plan(0)) == {"A": "wait"}


def test_the_disk_that_raid_dropped_goes_first_and_is_a_failure(site):
    site.poll(0, DISKS, odd={"A": {"verdict": FAILED}})
    site.raid(0, site.group(DISKS, state="degraded", B="faulty"))
    plan = site.plan(0)
    assert answers(plan) == {"B": "safe", "A": "wait"}
    assert serials(plan.lists.work) == ["B", "A"]


@pytest.mark.parametrize(
    "trouble",
    [
        {"odd": {"B": {"pending": 8}}},
        {"unread": {"B": "unreadable"}},
        {"unread": {"B": "timed out"}},
    ],
)
def test_a_weak_partner_counts_as_lost_in_its_own_span_only(site, trouble):
    site.poll(-1, DISKS)
    site.poll(0, DISKS, **trouble)
    site.raid(0, site.group("ABCD", "raid10", (1, 1)))
    assert answers(site.plan(0, {"A": 0.5})) == {"A": "wait"}
    assert answers(site.plan(0, {"C": 0.5})) == {"C": "safe"}


def test_the_disk_with_pending_sectors_goes_before_a_riskier_one(site):
    site.poll(0, DISKS, odd={"B": {"pending": 8}})
    site.raid(0, site.group(DISKS, "raid5", (1,)))
    plan = site.plan(0, {"A": 0.9, "B": 0.2})
    assert answers(plan) == {"B": "safe", "A": "wait"}
    assert serials(plan.lists.work) == ["B", "A"]


def test_old_state_is_unchecked_and_the_second_swap_still_waits(site):
    site.poll(0, DISKS)
    site.raid(0, site.group(DISKS))
    site.poll(1, DISKS)
    assert answers(site.plan(1, {"A": 0.5, "B": 0.4})) == {"A": "unchecked", "B": "wait"}


def test_output_that_was_not_understood_voids_the_state_but_not_the_membership(site):
    site.poll(0, DISKS)
    raid.add_state(site.store, "a1", "a1", "mdraid", noon(0) - 60, [site.group(DISKS)])
    site.raid(0)
    assert answers(site.plan(0, {"A": 0.5, "B": 0.4})) == {"A": "unchecked", "B": "wait"}


def test_an_unreadable_second_layer_on_the_host_leaves_doubt(site):
    site.poll(0, DISKS)
    site.raid(0, site.group(DISKS))
    site.raid(0, layer="zfs")
    assert answers(site.plan(0, {"A": 0.5})) == {"A": "unchecked"}


def test_an_inventory_alone_never_gives_safe(site):
    site.poll(0, DISKS)
    for serial in "AB":
        site.list(serial, raid_group="RG1", raid_level="6")
    site.list("C", raid_group="RG2", raid_level="RAID 0")
    plan = site.plan(0, {"A": 0.5, "B": 0.4, "C": 0.3, "D": 0.2})
    assert answers(plan) == {"A": "unchecked", "B": "wait", "C": "wait", "D": "unchecked"}


def test_a_disk_in_several_groups_takes_the_worst_answer(site):
    site.poll(0, DISKS)
    site.raid(0, site.group(DISKS), site.group("AB", "raid1", (1,), "rebuilding", "md1"))
    assert answers(site.plan(0, {"A": 0.5})) == {"A": "wait"}


def test_a_swap_recorded_since_the_state_was_seen_holds_the_group(site):
    site.poll(0, DISKS)
    site.raid(0, site.group(DISKS))
    site.record("replaced", "B", 0)
    assert answers(site.plan(0, {"A": 0.5})) == {"A": "wait"}


def test_a_disk_off_the_list_waits_for_the_listed_one(site):
    site.poll(0, DISKS)
    site.raid(0, site.group(DISKS))
    plan = site.plan(0, {"A": 0.5})
    assert plan.safety(plan.fleet.disks[site.ids["B"]]).answer == "wait"
    assert plan.safety(plan.fleet.disks[site.ids["A"]], since=noon(0) + 1).answer == "unchecked"


def mostly(usual, *rare):
    return st.sampled_from([usual] * 4 * len(rare) + list(rare))


@st.composite
def groups(draw):
    level = draw(st.sampled_from(sorted(LEVELS)))
    width, tolerates = LEVELS[level]
    chosen = draw(st.permutations(DISKS))[:width]
    odd = st.sampled_from(["faulty", "missing", "rebuilding", "unknown"])
    states = (
        draw(st.dictionaries(st.sampled_from(chosen), odd, max_size=2))
        if draw(mostly(False, True))
        else {}
    )
    return {
        "level": level,
        "seats": [
            (s, n * len(tolerates) // width, states.get(s, "active")) for n, s in enumerate(chosen)
        ],
        "tolerates": draw(mostly(tolerates, ())),
        "state": draw(mostly("optimal", "degraded", "rebuilding", "failed", "unknown")),
        "age": draw(mostly(0, 1)),
    }


def test_no_safe_is_unsafe(tmp_path_factory):
    """Pull every `safe` disk at once, and count each span's losses without the plan's help."""
    called_safe = []

    @settings(max_examples=400)
    @given(
        st.lists(groups(), min_size=1, max_size=2),
        st.dictionaries(
            st.sampled_from(DISKS),
            st.sampled_from(["pending", "unreadable", "gone", "failing"]),
            max_size=3,
        ),
        st.dictionaries(st.sampled_from(DISKS), st.floats(0.1, 1), min_size=1, max_size=4),
    )
    def check(layouts, troubles, risks):
        with Home(tmp_path_factory.getbasetemp() / "absent").read() as store:
            store.conn.execute("PRAGMA query_only = false")
            site = Site(store)
            site.poll(-1, DISKS)
            counters = {"pending": {"pending": 1}, "failing": {"verdict": FAILED}}
            site.poll(
                0,
                ["-" if troubles.get(s) == "gone" else s for s in DISKS],
                odd={s: counters.get(trouble, {}) for s, trouble in troubles.items()},
                unread={s: trouble for s, trouble in troubles.items() if trouble == "unreadable"},
            )
            for n, g in enumerate(layouts):
                members = tuple(
                    Member(s, state, span, site.ids[s]) for s, span, state in g["seats"]
                )
                group = Group(f"g{n}", g["level"], g["state"], g["tolerates"], members)
                site.raid(-g["age"], group, layer=f"layer{n}")
            pulled = {s for s, answer in answers(site.plan(0, risks)).items() if answer == "safe"}
        called_safe.extend(pulled)
        event(f"{len(pulled)} safe")
        assert pulled <= {s for g in layouts for s, _, _ in g["seats"]}
        for g in layouts:
            touched = [(s, state) for s, _, state in g["seats"] if s in pulled]
            assert len(touched) <= 1
            if touched:
                assert g["age"] == 0
                assert g["tolerates"]
                assert g["state"] not in ("unknown", "failed")
            if touched and touched[0][1] != "faulty":
                assert g["state"] == "optimal"
                for span, tolerates in enumerate(g["tolerates"]):
                    seats = [(s, state) for s, its, state in g["seats"] if its == span]
                    lost = [
                        s for s, state in seats if s in pulled or s in troubles or state != "active"
                    ]
                    assert len(lost) <= tolerates

    check()
    assert len(called_safe) > 60


def test_a_host_that_is_no_longer_configured_affects_neither_safety_nor_gaps(site):
    site.poll(-5, DISKS)
    raid.add_state(site.store, "a1", "old", "zfs", noon(-5), [site.group(DISKS, state="degraded")])
    polls.add(site.store, polls.Poll("a1", "old", noon(-4), "unreachable", "", 0))
    site.poll(0, DISKS)
    site.raid(0, site.group(DISKS))
    report = build_report(site.store, site.plan(0, {"A": 0.5}, arrays=[{"name": "a1"}]))
    assert (answers(report.plan), report.exposures, report.gaps) == ({"A": "safe"}, (), ())
