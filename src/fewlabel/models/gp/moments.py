"""The mean and variance of one layer's outputs, for a known or a Gaussian input.

Everything is for a kernel with s = 1 and ℓ = 1: the caller divides inputs by ℓ and multiplies
outputs by s. Shapes: R members, B rows, M inducing points, Q input units, W output units.
"""

from typing import NamedTuple

import torch
from torch import Tensor

from fewlabel.models.gp.kernel import correlation

LEAST_VARIANCE = 1e-12


class Layer(NamedTuple):
    """A layer whose whitened inducing outputs are N(mean, I + excess) for each unit."""

    inducing: Tensor  # (R, M, Q)
    whitener: Tensor  # (R, M, M): L⁻¹, where L Lᵀ is the inducing points' correlation matrix
    mean: Tensor  # (R, W, M)
    excess: Tensor  # (R, W, M, M)


class Pairs(NamedTuple):
    """The pairs i ≤ j of inducing points. ψ2 is symmetric, so the other half is never computed."""

    index: Tensor  # (P,) into a flattened M x M matrix
    count: Tensor  # (P,): 1 on the diagonal, 2 off it

    @classmethod
    def of(cls, n_inducing: int, device: torch.device) -> "Pairs":
        first, second = torch.triu_indices(n_inducing, n_inducing, device=device)
        return cls(first * n_inducing + second, (first != second).double() + 1)

    def pack(self, matrices: Tensor) -> Tensor:
        """(R, K, M, M) to (R, K, P)."""
        return matrices.flatten(2).gather(2, self.index.expand(*matrices.shape[:2], -1))


def known_input(layer: Layer, inputs: Tensor) -> tuple[Tensor, Tensor]:
    """Mean and variance (R, W, B) at inputs (R, B, Q)."""
    projected = torch.bmm(layer.whitener, correlation(layer.inducing, inputs))
    moved = torch.bmm(layer.excess.flatten(1, 2), projected).unflatten(1, layer.mean.shape[1:])
    variance = 1 + (moved * projected[:, None]).sum(2)
    return torch.bmm(layer.mean, projected), variance.clamp(min=LEAST_VARIANCE)


def gaussian_input(
    layer: Layer, mean: Tensor, variance: Tensor, pairs: Pairs
) -> tuple[Tensor, Tensor]:
    """Mean and variance (R, W, B) at inputs with independent means and variances (R, Q, B)."""
    psi1, psi2 = kernel_expectations(layer.inducing, mean, variance, pairs)
    weights = torch.bmm(layer.mean, layer.whitener)
    whitener = layer.whitener[:, None]
    second = torch.addcmul(
        whitener.mT @ layer.excess @ whitener, weights[..., None], weights[:, :, None]
    )
    out_mean = torch.bmm(weights, psi1.mT)
    out_square = 1 + torch.bmm(pairs.pack(second) * pairs.count, psi2.mT)
    return out_mean, (out_square - out_mean * out_mean).clamp(min=LEAST_VARIANCE)


def kernel_expectations(
    inducing: Tensor, mean: Tensor, variance: Tensor, pairs: Pairs
) -> tuple[Tensor, Tensor]:
    """ψ1 = E[k(h, z_i)], (R, B, M), and ψ2 = E[k(h, z_i) k(h, z_j)], (R, B, P).

    The product of two kernels is one bump of half the width at the pair's midpoint, lowered by
    exp(−|z_i − z_j|² / 4).
    """
    points = inducing.mT
    half = 0.5 * points
    first = pairs.pack(half[..., None].expand(-1, -1, -1, half.shape[-1]))
    second = pairs.pack(half[:, :, None].expand(-1, -1, half.shape[-1], -1))
    log_height = -(first - second).square().sum(1, keepdim=True)
    return (
        _expected_bumps(mean, variance, points, torch.zeros_like(points[:, :1]), 1.0),
        _expected_bumps(mean, variance, first + second, log_height, 0.5),
    )


def _expected_bumps(
    mean: Tensor, variance: Tensor, centres: Tensor, log_height: Tensor, width: float
) -> Tensor:
    """E[height · exp(−|h − centre|² / (2 width))], (R, B, K), for centres (R, Q, K).

    Its logarithm is a dot product of terms of the row with terms of the centre, so one matrix
    product serves and no (B, K, Q) array is made.
    """
    precision = (variance + width).reciprocal()
    pull = precision * mean
    offset = 0.5 * ((width * precision).log() - pull * mean).sum(1, keepdim=True)
    of_row = torch.cat([pull, -0.5 * precision, offset, torch.ones_like(offset)], dim=1)
    of_centre = torch.cat(
        [centres, centres * centres, torch.ones_like(log_height), log_height], dim=1
    )
    return torch.bmm(of_row.mT, of_centre).exp_()
