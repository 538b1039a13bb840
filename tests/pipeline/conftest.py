from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from fewlabel.data import read_table
from fewlabel.embedders import DirectEmbedder
from fewlabel.features import SnapshotFeatures
from fewlabel.models import LogisticClassifier
from fewlabel.pipeline import fit_pipeline

COLUMNS = [f"{task}{step}" for step in (1, 2, 3) for task in ("add", "sub")]


def pupils(n, seed):
    rng = np.random.default_rng(seed)
    at_risk = np.arange(n) % 3 == 0
    seconds = np.exp(rng.normal(size=(n, 6)) + rng.normal(size=(n, 1)) + 2 * at_risk[:, None])
    frame = pd.DataFrame(seconds.round(2) + 0.01, columns=COLUMNS)
    frame.insert(0, "pupil", [f"{number:03}" for number in range(n)])
    return frame.assign(diagnosis=np.where(at_risk, "at risk", "typical"))


@pytest.fixture(scope="session")
def study(tmp_path_factory):
    """A table of 150 pupils, of whom the first 60 have a label and 20 are at risk."""
    path = tmp_path_factory.mktemp("study") / "pupils.csv"
    frame = pupils(150, seed=0)
    frame.loc[60:, "diagnosis"] = ""
    frame.to_csv(path, index=False)
    return read_table(
        str(path), id="pupil", label="diagnosis", positive="at risk", steps=3, transform="log"
    )


@pytest.fixture
def bands(study):
    """The study with three classes: its labelled pupils in thirds by their mean log time."""
    labels = study.labels.copy()
    labels[:60] = study.inputs.values[:60].mean(axis=1).argsort().argsort() // 20
    return replace(study, labels=labels, classes=("快", "=usual", "slow"))


@pytest.fixture
def new_pupils():
    """30 more, with no labels and one missing cell."""
    frame = pupils(30, seed=1).drop(columns="diagnosis")
    frame.loc[4, "sub2"] = np.nan
    return frame


@pytest.fixture
def new_file(new_pupils, tmp_path):
    new_pupils.to_csv(tmp_path / "new.csv", index=False)
    return tmp_path / "new.csv"


@pytest.fixture
def fit(study):
    def fit_with(model=None, embedder=None, dataset=study, **options):
        steps = SnapshotFeatures(), embedder or DirectEmbedder(), model or LogisticClassifier()
        return fit_pipeline(dataset, *steps, **options)

    return fit_with
