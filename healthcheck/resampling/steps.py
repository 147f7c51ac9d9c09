"""Algorithms 1 to 4 of the paper, on plain arrays. `rare` marks the failing samples."""

import numpy as np
from sklearn.neighbors import NearestNeighbors

from healthcheck.numeric import Floats, Indices, Mask
from healthcheck.resampling.inputs import Classifier, fresh

_CHUNK = 100_000


def intensity_of(model: Classifier, X: Floats) -> Floats:
    """The probability of the rare class, in chunks that stay in the processor's cache."""
    chunks = (X[start : start + _CHUNK] for start in range(0, len(X), _CHUNK))
    return np.concatenate([np.empty(0), *(model.predict_proba(rows)[:, 1] for rows in chunks)])


def fit_base(
    estimator: Classifier | None, X: Floats, rare: Mask, rng: np.random.RandomState
) -> Classifier:
    """Algorithm 1: fit on every rare sample and as many random common ones."""
    common = rng.choice(np.flatnonzero(~rare), rare.sum(), replace=False)
    rows = np.concatenate([np.flatnonzero(rare), common])
    return fresh(estimator, rng).fit(X[rows], rare[rows].astype(int))


def bucket_draw(
    intensity: Floats, size: int, n_buckets: int, rng: np.random.RandomState
) -> Indices:
    """Algorithm 2: draw `size` samples, each weighted by the mean intensity of its bucket."""
    bucket = np.minimum((intensity * n_buckets).astype(np.intp), n_buckets - 1)
    means = np.bincount(bucket, intensity) / np.maximum(np.bincount(bucket), 1)
    # A race of exponential clocks is a weighted draw without replacement. The floor lets samples
    # of intensity zero fill whatever room the others leave.
    finish = rng.exponential(size=len(bucket)) / np.maximum(means[bucket], 1e-12)
    if size >= len(finish):
        return np.arange(len(finish))
    return np.sort(np.argpartition(finish, size)[:size])


def smote(samples: Floats, size: int, k_neighbors: int, rng: np.random.RandomState) -> Floats:
    """Algorithm 3: points on the lines between samples and their nearest neighbours."""
    k = min(k_neighbors, len(samples) - 1)
    if k < 1:
        return samples[:0]
    metric = "nan_euclidean" if np.isnan(samples).any() else "euclidean"
    search = NearestNeighbors(n_neighbors=k, metric=metric).fit(samples)
    neighbours = search.kneighbors(return_distance=False)
    origin = rng.randint(len(samples), size=size)
    towards = samples[neighbours[origin, rng.randint(k, size=size)]] - samples[origin]
    # Where the neighbour lacks a value the origin's stands, and a missing value stays missing.
    points: Floats = samples[origin] + rng.uniform(size=(size, 1)) * np.nan_to_num(towards)
    return points.astype(samples.dtype)


def screened_smote(
    base: Classifier, samples: Floats, rate: float, k_neighbors: int, rng: np.random.RandomState
) -> Floats:
    """Algorithm 4: the synthetic samples whose intensity is above the mean of the real ones."""
    points = smote(samples, round(rate * len(samples)), k_neighbors, rng)
    kept: Floats = points[intensity_of(base, points) > intensity_of(base, samples).mean()]
    return kept
