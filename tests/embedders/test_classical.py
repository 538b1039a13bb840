import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.decomposition import PCA, KernelPCA
from sklearn.utils.estimator_checks import check_estimator

from fewlabel.embedders import (
    DirectEmbedder,
    ExpertEmbedder,
    KernelPCAEmbedder,
    PCAEmbedder,
    kernel_pca,
    pca,
)
from fewlabel.errors import FewlabelError


def graded(n_rows, n_features, seed=0):
    """Columns of falling spread, so that the components are well apart."""
    rng = np.random.default_rng(seed)
    return 3 + rng.normal(size=(n_rows, n_features)) * np.geomspace(2, 0.2, n_features)


def assert_same_up_to_sign(ours, theirs, atol=1e-8):
    assert_allclose(ours * np.sign((ours * theirs).sum(axis=0)), theirs, atol=atol)


@pytest.mark.parametrize("embedder", [DirectEmbedder(), PCAEmbedder(), KernelPCAEmbedder()])
def test_scikit_learn_conventions(embedder):
    check_estimator(embedder, on_skip=None)


@pytest.mark.parametrize("shape", [(300, 20), (15, 40), (600, 100)])
@pytest.mark.parametrize("largest", [10, 2000])
def test_pca_is_scikit_learns(shape, largest, monkeypatch):
    monkeypatch.setattr(pca, "LARGEST_FULL_DECOMPOSITION", largest)
    pool, new = graded(*shape), graded(9, shape[1], seed=1)
    expected = PCA(8, svd_solver="full").fit(pool).transform(new)
    assert_same_up_to_sign(PCAEmbedder().fit(pool).transform(new), expected)


@pytest.mark.parametrize("n_rows", [12, 400])
@pytest.mark.parametrize("gamma", [None, 0.02])
def test_kernel_pca_is_scikit_learns(n_rows, gamma):
    pool, new = graded(n_rows, 12), graded(9, 12, seed=1)
    expected = KernelPCA(8, kernel="rbf", gamma=gamma, eigen_solver="dense").fit(pool)
    ours = KernelPCAEmbedder(gamma=gamma).fit(pool)
    assert_same_up_to_sign(ours.transform(new), expected.transform(new))


def test_nystroem_approaches_the_exact_components(monkeypatch):
    pool = graded(900, 6)
    exact = KernelPCAEmbedder(4, gamma=0.05).fit(pool)
    monkeypatch.setattr(kernel_pca, "MOST_EXACT_ROWS", 500)
    monkeypatch.setattr(kernel_pca, "LANDMARKS", 250)
    monkeypatch.setattr(kernel_pca, "CHUNK_ROWS", 400)
    approximate = KernelPCAEmbedder(4, gamma=0.05).fit(pool)
    assert len(approximate.rows_) == 250
    assert_same_up_to_sign(approximate.transform(pool), exact.transform(pool), atol=0.02)
    assert_allclose(approximate.spread_, exact.spread_, rtol=1e-3)


def test_nystroem_copes_with_duplicate_rows(monkeypatch):
    pool = np.tile(graded(5, 6), (40, 1))
    exact = KernelPCAEmbedder().fit(pool).transform(pool)
    monkeypatch.setattr(kernel_pca, "MOST_EXACT_ROWS", 100)
    monkeypatch.setattr(kernel_pca, "LANDMARKS", 60)
    assert_same_up_to_sign(KernelPCAEmbedder().fit(pool).transform(pool), exact, atol=1e-6)


@pytest.mark.parametrize(
    ("embedder", "shape", "width"),
    [(PCAEmbedder(), (50, 3), 3), (PCAEmbedder(), (4, 20), 3), (KernelPCAEmbedder(), (4, 20), 3)],
)
def test_a_small_pool_gives_the_components_it_has(embedder, shape, width):
    assert embedder.fit_transform(graded(*shape)).shape == (shape[0], width)


@pytest.mark.parametrize("embedder", [PCAEmbedder(), KernelPCAEmbedder(), ExpertEmbedder(3)])
def test_standardize_gives_unit_variance_on_the_pool(embedder):
    embedding = embedder.set_params(standardize=True).fit_transform(graded(250, 12))
    assert_allclose(embedding.mean(axis=0), 0, atol=1e-9)
    assert_allclose(embedding.std(axis=0), 1)


def test_standardize_does_not_blow_up_an_empty_component():
    pool = np.tile(graded(50, 2), 3)
    embedding = PCAEmbedder(standardize=True).fit_transform(pool)
    assert_allclose(embedding.std(axis=0), [1, 1, 0, 0, 0, 0], atol=1e-6)


@pytest.mark.parametrize(
    "embedder", [DirectEmbedder(), PCAEmbedder(), KernelPCAEmbedder(), ExpertEmbedder(3)]
)
def test_missing_cells_take_the_pools_mean(embedder, snapshots):
    pool, new = snapshots(60, missing=0.2), snapshots(7, seed=1, missing=0.3)
    filled = [np.where(np.isnan(X), np.nanmean(pool, axis=0), X) for X in (pool, new)]
    together = embedder.fit(pool).transform(new)
    alone = np.vstack([embedder.transform(row[None]) for row in new])
    assert embedder.transform(new[:0]).shape == (0, together.shape[1])
    assert_allclose(together, alone, atol=1e-12)
    assert_allclose(together, embedder.fit(filled[0]).transform(filled[1]), atol=1e-9)


def test_direct_keeps_a_sparse_matrix_sparse():
    X = sparse.csr_matrix([[0, 2.0], [np.nan, 0], [3, 0]])
    embedding = DirectEmbedder().fit_transform(X)
    assert sparse.issparse(embedding)
    assert_array_equal(embedding.toarray(), [[0, 2], [1.5, 0], [3, 0]])
    assert np.isnan(X[1, 0])


def test_expert_gives_level_spread_and_trend_per_task():
    X = graded(5, 12)
    embedding = ExpertEmbedder(4, standardize=False).fit_transform(X)
    for task in range(3):
        series = X[:, task::3]
        slopes = np.polyfit(np.arange(4), series.T, 1)[0]
        expected = np.column_stack([series.mean(axis=1), series.std(axis=1), slopes])
        assert_allclose(embedding[:, task::3], expected)


@pytest.mark.parametrize(
    ("embedder", "X", "message"),
    [
        (ExpertEmbedder(), graded(9, 12), "needs a time axis"),
        (ExpertEmbedder(1), graded(9, 12), "at least 2 steps"),
        (ExpertEmbedder(5), graded(9, 12), "into 5 equal steps"),
        (PCAEmbedder(0), graded(9, 12), "embedder.n_components"),
        (PCAEmbedder(standardize="no"), graded(9, 12), "true or false"),
        (PCAEmbedder(), graded(1, 12), "at least 2 rows"),
        (PCAEmbedder(), np.full((9, 3), np.inf), "infinity"),
        (KernelPCAEmbedder(gamma=-1), graded(9, 12), "embedder.gamma"),
        (KernelPCAEmbedder(), np.full((300, 3), 0.1), "rows of the pool are the same"),
    ],
)
def test_refusals_name_the_cause(embedder, X, message):
    with pytest.raises(FewlabelError, match=message):
        embedder.fit(X)
