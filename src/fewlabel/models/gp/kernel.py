"""The ARD squared-exponential kernel, and the factorisations of its matrices.

k(x, x′) = s² exp(−½ Σ_q (x_q − x′_q)² / ℓ_q²). The paper's weight w_q is 1 / ℓ_q². Functions
here take points that are already divided by ℓ, and leave the factor s² to the caller.
"""

import math
from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

from fewlabel.errors import FewlabelError

LOG_2PI = math.log(2 * math.pi)
JITTER = 1e-5
MOST_JITTER = 1e-2


def correlation(a: Tensor, b: Tensor, out: Tensor | None = None) -> Tensor:
    """exp(−½ |a_i − b_j|²), (..., I, J), for points (..., I, D) and (..., J, D)."""
    # The squared norms ride along in the product, which saves two passes over the result.
    half_a = (a * a).sum(-1, keepdim=True).mul_(-0.5)
    half_b = half_a if b is a else (b * b).sum(-1, keepdim=True).mul_(-0.5)
    left = torch.cat([a, half_a, torch.ones_like(half_a)], dim=-1)
    right = torch.cat([b, torch.ones_like(half_b), half_b], dim=-1)
    return torch.matmul(left, right.mT, out=out).exp_()


def point_gradient(weights: Tensor, a: Tensor, b: Tensor) -> Tensor:
    """The gradient by `a`, given `weights` = (the gradient by the kernel matrix) ∘ that matrix."""
    return (weights @ b).addcmul_(weights.sum(-1, keepdim=True), a, value=-1)


class Correlation(torch.autograd.Function):
    """`correlation` as one step of autograd, since at these sizes the steps are the cost."""

    @staticmethod
    def forward(ctx: Any, a: Tensor, b: Tensor) -> Tensor:
        result = correlation(a, b)
        ctx.save_for_backward(a, b, result)
        return result

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, Tensor]:
        a, b, result = ctx.saved_tensors
        weights = gradient * result
        return point_gradient(weights, a, b), point_gradient(weights.mT, b, a)


def identity_like(matrices: Tensor) -> Tensor:
    return torch.eye(matrices.shape[-1], dtype=matrices.dtype, device=matrices.device)


def whitener(matrices: Tensor, jitter: float, names: Sequence[str]) -> Tensor:
    """L⁻¹, where L Lᵀ = matrix + jitter·I, for correlation matrices (..., len(names), M, M).

    A matrix that fails gets ten times the jitter, and the others keep theirs, so that a member of
    a stack is treated as it would be alone.
    """
    identity = identity_like(matrices)
    jittered = torch.add(matrices, identity, alpha=jitter)
    factor, failed = torch.linalg.cholesky_ex(jittered)
    while failed.any():
        jitter = max(10 * jitter, 1e-10)
        if jitter > 2 * MOST_JITTER:
            raise FewlabelError(
                f"The kernel matrix of {names[int(failed.nonzero()[0, -1])]} cannot be factorised, "
                f"even with jitter {MOST_JITTER:g}. Training has probably diverged: "
                "lower model.learning_rate."
            )
        jittered = torch.where(failed[..., None, None] > 0, matrices + jitter * identity, jittered)
        factor, failed = torch.linalg.cholesky_ex(jittered)
    return torch.linalg.solve_triangular(factor, identity, upper=False)


class Whitener(torch.autograd.Function):
    """`whitener` with a gradient of three products, where autograd would use several solves."""

    @staticmethod
    def forward(ctx: Any, matrices: Tensor, jitter: float, names: Sequence[str]) -> Tensor:
        result = whitener(matrices, jitter, names)
        ctx.save_for_backward(result)
        return result

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, None, None]:
        (result,) = ctx.saved_tensors
        lower = (gradient @ result.mT).tril_()
        symmetric = (lower + lower.tril(-1).mT).mul_(-0.5)
        return result.mT @ symmetric @ result, None, None


def inverse_and_logdet(matrices: Tensor) -> tuple[Tensor, Tensor]:
    """Of matrices (..., M, M) whose eigenvalues are at least 1, so that they need no jitter."""
    factor, failed = torch.linalg.cholesky_ex(matrices)
    root = torch.linalg.solve_triangular(factor, identity_like(matrices), upper=False)
    logdet = 2 * factor.diagonal(dim1=-2, dim2=-1).log().sum(-1)
    # Only diverged parameters fail here. NaN reaches the loss, where it is reported.
    return root.mT @ root, logdet.masked_fill_(failed > 0, math.nan)


class InverseAndLogdet(torch.autograd.Function):
    """`inverse_and_logdet` with a gradient that reuses the inverse."""

    @staticmethod
    def forward(ctx: Any, matrices: Tensor) -> tuple[Tensor, Tensor]:
        inverse, logdet = inverse_and_logdet(matrices)
        ctx.save_for_backward(inverse)
        ctx.set_materialize_grads(False)
        return inverse, logdet

    @staticmethod
    def backward(ctx: Any, by_inverse: Tensor | None, by_logdet: Tensor | None) -> Tensor:
        (inverse,) = ctx.saved_tensors
        if by_logdet is None:
            gradient = torch.zeros_like(inverse)
        else:
            gradient = by_logdet[..., None, None] * inverse
        return gradient if by_inverse is None else gradient.sub_(inverse @ by_inverse @ inverse)
