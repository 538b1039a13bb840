"""The script behind the table in docs/recommended.md."""

import runpy
from pathlib import Path

import numpy as np

SCRIPT = Path(__file__).parents[2] / "experiments" / "auto_margins.py"


def test_margins_are_auto_minus_the_rival_whichever_is_ahead(table, compute):
    results = compute(*table, "embedder=pca", "embedder.n_components=6", "model=auto,lr,nb,svm")
    means = results.scores.groupby("model")["auc"].mean()
    margins = runpy.run_path(str(SCRIPT))["margins"]
    for sign in (1, -1):
        found = margins(results).set_index("rival").loc[["pca + lr", "pca + nb", "pca + svm"]]
        expected = sign * (means["auto"] - means[["lr", "nb", "svm"]])
        np.testing.assert_allclose(found["margin"], expected, atol=1e-6)
        assert found["margin"].between(found["low"], found["high"]).all()
        results.scores["auc"] = 1 - results.scores["auc"]
