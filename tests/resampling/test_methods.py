import numpy as np
import pytest
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import ExtraTreesClassifier, RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score
from sklearn.model_selection import train_test_split

from healthcheck.resampling import (
    BucketUnderSampler,
    IntensityResamplingClassifier,
    RepeatedIntensityClassifier,
    ScreenedSMOTE,
)
from healthcheck.resampling.steps import bucket_draw, smote


def rng():
    return np.random.RandomState(0)


def test_each_sample_is_weighted_by_its_buckets_mean_and_empty_buckets_take_no_share():
    # Two occupied buckets of ten, with means 0.05 and 0.95.
    intensity = np.repeat([0.01, 0.09, 0.95], [95_000, 95_000, 10_000])
    drawn = bucket_draw(intensity, 900, 10, rng())
    assert len(set(drawn)) == 900
    shares = [np.mean(intensity[drawn] == value) for value in (0.01, 0.09, 0.95)]
    assert shares == pytest.approx([0.25, 0.25, 0.5], abs=0.05)


def test_samples_of_no_intensity_only_fill_the_room_that_is_left():
    drawn = bucket_draw(np.r_[np.ones(3), np.zeros(50)], 10, 10, rng())
    assert len(set(drawn)) == 10
    assert list(drawn[:3]) == [0, 1, 2]


def test_bucket_undersampling_keeps_every_failing_sample_and_the_harder_healthy_ones(forest, data):
    sampler = BucketUnderSampler(forest, random_state=0)
    X, y = sampler.fit_resample(*data)
    assert y.sum() == (y == 0).sum() == data[1].sum()
    assert np.array_equal(X, data[0][sampler.sample_indices_])
    kept = sampler.intensity_[sampler.sample_indices_][y == 0]
    assert kept.mean() > 1.5 * sampler.intensity_[data[1] == 0].mean()


def test_synthetic_samples_lie_between_near_neighbours():
    clusters = np.array([[0.0, 0], [1, 2], [100, 200], [101, 202]])
    made = smote(clusters, 200, 1, rng())
    assert np.allclose(made[:, 1], 2 * made[:, 0])
    assert (made[:, 0] % 100 <= 1).all()
    assert len(np.unique(made[:, 0])) == 200


def test_screening_keeps_only_synthetic_samples_above_the_real_mean(forest, data):
    sampler = ScreenedSMOTE(forest, random_state=0)
    X, y = sampler.fit_resample(*data)
    made, real = X[len(data[1]) :], data[0][data[1] == 1]
    assert 0 < len(made) < 5 * len(real)
    assert y[len(data[1]) :].all()
    intensity = sampler.estimator_.predict_proba
    assert intensity(made)[:, 1].min() > intensity(real)[:, 1].mean()


@pytest.mark.parametrize(("healthy", "strategy"), [(1000, "buckets"), (1001, "mixed")])
def test_smote_joins_in_above_100_to_1_and_the_set_stays_balanced(healthy, strategy):
    X, y = rng().normal(size=(healthy + 10, 2)), np.arange(healthy + 10) < 10
    model = IntensityResamplingClassifier(ExtraTreesClassifier(5, min_samples_leaf=3))
    model.set_params(random_state=0).fit(X + 2 * y[:, None], y)
    tree = model.estimator_.estimators_[0].tree_
    assert model.strategy_ == strategy
    assert (tree.n_node_samples[0] > 20) == (strategy == "mixed")
    assert tree.value[0, 0] == pytest.approx([0.5, 0.5])


def test_repeated_resampling_recovers_true_probabilities_from_a_small_draw():
    X = rng().normal(size=(60_000, 1))
    truth = 1 / (1 + np.exp(6 - 1.5 * X[:, 0]))
    y = np.random.default_rng(1).random(len(X)) < truth
    model = RepeatedIntensityClassifier(LogisticRegression(), draw_ratio=3, random_state=0)
    ratios = model.fit(X, y).predict_proba(X)[:, 1] / truth
    assert np.percentile(ratios, [5, 95]) == pytest.approx([1, 1], abs=0.3)
    paper = IntensityResamplingClassifier(LogisticRegression(), random_state=0).fit(X, y)
    assert paper.predict_proba(X)[:, 1].sum() > 10 * y.sum()


def test_later_rounds_correct_a_first_intensity_that_knows_nothing():
    class Spy(LogisticRegression):
        def fit(self, X, y, sample_weight):
            self.healthy_mean_ = X[y == 0].mean()
            return super().fit(X, y, sample_weight)

    X = rng().normal(size=(30_000, 1))
    y = X[:, 0] + np.random.default_rng(1).normal(size=len(X)) > 3.2
    model = RepeatedIntensityClassifier(Spy(), draw_ratio=3, random_state=0)
    first, *_, last = model.fit(X, y, intensity=np.full(len(y), y.mean())).estimators_
    assert abs(first.healthy_mean_) < 0.15
    assert last.healthy_mean_ > 0.5


def test_rows_that_stand_for_many_count_as_many(data):
    X, y = data
    model = RepeatedIntensityClassifier(DummyClassifier(), random_state=0)
    rate = model.fit(X, y, stands_for=np.where(y, 1, 10)).predict_proba(X[:1])[0, 1]
    assert rate == pytest.approx(y.sum() / (y.sum() + 10 * (y == 0).sum()), rel=0.1)
    with pytest.raises(ValueError, match="3000 finite numbers"):
        model.fit(X, y, stands_for=[1, 2])


def test_mixed_sampling_nears_the_papers_f1_on_mammography(shared):
    data = np.load(shared / "data" / "imbalanced" / "mammography.npz")
    scores = []
    for seed in range(3):
        X, X_test, y, y_test = train_test_split(
            data["X"], data["y"], test_size=0.2, stratify=data["y"], random_state=seed
        )
        model = IntensityResamplingClassifier(
            RandomForestClassifier(40), mixed_above=0, random_state=seed
        )
        scores.append(f1_score(y_test, model.fit(X, y).predict(X_test)))
    # The paper has 0.729, and 0.342 for random undersampling.
    assert np.mean(scores) > 0.6
