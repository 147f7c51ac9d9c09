import pytest
from sklearn.datasets import make_classification
from sklearn.ensemble import ExtraTreesClassifier


@pytest.fixture
def forest():
    return ExtraTreesClassifier(n_estimators=10, min_samples_leaf=2)


@pytest.fixture(scope="session")
def data():
    """Made-up samples, about 30 healthy to each failing one."""
    return make_classification(3000, n_features=6, weights=[0.968], flip_y=0, random_state=0)
