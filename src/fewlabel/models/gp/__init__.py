"""Exact, sparse and deep Gaussian processes, each as a regressor and a classifier."""

from fewlabel.models.gp.deep_estimators import DeepGPClassifier, DeepGPRegressor
from fewlabel.models.gp.shallow_estimators import (
    ExactGPClassifier,
    ExactGPRegressor,
    SparseGPClassifier,
    SparseGPRegressor,
)

__all__ = [
    "DeepGPClassifier",
    "DeepGPRegressor",
    "ExactGPClassifier",
    "ExactGPRegressor",
    "SparseGPClassifier",
    "SparseGPRegressor",
]
