"""A cell of a sweep as plain data, and the labels that tell cells apart."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

Config = dict[str, Any]


@dataclass(frozen=True)
class Cell:
    """One dataset, features, embedder and model under one protocol.

    Attributes
    ----------
    config : the resolved settings that its results depend on
    choices : the option chosen in each config group
    experiments : the experiments that ask for it
    """

    config: Config
    choices: dict[str, str]
    experiments: tuple[str, ...] = ()


@dataclass(frozen=True)
class Sweep:
    """What a command asks for.

    Attributes
    ----------
    settings : the keys that hold for the whole sweep, such as `output`, `jobs` and `executor`
    name : a short name, made of what the user typed
    experiments : the contents of each experiment's file
    """

    cells: list[Cell]
    settings: Config
    name: str
    command: str
    experiments: dict[str, Config] = field(default_factory=dict)


def flatten(config: Mapping[str, Any], prefix: str = "") -> Config:
    """Nested settings under dotted keys."""
    flat = {}
    for key, value in config.items():
        if isinstance(value, Mapping) and value:
            flat.update(flatten(value, f"{prefix}{key}."))
        else:
            flat[f"{prefix}{key}"] = value
    return flat


def label_variants(variants: Sequence[tuple[str, Config]]) -> list[str]:
    """Label each (name, settings) by its name, and by what differs among its namesakes."""
    flat = [flatten(settings) for _, settings in variants]
    labels = []
    for (name, _), own in zip(variants, flat, strict=True):
        namesakes = [other for (n, _), other in zip(variants, flat, strict=True) if n == name]
        keys = dict.fromkeys(key for other in namesakes for key in other)
        differences = [
            f"{key}={_as_typed(own.get(key))}"
            for key in keys
            if any(other.get(key) != own.get(key) for other in namesakes)
        ]
        labels.append(f"{name}({', '.join(differences)})" if differences else name)
    return labels


def _as_typed(value: Any) -> str:
    if isinstance(value, list):
        return f"[{','.join(map(_as_typed, value))}]"
    return value if isinstance(value, str) else json.dumps(value)
