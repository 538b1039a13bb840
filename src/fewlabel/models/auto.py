"""The recommended classifier: Bayesian ridge regression, calibrated on its own held-out margins."""

import time
from typing import Any

import numpy as np
from scipy.special import expit, log_expit, logit, softmax
from sklearn.utils import Tags, check_array

from fewlabel.errors import FewlabelError
from fewlabel.models.binary import BinaryClassifier
from fewlabel.models.logistic import linear_scores
from fewlabel.models.predictions import SplitPredictions
from fewlabel.models.ridge import fit_ridge

# The eigendecomposition of a matrix of this side takes 3 GB and a few minutes.
MOST_RANK = 10_000
SLOPE_LOG_SD = 1.0
DEVIATIONS = np.linspace(-4, 4, 33)
MOST_STEPS = 50


class AutoClassifier(BinaryClassifier):
    """A linear model of the ±1 label that has nothing to tune.

    The penalty comes from the evidence, and the probabilities from a sigmoid of the exact
    leave-one-out margins. The sigmoid always rises, so probabilities rank as the scores do.

    Attributes
    ----------
    coef_, intercept_ : (1, D) and (1,), of the log-odds
    penalty_ : the ridge penalty that was chosen
    """

    contains_training_rows = False

    def check(self, n_rows: int, n_features: int | None) -> None:
        if n_features is not None and min(n_rows, n_features) > MOST_RANK:
            raise FewlabelError(
                f"model=auto is for few labels: it takes up to {MOST_RANK:,} training rows, or any "
                f"number with up to {MOST_RANK:,} columns, and was given {n_rows:,} by "
                f"{n_features:,}. Use model=lr."
            )

    def _fit(self, X: Any, y: np.ndarray) -> None:
        ridge = fit_ridge(X, 2.0 * y - 1)
        slope, offset = fit_rising_sigmoid(ridge.held_out, y)
        self.coef_ = slope * ridge.coef[None]
        self.intercept_ = np.array([slope * ridge.intercept + offset])
        self.penalty_ = ridge.penalty

    def _score(self, X: Any) -> np.ndarray:
        return linear_scores(X, self.coef_)[0] + self.intercept_[0]

    def predict_splits(self, X: Any, y: np.ndarray, train: np.ndarray) -> SplitPredictions:
        """See `fewlabel.models.predict_splits`. Checking the input once is what saves time."""
        X = check_array(X, **self._input_rules())
        self.check(int(train.sum(axis=1).max()), X.shape[1])
        score, seconds = np.empty(train.shape), np.empty(len(train))
        member = AutoClassifier()
        for split, rows in enumerate(train):
            start = time.perf_counter()
            member._fit(X[rows], y[rows])
            seconds[split] = time.perf_counter() - start
            score[split] = member._score(X)
        return SplitPredictions(score, expit(score), seconds)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags


def fit_rising_sigmoid(margin: np.ndarray, y: np.ndarray) -> tuple[float, float]:
    """The slope above 0, and the offset, of log-odds = slope * margin + offset.

    A handful of positives cannot settle a slope. So it has a log-normal prior around that of
    linear discriminant analysis, which for a regression on ±1 is 2 / the mean squared error.
    """
    sign = 2.0 * y - 1
    error = np.mean((sign - sign.mean() - margin) ** 2)
    slopes = 2 / max(error, 1e-3) * np.exp(SLOPE_LOG_SD * DEVIATIONS)
    log_odds = slopes[:, None] * margin
    log_likelihood = log_expit(sign * (log_odds + _offsets(log_odds, y))).sum(axis=1)
    slope = np.exp(softmax(log_likelihood - DEVIATIONS**2 / 2) @ np.log(slopes))
    return float(slope), _offsets(slope * margin[None], y).item()


def _offsets(log_odds: np.ndarray, y: np.ndarray) -> np.ndarray:
    """(G, 1) what each row of log-odds (G, n) needs added to expect as many positives as y has."""
    offset = np.full((len(log_odds), 1), logit(y.mean()))
    for _ in range(MOST_STEPS):
        p = expit(log_odds + offset)
        step = (y - p).sum(axis=1, keepdims=True) / (
            (p * (1 - p)).sum(axis=1, keepdims=True) + 1e-9
        )
        offset += step.clip(-1, 1)
        if np.abs(step).max() < 1e-6:
            break
    return offset
