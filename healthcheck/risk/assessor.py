"""How each kind of disk is judged: by the starter, by rules or by the site's own model.

All of it is plain data, so that a week's fit can be stored as JSON.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from typing import ClassVar

import pandas as pd
from pydantic import ConfigDict, TypeAdapter

from healthcheck.config.risk import ModelSettings
from healthcheck.numeric import Floats
from healthcheck.risk import calibration, features, rules
from healthcheck.risk.model import Learned, Recipe
from healthcheck.risk.population import HARD_DISK
from healthcheck.risk.samples import RiskFunction
from healthcheck.risk.starter import load_starter
from healthcheck.risk.trees import Trees
from healthcheck.store.model_card import Trial

# The starter knows only SATA hard disks, so another kind needs this many failures of its own.
FAILURES_FOR_OTHER_KINDS = 30


@dataclass(frozen=True)
class Assessor:
    """`censored` has the share of unknown outcomes in each band of the baseline's risk."""

    kind: str
    method: str
    tier_risks: tuple[float, ...] = tuple(rules.ASSUMED_RISK.values())
    learned: Learned | None = None
    paper: Trees | None = None
    censored: tuple[float, ...] = ()
    samples: int = 0
    disk_weeks: int = 0
    failures: int = 0
    trial: Trial | None = None
    rejected: bool = False

    @property
    def baseline(self) -> RiskFunction:
        """What a model learned here has to beat."""
        return load_starter().risk if self.kind == HARD_DISK else rules.rule_risk

    @property
    def censored_bands(self) -> tuple[str, ...]:
        return calibration.kept_bands(self.censored)

    def risk(self, signals: pd.DataFrame) -> Floats | None:
        """None where rules alone judge."""
        if self.method == "rules":
            return None
        if self.paper:
            return self.paper.vote(features.raw_values(signals))
        risks = self.baseline(signals)
        if self.learned:
            risks = calibration.defer_where_censored(self.learned(signals), risks, self.censored)
        return calibration.temper(risks)

    def offset_with_errors(self, drive_model: str) -> float:
        """In log-odds, how much more errors mean on this model than on the site's others."""
        offsets = self.learned.scorecard.drive_models if self.learned else {}
        return offsets.get(drive_model, (0.0, 0.0))[1]


@dataclass(frozen=True)
class Fitted:
    """The model as fitted on one day. It can score the fleet on that day or any later one."""

    __pydantic_config__: ClassVar = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64")

    day: int
    settings: ModelSettings
    recipe: Recipe
    assessors: Mapping[str, Assessor]

    def assessor(self, kind: str) -> Assessor:
        return self.assessors.get(kind) or untaught(kind)

    def to_json(self) -> str:
        return _adapter().dump_json(self).decode()

    @staticmethod
    def from_json(text: str) -> "Fitted":
        return _adapter().validate_json(text)


def untaught(kind: str) -> Assessor:
    """For a kind of disk of which the site has no history."""
    return Assessor(kind, "starter" if kind == HARD_DISK else "rules")


@cache
def _adapter() -> TypeAdapter[Fitted]:
    return TypeAdapter(Fitted)
