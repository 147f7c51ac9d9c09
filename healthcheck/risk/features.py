"""Signals -> the scorecard's terms and the forests' columns. No fitted quantity enters either."""

import numpy as np
import pandas as pd

from healthcheck.numeric import Floats
from healthcheck.risk.population import ERRORS, USAGE
from healthcheck.risk.trace import HALF_LIVES

# Many drives raise both counters for one bad sector, and some have only one of them.
_FAMILIES = {
    "pending": ("pending", "offline_uncorrectable"),
    "uncorrectable": ("uncorrectable",),
    "reallocated": ("reallocated",),
    "timeouts": ("command_timeouts",),
    "mechanics": ("end_to_end_errors", "spin_retries", "self_test_failures"),
}
_MEDIA = ("pending", "uncorrectable", "reallocated")
_TYPICAL_AGE_DAYS = 1000
# Beyond this a count says no more, and is as likely to be a misreading.
_MOST_ERRORS = 100_000
_RISES = tuple(f"rises_{life}" for life in HALF_LIVES)


def terms(signals: pd.DataFrame) -> pd.DataFrame:
    """None is negative, and more of one never means less risk.

    The `media` terms pool three counters, so what one drive model teaches of its own way of
    failing carries over to a model that fails through another counter.
    """
    trends = {family: _family(signals, counters) for family, counters in _FAMILIES.items()}
    pooled = {
        part: np.add.reduce([trends[name][part] for name in _MEDIA]) for part in trends["pending"]
    }
    since = np.min([trends[name]["since"] for name in _MEDIA], axis=0)
    age = (signals.power_on_hours / 24).fillna(_TYPICAL_AGE_DAYS).to_numpy()

    columns: dict[str, Floats] = {}
    for family, trend in {**trends, "media": pooled}.items():
        columns[f"{family}.any"] = (trend["level"] > 0) * 1.0
        columns[f"{family}.count"] = np.log1p(trend["level"]) / 3
        # The same errors mean more in a disk that gathered them in a short life.
        columns[f"{family}.per_age"] = np.log1p(trend["level"] * 100 / (age + 30)) / 2
        columns[f"{family}.growth"] = np.log1p(trend["growth"]) / 3
        columns |= {f"{family}.{part}": np.log1p(trend[part]) for part in _RISES}
    columns |= {f"media.fresh_{life}": np.exp2(-since / life) for life in (3, 14, 60, 180)}
    # A remapped sector was handled. A pending or uncorrectable one is a read that failed.
    columns["media.unread"] = np.maximum(columns["pending.any"], columns["uncorrectable.any"])
    columns["media.several"] = (np.sum([columns[f"{name}.any"] for name in _MEDIA], 0) >= 2) * 1.0
    columns["media.heavy"] = np.log10(pooled["level"].clip(100, 10_000) / 100)
    # A disk's own errors say more than its model's, so these speak only for a disk that has none.
    spreading = np.log(signals.onset_rate.to_numpy().clip(0.001, 0.1) / 0.001) / 2
    columns["quiet.onsets"] = (1 - columns["media.any"]) * spreading

    # Errors found on first sight may be a day old or years old, until watching shows which.
    unwatched = np.exp2(-signals.watched.fillna(0).to_numpy() / 14)
    for name in ("media.any", "media.heavy", *(f"{family}.count" for family in (*_MEDIA, "media"))):
        columns[f"unwatched.{name}"] = unwatched * columns[name]
    # Where a drive does not count uncorrectable errors, its other counters must speak for them.
    partial = signals["uncorrectable.level"].isna().to_numpy() * 1.0
    columns["partial"] = partial
    for name in ("any", "count", "rises_10", "fresh_14", "fresh_60"):
        columns[f"partial.media.{name}"] = partial * columns[f"media.{name}"]
    columns["worn"] = (signals.wear_percent.fillna(0).to_numpy() / 100).clip(0, 2) ** 2
    columns["spare_used"] = (1 - signals.spare_percent.fillna(100).to_numpy() / 100).clip(0, 1)
    return pd.DataFrame(columns, copy=False)


def usage(signals: pd.DataFrame) -> Floats:
    """Age, heat and lifetime workload, which are all that tells one quiet disk from another."""
    hours = signals.power_on_hours
    rates = {name: np.log1p(signals[name] / (hours + 24)) for name in USAGE[2:]}
    columns = pd.DataFrame({"age": hours, "heat": signals.temperature_c.clip(0, 80), **rates})
    return columns.fillna(-1).to_numpy()


def raw_values(signals: pd.DataFrame) -> Floats:
    """The paper's features: each attribute as last read, with no trend."""
    names = [*(f"{name}.now" for name in ERRORS), *USAGE[:3], "wear_percent", "spare_percent"]
    return signals[names].fillna(-1).to_numpy(dtype=np.float32)


def _family(signals: pd.DataFrame, counters: tuple[str, ...]) -> dict[str, Floats]:
    def across(part: str) -> list[Floats]:
        return [signals[f"{name}.{part}"].to_numpy() for name in counters]

    largest = {
        part: np.nan_to_num(np.fmax.reduce(across(part))).clip(max=_MOST_ERRORS)
        for part in ("level", "growth", *_RISES)
    }
    return {**largest, "since": np.min(across("since"), axis=0)}
