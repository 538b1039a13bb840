"""Figures on real data. Run with `-m slow -s` to print them."""

import numpy as np
import pytest
from scipy.stats import norm
from sklearn.base import clone

from fewlabel.models import (
    DeepGPClassifier,
    DeepGPRegressor,
    ExactGPClassifier,
    ExactGPRegressor,
    SparseGPClassifier,
    SparseGPRegressor,
)

REGRESSORS = {
    "exact": ExactGPRegressor(max_iter=40),
    "sparse": SparseGPRegressor(max_iter=500),
    "deep": DeepGPRegressor(max_iter=2000),
}
# RMSE and test log-likelihood over splits 0 to 2, from a separate implementation of each method.
UCI = {
    "yacht": {"exact": (0.34, -0.17), "sparse": (0.60, 0.27), "deep": (0.47, 0.30)},
    "energy": {"exact": (0.50, -0.74), "sparse": (0.91, -1.02), "deep": (0.65, -1.18)},
    "concrete": {"exact": (4.76, -2.96), "sparse": (6.17, -3.10), "deep": (5.54, -3.07)},
    "wine-quality-red": {"exact": (0.65, -0.99), "sparse": (0.66, -0.98), "deep": (0.66, -0.97)},
}


def fit_all(model, Xs, ys):
    """One copy of the model for each training set, stacked where the model can be."""
    models = [clone(model) for _ in Xs]
    if hasattr(model, "fit_together"):
        model.fit_together(models, Xs, ys)
        return models
    return [each.fit(X, y) for each, X, y in zip(models, Xs, ys, strict=True)]


@pytest.fixture(scope="module")
def sogou(real_data):
    """Scores a model on mean skip-gram vectors of 2,663 news texts: accuracy %, log-likelihood."""
    vectors = np.load(real_data / "sogou" / "vectors_skipgram.npz")
    X, y = vectors["X"], vectors["y"]

    known = {}

    def score(model, share, n_splits):
        key = repr(sorted((model.get_params() | {"kind": type(model)}).items())), share, n_splits
        if key not in known:
            known[key] = measure(model, share, n_splits)
        return known[key]

    def measure(model, share, n_splits):
        orders = [np.random.default_rng(seed).permutation(len(y)) for seed in range(n_splits)]
        trains, tests = np.split(np.array(orders), [round(share * len(y))], axis=1)
        figures = []
        for fitted, test in zip(fit_all(model, X[trains], y[trains]), tests, strict=True):
            mean, variance = fitted.predict_distribution(X[test])
            density = norm.logpdf(y[test], mean, np.sqrt(variance))
            figures.append((100 * np.mean(np.sign(mean) == y[test]), density.mean()))
        print(f"\n{model}, {share:.0%}: {np.mean(figures, axis=0).round(2)}")
        return np.mean(figures, axis=0)

    return score


def test_training_raises_the_test_log_likelihood(sogou):
    start, trained = (sogou(DeepGPClassifier(max_iter=steps), 0.15, 1) for steps in (0, 100))
    assert trained[1] > start[1] + 0.03


@pytest.mark.slow
@pytest.mark.parametrize(("share", "least"), [(0.15, 89.5), (0.75, 91.5)])
@pytest.mark.parametrize("make", [ExactGPClassifier, SparseGPClassifier])
def test_single_gps_on_news_texts(make, share, least, sogou):
    assert sogou(make(), share, 2)[0] >= least


@pytest.mark.slow
@pytest.mark.parametrize(("share", "least"), [(0.15, 89.5), (0.75, 91.5)])
def test_five_hidden_layers_stay_within_two_points_of_one(share, least, sogou):
    start = sogou(DeepGPClassifier(max_iter=0), share, 2)
    one, five = (sogou(DeepGPClassifier(hidden=(2,) * depth), share, 2) for depth in (1, 5))
    assert one[0] >= least
    assert one[1] > start[1]
    assert five[0] >= one[0] - 2


@pytest.mark.slow
@pytest.mark.parametrize(
    "share",
    [pytest.param(0.15, marks=pytest.mark.xfail(reason="overconfident on 399 rows")), 0.75],
)
def test_training_five_hidden_layers_raises_the_test_log_likelihood(share, sogou):
    start, trained = (
        sogou(DeepGPClassifier(hidden=(2,) * 5, max_iter=steps), share, 2) for steps in (0, 1000)
    )
    assert trained[1] > start[1]


# The exact GP on yacht is quick, and has a poor local optimum that a careless search finds.
UCI_CASES = [
    pytest.param(name, kind, marks=[] if (name, kind) == ("yacht", "exact") else [pytest.mark.slow])
    for kind in REGRESSORS
    for name in UCI
]


@pytest.mark.parametrize(("name", "kind"), UCI_CASES)
def test_uci_figures_are_met_within_their_spread(name, kind, real_data):
    folder = real_data / "regression" / name

    def index(part):
        return np.loadtxt(folder / f"index_{part}.txt").astype(int)

    data = np.loadtxt(folder / "data.txt")
    X, y = data[:, index("features")], data[:, index("target")]
    trains = [index(f"train_{split}") for split in range(3)]
    models = fit_all(REGRESSORS[kind], [X[rows] for rows in trains], [y[rows] for rows in trains])
    figures = []
    for split, model in enumerate(models):
        test = index(f"test_{split}")
        mean, sd = model.predict(X[test], return_std=True)
        rmse = np.sqrt(np.mean((mean - y[test]) ** 2))
        figures.append((rmse, norm.logpdf(y[test], mean, sd).mean()))
    means, spreads = np.mean(figures, axis=0), np.std(figures, axis=0, ddof=1)
    print(f"\n{name}, {kind}: {means.round(2)} ± {spreads.round(2)}")
    rmse, log_likelihood = UCI[name][kind]
    assert means[0] <= rmse + spreads[0]
    assert means[1] >= log_likelihood - spreads[1]
