"""Every metric of every split, computed on the whole batch."""

import numpy as np

from fewlabel.models.predictions import SplitPredictions
from fewlabel.models.ranking import packed_rows, rank

# As in scikit-learn's log loss: one wrong certainty costs 36, not infinity.
LEAST_PROBABILITY = float(np.finfo(np.float64).eps)


def split_metrics(
    predictions: SplitPredictions, y: np.ndarray, test: np.ndarray
) -> dict[str, np.ndarray]:
    """Score each split on its test rows. Shapes: y (n,) in {0, 1}, test (S, n) bool.

    Returns
    -------
    (S,) arrays:
    auc, aupr : from the decision scores; NaN where a test set lacks a class.
        AUPR is average precision.
    rmse, accuracy : of the probabilities against the 0/1 labels
    log_likelihood : the mean Gaussian log density of the ±1 labels; NaN unless the model is a GP
    log_score : the mean log probability of the true class
    fit_seconds
    """
    ranking = rank(predictions.score, y, test)
    rows, real = packed_rows(test)
    positive = y[rows] == 1

    def tested(values: np.ndarray) -> np.ndarray:
        # Padding points at entries that may hold anything.
        return np.where(real, np.take_along_axis(values, rows, axis=1), 1.0)

    def mean(values: np.ndarray) -> np.ndarray:
        return (values * real).sum(axis=1) / real.sum(axis=1)

    probability = tested(predictions.probability)
    of_true_class = np.where(positive, probability, 1 - probability)
    log_likelihood = np.full(len(test), np.nan)
    if predictions.mean is not None and predictions.variance is not None:
        error, variance = 2 * positive - 1 - tested(predictions.mean), tested(predictions.variance)
        log_likelihood = mean(-(np.log(2 * np.pi * variance) + error**2 / variance) / 2)
    return {
        "auc": ranking.auc(),
        "aupr": ranking.average_precision(),
        "rmse": np.sqrt(mean((probability - positive) ** 2)),
        "accuracy": mean((probability > 0.5) == positive),
        "log_likelihood": log_likelihood,
        "log_score": mean(np.log(np.maximum(of_true_class, LEAST_PROBABILITY))),
        "fit_seconds": predictions.fit_seconds,
    }
