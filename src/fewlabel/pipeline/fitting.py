"""Training one method on all of a study's labels."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import clone

from fewlabel.data import UNLABELED, Dataset
from fewlabel.data.classes import class_words
from fewlabel.errors import FewlabelError
from fewlabel.models.extras import check_needs, fit_with_extras
from fewlabel.models.multiclass import for_classes
from fewlabel.models.platt import with_probabilities
from fewlabel.models.splits import seeded_for_split
from fewlabel.pipeline.core import Pipeline
from fewlabel.pipeline.decisions import check_share, check_two_classes
from fewlabel.pipeline.facts import Facts, figure_records, subgroup_records


def fit_pipeline(
    dataset: Dataset,
    features: Any,
    embedder: Any,
    model: Any,
    *,
    pool: ArrayLike | None = None,
    labelled: ArrayLike | None = None,
    prevalence: float | None = None,
    scores: pd.DataFrame | None = None,
    subgroup_scores: pd.DataFrame | None = None,
    budget: str | None = None,
    command: str | None = None,
) -> Pipeline:
    """Fit copies of the features and the embedder on the pool, and of the model on the labels.

    Parameters
    ----------
    pool, labelled : row numbers or masks. By default all rows, and all that have a label.
    prevalence : adjust probabilities to this share of positives, with two classes
    scores, subgroup_scores, budget, command : for the model card. `scores` holds cross-validated
        results, with the columns cohort, metric, mean, low and high. `subgroup_scores` has column
        and value in place of cohort.
    """
    check_share("fit.prevalence", prevalence)
    check_two_classes(dataset.classes, {"fit.prevalence": prevalence})
    rows = np.arange(len(dataset))
    pool_rows = rows if pool is None else rows[np.asarray(pool)]
    labelled_rows = rows[dataset.labels != UNLABELED if labelled is None else np.asarray(labelled)]
    y = dataset.labels[labelled_rows]
    sizes = [int(np.sum(y == code)) for code in range(len(dataset.classes))]
    if not all(sizes) or UNLABELED in y:
        given = [f"{sizes[code]} {word}" for code, word in class_words(dataset.classes).items()]
        raise FewlabelError(
            f"Fitting takes labelled rows of {'both' if len(sizes) == 2 else 'all'} classes and no "
            f"others, and {dataset.name} gave {', '.join(given)} and {np.sum(y == UNLABELED)} "
            "unlabeled. Check dataset.label, and dataset.positive or dataset.classes."
        )
    facts = Facts(
        dataset=dataset.name,
        simulated=dataset.simulated,
        n_pool=len(pool_rows),
        class_sizes=sizes,
        population_prevalence=dataset.prevalence,
        scores=figure_records(scores),
        subgroup_scores=subgroup_records(subgroup_scores),
        budget=budget,
        command=command,
    )

    check_needs(model, embedder, len(sizes))
    features, embedder = clone(features), clone(embedder)
    features.fit(dataset.inputs[pool_rows])
    pool_X = features.transform(dataset.inputs[pool_sample(features, pool_rows)])
    embedder.fit(pool_X)
    model = seeded_for_split(model, np.ones(len(y), dtype=bool))
    model = with_probabilities(for_classes(model, len(sizes)))
    groups = None if dataset.groups is None else dataset.groups[labelled_rows]
    X = features.transform(dataset.inputs[labelled_rows])
    fit_with_extras(model, embedder, X, y, pool_X, groups)
    return Pipeline(
        features, embedder, model, dict(dataset.reader), dataset.classes, facts, prevalence
    )


def pool_sample(features: Any, pool: np.ndarray) -> np.ndarray:
    """The pool's rows that the embedder gets: all, unless the features ask for fewer."""
    return pool[features.pool_sample(len(pool))] if hasattr(features, "pool_sample") else pool
