"""What the decoder is good for: new rows, and the meaning of each latent unit.

Rows are standardised. K is the number of latent units, and D of columns.
"""

from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    from fewlabel.embedders.vae.inference import TrainedNetwork

# A unit's low and high: its range among real rows, without their extremes.
LOW, HIGH = 0.1, 0.9


def draw_rows(
    network: "TrainedNetwork", n: int, near: np.ndarray | None, rng: np.random.Generator
) -> np.ndarray:
    """(n, D) draws of x ~ p(x | z), with z from the prior or from each row's posterior in turn."""
    z = rng.standard_normal((n, network.n_latent))
    if near is not None:
        mean, variance = network.encode(near[:n])
        source = np.arange(n) % len(near)
        z = mean[source] + np.sqrt(variance[source]) * z
    mean, variance = network.decode(z)
    return mean + np.sqrt(variance) * rng.standard_normal(mean.shape)


def decoded_changes(network: "TrainedNetwork", X: np.ndarray, units: np.ndarray) -> np.ndarray:
    """(len(units), D) how the decoder's mean moves with each unit, averaged over the rows X.

    Each row keeps its own values of the other units, so the decoder is asked about places that
    real rows are near, and not about one average row.
    """
    z = network.encode(X)[0]

    def decoded(unit: int, quantile: float) -> np.ndarray:
        moved = z.copy()
        moved[:, unit] = np.quantile(z[:, unit], quantile)
        return network.decode(moved)[0].mean(axis=0)

    return np.array([decoded(unit, HIGH) - decoded(unit, LOW) for unit in units])
