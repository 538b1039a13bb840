"""What is known about how a pipeline was made."""

from dataclasses import dataclass, field
from importlib.metadata import version
from typing import Any

import pandas as pd

from fewlabel import __version__

FIGURE_COLUMNS = ["cohort", "metric", "mean", "low", "high"]
SUBGROUP_COLUMNS = ["column", "value", "mean", "low", "high"]


def installed_versions() -> dict[str, str]:
    """The releases that a saved pipeline depends on."""
    return {"fewlabel": __version__} | {name: version(name) for name in ("scikit-learn", "skops")}


@dataclass(frozen=True)
class Facts:
    """What the model card says.

    Attributes
    ----------
    class_sizes : the labelled rows of each class that the model was trained on
    scores : cross-validated, one dictionary of `FIGURE_COLUMNS` each
    subgroup_scores : each subgroup's cross-validated AUC, one dictionary of `SUBGROUP_COLUMNS` each
    budget : the name of the budget behind the training and the figures
    command : what repeats the fit
    """

    dataset: str
    simulated: bool
    n_pool: int
    class_sizes: list[int]
    population_prevalence: float | None
    scores: list[dict[str, Any]]
    subgroup_scores: list[dict[str, Any]]
    budget: str | None
    command: str | None
    versions: dict[str, str] = field(default_factory=installed_versions)

    def __post_init__(self) -> None:
        if len(self.class_sizes) < 2 or min(self.class_sizes) < 1:
            raise ValueError("a pipeline is trained on two classes or more")

    @property
    def n_positive(self) -> int:
        """Of two classes, the second's rows."""
        return self.class_sizes[1]


def figure_records(figures: pd.DataFrame | None) -> list[dict[str, Any]]:
    """The figures of merit in a table as plain values, with None for NaN."""
    if figures is None:
        return []
    known = figures.loc[figures["metric"] != "fit_seconds", FIGURE_COLUMNS].dropna(subset="mean")
    return _records(known)


def subgroup_records(figures: pd.DataFrame | None) -> list[dict[str, Any]]:
    """Each subgroup's AUC. The other metrics hold at a threshold that is not this model's."""
    if figures is None:
        return []
    wanted = (figures["metric"] == "auc") & (figures["column"] != "")
    return _records(figures.loc[wanted, SUBGROUP_COLUMNS])


def _records(table: pd.DataFrame) -> list[dict[str, Any]]:
    return table.astype(object).where(table.notna(), None).to_dict("records")
