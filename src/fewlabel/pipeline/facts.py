"""What is known about how a pipeline was made."""

from dataclasses import dataclass, field
from importlib.metadata import version
from typing import Any

import pandas as pd

from fewlabel import __version__

FIGURE_COLUMNS = ["cohort", "metric", "mean", "low", "high"]


def installed_versions() -> dict[str, str]:
    """The releases that a saved pipeline depends on."""
    return {"fewlabel": __version__} | {name: version(name) for name in ("scikit-learn", "skops")}


@dataclass(frozen=True)
class Facts:
    """What the model card says.

    Attributes
    ----------
    figures : cross-validated, one dictionary of `FIGURE_COLUMNS` each
    budget : the name of the budget behind the training and the figures
    command : what repeats the fit
    """

    dataset: str
    simulated: bool
    n_pool: int
    n_positive: int
    n_negative: int
    population_prevalence: float | None
    figures: list[dict[str, Any]]
    budget: str | None
    command: str | None
    versions: dict[str, str] = field(default_factory=installed_versions)

    def __post_init__(self) -> None:
        if min(self.n_positive, self.n_negative) < 1:
            raise ValueError("a pipeline is trained on both classes")


def figure_records(figures: pd.DataFrame | None) -> list[dict[str, Any]]:
    """The figures of merit in a table as plain values, with None for NaN."""
    if figures is None:
        return []
    known = figures.loc[figures["metric"] != "fit_seconds", FIGURE_COLUMNS].dropna(subset="mean")
    return known.astype(object).where(known.notna(), None).to_dict("records")
