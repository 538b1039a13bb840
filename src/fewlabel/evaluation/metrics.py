"""Every metric of every split, computed on the whole batch."""

from dataclasses import replace

import numpy as np

from fewlabel.models.predictions import SplitPredictions
from fewlabel.models.ranking import packed_rows, rank

# As in scikit-learn's log loss: one wrong certainty costs 36, not infinity.
LEAST_PROBABILITY = float(np.finfo(np.float64).eps)


def split_metrics(
    predictions: SplitPredictions, y: np.ndarray, test: np.ndarray
) -> dict[str, np.ndarray]:
    """Score each split on its test rows. Shapes: y (n,), test (S, n) bool.

    With more than two classes, AUC, AUPR, squared error and log-likelihood are means over the
    classes, each against the rest, and the most probable class is the prediction.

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
    if predictions.probability.ndim == 3:
        return _multiclass_metrics(predictions, y, test)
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


def class_metrics(
    predictions: SplitPredictions, y: np.ndarray, test: np.ndarray
) -> list[dict[str, np.ndarray]]:
    """The `split_metrics` of each of K > 2 classes against the rest."""
    by_class = {name: values for name, values in vars(predictions).items() if np.ndim(values) == 3}
    return [
        split_metrics(
            replace(predictions, **{name: values[..., label] for name, values in by_class.items()}),
            (y == label).astype(int),
            test,
        )
        for label in range(predictions.probability.shape[2])
    ]


def of_own_class(values: np.ndarray, y: np.ndarray) -> np.ndarray:
    """(S, n) each row's entry of the (S, n, K) values for its own class."""
    return values[:, np.arange(len(y)), y]


def _multiclass_metrics(
    predictions: SplitPredictions, y: np.ndarray, test: np.ndarray
) -> dict[str, np.ndarray]:
    parts = class_metrics(predictions, y, test)
    each = {name: np.array([part[name] for part in parts]) for name in parts[0]}
    of_true_class = np.maximum(of_own_class(predictions.probability, y), LEAST_PROBABILITY)
    return {
        **{name: each[name].mean(axis=0) for name in ("auc", "aupr", "log_likelihood")},
        "rmse": np.sqrt((each["rmse"] ** 2).mean(axis=0)),
        "accuracy": (predictions.probability.argmax(axis=2) == y).mean(axis=1, where=test),
        "log_score": np.log(of_true_class).mean(axis=1, where=test),
        "fit_seconds": predictions.fit_seconds,
    }
