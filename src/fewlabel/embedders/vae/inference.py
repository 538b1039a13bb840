"""Embedding rows with a trained network. It needs torch, but not Lightning."""

import numpy as np
import torch
from torch import Tensor

from fewlabel.embedders.base import in_chunks
from fewlabel.embedders.vae.networks import Network, build_network

CHUNK_ROWS = 500
FILLING_ROUNDS = 5


def posterior_mean(
    weights: dict[str, np.ndarray], n_steps: int | None, X: np.ndarray, had_missing: np.ndarray
) -> np.ndarray:
    """(n, K) means of equation 2.

    Runs on the CPU in float64: in float32, the rounding of a matrix product depends visibly on
    how many rows it has.

    Parameters
    ----------
    X : (n, D) standardised rows, with NaN for missing cells
    had_missing : (D,) whether the column had missing cells in training
    """
    n_latent = weights["latent.bias"].shape[-1] // 2
    if len(X) == 0:
        return np.empty((0, n_latent))
    n_inputs = weights["encoder.layers.0.weight"].shape[-2] * (n_steps or 1)
    masked = n_inputs > X.shape[1]
    network = build_network([0], X.shape[1], n_latent, masked, n_steps).double().eval()
    network.load_state_dict({name: torch.tensor(array)[None] for name, array in weights.items()})
    familiar = torch.tensor(had_missing)

    def embed(rows: np.ndarray) -> np.ndarray:
        return _encode(network, torch.tensor(rows)[None], familiar, masked)[0].numpy()

    with torch.no_grad():
        return in_chunks(embed, X, CHUNK_ROWS)


def _encode(network: Network, x: Tensor, familiar: Tensor, masked: bool) -> Tensor:
    """Flag the missing cells that the encoder has learnt about, and fill in the others.

    In a column that was complete in training a flag would mean nothing to the encoder, and the
    pool's mean would pull the row towards the average. The decoder's estimate from the rest of
    the row is used instead, and refined a few times.
    """
    missing = x.isnan()
    flags = (missing & familiar).to(x.dtype) if masked else None
    to_fill = missing & ~familiar
    x = x.nan_to_num(0.0)
    mean = network.encode(x, flags)[0]
    for _ in range(FILLING_ROUNDS if to_fill.any() else 0):
        x = torch.where(to_fill, network.decode(mean)[0], x)
        mean = network.encode(x, flags)[0]
    return mean
