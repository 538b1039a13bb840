"""What is known of each metric before any split is run: direction, range, noise and chance."""

import numpy as np
from scipy.special import digamma

from fewlabel.evaluation.uncertainty import Design

LOWER_IS_BETTER = ("rmse", "fit_seconds")
PROPORTIONS = ("auc", "aupr", "accuracy", "sensitivity", "specificity")
RANGES = {
    **dict.fromkeys((*PROPORTIONS, "rmse"), (0.0, 1.0)),
    "log_likelihood": (-np.inf, np.inf),
    "log_score": (-np.inf, 0.0),
    "fit_seconds": (0.0, np.inf),
}


def trials(metric: str, design: Design) -> float:
    """The number of coin tosses whose mean is about as noisy as a proportion on the cohort."""
    return {
        # Exact for the Mann-Whitney statistic at chance, and close to Hanley and McNeil's above.
        "auc": 3 * design.n_positive * design.n_negative / design.n_rows,
        "aupr": design.n_positive,
        "accuracy": design.n_rows,
        "sensitivity": design.n_positive,
        "specificity": design.n_negative,
    }[metric]


def row_variance(metric: str, mean: np.ndarray, accuracy: np.ndarray, design: Design) -> np.ndarray:
    """About the most that one fitted model's score varies between test sets of the cohort's size.

    The rows of a group count as one.
    """
    n = design.n_rows
    if metric in PROPORTIONS:
        # Half a success and half a failure are added, so that a perfect score is not certain.
        count = trials(metric, design)
        share = (mean * count + 0.5) / (count + 1)
        variance = share * (1 - share) / count
    elif metric == "rmse":
        # A squared error lies in [0, 1], so its variance is at most mse (1 - mse).
        variance = (1 - mean**2) / (4 * n)
    elif metric in ("log_score", "log_likelihood"):
        # As if the misclassified rows bore the whole loss. A calibrated Gaussian loses 1/2.
        loss = np.maximum(-mean, 0) + (0.5 if metric == "log_likelihood" else 0)
        variance = loss**2 / np.maximum(1 - accuracy, 1 / n) / n
    else:
        variance = np.zeros_like(mean)
    return np.asarray(variance * design.group_size)


def interval(
    metric: str, mean: np.ndarray, se: np.ndarray, critical: np.ndarray, design: Design
) -> tuple[np.ndarray, np.ndarray]:
    """The ends of a mean's interval, inside the metric's range.

    Proportions get Wilson's interval, which leans away from 0 and 1. It never claims more
    precision than the rows hold, so a perfect score on a few positives keeps a wide interval.
    """
    low, high = mean - critical * se, mean + critical * se
    if metric in PROPORTIONS:
        low, high = wilson_interval(
            mean, se, critical, design.source_share / trials(metric, design)
        )
    lowest, highest = RANGES[metric]
    return np.clip(low, lowest, mean), np.clip(high, mean, highest)


def wilson_interval(
    mean: np.ndarray, se: np.ndarray, critical: np.ndarray, per_trial: np.ndarray | float
) -> tuple[np.ndarray, np.ndarray]:
    """Wilson's interval for as many tosses as give this `se`, and for at most 1 / `per_trial`."""
    binomial = np.maximum(mean * (1 - mean), 0)
    from_se = se**2 / np.maximum(binomial, 1e-9)
    pull = critical**2 * np.maximum(from_se, per_trial)
    centre = (mean + pull / 2) / (1 + pull)
    half = np.sqrt(pull * binomial + pull**2 / 4) / (1 + pull)
    return centre - half, centre + half


def chance_aupr(n_test: np.ndarray, n_positive: np.ndarray) -> np.ndarray:
    """The expected average precision of random scores, which exceeds the prevalence."""
    harmonic = digamma(n_test + 1) + np.euler_gamma
    others = np.maximum(n_test - 1, 1)
    return np.asarray((n_positive - 1 + (n_test - n_positive) * harmonic / n_test) / others)
