"""Between the plain arrays that estimators keep and the tensors that train them."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import numpy as np
import torch
from torch import Tensor

from fewlabel.errors import FewlabelError
from fewlabel.training import torch_device

Tensors = dict[str, Tensor]

# Prediction works on this many numbers at a time, whatever the number of rows.
CHUNK_FLOATS = 2**20


def as_tensor(array: np.ndarray, device: torch.device | str = "cpu") -> Tensor:
    """In float64. A read-only array, as from a memory map, is copied: torch cannot share one."""
    return torch.as_tensor(np.require(array, np.float64, "W"), device=device)


def as_tensors(arrays: Mapping[str, np.ndarray]) -> Tensors:
    return {name: as_tensor(array) for name, array in arrays.items()}


def as_arrays(tensors: Tensors) -> dict[str, np.ndarray]:
    return {name: tensor.detach().cpu().numpy() for name, tensor in tensors.items()}


class Layout:
    """Where each named parameter lies in one flat vector.

    On networks this small an optimiser's cost is its cost per tensor, so it gets only one.
    """

    def __init__(self, example: Mapping[str, np.ndarray]) -> None:
        self.shapes = {name: array.shape for name, array in example.items()}
        self.sizes = [array.size for array in example.values()]

    def join(self, parts: Tensors) -> Tensor:
        return torch.cat([parts[name].reshape(-1) for name in self.shapes])

    def split(self, flat: Tensor) -> Tensors:
        """Views of `flat` (..., size), each keeping its leading dimensions."""
        pieces = zip(self.shapes.items(), flat.split(self.sizes, dim=-1), strict=True)
        return {name: piece.view((*flat.shape[:-1], *shape)) for (name, shape), piece in pieces}


@contextmanager
def on_device(trainer: dict[str, Any] | None, remedy: str) -> Iterator[torch.device]:
    """The device of a fit. `remedy` tells the user what to do if its memory runs out."""
    try:
        yield torch_device(trainer)
    except torch.OutOfMemoryError as error:
        raise FewlabelError(f"The Gaussian process does not fit on the GPU. {remedy}") from error


def predict_in_chunks(
    moments: Callable[[Tensor], tuple[Tensor, Tensor]], inputs: np.ndarray, floats_per_row: int
) -> tuple[np.ndarray, np.ndarray]:
    """Mean and variance (n, outputs), on the CPU so that a saved model needs no GPU."""
    chunks = as_tensor(inputs).split(max(1, CHUNK_FLOATS // floats_per_row))
    with torch.no_grad():
        means, variances = zip(*map(moments, chunks), strict=True)
    return torch.cat(means).numpy(), torch.cat(variances).numpy()


def diverged(step: int) -> FewlabelError:
    return FewlabelError(
        f"The Gaussian process's loss stopped being finite at step {step}. "
        "Lower model.learning_rate, or raise model.min_noise."
    )
