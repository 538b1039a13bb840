"""The exact GP: marginal likelihood, its maximisation and prediction (equations 2 and 3)."""

import numpy as np
import torch
from scipy.optimize import OptimizeResult, minimize
from torch import Tensor

from fewlabel.errors import FewlabelError
from fewlabel.models.gp.base import Arrays, Moments
from fewlabel.models.gp.kernel import LOG_2PI, correlation, point_gradient
from fewlabel.models.gp.starts import LOG_BOUNDS, kernel_start, log_sd
from fewlabel.models.gp.tensors import (
    Layout,
    Tensors,
    as_arrays,
    as_tensor,
    as_tensors,
    predict_in_chunks,
)

RELATIVE_JITTERS = (0.0, 1e-10, 1e-8, 1e-6, 1e-4, 1e-2)
OPTIONS = {"maxcor": 50}


class MarginalLikelihood:
    """log p(y | X) for inputs (N, D) and targets (N,).

    It owns its three N x N matrices, because fresh memory of that size costs as much as filling it.
    """

    def __init__(self, inputs: Tensor, targets: Tensor) -> None:
        self.inputs, self.targets = inputs, targets[:, None]
        size = (len(inputs), len(inputs))
        # LAPACK works in place only on matrices that are stored by column.
        self.covariance, self.factor, self.inverse = (inputs.new_empty(size).mT for _ in range(3))

    def value(self, parameters: Tensors) -> tuple[Tensor, Tensor]:
        """The objective and the weights (K + σ²I)⁻¹y (N, 1). Leaves the factor in `factor`."""
        scaled = self.inputs / parameters["log_lengthscales"].exp()
        signal, noise = _variances(parameters)
        correlation(scaled, scaled, out=self.covariance.mT).mul_(signal)
        failed = torch.empty((), dtype=torch.int32, device=scaled.device)
        for jitter in RELATIVE_JITTERS:
            self.covariance.diagonal().copy_(signal * (1 + jitter) + noise)
            torch.linalg.cholesky_ex(self.covariance, out=(self.factor, failed))
            if not failed:
                break
        else:
            raise FewlabelError(
                "The exact GP's kernel matrix cannot be factorised. Raise model.min_noise."
            )
        whitened = torch.linalg.solve_triangular(self.factor, self.targets, upper=False)
        weights = torch.linalg.solve_triangular(self.factor.mT, whitened, upper=True)
        misfit = whitened.square().sum() + len(scaled) * LOG_2PI
        return -0.5 * misfit - self.factor.diagonal().log().sum(), weights

    def value_and_gradient(self, parameters: Tensors) -> tuple[Tensor, Tensors]:
        """The gradient is ½ tr(G ∂K), with G = aaᵀ − (K + σ²I)⁻¹ and a the weights."""
        value, weights = self.value(parameters)
        scaled = self.inputs / parameters["log_lengthscales"].exp()
        signal, noise = _variances(parameters)
        minus_g = torch.cholesky_inverse(self.factor, out=self.inverse).mT
        minus_g.addmm_(weights, weights.mT, alpha=-1)
        trace = -minus_g.trace()
        minus_g.mul_(self.covariance.mT).diagonal().zero_()
        return value, {
            "log_lengthscales": (scaled * point_gradient(minus_g, scaled, scaled)).sum(0),
            "log_signal": signal * trace - minus_g.sum(),
            "log_noise": noise * trace,
        }


def fit(
    inputs: np.ndarray, targets: np.ndarray, max_iter: int, min_noise: float, device: torch.device
) -> Arrays:
    """Maximise the marginal likelihood with L-BFGS, and return all that `predict` needs."""
    likelihood = MarginalLikelihood(as_tensor(inputs, device), as_tensor(targets, device))
    start = kernel_start(inputs, min_noise)
    layout = Layout(start)
    point = layout.join(as_tensors(start)).numpy()
    losses = []

    def loss_and_gradient(point: np.ndarray) -> tuple[float, np.ndarray]:
        value, gradient = likelihood.value_and_gradient(layout.split(as_tensor(point, device)))
        return -float(value) / len(inputs), -layout.join(gradient).cpu().numpy() / len(inputs)

    def record(intermediate_result: OptimizeResult) -> None:
        losses.append(intermediate_result.fun)

    if max_iter:
        least_noise = log_sd(min_noise)
        bounds = [LOG_BOUNDS] * (len(point) - 1) + [(least_noise, max(least_noise, LOG_BOUNDS[1]))]
        point = minimize(
            loss_and_gradient,
            point,
            jac=True,
            method="L-BFGS-B",
            bounds=bounds,
            callback=record,
            options={"maxiter": max_iter, **OPTIONS},
        ).x
    parameters = layout.split(as_tensor(point, device))
    value, weights = likelihood.value(parameters)
    solved = {"objective": value, "weights": weights, "factor": likelihood.factor}
    return as_arrays(parameters | solved) | {
        "inputs": inputs,
        "n_rows": np.array(len(inputs)),
        "loss_curve": np.array(losses),
    }


def predict(fitted: Arrays, inputs: np.ndarray) -> Moments:
    """Equation 3, with the noise added to the variance: (n, 1) each."""
    state = as_tensors(fitted)
    lengthscales = state["log_lengthscales"].exp()
    signal, noise = _variances(state)
    training = state["inputs"] / lengthscales

    def moments(rows: Tensor) -> tuple[Tensor, Tensor]:
        cross = correlation(rows / lengthscales, training).mul_(signal)
        whitened = torch.linalg.solve_triangular(state["factor"], cross.mT, upper=False)
        unexplained = (signal - whitened.square_().sum(0)).clamp_(min=0)
        return cross @ state["weights"], (unexplained + noise)[:, None]

    return predict_in_chunks(moments, inputs, len(training))


def _variances(parameters: Tensors) -> tuple[Tensor, Tensor]:
    return (2 * parameters["log_signal"]).exp(), (2 * parameters["log_noise"]).exp()
