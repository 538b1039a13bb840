import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression, RidgeClassifier
from sklearn.model_selection import GridSearchCV
from sklearn.svm import SVC

from fewlabel.errors import FewlabelError
from fewlabel.evaluation.metrics import split_metrics
from fewlabel.models import (
    LogisticClassifier,
    RandomSearchClassifier,
    SVMClassifier,
    predict_splits,
)


def first_best(results):
    return results["mean_test_score"].round(10).argmax()


@pytest.mark.parametrize(
    ("ours", "peer", "key"),
    [
        (LogisticClassifier(), LogisticRegression(tol=1e-10), "C"),
        (SVMClassifier(), SVC(class_weight="balanced"), "C"),
        (RidgeClassifier(), RidgeClassifier(), "alpha"),
    ],
    ids=["lr", "svm", "another"],
)
def test_the_search_picks_what_scikit_learns_would(cohort, ours, peer, key):
    X, y, train = cohort(positives=40, negatives=40, columns=12, splits=2)
    search = RandomSearchClassifier(ours, {key: [0.01, 100]}, n_candidates=3, random_state=1)
    values = [1.0, *np.exp(np.random.default_rng(1).uniform(np.log(0.01), np.log(100), 2))]
    batch = predict_splits(search, X, y, train)
    for score, rows in zip(batch.score, train, strict=True):
        grid = GridSearchCV(peer, {key: values}, scoring="roc_auc", refit=first_best)
        grid.fit(X[rows], y[rows])
        assert score[~rows] == pytest.approx(grid.decision_function(X[~rows]), abs=5e-3)
    assert search.fit(X[rows], y[rows]).best_params_ == pytest.approx(grid.best_params_)
    assert search.predict_proba(X[~rows])[:, 1] == pytest.approx(
        batch.probability[-1, ~rows], abs=5e-3
    )


def test_the_search_mends_a_bad_default(cohort):
    X, y, train = cohort(positives=40, negatives=40, splits=8)
    narrow = SVMClassifier(gamma_factor=1e4)
    search = RandomSearchClassifier(narrow, {"gamma_factor": [0.01, 1]}, 3, random_state=0)
    before, after = (
        split_metrics(predict_splits(model, X, y, train), y, ~train)["auc"].mean()
        for model in (narrow, search)
    )
    assert before < 0.55 < 0.65 < after


def test_with_one_positive_the_given_settings_stand(cohort):
    X, y, train = cohort(positives=3, share=0.3, splits=1)
    search = RandomSearchClassifier(LogisticClassifier(C=0.5), {"C": [10, 100]})
    assert search.fit(X[train[0]], y[train[0]]).best_params_ == {"C": 0.5}


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"ranges": {"gama": [1, 2]}}, "Did you mean 'gamma'"),
        ({"ranges": {"C": [0, 2]}}, "model.ranges.C must be"),
        ({"ranges": {"C": [3, 2]}}, "model.ranges.C must be"),
        ({"ranges": {"C": 1}}, "model.ranges.C must be"),
        ({"n_candidates": 0}, "model.n_candidates must be"),
        ({"estimator__kernel": "poly"}, "model.estimator.kernel must be"),
    ],
)
def test_bad_settings_are_named(settings, message):
    search = RandomSearchClassifier(SVMClassifier(), {}).set_params(**settings)
    with pytest.raises(FewlabelError, match=message):
        search.check(50, None)
