"""From the predictions of one repeat to its scores, curves and per-row sums."""

from dataclasses import dataclass

import numpy as np

from fewlabel.evaluation.curves import mean_curves
from fewlabel.evaluation.metrics import split_metrics
from fewlabel.evaluation.results import METRICS
from fewlabel.models.predictions import SplitPredictions

SPLIT_COLUMNS = ["n_test", "n_test_positive", *METRICS, "sensitivity", "specificity"]
CURVES = ["roc", "pr", "calibration"]


@dataclass(frozen=True)
class RepeatScores:
    """One model on the S splits of one cohort of n rows, at one training size.

    Attributes
    ----------
    splits : (S, len(SPLIT_COLUMNS))
    curves : (k, 4), each point's index into `CURVES`, x, y and weight
    rows : (n, 3), each row's summed score and probability, and how often it was tested
    """

    splits: np.ndarray
    curves: np.ndarray
    rows: np.ndarray


def score_predictions(
    predictions: SplitPredictions, y: np.ndarray, train: np.ndarray
) -> RepeatScores:
    """Score the test rows. `y` is (n,) in {0, 1} and `train` (S, n) bool."""
    test = ~train
    positive, negative = test & (y == 1), test & (y == 0)
    flagged = predictions.probability > 0.5
    columns = {
        **split_metrics(predictions, y, test),
        "n_test": test.sum(axis=1),
        "n_test_positive": positive.sum(axis=1),
        "sensitivity": (flagged & positive).sum(axis=1) / positive.sum(axis=1),
        "specificity": (~flagged & negative).sum(axis=1) / negative.sum(axis=1),
    }
    curves = mean_curves(predictions, y, test)
    points = [np.insert(curves[name], 0, index, axis=1) for index, name in enumerate(CURVES)]
    sums = [
        values.sum(axis=0, where=test) for values in (predictions.score, predictions.probability)
    ]
    return RepeatScores(
        splits=np.column_stack([columns[name] for name in SPLIT_COLUMNS]),
        curves=np.concatenate(points),
        rows=np.column_stack([*sums, test.sum(axis=0)]),
    )
