"""The tables of a study, and their form in an output folder."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from fewlabel.errors import FewlabelError

FORMAT_VERSION = 1
METHOD = ["features", "embedder", "model"]
CELL = ["dataset", "cohort", *METHOD, "train_size"]
METRICS = ["auc", "aupr", "rmse", "accuracy", "log_likelihood", "log_score", "fit_seconds"]
TABLES = ("scores", "curves", "rows", "training")


@dataclass(frozen=True)
class Results:
    """Everything that statistics and reports are made from.

    Attributes
    ----------
    scores : `CELL`, train_fraction, repeat, split, n_test, n_test_positive, `METRICS`
    curves : `CELL`, repeat, curve, x, y, weight
        Each repeat's mean over its splits. `roc` has the false-positive rate as x, `pr` the
        recall. `calibration` has one row per bin: mean probability, share of positives, and the
        number of predictions as weight. Elsewhere the weight is the number of splits.
    rows : `CELL`, id, label, score, probability, n
        Each labelled row's mean over the n splits that tested it.
    training : dataset, features, embedder, repeat, series, step, value
        What each embedder recorded: losses by epoch, `kl_per_unit` by unit, `fit_seconds`.
    manifest : the command, the data sets and their cohorts, the cells, package versions
    """

    scores: pd.DataFrame
    curves: pd.DataFrame
    rows: pd.DataFrame
    training: pd.DataFrame
    manifest: dict[str, Any]


def read_manifest(folder: Path) -> dict[str, Any]:
    """The manifest of an output folder, if this release can open it."""
    path = folder / "manifest.json"
    try:
        manifest: dict[str, Any] = json.loads(path.read_text(encoding="utf-8"))
        version = int(manifest["format_version"])
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise FewlabelError(
            f"{folder} is not an output folder of fewlabel: {path.name} is missing or damaged. "
            "Give the folder that `fewlabel run` printed, or run that command again."
        ) from error
    if version > FORMAT_VERSION:
        raise FewlabelError(
            f"{folder} has format {version}, and this release reads up to {FORMAT_VERSION}. "
            "Upgrade fewlabel."
        )
    return manifest


def read_results(folder: str | Path) -> Results:
    """Open an output folder."""
    folder = Path(folder)
    manifest = read_manifest(folder)
    tables = {}
    for name in TABLES:
        path = folder / f"{name}.parquet"
        try:
            tables[name] = pd.read_parquet(path)
        except (OSError, ValueError) as error:
            raise FewlabelError(
                f"{path} is missing or damaged. Run the study's command again to rewrite it."
            ) from error
    return Results(**tables, manifest=manifest)


def write_results(results: Results, folder: Path) -> None:
    """Write what `read_results` reads."""
    folder.mkdir(parents=True, exist_ok=True)
    for name in TABLES:
        getattr(results, name).to_parquet(folder / f"{name}.parquet", index=False)
    text = json.dumps(results.manifest, indent=2, ensure_ascii=False, default=str)
    (folder / "manifest.json").write_text(text, encoding="utf-8")
