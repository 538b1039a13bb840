"""The papers' own numbers beside the measured ones."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd

from fewlabel.evaluation.blocks import Block
from fewlabel.evaluation.contrasts import Cell
from fewlabel.evaluation.results import CELL, METHOD, Results, is_multiclass
from fewlabel.evaluation.summary import summarize
from fewlabel.evaluation.uncertainty import is_rare

COLUMNS = [
    *("experiment", "source", "dataset", "cohort", "published_as"),
    *(*METHOD, "train_size", "train_fraction", "metric"),
    *("published", "published_sd", "published_significant", "measured", "low", "high"),
]
# Training sizes are whole rows, so a fraction is met only nearly.
SAME_FRACTION = 0.015


def published_beside_measured(results: Results, blocks: list[Block] | None = None) -> pd.DataFrame:
    """One row for each published value of each experiment that ran, on each two-class dataset.

    `published_as` is the paper's name for the method, and `published_significant` its asterisk.
    A cohort with a rare label stands beside the paper's imbalanced one, and any other beside its
    balanced one. Where nothing matching was measured, `measured`, `low` and `high` are NaN.
    """
    manifest = results.manifest
    rows: list[dict[str, Any]] = []
    for name, experiment in manifest["experiments"].items():
        published = experiment.get("published")
        for dataset, about in manifest["datasets"].items() if published else ():
            cells = [
                cell
                for cell in manifest["cells"]
                if cell["dataset"] == dataset and name in cell["experiments"]
            ]
            where = {"experiment": name, "source": published["source"], "dataset": dataset}
            for entry in published["values"] if cells and not is_multiclass(about) else ():
                rows += ({**where, **row} for row in _rows(entry, cells, about["cohorts"]))
    if not rows:
        return pd.DataFrame(columns=COLUMNS)

    summary = summarize(results, blocks)
    keys = zip(*(summary[name].tolist() for name in (*CELL, "metric")), strict=True)
    measured = dict(zip(keys, summary[["mean", "low", "high"]].to_numpy(float), strict=True))
    for row in rows:
        values = measured.get(tuple(row[name] for name in (*CELL, "metric")), [np.nan] * 3)
        row.update(zip(("measured", "low", "high"), values, strict=True))
    return pd.DataFrame(rows, columns=COLUMNS).astype({"train_size": "Int64"})


def _rows(
    entry: dict[str, Any], cells: Sequence[Cell], cohorts: dict[str, Any]
) -> Iterator[dict[str, Any]]:
    """The rows of one line of a published table, which gives one value or one per fraction."""
    for position, fraction in enumerate(entry.get("train_fractions", [None])):
        unmatched = {
            **dict.fromkeys(CELL[1:]),
            **{key: entry.get(key) for key in ("cohort", "embedder", "model")},
            "train_fraction": fraction,
        }
        for match in list(_matches(entry, fraction, cells, cohorts)) or [unmatched]:
            for metric, value in entry["scores"].items():
                yield {
                    **match,
                    "published_as": entry["name"],
                    "metric": metric,
                    "published": value if fraction is None else value[position],
                    "published_sd": entry["sd"][position] if "sd" in entry else np.nan,
                    "published_significant": metric in entry.get("significant", ()),
                }


def _matches(
    entry: dict[str, Any], fraction: float | None, cells: Sequence[Cell], cohorts: dict[str, Any]
) -> Iterator[dict[str, Any]]:
    for cell in cells:
        choices = cell["choices"]
        embedder = "vae" if choices["embedder"] == "cnn_sae_fs" else choices["embedder"]
        if (
            entry["model"] != choices["model"]
            or entry.get("embedder", embedder) != embedder
            or ("hidden" in entry and cell["config"]["model"]["hidden"] not in entry["hidden"])
        ):
            continue
        for cohort, sizes in cell["train_sizes"].items():
            counts = cohorts[cohort]["n_positive"], cohorts[cohort]["n_negative"]
            shape = "imbalanced" if is_rare(*counts) else "balanced"
            for size in sizes if entry.get("cohort", shape) == shape else ():
                share = size / sum(counts)
                if fraction is None or abs(share - fraction) < SAME_FRACTION:
                    labels = {group: cell[group] for group in METHOD}
                    yield {"cohort": cohort, **labels, "train_size": size, "train_fraction": share}
