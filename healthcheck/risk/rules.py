"""Stated rules, for kinds of disk that no model has earned the right to judge."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import pandas as pd

from collectors.decode import VITAL
from collectors.records import FAILED
from collectors.smartctl.nvme import UNRELIABLE
from healthcheck.numeric import Floats, Indices

Test = Callable[[pd.DataFrame], Any]
Tier = Literal["replace", "watch", "note"]
# Assumptions, not measurements: the chance of failing within 30 days, by tier. None is a disk
# that meets no rule, at 1.2% a year.
ASSUMED_RISK: Mapping[Tier | None, float] = {
    "replace": 0.2,
    "watch": 0.03,
    "note": 0.005,
    None: 0.001,
}
# NVMe's other warning bit is temperature, which is not a fault of the disk.
_NVME_FAULTS = {
    0x08: "The drive has made itself read-only",
    UNRELIABLE: "The drive warns that its reliability is degraded",
    0x01: "The drive warns that its spare blocks are running out",
    0x10: "The drive warns that its power-loss protection has failed",
    0x20: "The drive warns that its persistent memory is unreliable",
}
_ASSUMED_FAILING_WEEKS = 10


@dataclass(frozen=True)
class Rule:
    """`says` is filled from the signals. `overrides` puts the rule ahead of any model.

    One that `lists` keeps the disk on the watch list, whatever a model makes of it.
    """

    tier: Tier
    says: str
    applies: Test
    finding: Literal["at_risk", "wearing_out"] = "at_risk"
    overrides: bool = False
    lists: bool = False


def days_to_wear_out(signals: pd.DataFrame) -> "pd.Series[float]":
    """Blank where the pace is unknown, or too slow to give a date within 20 years."""
    pace = signals.wear_per_day.where(signals.wear_per_day > 0)
    days = ((100 - signals.wear_percent) / pace).mask(signals.wear_percent >= 100, 0)
    return days.where(days <= 20 * 365)


def _grew(counter: str, *, by: int, days: int = 1) -> Test:
    return lambda s: (s[f"{counter}.month_gain"] >= by) & (s[f"{counter}.month_rises"] >= days)


def _holds(counter: str, count: int) -> Test:
    return lambda s: s[f"{counter}.level"] >= count


def _warns(bit: int) -> Test:
    """Many drives call themselves unreliable only because their rated life is used."""
    return lambda s: (
        (s.critical_warning.fillna(0).astype(int) & bit > 0)
        & ~((s.wear_percent >= 100) & (bit == UNRELIABLE))
    )


def _short_of_spare(test: Test) -> Test:
    """Flash retires blocks by design, which is no cause to replace it while it has plenty left."""
    return lambda s: test(s) & ~(s.spare_percent > 50)


_SPARE = "Spare blocks are at {spare_percent:.0f}%"
_WORN = "{wear_percent:.0f}% of its rated endurance is used"
_AT_THRESHOLD = "Attribute {failing_attribute:.0f} has reached the drive's own threshold"
# The first that applies decides.
RULES = (
    *(Rule("replace", says, _warns(bit), overrides=True) for bit, says in _NVME_FAULTS.items()),
    Rule(
        "replace",
        "The drive reports that it is failing",
        lambda s: s.verdict == FAILED,
        overrides=True,
    ),
    Rule("replace", "It failed a self-test", _holds("self_test_failures", 1), overrides=True),
    Rule(
        "replace",
        _SPARE + ", and the drive's limit is {spare_threshold:.0f}%",
        lambda s: (s.spare_percent <= s.spare_threshold) & (s.spare_percent < 100),
        "wearing_out",
        overrides=True,
    ),
    Rule("replace", _WORN, lambda s: days_to_wear_out(s) <= 30, "wearing_out", overrides=True),
    Rule("replace", _AT_THRESHOLD, lambda s: s.failing_attribute.isin(VITAL), overrides=True),
    Rule("replace", "Reads keep failing", _grew("uncorrectable", by=2, days=2)),
    Rule("replace", "Reads keep failing", _grew("uncorrectable", by=10)),
    Rule("replace", "Defects are spreading", _short_of_spare(_grew("reallocated", by=10, days=3))),
    Rule("replace", "Defects are spreading", _short_of_spare(_grew("reallocated", by=50))),
    Rule("replace", "100 or more sectors cannot be read", _holds("pending", 100)),
    Rule("replace", "It has 1,000 or more defects", _short_of_spare(_holds("reallocated", 1000))),
    Rule("replace", "It has 1,000 or more read errors", _holds("uncorrectable", 1000)),
    Rule(
        "replace",
        "It has many defects and has lost data",
        _short_of_spare(lambda s: _holds("reallocated", 100)(s) & _holds("uncorrectable", 10)(s)),
    ),
    Rule(
        "watch",
        _AT_THRESHOLD,
        lambda s: (s.failing_attribute > 0) & ~(s.wear_percent >= 90),
        lists=True,
    ),
    Rule("watch", "A read failed", _grew("uncorrectable", by=1)),
    Rule("watch", "It has new defects", _grew("reallocated", by=1)),
    Rule("watch", "Some sectors cannot be read", _holds("pending", 1)),
    Rule("watch", "Some sectors cannot be read", _holds("offline_uncorrectable", 1)),
    Rule("watch", "It has 100 or more defects", _holds("reallocated", 100)),
    Rule("watch", "It has a record of unreadable data", _holds("uncorrectable", 10)),
    Rule(
        "watch",
        _SPARE,
        lambda s: s.spare_percent <= np.minimum(s.spare_threshold.fillna(10) + 20, 90),
        "wearing_out",
    ),
    Rule(
        "watch",
        _WORN,
        lambda s: (s.wear_percent >= 90) | (days_to_wear_out(s) <= 180),
        "wearing_out",
    ),
    Rule("note", "", _holds("uncorrectable", 1)),
    Rule("note", "", _holds("reallocated", 1)),
)
NO_RULE = len(RULES)
_TIER_OF = np.array([list(ASSUMED_RISK).index(tier) for tier in (*(r.tier for r in RULES), None)])


def first_rule(signals: pd.DataFrame) -> Indices:
    """For each disk, the position in RULES of the rule that decides, or NO_RULE."""
    return np.select([rule.applies(signals) for rule in RULES], range(NO_RULE), NO_RULE)


def tier_risks(samples: pd.DataFrame) -> Floats:
    """ASSUMED_RISK, each moved towards the rate that the site has seen in that tier."""
    assumed = np.array(list(ASSUMED_RISK.values()))
    tier = _TIER_OF[first_rule(samples)]
    failing = np.bincount(tier, samples.weight * samples.outcome, len(assumed))
    weeks = np.bincount(tier, samples.weight, len(assumed))
    risks: Floats = (failing + _ASSUMED_FAILING_WEEKS) / (weeks + _ASSUMED_FAILING_WEEKS / assumed)
    return risks


def rule_risk(signals: pd.DataFrame) -> Floats:
    """Each disk's risk for planning, as assumed for its tier."""
    return risk_of_rules(first_rule(signals), list(ASSUMED_RISK.values()))


def risk_of_rules(positions: Indices, by_tier: Sequence[float]) -> Floats:
    each: Floats = np.array(by_tier)[_TIER_OF[positions]]
    return each
