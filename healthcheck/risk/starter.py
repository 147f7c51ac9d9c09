"""The scorecard that judges SATA hard disks until a site has failures of its own."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date
from functools import cache
from importlib.resources import files
from typing import Any

import pandas as pd
from scipy.special import expit

from healthcheck.clock import to_day
from healthcheck.numeric import Floats
from healthcheck.risk import features
from healthcheck.risk.scorecard import Scorecard


@dataclass(frozen=True)
class Starter:
    """`source` says what it was fitted on, and credits it."""

    scorecard: Scorecard
    source: Mapping[str, Any]

    @property
    def days(self) -> list[int]:
        """The days whose outcomes it was fitted on."""
        periods = (map(to_day, map(date.fromisoformat, ends)) for ends in self.source["periods"])
        return [day for first, last in periods for day in range(first, last + 1)]

    def risk(self, signals: pd.DataFrame) -> Floats:
        risk: Floats = expit(self.scorecard.log_odds(features.terms(signals), signals.model))
        return risk


@cache
def load_starter() -> Starter:
    stored = json.loads(files(__package__).joinpath("starter.json").read_text(encoding="utf-8"))
    return Starter(Scorecard(stored["intercept"], stored["coefficients"]), stored["source"])
