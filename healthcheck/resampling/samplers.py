"""The paper's two resampling steps, as samplers for an imbalanced-learn pipeline."""

from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from sklearn.utils import check_random_state

from healthcheck.numeric import Floats, Mask
from healthcheck.resampling.base import IntensityEstimator
from healthcheck.resampling.inputs import Classifier, Seed
from healthcheck.resampling.steps import bucket_draw, fit_base, intensity_of, screened_smote


class _Sampler(IntensityEstimator):
    random_state: Seed

    def _resample(
        self, X: Floats, y: NDArray[Any], rare: Mask, rng: np.random.RandomState
    ) -> tuple[Floats, NDArray[Any]]:
        raise NotImplementedError

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Fit the base classifier and discard the resampled set."""
        self.fit_resample(X, y)
        return self

    def fit_resample(self, X: Any, y: Any) -> tuple[Any, Any]:
        """The resampled set. A DataFrame keeps its columns and a Series its name."""
        samples, labels, rare = self._read_training(X, y)
        rng = check_random_state(self.random_state)
        self.estimator_ = fit_base(self.estimator, samples, rare, rng)
        samples, labels = self._resample(samples, labels, rare, rng)
        return (
            pd.DataFrame(samples, columns=X.columns) if isinstance(X, pd.DataFrame) else samples,
            pd.Series(labels, name=y.name, dtype=y.dtype) if isinstance(y, pd.Series) else labels,
        )


class BucketUnderSampler(_Sampler):
    """Keep every rare sample and as many common ones, favouring those that look rare.

    After fitting, `intensity_` holds each input sample's classification intensity and
    `sample_indices_` the rows that were kept.
    """

    def __init__(
        self, estimator: Classifier | None = None, *, n_buckets: int = 10, random_state: Seed = None
    ) -> None:
        self.estimator = estimator
        self.n_buckets = n_buckets
        self.random_state = random_state

    def _resample(
        self, X: Floats, y: NDArray[Any], rare: Mask, rng: np.random.RandomState
    ) -> tuple[Floats, NDArray[Any]]:
        self.intensity_ = intensity_of(self.estimator_, X)
        drawn = bucket_draw(self.intensity_[~rare], int(rare.sum()), self.n_buckets, rng)
        self.sample_indices_ = np.union1d(np.flatnonzero(rare), np.flatnonzero(~rare)[drawn])
        return X[self.sample_indices_], y[self.sample_indices_]


class ScreenedSMOTE(_Sampler):
    """Append synthetic rare samples, keeping only those that the base classifier believes.

    `oversampling_rate` is the number of candidates made per real rare sample.
    """

    def __init__(
        self,
        estimator: Classifier | None = None,
        *,
        oversampling_rate: float = 5,
        k_neighbors: int = 5,
        random_state: Seed = None,
    ) -> None:
        self.estimator = estimator
        self.oversampling_rate = oversampling_rate
        self.k_neighbors = k_neighbors
        self.random_state = random_state

    def _resample(
        self, X: Floats, y: NDArray[Any], rare: Mask, rng: np.random.RandomState
    ) -> tuple[Floats, NDArray[Any]]:
        made = screened_smote(
            self.estimator_, X[rare], self.oversampling_rate, self.k_neighbors, rng
        )
        return np.vstack([X, made]), np.concatenate([y, y[rare][:1].repeat(len(made))])
