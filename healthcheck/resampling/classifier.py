"""Algorithm 5: the paper's classifier."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import check_random_state

from healthcheck.numeric import Floats
from healthcheck.resampling.base import IntensityClassifier
from healthcheck.resampling.inputs import Classifier, Seed, fresh
from healthcheck.resampling.steps import bucket_draw, fit_base, intensity_of, screened_smote


class IntensityResamplingClassifier(IntensityClassifier):
    """Refit `estimator` on a set balanced by classification intensity.

    Up to an imbalance of `mixed_above` to one it uses bucket undersampling alone, and above it
    screened SMOTE too; `strategy_` says which. Its probabilities describe the balanced set, so
    they are far too high for the real one.
    """

    def __init__(
        self,
        estimator: Classifier | None = None,
        *,
        n_buckets: int = 10,
        oversampling_rate: float = 5,
        k_neighbors: int = 5,
        mixed_above: float = 100,
        random_state: Seed = None,
    ) -> None:
        self.estimator = estimator
        self.n_buckets = n_buckets
        self.oversampling_rate = oversampling_rate
        self.k_neighbors = k_neighbors
        self.mixed_above = mixed_above
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Measure intensities, resample and refit."""
        samples, _, rare = self._read_training(X, y)
        rng = check_random_state(self.random_state)
        base = fit_base(self.estimator, samples, rare, rng)
        failing, healthy = samples[rare], samples[~rare]
        self.imbalance_ratio_ = len(healthy) / len(failing)
        self.strategy_ = "mixed" if self.imbalance_ratio_ > self.mixed_above else "buckets"
        if self.strategy_ == "mixed":
            made = screened_smote(base, failing, self.oversampling_rate, self.k_neighbors, rng)
            failing = np.vstack([failing, made])
        drawn = bucket_draw(intensity_of(base, healthy), len(failing), self.n_buckets, rng)
        labels = np.repeat([1, 0], [len(failing), len(drawn)])
        self.estimator_ = fresh(self.estimator, rng).fit(
            np.vstack([failing, healthy[drawn]]), labels
        )
        return self

    def _rare_probability(self, X: Floats) -> Floats:
        return intensity_of(self.estimator_, X)
