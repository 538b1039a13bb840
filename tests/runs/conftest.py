import shutil
from pathlib import Path

import pandas as pd
import pytest


@pytest.fixture(scope="session")
def assert_same_scores():
    def check(first, second):
        keys = ["embedder", "model", "cohort", "train_size", "repeat", "split"]
        first, second = (
            scores.drop(columns="fit_seconds").sort_values(keys, ignore_index=True)
            for scores in (first, second)
        )
        assert len(first)
        pd.testing.assert_frame_equal(first, second, check_exact=True)

    return check


@pytest.fixture
def own_methods(table):
    """Puts the estimators of own_methods/ into the working folder, as a user would have them."""
    shutil.copytree(Path(__file__).parent / "own_methods", Path.cwd(), dirs_exist_ok=True)
    return "hydra.searchpath=[file://.]"


@pytest.fixture
def mlflow_runs():
    """The parents and the children in a store, by default the working folder's."""

    def runs(uri=None):
        from mlflow import MlflowClient

        client = MlflowClient(uri or f"sqlite:///{Path.cwd() / 'mlflow.db'}")
        found = client.search_runs([client.get_experiment_by_name("fewlabel").experiment_id])
        children = [run for run in found if "mlflow.parentRunId" in run.data.tags]
        return client, [run for run in found if run not in children], children

    return runs
