"""Starting values that the models share. They are drawn with NumPy, so no device changes them."""

import math
from typing import NamedTuple

import numpy as np
from scipy.spatial.distance import pdist
from sklearn.utils import check_random_state

RandomState = int | np.random.RandomState | None

START_NOISE = 0.1
LOG_BOUNDS = (-7.0, 9.0)
LLOYD_ROUNDS = 10
MEDIAN_ROWS = 1000


class Member(NamedTuple):
    """One of the deep GPs in a stack: inputs (N, D), targets (N, outputs) and its own seed."""

    inputs: np.ndarray
    targets: np.ndarray
    seed: int


def draw_seed(random_state: RandomState) -> int:
    return int(check_random_state(random_state).randint(2**31 - 1))


def log_sd(variance: float) -> float:
    """The log standard deviation, no lower than what keeps a kernel matrix invertible."""
    return max(0.5 * math.log(variance), LOG_BOUNDS[0]) if variance > 0 else LOG_BOUNDS[0]


def median_distance(rows: np.ndarray) -> float:
    """The median distance between rows that differ, or 1 if none do."""
    # Evenly spaced rows, since the first ones of a sorted file can all be of one class.
    distances = pdist(rows[:: math.ceil(len(rows) / MEDIAN_ROWS)])
    distances = distances[distances > 0]
    return float(np.median(distances)) if len(distances) else 1.0


def kernel_start(inputs: np.ndarray, min_noise: float) -> dict[str, np.ndarray]:
    """Log lengthscales (D,), log signal and log noise of a single GP."""
    return {
        "log_lengthscales": np.full(inputs.shape[1], math.log(median_distance(inputs))),
        "log_signal": np.array(0.0),
        "log_noise": np.array(log_sd(max(START_NOISE, min_noise))),
    }


def cluster_centres(rows: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    """k-means centres (min(count, N), D).

    Unlike scikit-learn's, it accepts fewer distinct rows than centres without a warning, and its
    rounding does not depend on the order in which threads finish.
    """
    shuffled = rows[rng.permutation(len(rows))]
    # Copies of a row come last: two centres that start at one place never part.
    is_copy = np.ones(len(rows), dtype=bool)
    is_copy[np.unique(shuffled, axis=0, return_index=True)[1]] = False
    centres = shuffled[np.argsort(is_copy, kind="stable")[:count]]
    for _ in range(LLOYD_ROUNDS):
        nearest = ((centres**2).sum(axis=1) - 2 * rows @ centres.T).argmin(axis=1)
        for cluster in np.unique(nearest):
            centres[cluster] = rows[nearest == cluster].mean(axis=0)
    return centres
