import numpy as np
import pytest

from healthcheck.risk import samples
from healthcheck.risk.population import read_population
from tests.risk.fleets import CLEAN, START, Disk, fleet_on, write

STEADY = Disk("steady", range(200))
SICK = {**CLEAN, "pending": {0: 0, 40: 8}}


def training(store, day):
    fleet = read_population(store, fleet_on(store, START + day))

    def baseline(signals):
        return np.where(signals["pending.now"] > 0, 0.5, 0.001)

    rows = samples.training_set(fleet, np.ones(len(fleet.disks), bool), baseline, seed=0)
    return rows.assign(serial=fleet.disks.serial.to_numpy()[rows.disk], day=rows.day - START)


def outcomes(store, disk, day=199):
    rows = training(write(store, [STEADY, disk]), day)
    return rows[rows.serial == disk.serial].set_index("day").outcome.to_dict()


def test_the_30_days_before_a_failure_are_failing_and_its_own_day_is_no_warning(store):
    disk = Disk("a", range(60), events={"failed": 49})
    assert outcomes(store, disk) == {0: 0, 7: 0, 14: 0, 21: 1, 28: 1, 35: 1, 42: 1}


def test_a_label_waits_for_its_30_days_even_when_the_failure_is_known(store):
    disk = Disk("a", range(50), events={"failed": 49})
    assert max(outcomes(store, disk, day=57)) == 21


def test_a_healthy_disk_that_leaves_is_dropped_for_its_last_30_days(store):
    assert outcomes(store, Disk("a", range(50))) == {0: 0, 7: 0, 14: 0}


@pytest.mark.parametrize(
    "disk",
    [
        Disk("vanished", range(50), SICK),
        Disk("swapped", range(50), SICK, events={"replaced": 49}),
        Disk("failed on the bench", range(50), SICK, events={"replaced": 49, "failed": 55}),
    ],
    ids=lambda disk: disk.serial,
)
def test_a_disk_removed_at_risk_is_neither_healthy_nor_failed(store, disk):
    found = outcomes(store, disk)
    assert (found[14], found[49], max(found)) == (0, 0.5, 49)
    assert 0 < found[21] < found[42] < 0.5


def test_a_disk_that_failed_and_was_swapped_that_day_failed(store):
    assert outcomes(store, Disk("a", range(50), events={"failed": 49, "replaced": 49}))[42] == 1


def test_weeks_that_run_into_a_long_silence_teach_nothing(store):
    write(store, [Disk("a", [*range(60), *range(120, 200)])])
    assert list(training(store, 199).day) == [0, 7, 14, 21, 28, *range(126, 170, 7)]


def test_thinning_keeps_the_totals_and_mostly_the_same_rows_next_week(seasoned, monkeypatch):
    with seasoned.read() as store:
        whole = training(store, 224)
        monkeypatch.setattr(samples, "_QUOTAS", np.array([2000, 8000, 8000, 8000]))
        thin, later = training(store, 224), training(store, 231)
    assert len(thin) < len(whole) / 3
    assert thin.weight.sum() == pytest.approx(len(whole), rel=0.05)
    assert thin.outcome.sum() == whole.outcome.sum()
    assert len(thin.merge(later, on=["serial", "day"])) > 0.9 * len(thin)


@pytest.mark.parametrize("day", range(140, 147))
def test_disks_that_are_read_once_a_week_give_survivors_in_every_week_that_gives_failures(
    store, day
):
    weekly = [
        Disk("lives", range(1, 200, 7)),
        Disk("dies", range(1, 135, 7), events={"failed": 135}),
    ]
    rows = training(write(store, [STEADY, *weekly]), day)
    lives, dies = (set(rows.day[rows.serial == disk.serial]) for disk in weekly)
    assert dies
    assert dies <= lives


def test_weeks_that_run_past_the_last_reading_teach_nothing(store):
    disks = [Disk("lives", range(100)), Disk("dies", range(95), events={"failed": 95})]
    assert training(write(store, disks), 130).day.max() == 63
