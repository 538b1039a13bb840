import numpy as np
import pytest


@pytest.fixture(scope="session")
def snapshots():
    """Make n students of 3 steps x 4 tasks, whose 12 cells all reflect one ability."""

    def make(n_rows, seed=0, missing=0.0):
        rng = np.random.default_rng(seed)
        X = rng.normal(size=(n_rows, 1)) + 0.4 * rng.normal(size=(n_rows, 12))
        return np.where(rng.random(X.shape) < missing, np.nan, X)

    return make


@pytest.fixture(scope="session", params=["dense", "convolutional"])
def vae(request):
    """Make a briefly trained VAE of each architecture for `snapshots`."""
    from fewlabel.embedders import VAEEmbedder

    def make(**params):
        defaults = {"epochs": 2, "precision": "float32", "trainer": {"accelerator": "cpu"}}
        return VAEEmbedder(request.param, n_steps=3, **(defaults | params))

    return make
