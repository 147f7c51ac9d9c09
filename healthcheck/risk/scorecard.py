"""A logistic scorecard: a coefficient for each term, and offsets for each drive model."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from healthcheck.numeric import Floats


@dataclass(frozen=True)
class Scorecard:
    """Log-odds of failing within 30 days.

    `drive_models` holds two offsets for each drive model: when it is quiet, and when it has errors.
    """

    intercept: float
    coefficients: Mapping[str, float] = field(default_factory=dict)
    drive_models: Mapping[str, tuple[float, float]] = field(default_factory=dict)

    def log_odds(self, terms: pd.DataFrame, models: "pd.Series[str]") -> Floats:
        total = self.intercept + self.model_offsets(terms, models)
        # Term by term, because a matrix product's rounding depends on a row's position.
        for name, coefficient in self.coefficients.items():
            total += coefficient * terms[name].to_numpy()
        return total

    def model_offsets(self, terms: pd.DataFrame, models: "pd.Series[str]") -> Floats:
        offsets = np.array([*self.drive_models.values(), (0.0, 0.0)])
        at = pd.Index(list(self.drive_models), dtype=str).get_indexer(pd.Index(models))
        chosen: Floats = offsets[at, terms["media.any"].to_numpy(dtype=int)]
        return chosen
