"""Each of more than two classes against the rest: classes.csv."""

from dataclasses import replace
from typing import Any

import pandas as pd

from fewlabel.evaluation.results import CELL, Results, class_counts
from fewlabel.evaluation.summary import summarize

COLUMNS = [*CELL, "label", "n_rows", "metric", "mean", "low", "high"]
METRICS = {"auc": "auc", "aupr": "aupr", "sensitivity": "recall"}


def summarize_classes(results: Results) -> pd.DataFrame:
    """One row per cell, class and metric: `auc`, `aupr`, `recall` and `precision`.

    Each class is summarised as a study of two classes, so its interval rests on its own `n_rows`.
    Precision is pooled over all splits, since a split may predict a class for no row, and has no
    interval. Datasets of two classes have no rows here.
    """
    if results.classes.empty:
        return pd.DataFrame(columns=COLUMNS)
    parts = []
    for (dataset, label), scores in results.classes.groupby(["dataset", "label"], sort=False):
        about = _against_the_rest(results.manifest["datasets"][dataset], label)
        manifest = {**results.manifest, "datasets": {dataset: about}}
        summary = summarize(replace(results, scores=scores, manifest=manifest))
        summary = summary.assign(metric=summary["metric"].map(METRICS)).dropna(subset="metric")
        table = pd.concat([summary, _precision(results.confusion, dataset, label)])
        n_rows = {name: cohort["n_positive"] for name, cohort in about["cohorts"].items()}
        parts.append(table.assign(label=label, n_rows=table["cohort"].map(n_rows))[COLUMNS])
    table = pd.concat(parts, ignore_index=True)
    by_cell = table.groupby(CELL, sort=False).ngroup().argsort(kind="stable")
    return table.iloc[by_cell].reset_index(drop=True)


def _against_the_rest(about: dict[str, Any], label: str) -> dict[str, Any]:
    """A dataset's entry in the manifest, as if this class were the positive one of two."""
    cohorts = {}
    for name, cohort in about["cohorts"].items():
        counts = class_counts(cohort)
        own = counts[about["classes"].index(label)]
        cohorts[name] = {"n_positive": own, "n_negative": sum(counts) - own, "drawn": False}
    return {**about, "classes": ["the rest", label], "cohorts": cohorts}


def _precision(confusion: pd.DataFrame, dataset: str, label: str) -> pd.DataFrame:
    called = confusion[(confusion["dataset"] == dataset) & (confusion["predicted"] == label)]
    right = called["n"].where(called["label"] == label, 0)
    sums = called.assign(right=right).groupby(CELL, sort=False)[["right", "n"]].sum()
    return (sums["right"] / sums["n"]).reset_index(name="mean").assign(metric="precision")
