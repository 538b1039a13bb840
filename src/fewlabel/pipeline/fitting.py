"""Training one method on all of a study's labels."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import clone

from fewlabel.data import UNLABELED, Dataset
from fewlabel.errors import FewlabelError
from fewlabel.models.platt import with_probabilities
from fewlabel.models.splits import seeded_for_split
from fewlabel.pipeline.core import Pipeline
from fewlabel.pipeline.decisions import check_share
from fewlabel.pipeline.facts import Facts, figure_records


def fit_pipeline(
    dataset: Dataset,
    features: Any,
    embedder: Any,
    model: Any,
    *,
    pool: ArrayLike | None = None,
    labelled: ArrayLike | None = None,
    prevalence: float | None = None,
    figures: pd.DataFrame | None = None,
    budget: str | None = None,
    command: str | None = None,
) -> Pipeline:
    """Fit copies of the features and the embedder on the pool, and of the model on the labels.

    Parameters
    ----------
    pool, labelled : row numbers or masks. By default all rows, and all that have a label.
    prevalence : adjust probabilities to this share of positives
    figures, budget, command : for the model card. `figures` holds cross-validated results, with
        the columns cohort, metric, mean, low and high.
    """
    check_share("fit.prevalence", prevalence)
    rows = np.arange(len(dataset))
    pool_rows = rows if pool is None else rows[np.asarray(pool)]
    labelled_rows = rows[dataset.labels != UNLABELED if labelled is None else np.asarray(labelled)]
    y = dataset.labels[labelled_rows]
    if set(y) != {0, 1}:
        raise FewlabelError(
            f"Fitting takes labelled rows of both classes and no others, and {dataset.name} gave "
            f"{np.sum(y == 1)} positive, {np.sum(y == 0)} negative and {np.sum(y == UNLABELED)} "
            "unlabeled. Check dataset.label and dataset.positive."
        )
    facts = Facts(
        dataset=dataset.name,
        simulated=dataset.simulated,
        n_pool=len(pool_rows),
        n_positive=int(y.sum()),
        n_negative=int(len(y) - y.sum()),
        population_prevalence=dataset.prevalence,
        figures=figure_records(figures),
        budget=budget,
        command=command,
    )

    features, embedder = clone(features), clone(embedder)
    features.fit(dataset.inputs[pool_rows])
    embedder.fit(features.transform(dataset.inputs[pool_rows]))
    model = with_probabilities(seeded_for_split(model, np.ones(len(y), dtype=bool)))
    model.fit(embedder.transform(features.transform(dataset.inputs[labelled_rows])), y)
    return Pipeline(
        features, embedder, model, dict(dataset.reader), dataset.classes, facts, prevalence
    )
