"""The checks that every estimator here makes of its labels and its base classifier."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from sklearn.base import clone
from sklearn.ensemble import RandomForestClassifier
from sklearn.utils.multiclass import check_classification_targets, type_of_target

from healthcheck.numeric import Mask

Seed: TypeAlias = int | np.random.RandomState | None
Classifier: TypeAlias = Any  # scikit-learn has no protocol for "fit and predict_proba"


def split_classes(y: NDArray[Any]) -> tuple[NDArray[Any], int, Mask]:
    """The two classes, the position of the rarer one, and which samples belong to it."""
    check_classification_targets(y)
    kind = type_of_target(y, input_name="y")
    if kind != "binary":
        raise ValueError(
            f"Only binary classification is supported. The type of the target is {kind}."
        )
    classes, codes, counts = np.unique(y, return_inverse=True, return_counts=True)
    if len(classes) < 2:
        raise ValueError("Resampling needs samples of two classes, but y has only one class.")
    rare = int(counts[1] <= counts[0])
    return classes, rare, codes == rare


def fresh(estimator: Classifier | None, rng: np.random.RandomState) -> Classifier:
    """An unfitted copy, a default forest for None, with every seed in it drawn from `rng`."""
    copy = RandomForestClassifier() if estimator is None else clone(estimator)
    if not hasattr(copy, "predict_proba"):
        raise TypeError(f"{type(copy).__name__} has no predict_proba, so it gives no intensity.")
    seeds = sorted(name for name in copy.get_params() if name.endswith("random_state"))
    return copy.set_params(**{name: rng.randint(2**31 - 1) for name in seeds})
