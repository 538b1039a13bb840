"""The embedders on real children, against figures from an independent implementation."""

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

from fewlabel.embedders import KernelPCAEmbedder, PCAEmbedder, VAEEmbedder

pytestmark = pytest.mark.slow

TRAINING_SIZES = {"math_below_median": (37, 29), "math_bottom5": (6, 118)}


@pytest.fixture(scope="module")
def timss(real_data):
    """Complete snapshots of 9 x 4 log times: a pool of 60%, the other rows, and their labels."""
    screens = pd.read_csv(real_data / "timss" / "screens.csv.gz")
    screens = screens.query("position <= 9 and seconds > 0").assign(log=lambda d: np.log(d.seconds))
    by_question = screens.groupby("screen")["log"]
    screens["log"] = (screens["log"] - by_question.transform("mean")) / by_question.transform("std")
    table = screens.pivot_table("log", "student", ["position", "slot"]).dropna()
    table = table.iloc[np.random.default_rng(0).permutation(len(table))]
    table = (table - table.mean()) / table.std(ddof=0)
    pool, others = table[: int(0.6 * len(table))], table[int(0.6 * len(table)) :]
    students = pd.read_csv(real_data / "timss" / "students.csv", index_col="student")
    return pool.to_numpy(), others.to_numpy(), students.loc[others.index]


def mean_auc(X, y, sizes):
    rng, scores = np.random.default_rng(1), []
    for _ in range(40):
        train = np.zeros(len(y), bool)
        for label, size in zip((1, 0), sizes, strict=True):
            train[rng.choice(np.flatnonzero(y == label), size, replace=False)] = True
        model = LogisticRegression().fit(X[train], y[train])
        scores.append(roc_auc_score(y[~train], model.decision_function(X[~train])))
    return np.mean(scores)


@pytest.mark.parametrize(
    ("embedder", "expected"),
    [
        (PCAEmbedder(), [0.68, 0.72]),
        (KernelPCAEmbedder(), [0.68, 0.87]),
        (VAEEmbedder(n_steps=9, epochs=100), [0.65, 0.85]),
    ],
)
def test_auc_on_timss(timss, embedder, expected):
    pool, others, labels = timss
    X = embedder.fit(pool).transform(others)
    measured = [mean_auc(X, labels[name].to_numpy(), n) for name, n in TRAINING_SIZES.items()]
    print(measured)
    assert measured == pytest.approx(expected, abs=0.04)
