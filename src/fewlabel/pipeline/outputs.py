"""What a fitted model says about rows, whether it is one estimator or one for each class."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from fewlabel.models.multiclass import OneVsRest, shared_probabilities
from fewlabel.models.splits import predict_rows


def members_of(model: Any) -> list[Any]:
    """Each class's fitted estimator under `OneVsRest`, or else the model alone."""
    return model.estimators_ if isinstance(model, OneVsRest) else [model]


def runs_backwards(member: Any) -> bool:
    """Whether Platt scaling would give higher margins lower probabilities."""
    return bool(getattr(getattr(member, "best_estimator_", member), "slope_", 1) < 0)


def model_outputs(model: Any, X: Any, class_sizes: Sequence[int]) -> dict[str, np.ndarray]:
    """As `predict_rows`: (n,) arrays for two classes, and (n, K) for more.

    An estimator that runs backwards gives its class's training share as every probability.
    """
    shares = np.divide(class_sizes, sum(class_sizes))
    if not isinstance(model, OneVsRest):
        return _member_outputs(model, X, shares[1])
    parts = [
        _member_outputs(m, X, share) for m, share in zip(model.estimators_, shares, strict=True)
    ]
    outputs = {name: np.column_stack([part[name] for part in parts]) for name in parts[0]}
    return outputs | {"probability": shared_probabilities(outputs["probability"], outputs["score"])}


def _member_outputs(member: Any, X: Any, share: float) -> dict[str, np.ndarray]:
    outputs = predict_rows(member, X)
    if runs_backwards(member):
        outputs["probability"] = np.full(X.shape[0], share)
    return outputs
