"""The randomness of training, with a stream of its own for each member."""

from collections.abc import Iterator

import torch
from torch import Tensor

from fewlabel.embedders.vae.layers import Dropout
from fewlabel.seeds import derive_seed


class Noise:
    """The draws of one stage of training, such as an epoch.

    They depend on each member's seed, the stage and the kind of device, and on nothing else. So a
    member is not affected by its neighbours, and a checkpoint needs no generator state.
    """

    def __init__(self, seeds: list[int], stage: str | int, device: torch.device) -> None:
        self.device = device
        self.generators = [
            torch.Generator(device).manual_seed(derive_seed(seed, "noise", stage)) for seed in seeds
        ]

    def order(self, n_rows: int) -> Tensor:
        """(M, n_rows) permutations."""
        return torch.stack(
            [torch.randperm(n_rows, generator=g, device=self.device) for g in self.generators]
        )

    def normal(self, *shape: int) -> Tensor:
        """(M, *shape) draws of ε in equation 4."""
        return torch.stack(
            [
                torch.randn(shape, generator=g, device=self.device, dtype=torch.float32)
                for g in self.generators
            ]
        )

    def dropouts(self, n_rows: int, widths: list[int], rate: float) -> Iterator[Dropout]:
        """One batch's dropout for all layers, from a single draw per member.

        Each random 64-bit word serves eight units, which is ten times faster than `bernoulli_`.
        """
        sizes = [n_rows * width for width in widths]
        shape = (len(self.generators), -(-sum(sizes) // 8))
        words = torch.empty(shape, dtype=torch.int64, device=self.device)
        for row, generator in zip(words, self.generators, strict=True):
            row.random_(-(2**63), None, generator=generator)
        threshold = round(256 * rate)
        kept = words.view(torch.uint8).ge_(threshold)[:, : sum(sizes)]
        return iter([Dropout(layer, 256 / (256 - threshold)) for layer in kept.split(sizes, dim=1)])
