"""The numeric settings that a study sweeps, read from its resolved configs."""

import json
from dataclasses import dataclass
from typing import Any

from fewlabel.evaluation.results import METHOD
from fewlabel.variants import flatten, variant_names


@dataclass(frozen=True)
class SweptSetting:
    """Cells that differ in one numeric setting, such as `model.n_inducing`.

    `lines` maps a name to the cells that share every other setting, by their value of this one.
    """

    key: str
    lines: dict[str, dict[float, dict[str, Any]]]


def find_sweeps(cells: list[dict[str, Any]], fewest_values: int) -> list[SweptSetting]:
    """The numeric settings that take at least this many values while all else stays the same."""
    configs = [
        flatten({group: cell["config"].get(group) or {} for group in METHOD}) for cell in cells
    ]
    sweeps = []
    for key in dict.fromkeys(key for config in configs for key in config):
        lines: dict[str, dict[float, dict[str, Any]]] = {}
        for cell, config in zip(cells, configs, strict=True):
            if type(config.get(key)) in (int, float):
                others = json.dumps([cell["choices"], {**config, key: None}], sort_keys=True)
                lines.setdefault(others, {})[config[key]] = cell
        long = [dict(sorted(line.items())) for line in lines.values() if len(line) >= fewest_values]
        if long:
            sweeps.append(SweptSetting(key, dict(zip(_line_names(long, key), long, strict=True))))
    return sweeps


def _line_names(lines: list[dict[float, dict[str, Any]]], key: str) -> list[str]:
    """The swept group's label without the swept setting, beside the other groups that vary."""
    swept, _, setting = key.partition(".")
    cells = [next(iter(line.values())) for line in lines]
    own: dict[int, str] = {}
    for choice in {cell["choices"][swept] for cell in cells}:
        family = [i for i, cell in enumerate(cells) if cell["choices"][swept] == choice]
        settings = [{**flatten(cells[i]["config"][swept]), setting: None} for i in family]
        own |= dict(zip(family, variant_names(choice, settings), strict=True))
    shown = [g for g in METHOD if g == swept or len({cell[g] for cell in cells}) > 1]
    return [
        " + ".join(own[i] if group == swept else cell[group] for group in shown)
        for i, cell in enumerate(cells)
    ]
