"""Intervals from many simulated outcomes. They are seeded, so the same data gives the same ones."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from healthcheck.plan.spares import Need

DRAWS = 4000


def generator() -> np.random.Generator:
    return np.random.default_rng(0)


def summed_up(outcomes: NDArray[Any]) -> Need:
    """Their mean, and the interval that holds nine in ten."""
    low, high = np.quantile(outcomes, (0.05, 0.95), method="inverted_cdf")
    return Need(float(outcomes.mean()), round(float(low)), round(float(high)))
