"""A site's own model, and the recipe by which it is learned."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import expit, logit

from healthcheck.numeric import Floats
from healthcheck.risk import features
from healthcheck.risk.scorecard import Scorecard
from healthcheck.risk.trees import Trees

# A leaf with no failure in it is not proof of safety, so the forests' vote is bounded in log-odds.
_LARGEST_VOTE = 2


@dataclass(frozen=True)
class Recipe:
    """How the model is built. benchmarks/parts.py varies it to show what each part adds."""

    rounds: int = 4
    power: float = 0.5
    draw_ratio: float = 5
    trees: int = 10
    leaf: int = 8
    columns_per_split: float = 0.3
    scorecard_penalty: float = 10
    # The forests' say in the log-odds, half of which they have earned at `half_trust` failures.
    forest_share: float = 0.4
    half_trust: int = 30


@dataclass(frozen=True)
class Learned:
    """A site's scorecard, and the forests that correct it if there are any."""

    scorecard: Scorecard
    forests: Trees | None = None
    forest_terms: tuple[str, ...] = ()
    forest_share: float = 0
    shift: float = 0

    def __call__(self, signals: pd.DataFrame) -> Floats:
        risk: Floats = expit(self.log_odds(signals, features.terms(signals)))
        return risk

    def log_odds(self, signals: pd.DataFrame, terms: pd.DataFrame) -> Floats:
        odds = self.scorecard.log_odds(terms, signals.model)
        if self.forests is not None:
            voted = logit(self.forests.vote(self.columns(signals, terms, odds)))
            odds += self.forest_share * np.clip(voted - odds, -_LARGEST_VOTE, _LARGEST_VOTE)
        return odds + self.shift

    def columns(self, signals: pd.DataFrame, terms: pd.DataFrame, odds: Floats) -> Floats:
        """What the forests see."""
        offsets = self.scorecard.model_offsets(terms, signals.model)
        seen = [terms[list(self.forest_terms)].to_numpy(), features.usage(signals), offsets, odds]
        return np.column_stack(seen).astype(np.float32)
