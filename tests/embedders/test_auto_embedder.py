import numpy as np
from numpy.testing import assert_allclose
from sklearn.decomposition import PCA, KernelPCA
from sklearn.metrics import roc_auc_score
from sklearn.utils.estimator_checks import check_estimator

from fewlabel.embedders import AutoEmbedder
from fewlabel.models import AutoClassifier


def students(n, seed=0):
    rng = np.random.default_rng(seed)
    return rng.normal(size=(n, 1)) + rng.standard_t(4, size=(n, 12))


def test_its_kernel_is_the_sum_of_the_views_kernels():
    X = students(80)
    Z = ((X - X.mean(axis=0)) / X.std(axis=0)).clip(-3, 3)
    views = [
        PCA(8).fit_transform(Z),
        KernelPCA(8, kernel="rbf", gamma=0.5 / 12).fit_transform(Z),
        np.quantile(Z, np.linspace(0.05, 0.95, 10), axis=1).T,
        Z,
    ]
    kernels = [np.inner(view - view.mean(axis=0), view - view.mean(axis=0)) for view in views]
    expected = sum(w * 80 * K / np.trace(K) for w, K in zip([1, 1, 1, 0.25], kernels, strict=True))
    embedding = AutoEmbedder().fit_transform(X)
    assert_allclose(embedding @ embedding.T, expected, atol=1e-8)


def test_a_columns_unit_and_direction_and_a_constant_column_change_nothing():
    X = students(80)
    changed = np.column_stack([X * np.r_[-100, 0.01, -1, np.ones(9)] + 7, np.full(80, 0.1)])
    first, second = AutoEmbedder().fit_transform(X), AutoEmbedder().fit_transform(changed)
    assert_allclose(first @ first.T, second @ second.T, atol=1e-8)


def test_it_finds_erratic_students_whom_no_linear_model_of_the_values_finds():
    y = np.arange(400) % 2
    X = students(400) * (1 + y[:, None])

    def auc(embedding):
        model = AutoClassifier().fit(embedding[:40], y[:40])
        return roc_auc_score(y[40:], model.decision_function(embedding[40:]))

    assert auc(X) < 0.6
    assert auc(AutoEmbedder().fit_transform(X)) > 0.85


def test_it_is_a_scikit_learn_transformer():
    check_estimator(AutoEmbedder(), on_skip=None)
