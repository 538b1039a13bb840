"""Checks of the settings that several models have."""

from numbers import Integral
from typing import Any

from fewlabel.models.binary import is_positive, require


def require_count(key: str, value: Any) -> None:
    whole = isinstance(value, Integral) and is_positive(value)
    require(whole, key, value, "a whole number of at least 1")


def require_share(key: str, value: Any) -> None:
    require(is_positive(value) and value <= 1, key, value, "above 0 and at most 1")
