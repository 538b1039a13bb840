"""Names that tell variants of one choice apart, such as `dgp(hidden=[2,2])`."""

import json
from collections.abc import Mapping, Sequence
from typing import Any


def flatten(config: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    """Nested settings under dotted keys."""
    flat: dict[str, Any] = {}
    for key, value in config.items():
        if isinstance(value, Mapping):
            flat |= flatten(value, f"{prefix}{key}.")
        else:
            flat[f"{prefix}{key}"] = value
    return flat


def variant_names(name: str, variants: Sequence[Mapping[str, Any]]) -> list[str]:
    """The name of each variant, followed by the settings in which the variants differ."""
    flat = [flatten(variant) for variant in variants]
    keys = dict.fromkeys(key for variant in flat for key in variant)
    differing = [key for key in keys if any(v.get(key) != flat[0].get(key) for v in flat)]
    listed = [", ".join(f"{key}={_as_typed(v.get(key))}" for key in differing) for v in flat]
    return [f"{name}({settings})" if settings else name for settings in listed]


def label_variants(variants: Sequence[tuple[str, Mapping[str, Any]]]) -> list[str]:
    """Label each (name, settings) by its name, and by what differs among its namesakes."""
    labels = {
        name: iter(variant_names(name, [settings for other, settings in variants if other == name]))
        for name in {name for name, _ in variants}
    }
    return [next(labels[name]) for name, _ in variants]


def _as_typed(value: Any) -> str:
    if isinstance(value, list):
        return f"[{','.join(map(_as_typed, value))}]"
    return value if isinstance(value, str) else json.dumps(value)
