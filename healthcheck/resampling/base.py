"""What the estimators share: input checks, tags and the parameters of the paper."""

from numbers import Integral, Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags, check_scalar, get_tags
from sklearn.utils.validation import check_is_fitted, validate_data

from healthcheck.numeric import Floats, Mask
from healthcheck.resampling.inputs import Classifier, split_classes

_LOWEST = {
    "n_buckets": (Integral, 1),
    "k_neighbors": (Integral, 1),
    "n_rounds": (Integral, 1),
    "oversampling_rate": (Real, 0),
    "mixed_above": (Real, 0),
    "draw_ratio": (Real, 1),
    "power": (Real, 0),
}


class IntensityEstimator(BaseEstimator):
    """An estimator around a base classifier, for one rare class and one common class."""

    estimator: Classifier | None

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        base = self.estimator
        tags.input_tags.allow_nan = base is None or get_tags(base).input_tags.allow_nan
        tags.target_tags.required = True
        return tags

    def _read(self, *data: ArrayLike, reset: bool) -> Any:
        finite = "allow-nan" if get_tags(self).input_tags.allow_nan else True
        floats = [np.float64, np.float32]
        return validate_data(self, *data, reset=reset, dtype=floats, ensure_all_finite=finite)

    def _read_training(self, X: ArrayLike, y: ArrayLike) -> tuple[Floats, NDArray[Any], Mask]:
        for name, value in self.get_params(deep=False).items():
            if name in _LOWEST:
                check_scalar(value, name, _LOWEST[name][0], min_val=_LOWEST[name][1])
        samples, labels = self._read(X, y, reset=True)
        self.classes_, self._rare_at, rare = split_classes(labels)
        return samples, labels, rare


class IntensityClassifier(ClassifierMixin, IntensityEstimator):
    """Turns the probability of the rare class into scikit-learn's two columns and labels."""

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        return tags

    def _rare_probability(self, X: Floats) -> Floats:
        raise NotImplementedError

    def predict_proba(self, X: ArrayLike) -> Floats:
        """The probability of each class, in the order of `classes_`."""
        check_is_fitted(self)
        rare = self._rare_probability(self._read(X, reset=False))
        return np.column_stack([1 - rare, rare] if self._rare_at else [rare, 1 - rare])

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        """The more probable class."""
        best = self.predict_proba(X).argmax(axis=1)
        return np.asarray(self.classes_[best])
