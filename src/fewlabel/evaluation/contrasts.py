"""The differences between methods on which a claim rests, and the rule that judges them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from fewlabel.evaluation.blocks import Block, Method
from fewlabel.evaluation.uncertainty import Estimate, Moments, critical_value, estimate_over_sizes

Outcome = Literal["supported", "contradicted", "undecided"]
Cell = dict[str, Any]
# A weighted mean of methods' scores.
Blend = dict[Method, float]

HIGHER = (0.0, np.inf)
LOWER = (-np.inf, 0.0)
METRIC_NAMES = {"auc": "AUC", "log_likelihood": "log-likelihood", "fit_seconds": "training time"}


def method_of(cell: Cell) -> Method:
    return Method(cell["features"], cell["embedder"], cell["model"])


@dataclass(frozen=True)
class Contrast:
    """One thing that must hold for a claim to hold.

    Attributes
    ----------
    pairs : first minus second is averaged over these, split by split. Times are compared as the
        logarithm of their ratio.
    claimed : the range in which the claim puts that difference
    """

    label: str
    metric: str
    pairs: Sequence[tuple[Blend, Blend]]
    claimed: tuple[float, float] = HIGHER


def measure(contrast: Contrast, sizes: Sequence[Block]) -> Estimate | None:
    """The contrast's mean over the training sizes of one cohort. None if it was not run."""
    timing = contrast.metric == "fit_seconds"
    measured = []
    for block in sizes:
        metric = block.metrics.index(contrast.metric)
        differences, row_variances = [], []
        for pair in contrast.pairs:
            if any(method not in block.methods for blend in pair for method in blend):
                continue
            first, second = (_blended(block, block.values[metric], blend) for blend in pair)
            with np.errstate(divide="ignore", invalid="ignore"):
                difference = np.log(first / second) if timing else first - second
            if np.isfinite(difference).any():
                differences.append(np.where(np.isinf(difference), np.nan, difference))
                row_variance = block.row_variance[metric]
                row_variances.append([_blended(block, row_variance, blend) for blend in pair])
        if differences:
            moments = Moments.of(np.mean(differences, axis=0))
            if moments.count.any():
                unpaired = np.asarray(np.mean(row_variances, axis=0).sum())
                measured.append((moments, block.design, unpaired))
    return estimate_over_sizes(measured, timing) if measured else None


def _blended(block: Block, by_method: np.ndarray, blend: Blend) -> np.ndarray:
    terms = [weight * by_method[block.methods.index(method)] for method, weight in blend.items()]
    return np.asarray(np.sum(terms, axis=0))


def judge(contrast: Contrast, found: Estimate | None, alpha: float, n_parts: int) -> Outcome:
    """Supported if the interval lies inside the claimed range, contradicted if wholly outside.

    A claim needs all its parts, so support needs no correction for their number. One part is
    enough to contradict it, so that interval is widened by Bonferroni's rule.
    """
    if found is None:
        return "undecided"
    lowest, highest = contrast.claimed
    low, high = _interval(found, alpha)
    if lowest < low and high < highest:
        return "supported"
    low, high = _interval(found, alpha / n_parts)
    return "contradicted" if high < lowest or highest < low else "undecided"


def describe(contrast: Contrast, found: Estimate | None, alpha: float) -> str:
    """Such as `vae against pca: AUC +0.031 (-0.012 to +0.074)`."""
    if found is None:
        return f"{contrast.label}: not measured"

    def shown(value: float) -> str:
        if contrast.metric == "fit_seconds":
            return f"×{np.exp(min(value, 700)):.3g}"
        return f"{value:+.3f}"

    low, high = _interval(found, alpha)
    ends = "no interval from so few splits" if np.isnan(low) else f"{shown(low)} to {shown(high)}"
    metric = METRIC_NAMES.get(contrast.metric, contrast.metric)
    return f"{contrast.label}: {metric} {shown(float(found.mean))} ({ends})"


def _interval(found: Estimate, alpha: float) -> tuple[float, float]:
    half = critical_value(found.df, alpha) * found.se
    return float(found.mean - half), float(found.mean + half)
