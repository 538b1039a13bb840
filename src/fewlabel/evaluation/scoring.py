"""From the predictions of one repeat to its scores, curves and per-row sums."""

from dataclasses import dataclass

import numpy as np

from fewlabel.evaluation.curves import mean_curves
from fewlabel.evaluation.metrics import class_metrics, of_own_class, split_metrics
from fewlabel.evaluation.results import METRICS
from fewlabel.models.predictions import SplitPredictions

SPLIT_COLUMNS = ["n_test", "n_test_positive", *METRICS, "sensitivity", "specificity"]
CLASS_COLUMNS = ["n_test", "n_test_positive", "auc", "aupr", "accuracy", "sensitivity"]
# Enough to test every row many times. More would only fill the cache.
MOST_SPLITS_KEPT = 100
CURVES = ["roc", "pr", "calibration"]


@dataclass(frozen=True)
class RepeatScores:
    """One model on the S splits of one cohort of n rows, at one training size.

    Attributes
    ----------
    splits : (S, len(SPLIT_COLUMNS))
    curves : (k, 4), each point's index into `CURVES`, x, y and weight
    rows : (n, 3), each row's summed score and probability, and how often it was tested.
        With K > 2 classes those are of its own class, and its K summed probabilities follow.
    tested : (s, n) bool, the test rows of the first s splits, for results by subgroup
    score, predicted : (t,) or (t, K), and (t,), for the t true entries of `tested`
    classes : (K, S, len(CLASS_COLUMNS)), each class against the rest. Empty for two classes.
    confusion : (K, K), test predictions by true and by predicted class. Empty for two classes.
    """

    splits: np.ndarray
    curves: np.ndarray
    rows: np.ndarray
    tested: np.ndarray
    score: np.ndarray
    predicted: np.ndarray
    classes: np.ndarray
    confusion: np.ndarray


def score_predictions(
    predictions: SplitPredictions, y: np.ndarray, train: np.ndarray
) -> RepeatScores:
    """Score the test rows. `y` is (n,), the classes numbered from 0, and `train` (S, n) bool."""
    test, score, probability = ~train, predictions.score, predictions.probability
    confusion: np.ndarray
    if probability.ndim == 2:
        predicted = probability > 0.5
        columns = _screening(predicted, y == 1, test)
        summed = [score, probability]
        classes = confusion = np.empty(0)
    else:
        predicted, counts = probability.argmax(axis=2), np.bincount(y)
        # No class is the positive one, and the smallest limits what a test set can show.
        columns = _screening(predicted == counts.argmin(), y == counts.argmin(), test)
        columns |= dict.fromkeys(("sensitivity", "specificity"), np.full(len(test), np.nan))
        summed = [of_own_class(score, y), of_own_class(probability, y)]
        summed += list(np.moveaxis(probability, 2, 0))
        classes = _class_scores(predictions, predicted, y, test)
        pairs = (y * len(counts) + predicted)[test]
        confusion = np.bincount(pairs, minlength=len(counts) ** 2).reshape(len(counts), -1)
    columns |= split_metrics(predictions, y, test)
    curves = mean_curves(predictions, y, test)
    points = [np.insert(curves[name], 0, index, axis=1) for index, name in enumerate(CURVES)]
    sums = [values.sum(axis=0, where=test) for values in summed]
    kept = test[:MOST_SPLITS_KEPT]
    return RepeatScores(
        splits=np.column_stack([columns[name] for name in SPLIT_COLUMNS]),
        curves=np.concatenate(points),
        rows=np.column_stack([*sums[:2], test.sum(axis=0), *sums[2:]]),
        tested=kept,
        score=score[: len(kept)][kept],
        predicted=predicted[: len(kept)][kept],
        classes=classes,
        confusion=confusion,
    )


def _screening(
    flagged: np.ndarray, positive: np.ndarray, test: np.ndarray
) -> dict[str, np.ndarray]:
    """(S,) columns from the (S, n) rows that were flagged and the (n,) that should have been."""
    positives, negatives = test & positive, test & ~positive
    return {
        "n_test": test.sum(axis=1),
        "n_test_positive": positives.sum(axis=1),
        "accuracy": ((flagged == positive) & test).sum(axis=1) / test.sum(axis=1),
        "sensitivity": (flagged & positives).sum(axis=1) / positives.sum(axis=1),
        "specificity": (~flagged & negatives).sum(axis=1) / negatives.sum(axis=1),
    }


def _class_scores(
    predictions: SplitPredictions, predicted: np.ndarray, y: np.ndarray, test: np.ndarray
) -> np.ndarray:
    tables = [
        metrics | _screening(predicted == label, y == label, test)
        for label, metrics in enumerate(class_metrics(predictions, y, test))
    ]
    return np.array([np.column_stack([table[name] for name in CLASS_COLUMNS]) for table in tables])
