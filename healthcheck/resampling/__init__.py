"""Classification intensity resampling, as scikit-learn estimators. It knows nothing of disks."""

from healthcheck.resampling.classifier import IntensityResamplingClassifier
from healthcheck.resampling.repeated import RepeatedIntensityClassifier
from healthcheck.resampling.samplers import BucketUnderSampler, ScreenedSMOTE

__all__ = [
    "BucketUnderSampler",
    "IntensityResamplingClassifier",
    "RepeatedIntensityClassifier",
    "ScreenedSMOTE",
]
