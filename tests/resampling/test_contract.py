"""What every estimator in the package promises."""

import doctest
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from imblearn.pipeline import make_pipeline
from sklearn.base import is_classifier
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC
from sklearn.utils.estimator_checks import check_estimator

from healthcheck import resampling
from healthcheck.resampling import (
    BucketUnderSampler,
    IntensityResamplingClassifier,
    RepeatedIntensityClassifier,
    ScreenedSMOTE,
)

CLASSIFIERS = [IntensityResamplingClassifier, RepeatedIntensityClassifier]
SAMPLERS = [BucketUnderSampler, ScreenedSMOTE]
every = pytest.mark.parametrize("kind", [getattr(resampling, name) for name in resampling.__all__])


def output(estimator, X, y):
    if is_classifier(estimator):
        return estimator.fit(X, y).predict_proba(X)
    return estimator.fit_resample(X, y)[0]


@pytest.mark.parametrize("kind", CLASSIFIERS)
def test_classifiers_pass_scikit_learns_checks(kind):
    results = check_estimator(kind(ExtraTreesClassifier(n_estimators=3)), on_skip=None)
    assert sum(result["status"] == "passed" for result in results) > 40


@pytest.mark.parametrize("kind", SAMPLERS)
def test_samplers_work_in_a_pipeline_and_keep_pandas_labels(kind, forest, data):
    X, y = pd.DataFrame(data[0], columns=list("abcdef")), pd.Series(data[1], name="failed")
    sampler = kind(forest, random_state=0)
    pipeline = make_pipeline(sampler, LogisticRegression()).fit(X, y)
    assert roc_auc_score(y, pipeline.predict_proba(X)[:, 1]) > 0.85
    rows, labels = sampler.fit_resample(X, y)
    assert (list(rows), labels.name) == (list("abcdef"), "failed")
    assert labels.mean() > 2 * y.mean()


@every
def test_the_seed_alone_decides_the_result(kind, forest, data):
    first, again, other = (output(kind(forest, random_state=seed), *data) for seed in (1, 1, 2))
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)
    assert forest.random_state is None


@every
def test_missing_values_pass_through_if_the_base_classifier_takes_them(kind, forest, data):
    X = np.where(np.random.default_rng(0).random(data[0].shape) < 0.1, np.nan, data[0])
    result = output(kind(forest, random_state=0), X, data[1])
    assert np.isnan(result).any() == (kind in SAMPLERS)
    with pytest.raises(ValueError, match="NaN"):
        kind(LogisticRegression()).fit(X, data[1])


@every
@pytest.mark.parametrize("failing", [1, 2, 4])
def test_fewer_failing_samples_than_neighbours_are_enough(kind, failing, forest, data):
    y = np.arange(600) < failing
    assert np.isfinite(output(kind(forest, random_state=0), data[0][:600], y)).all()


@pytest.mark.parametrize("kind", CLASSIFIERS)
def test_the_rare_class_may_have_any_label(kind, forest, data):
    names = np.where(data[1], "failing", "healthy")
    model = kind(forest, random_state=0).fit(data[0], names)
    assert list(model.classes_) == ["failing", "healthy"]
    assert roc_auc_score(data[1], model.predict_proba(data[0])[:, 0]) > 0.9


def test_the_base_classifier_may_be_a_pipeline(data):
    base = make_pipeline(StandardScaler(), LogisticRegression())
    model = IntensityResamplingClassifier(base, mixed_above=0, random_state=0).fit(*data)
    assert roc_auc_score(data[1], model.predict_proba(data[0])[:, 1]) > 0.8


@every
def test_bad_input_is_named(kind, forest, data):
    X, y = data
    with pytest.raises(ValueError, match="one class"):
        kind(forest).fit(X, y * 0)
    with pytest.raises(ValueError, match="Only binary"):
        kind(forest).fit(X, np.arange(len(y)) % 3)
    with pytest.raises(TypeError, match="LinearSVC has no predict_proba"):
        kind(LinearSVC()).fit(X, y)
    name = min({"n_buckets", "k_neighbors", "n_rounds"} & set(kind().get_params()))
    with pytest.raises(ValueError, match=name):
        kind(forest, **{name: 0}).fit(X, y)


def test_the_examples_in_the_docs_run():
    page = Path(__file__).parents[2] / "docs" / "resampling.md"
    result = doctest.testfile(str(page), module_relative=False)
    assert result.attempted and not result.failed
