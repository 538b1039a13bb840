"""The Gaussian processes beside GPyTorch and scikit-learn, on 2,000 rows of 50 columns."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import gpytorch
import numpy as np
import torch
from harness import Case, Sides, close
from scipy.linalg import lapack
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF, ConstantKernel, WhiteKernel

from fewlabel.models import DeepGPClassifier, ExactGPClassifier, SparseGPClassifier
from fewlabel.models.gp import exact, fitc
from fewlabel.models.gp.tensors import as_tensor, as_tensors

ROWS, COLUMNS, INDUCING, BATCH, SAMPLES = 2000, 50, 50, 50, 10
LENGTHSCALE, NOISE = 10.0, 0.1
FITC_STEPS, DEEP_STEPS = 50, 200
CPU = {"accelerator": "cpu"}


def labelled_rows() -> tuple[np.ndarray, np.ndarray]:
    """Correlated, standardised columns like mean word vectors, and noisy labels of ±1."""
    rng = np.random.default_rng(0)
    topics = rng.normal(size=(ROWS, 10))
    X = topics @ rng.normal(size=(10, COLUMNS)) + rng.normal(size=(ROWS, COLUMNS))
    signal = topics[:, 0] + np.sin(2 * topics[:, 1]) + 0.3 * rng.normal(size=ROWS)
    return (X - X.mean(0)) / X.std(0), np.sign(signal)


def parameters(X: np.ndarray) -> dict[str, torch.Tensor]:
    return as_tensors(
        {
            "log_lengthscales": np.full(COLUMNS, math.log(LENGTHSCALE)),
            "log_signal": np.array(0.0),
            "log_noise": np.array(0.5 * math.log(NOISE)),
            "inducing": X[:INDUCING].copy(),
        }
    )


class PeerGP(gpytorch.models.ExactGP):
    """GPyTorch's exact GP, or with `sparse` its SGPR, at the values of `parameters`."""

    def __init__(self, X: np.ndarray, y: np.ndarray, sparse: bool) -> None:
        def logarithmic() -> Any:
            return gpytorch.constraints.Positive(torch.exp, torch.log)

        likelihood = gpytorch.likelihoods.GaussianLikelihood(noise_constraint=logarithmic())
        super().__init__(as_tensor(X), as_tensor(y), likelihood)
        self.rbf = gpytorch.kernels.RBFKernel(COLUMNS, lengthscale_constraint=logarithmic())
        self.kernel = gpytorch.kernels.ScaleKernel(self.rbf, outputscale_constraint=logarithmic())
        if sparse:
            points = as_tensor(X[:INDUCING].copy())
            self.kernel = gpytorch.kernels.InducingPointKernel(self.kernel, points, likelihood)
        self.double()
        self.rbf.raw_lengthscale.data.fill_(math.log(LENGTHSCALE))
        likelihood.raw_noise.data.fill_(math.log(NOISE))

    def forward(self, rows: torch.Tensor) -> Any:
        return gpytorch.distributions.MultivariateNormal(rows.new_zeros(ROWS), self.kernel(rows))

    def value_and_gradient(self) -> tuple[float, np.ndarray]:
        self.zero_grad()
        objective = gpytorch.mlls.ExactMarginalLogLikelihood(self.likelihood, self)
        value = ROWS * objective(self(*self.train_inputs), self.train_targets)
        value.backward()
        return value.item(), self.rbf.raw_lengthscale.grad[0].numpy().copy()


def exact_evaluation() -> Sides:
    X, y = labelled_rows()
    likelihood, peer = exact.MarginalLikelihood(as_tensor(X), as_tensor(y)), PeerGP(X, y, False)
    kernel = ConstantKernel() * RBF(np.full(COLUMNS, LENGTHSCALE)) + WhiteKernel(NOISE)
    regressor = GaussianProcessRegressor(kernel, alpha=0, optimizer=None).fit(X, y)
    covariance = np.asfortranarray(kernel(X))

    def ours() -> tuple[float, np.ndarray]:
        value, gradient = likelihood.value_and_gradient(parameters(X))
        return value.item(), gradient["log_lengthscales"].numpy()

    def with_gpytorch() -> tuple[float, np.ndarray]:
        with gpytorch.settings.max_cholesky_size(ROWS):
            return peer.value_and_gradient()

    def with_scikit_learn() -> tuple[float, np.ndarray]:
        value, gradient = regressor.log_marginal_likelihood(kernel.theta, eval_gradient=True)
        return value, gradient[1:-1]

    def bare() -> None:
        lapack.dpotri(lapack.dpotrf(covariance, lower=True)[0], lower=True, overwrite_c=True)

    peers = {"GPyTorch, Cholesky": with_gpytorch, "scikit-learn": with_scikit_learn}
    return Sides(ours, peers | {"bare factorisation and inverse": bare})


def fitc_steps() -> Sides:
    """GPyTorch has no FITC, so the answers compared are Titsias's bound, which shares its code."""
    X, y = labelled_rows()
    start = {name: tensor.numpy() for name, tensor in parameters(X).items()}

    def ours() -> tuple[float, np.ndarray]:
        fitc.fit(X, y, start, FITC_STEPS, 0.01, 0, torch.device("cpu"))
        bound = fitc.Posterior(parameters(X), as_tensor(X), as_tensor(y), 0, variational=True)
        return bound.objective.item(), bound.gradient()["log_lengthscales"].numpy()

    def with_gpytorch() -> tuple[float, np.ndarray]:
        peer = PeerGP(X, y, sparse=True)
        optimizer = torch.optim.Adam(peer.parameters(), lr=0.01, maximize=True, fused=True)
        first = peer.value_and_gradient()
        for _ in range(FITC_STEPS):
            optimizer.step()
            peer.value_and_gradient()
        return first

    return Sides(ours, {"GPyTorch SGPR": with_gpytorch})


class PeerLayer(gpytorch.models.deep_gps.DeepGPLayer):
    """Units that share their inducing points and kernel, as ours do."""

    def __init__(self, inducing: torch.Tensor, width: int | None) -> None:
        units = torch.Size([width] if width else [])
        posterior = gpytorch.variational.CholeskyVariationalDistribution(INDUCING, units)
        strategy = gpytorch.variational.VariationalStrategy(self, inducing, posterior)
        super().__init__(strategy, inducing.shape[1], width)
        self.kernel = gpytorch.kernels.ScaleKernel(gpytorch.kernels.RBFKernel(inducing.shape[1]))
        self.kernel.base_kernel.lengthscale = math.sqrt(2 * inducing.shape[1])

    def forward(self, rows: torch.Tensor) -> Any:
        mean = rows.new_zeros(rows.shape[:-1])
        return gpytorch.distributions.MultivariateNormal(mean, self.kernel(rows))


class PeerDeepGP(gpytorch.models.deep_gps.DeepGP):
    def __init__(self, X: torch.Tensor) -> None:
        super().__init__()
        self.hidden = PeerLayer(X[:INDUCING].clone(), 2)
        self.output = PeerLayer(X[:INDUCING, :2].clone(), None)
        self.likelihood = gpytorch.likelihoods.GaussianLikelihood()

    def forward(self, rows: torch.Tensor) -> Any:
        return self.output(self.hidden(rows))


def deep_steps() -> Sides:
    """Our side is a whole fit, with its start and Lightning; the peer's is a bare loop."""
    X, y = labelled_rows()
    inputs, targets = as_tensor(X), as_tensor(y)

    def with_gpytorch() -> None:
        peer = PeerDeepGP(inputs).double()
        bound = gpytorch.mlls.VariationalELBO(peer.likelihood, peer, ROWS)
        objective = gpytorch.mlls.DeepApproximateMLL(bound)
        optimizer = torch.optim.Adam(peer.parameters(), lr=0.005, fused=True)
        with gpytorch.settings.num_likelihood_samples(SAMPLES):
            for rows in torch.randint(ROWS, (DEEP_STEPS, BATCH)):
                optimizer.zero_grad()
                (-objective(peer(inputs[rows]), targets[rows])).backward()
                optimizer.step()

    ours = partial(DeepGPClassifier(max_iter=DEEP_STEPS, trainer=CPU).fit, X, y)
    return Sides(ours, {"GPyTorch DeepGP, 10 samples": with_gpytorch})


def whole_fit(make: Callable[..., Any]) -> Sides:
    model = make(trainer=CPU)
    model.preload()
    return Sides(partial(model.fit, *labelled_rows()))


SAME = close(1e-6, 1e-7)
MODELS = {"Exact": ExactGPClassifier, "Sparse": SparseGPClassifier, "Deep": DeepGPClassifier}
CASES = [
    Case(
        "Exact GP, value and gradient, 2,000 x 50",
        exact_evaluation,
        targets={
            "GPyTorch, Cholesky": 3,
            "scikit-learn": 20,
            "bare factorisation and inverse": 1 / 1.5,
        },
        agree={"GPyTorch, Cholesky": SAME, "scikit-learn": SAME},
        rounds=2,
        warm_up=False,
    ),
    Case(f"FITC, {FITC_STEPS} steps, 2,000 x 50", fitc_steps, {"GPyTorch SGPR": 1.25}, SAME),
    Case(
        f"Deep GP, hidden=[2], {DEEP_STEPS} steps",
        deep_steps,
        {"GPyTorch DeepGP, 10 samples": 2},
        rounds=2,
    ),
    *(
        Case(
            f"{name} GP, one fit, 2,000 x 50",
            partial(whole_fit, make),
            rounds=1,
            warm_up=False,
            most_seconds=30,
        )
        for name, make in MODELS.items()
    ),
]
