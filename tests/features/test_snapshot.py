import numpy as np
import pandas as pd
import pytest
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

from fewlabel.data import Snapshots
from fewlabel.errors import FewlabelError
from fewlabel.features import SnapshotFeatures

COLUMNS = ("a[1]", "b[1]", "a[2]", "b[2]")


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def asked(rng):
    """Two tasks at two steps. Each task draws from three questions of its own."""
    items = rng.integers(3, size=(200, 4)).astype(np.int32) + np.array([0, 3, 0, 3], np.int32)
    values = items * 2.0 + rng.normal(size=(200, 1)) + rng.normal(size=(200, 4)) * (1 + items)
    return Snapshots(values, COLUMNS, 2, items, tuple("zyxwvu"))


def test_it_is_a_scikit_learn_transformer():
    check_estimator(SnapshotFeatures(), on_skip=None)


def test_complete_data_is_scaled_as_by_standard_scaler(rng):
    pool, new = rng.lognormal(size=(2, 300, 4))
    pool[:, 2] = 0.1
    expected = StandardScaler().fit(pool).transform(new)
    np.testing.assert_allclose(SnapshotFeatures().fit(pool).transform(new), expected, atol=1e-12)
    fitted = SnapshotFeatures().fit(Snapshots(pool, COLUMNS, 2))
    np.testing.assert_allclose(fitted.transform(Snapshots(new, COLUMNS, 2)), expected, atol=1e-12)


def test_each_question_is_standardised_on_its_own(asked):
    grouped = pd.Series(asked.values.ravel()).groupby(asked.items.ravel())
    expected = grouped.transform(lambda x: (x - x.mean()) / x.std(ddof=0))
    np.testing.assert_allclose(SnapshotFeatures().fit_transform(asked).ravel(), expected)


def test_questions_match_by_name_and_an_unseen_one_takes_its_tasks_statistics(asked):
    fitted = SnapshotFeatures().fit(asked)
    new = Snapshots(np.ones((1, 4)), COLUMNS, 2, np.array([[1, 0, 1, -1]]), ("new", "z"))
    known, task = asked.values[asked.items == 0], asked.values[:, 1::2]
    expected = [(1 - known.mean()) / known.std(), (1 - task.mean()) / task.std()] * 2
    np.testing.assert_allclose(fitted.transform(new)[0], expected)
    assert "Scaled 2 values by the task's statistics" in fitted.notes(new)[0]
    assert fitted.notes(asked) == []


def test_imputation_nears_the_true_conditional_mean(rng):
    loadings = rng.normal(0.7, 0.4, size=(12, 2))
    covariance = loadings @ loadings.T + 0.6 * np.eye(12)
    truth = rng.multivariate_normal(np.zeros(12), covariance, size=5000)
    gaps = rng.random(truth.shape) < 0.3
    holed = np.where(gaps, np.nan, truth)
    fitted = SnapshotFeatures().fit(holed)
    filled = fitted.transform(holed) * fitted.scale_ + fitted.mean_
    best = truth.copy()
    for row, gap in zip(best, gaps, strict=True):
        row[gap] = covariance[gap][:, ~gap] @ np.linalg.solve(covariance[~gap][:, ~gap], row[~gap])
    ours, least, of_mean = (np.mean((guess - truth)[gaps] ** 2) for guess in (filled, best, 0))
    assert ours < 1.05 * least < 0.6 * of_mean
    np.testing.assert_allclose(filled[~gaps], truth[~gaps])


@pytest.mark.parametrize("missing", ["impute", "mask"])
def test_a_row_is_the_same_alone_or_among_others(asked, rng, missing):
    asked.values[rng.random(asked.values.shape) < 0.3] = np.nan
    fitted = SnapshotFeatures(missing).fit(asked)
    together = fitted.transform(asked)
    alone = np.vstack([fitted.transform(asked[row : row + 1]) for row in range(40)])
    np.testing.assert_allclose(alone, together[:40], atol=1e-12)
    assert (np.isnan(together) == (np.isnan(asked.values) & (missing == "mask"))).all()
    assert f"{np.isnan(asked.values).sum()} missing values" in fitted.notes(asked)[0]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("shape", [(1, 1), (1, 5), (2, 60), (50, 1), (50, 2)])
def test_tiny_pools_and_empty_columns_stay_finite(rng, shape):
    pool = rng.normal(size=shape)
    pool[:, 0] = np.nan
    new = np.vstack([np.full(shape[1], np.nan), np.full(shape[1], 1000.0)])
    scaled = SnapshotFeatures().fit(pool).transform(new)
    assert np.isfinite(scaled).all()
    assert not scaled[0].any()
    assert scaled[1, 0] == 0


def test_inputs_of_another_layout_are_refused(asked):
    fitted = SnapshotFeatures().fit(asked)
    with pytest.raises(FewlabelError, match="other columns"):
        fitted.transform(Snapshots(asked.values, COLUMNS[::-1], 2))
    with pytest.raises(FewlabelError, match="question"):
        fitted.transform(asked.values)
    with pytest.raises(FewlabelError, match="texts"):
        SnapshotFeatures().fit(np.array(["a text"], dtype=object))
