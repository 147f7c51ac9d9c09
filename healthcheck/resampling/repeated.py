"""Repeated intensity resampling, which the paper names as future work."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.utils import check_random_state

from healthcheck.numeric import Floats
from healthcheck.resampling.base import IntensityClassifier
from healthcheck.resampling.inputs import Classifier, Seed, fresh
from healthcheck.resampling.steps import fit_base, intensity_of

# This share of each draw ignores intensity, which bounds the weight that one sample can take.
_UNIFORM_SHARE = 0.2


class RepeatedIntensityClassifier(IntensityClassifier):
    """Average `n_rounds` copies of `estimator`, each fitted on its own draw by intensity.

    A round keeps every rare sample and about `draw_ratio` common ones for each, with a chance in
    proportion to intensity raised to `power`; 0 is random undersampling. Each round's intensities
    come from all the rounds before it. A kept sample is weighted by the inverse of its chance, so
    `estimator` must accept `sample_weight`, and its probabilities then describe the real
    population. Trees heed weights only in leaves that hold several samples: the default, 25 fully
    grown extremely randomised trees, gives good labels and inflated probabilities.
    """

    def __init__(
        self,
        estimator: Classifier | None = None,
        *,
        n_rounds: int = 4,
        draw_ratio: float = 30,
        power: float = 1,
        random_state: Seed = None,
    ) -> None:
        self.estimator = estimator
        self.n_rounds = n_rounds
        self.draw_ratio = draw_ratio
        self.power = power
        self.random_state = random_state

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        stands_for: ArrayLike | None = None,
        intensity: ArrayLike | None = None,
    ) -> Self:
        """Fit the rounds.

        `stands_for` is how many samples each row represents, in a set that was already thinned.
        `intensity` is a first estimate of each row's probability, in place of Algorithm 1.
        """
        samples, _, rare = self._read_training(X, y)
        rng = check_random_state(self.random_state)
        base = ExtraTreesClassifier(n_estimators=25) if self.estimator is None else self.estimator
        weight = _per_row(np.ones(len(rare)) if stands_for is None else stands_for, len(rare))
        common, healthy = np.flatnonzero(~rare), samples[~rare]
        if intensity is None:
            balanced = intensity_of(fit_base(base, samples, rare, rng), healthy)
            odds = rare.sum() / len(common)
            total = balanced * odds / (balanced * odds + 1 - balanced)
        else:
            total = _per_row(intensity, len(rare))[common]

        self.estimators_: list[Classifier] = []
        for done in range(self.n_rounds):
            if done and self.power:
                total = total + intensity_of(self.estimators_[-1], healthy)
            chance = np.ones(len(rare))
            chance[common] = _chances(
                total**self.power, weight[common], self.draw_ratio * rare.sum()
            )
            kept = rng.uniform(size=len(rare)) < chance
            kept[common[chance[common].argmax()]] = True  # A tiny set could draw no common sample.
            self.estimators_.append(
                fresh(base, rng).fit(
                    samples[kept], rare[kept].astype(int), sample_weight=weight[kept] / chance[kept]
                )
            )
        return self

    def _rare_probability(self, X: Floats) -> Floats:
        mean: Floats = np.mean([intensity_of(member, X) for member in self.estimators_], axis=0)
        return mean


def _chances(intensity: Floats, weight: Floats, size: float) -> Floats:
    """Each row's chance of being drawn, for a draw of at most about `size` rows."""
    mass = intensity * weight if (intensity * weight).any() else weight
    share = (1 - _UNIFORM_SHARE) * mass / mass.sum() + _UNIFORM_SHARE * weight / weight.sum()
    chances: Floats = np.minimum(size * share, 1)
    return chances


def _per_row(values: ArrayLike, rows: int) -> Floats:
    array = np.asarray(values, dtype=float)
    if array.shape != (rows,) or not (np.isfinite(array) & (array >= 0)).all():
        raise ValueError(f"stands_for and intensity must each be {rows} finite numbers, 0 or more.")
    return array
