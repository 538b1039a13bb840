from types import SimpleNamespace

import numpy as np
import pytest
import torch


@pytest.fixture
def problem():
    """Forty rows of a smooth function, and kernel parameters away from any special value."""
    rng = np.random.default_rng(0)
    X = rng.normal(size=(40, 3))
    y = np.sin(X[:, 0]) + 0.5 * X[:, 1] + 0.1 * rng.normal(size=40)
    lengthscales, signal, noise = np.array([0.8, 1.3, 2.1]), 1.7, 0.2
    inducing = rng.normal(size=(7, 3))
    parameters = {
        "log_lengthscales": torch.tensor(np.log(lengthscales)),
        "log_signal": torch.tensor(0.5 * np.log(signal)),
        "log_noise": torch.tensor(0.5 * np.log(noise)),
        "inducing": torch.tensor(inducing),
    }
    return SimpleNamespace(
        X=X,
        y=y,
        inputs=torch.tensor(X),
        targets=torch.tensor(y),
        new=rng.normal(size=(9, 3)),
        lengthscales=lengthscales,
        signal=signal,
        noise=noise,
        inducing=inducing,
        parameters=parameters,
    )


@pytest.fixture
def labelled():
    """Makes rows whose first column tells the two classes apart, with some overlap."""

    def make(n_rows=60, n_columns=4, seed=0):
        rng = np.random.default_rng(seed)
        y = np.arange(n_rows) % 2
        X = rng.normal(size=(n_rows, n_columns))
        X[:, 0] += 3 * y
        return X, y

    return make
