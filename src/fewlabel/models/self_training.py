"""Logistic regression that labels the pool for itself."""

from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold
from sklearn.semi_supervised import SelfTrainingClassifier
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_array, check_is_fitted, validate_data

from fewlabel.errors import FewlabelError
from fewlabel.models.binary import check_penalty, is_positive, require
from fewlabel.models.checks import require_count

N_FOLDS = 3


class SelfTrainedClassifier(ClassifierMixin, BaseEstimator):
    """scikit-learn's `SelfTrainingClassifier` around `LogisticRegression`, for any classes.

    Without class weights, a rare class makes nearly every row of the pool a confident negative in
    the first round, and none a positive. With them, the threshold asks the same of each class.
    Either way the pool's labels are the model's own, so they bias its probabilities and make them
    too sure. These are therefore fitted anew, from the scores of labelled rows that three
    further runs held out.

    Parameters
    ----------
    C, class_weight : of the logistic regression
    threshold : the probability above which a row of the pool gets its predicted label
    max_iter : the most rounds of labelling

    Attributes
    ----------
    estimator_ : the last round's logistic regression. Nothing of the pool is kept.
    calibrator_ : a logistic regression from its scores to the real labels
    n_added_ : (classes,) how many rows of the pool each class was given
    """

    needs = ("pool",)
    contains_training_rows = False

    def __init__(
        self,
        C: float = 1.0,
        class_weight: Any = "balanced",
        threshold: float = 0.75,
        max_iter: int = 10,
    ) -> None:
        self.C = C
        self.class_weight = class_weight
        self.threshold = threshold
        self.max_iter = max_iter

    def check(self, n_rows: int, n_features: int | None) -> None:
        check_penalty(self.C, self.class_weight)
        share = is_positive(self.threshold) and self.threshold < 1
        require(share, "threshold", self.threshold, "between 0 and 1")
        require_count("max_iter", self.max_iter)

    def fit(self, X: Any, y: Any, pool: Any = None) -> "SelfTrainedClassifier":
        """Train on X (n, D) and y (n,), and on the unlabeled rows `pool` (m, D)."""
        X, y = validate_data(self, X, y, dtype=np.float64)
        check_classification_targets(y)
        self.check(*X.shape)
        if np.shape(pool)[1:] != X.shape[1:]:
            raise FewlabelError(
                f"Self-training needs fit(X, y, pool=...): unlabeled rows of {X.shape[1]} columns."
            )
        self.classes_, y = np.unique(y, return_inverse=True)
        pool = check_array(pool)
        rounds = self._self_train(X, y, pool)
        added = rounds.transduction_[len(y) :]
        self.n_added_ = np.bincount(added[added >= 0], minlength=len(self.classes_))
        self.estimator_ = rounds.estimator_
        scores = self.estimator_.decision_function(X)
        # With one row in a class nothing can be held out.
        if (n_folds := min(N_FOLDS, np.bincount(y).min())) > 1:
            for train, test in StratifiedKFold(n_folds).split(X, y):
                scores[test] = self._self_train(X[train], y[train], pool).decision_function(X[test])
        self.calibrator_ = LogisticRegression(max_iter=1000).fit(scores.reshape(len(X), -1), y)
        return self

    def _self_train(self, X: np.ndarray, y: np.ndarray, pool: np.ndarray) -> SelfTrainingClassifier:
        base = LogisticRegression(C=self.C, class_weight=self.class_weight, max_iter=1000)
        rounds = SelfTrainingClassifier(base, threshold=self.threshold, max_iter=self.max_iter)
        return rounds.fit(np.vstack([X, pool]), np.append(y, np.full(len(pool), -1)))

    def decision_function(self, X: Any) -> np.ndarray:
        """(n,) scores to rank by, higher for the second class; (n, classes) for more than two."""
        check_is_fitted(self)
        X = validate_data(self, X, reset=False, dtype=np.float64)
        return self.estimator_.decision_function(X)

    def predict_proba(self, X: Any) -> np.ndarray:
        """(n, classes) probabilities."""
        scores = self.decision_function(X)
        return self.calibrator_.predict_proba(scores.reshape(len(scores), -1))

    def predict(self, X: Any) -> np.ndarray:
        """(n,) the most probable class."""
        most_probable = self.predict_proba(X).argmax(axis=1)
        return self.classes_[most_probable]
