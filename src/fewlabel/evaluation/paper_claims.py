"""What the two papers claim, each as contrasts between the cells of an experiment."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import product

from fewlabel.evaluation.contrasts import HIGHER, LOWER, Blend, Cell, Contrast, method_of
from fewlabel.evaluation.results import METHOD

ContrastsOf = Callable[[Sequence[Cell]], list[Contrast]]

# A claim that something makes no difference needs a size below which it does not count.
LITTLE_AUC = 0.02
SAME_ACCURACY = 0.01
ON_THE_LINE = math.log(1.2)
# The lower end of the student paper's "2-3%", read as points of AUC.
DECODER_GAIN = 0.02

VAE = ("vae", "cnn_sae_fs", "s_sae_fs")
VAE_SETTINGS = ("embedder.epochs", "embedder.n_latent", "embedder.keep", "embedder.standardize")
GP_SETTINGS = (
    *("model.init", "model.min_noise", "model.max_iter"),
    *("model.n_inducing", "model.hidden", "model.likelihood"),
)


@dataclass(frozen=True)
class Claim:
    """A statement of a paper, and how to test it.

    Attributes
    ----------
    experiments : whose cells test it. It is judged wherever the first of them ran.
    contrasts : from those cells to what must hold, in every cohort
    settings : the config keys on which the verdict turns
    rare_labels, common_labels : it speaks of cohorts with, or without, a rare class alone
    small_sizes : it speaks of such training sizes alone
    """

    name: str
    text: str
    experiments: tuple[str, ...]
    contrasts: ContrastsOf
    settings: tuple[str, ...]
    rare_labels: bool = False
    common_labels: bool = False
    small_sizes: bool = False
    caveat: str | None = None


def _chosen(cells: Sequence[Cell], group: str, *choices: str) -> list[Cell]:
    return [cell for cell in cells if cell["choices"][group] in choices]


def _matched(first: list[Cell], second: list[Cell], group: str) -> list[tuple[Blend, Blend]]:
    """The pairs of methods that differ in this group alone."""
    return [
        ({method_of(a): 1.0}, {method_of(b): 1.0})
        for a, b in product(first, second)
        if all(a[other] == b[other] for other in METHOD if other != group)
    ]


def _beats_each(
    cells: Sequence[Cell],
    group: str,
    winner: tuple[str, ...],
    rivals: tuple[str, ...],
    metric: str,
) -> list[Contrast]:
    """One contrast for every variant of every rival, averaged over the winner's variants."""
    winners = _chosen(cells, group, *winner)
    claimed = LOWER if metric == "fit_seconds" else HIGHER
    contrasts = []
    for rival in rivals:
        variants = _chosen(cells, group, rival)
        for label in dict.fromkeys(cell[group] for cell in variants) or [rival]:
            pairs = _matched(winners, [cell for cell in variants if cell[group] == label], group)
            contrasts.append(Contrast(f"{winner[0]} against {label}", metric, pairs, claimed))
    return contrasts


def _on_average(
    cells: Sequence[Cell],
    group: str,
    label: str,
    choices: dict[str, str],
    claimed: tuple[float, float] = HIGHER,
) -> list[Contrast]:
    """One contrast in AUC, averaged over each choice against its counterpart."""
    # A cell that another experiment asked for first may go by the name `vae`.
    vae_means = "cnn_sae_fs" if _chosen(cells, "embedder", "cnn_sae") else "s_sae_fs"

    def chosen(choice: str) -> list[Cell]:
        return _chosen(cells, group, choice, *(["vae"] if choice == vae_means else []))

    pairs = [pair for a, b in choices.items() for pair in _matched(chosen(a), chosen(b), group)]
    return [Contrast(label, "auc", pairs, claimed)]


def _ladders(
    cells: Sequence[Cell], key: str, rung: Callable[[list[int]], tuple[int, int] | None] | None
) -> list[dict[int, Blend]]:
    """Deep GPs that differ in one setting alone, by its rising value.

    For `hidden`, `rung` reads the widths as (the value that rises, the value that stays).
    """
    ladders: dict[str, dict[int, Blend]] = {}
    for cell in _chosen(cells, "model", "dgp"):
        config = cell["config"]["model"]
        place = rung(config[key]) if rung else (config[key], 0)
        if place is not None:
            rest = [cell["features"], cell["embedder"], sorted({**config, key: place[1]}.items())]
            ladders.setdefault(repr(rest), {})[place[0]] = {method_of(cell): 1.0}
    return [dict(sorted(ladder.items())) for ladder in ladders.values() if len(ladder) > 1]


def _depth(hidden: list[int]) -> tuple[int, int] | None:
    return (len(hidden), hidden[0]) if len(set(hidden)) == 1 else None


def _width(hidden: list[int]) -> tuple[int, int] | None:
    return (hidden[0], len(hidden)) if len(set(hidden)) == 1 else None


LADDERS = {
    "hidden layers": ("hidden", _depth),
    "hidden units": ("hidden", _width),
    "inducing points": ("n_inducing", None),
}


def _most_against_fewest(
    cells: Sequence[Cell], what: str, metric: str, claimed: tuple[float, float] = HIGHER
) -> list[Contrast]:
    ladders = _ladders(cells, *LADDERS[what])
    pairs = [(ladder[max(ladder)], ladder[min(ladder)]) for ladder in ladders]
    ends = dict.fromkeys(f"{max(ladder)} against {min(ladder)}" for ladder in ladders)
    return [Contrast(f"{', '.join(ends) or 'more against fewer'} {what}", metric, pairs, claimed)]


def _linear_cost(cells: Sequence[Cell]) -> list[Contrast]:
    """Time rises with depth, and the depths between the ends lie on the line that joins them."""
    band = (-ON_THE_LINE, ON_THE_LINE)
    between = []
    for ladder in _ladders(cells, *LADDERS["hidden layers"]):
        first, *middle, last = ladder
        for depth in middle:
            along = (depth - first) / (last - first)
            line = dict.fromkeys(ladder[first], 1 - along) | dict.fromkeys(ladder[last], along)
            label = f"{depth} hidden layers against the line from {first} to {last}"
            between.append(Contrast(label, "fit_seconds", [(ladder[depth], line)], band))
    return [
        *_most_against_fewest(cells, "hidden layers", "fit_seconds"),
        *(between or [Contrast("a third depth against the line", "fit_seconds", [], band)]),
    ]


_vae_beats = partial(_beats_each, group="embedder", winner=VAE, metric="auc")
_dgp_beats = partial(_beats_each, group="model", winner=("dgp",))
_decoder_gains = partial(
    _on_average,
    group="model",
    label="the decoder against ADASYN",
    choices={"lr_decoder": "lr_adasyn"},
    claimed=(DECODER_GAIN, math.inf),
)
_UPSAMPLING_SETTINGS = ("model.n_neighbors", *VAE_SETTINGS)

STUDENT_CLAIMS = [
    Claim(
        "vae_beats_pca_and_kpca",
        "The VAE beats PCA and kernel PCA.",
        ("students_embeddings", "students_scaling"),
        partial(_vae_beats, rivals=("pca", "kpca")),
        VAE_SETTINGS,
    ),
    Claim(
        "cnn_sae_beats_s_sae",
        "CNN-SAE beats S-SAE.",
        ("students_networks",),
        partial(
            _on_average,
            group="embedder",
            label="CNN-SAE against S-SAE",
            choices={"cnn_sae": "s_sae", "cnn_sae_fs": "s_sae_fs"},
        ),
        VAE_SETTINGS,
    ),
    Claim(
        "selection_helps_rare_labels",
        "Feature selection helps on rare labels.",
        ("students_networks",),
        partial(
            _on_average,
            group="embedder",
            label="with against without selection",
            choices={"cnn_sae_fs": "cnn_sae", "s_sae_fs": "s_sae"},
        ),
        VAE_SETTINGS,
        rare_labels=True,
    ),
    Claim(
        "vae_leads_at_small_sizes",
        "The VAE's advantage holds at small training sizes.",
        ("students_sizes",),
        partial(_vae_beats, rivals=("direct", "pca", "kpca")),
        VAE_SETTINGS,
        small_sizes=True,
    ),
    Claim(
        "vae_beats_expert_on_rare_labels",
        "The VAE beats expert features on rare labels.",
        ("students_expert",),
        partial(_vae_beats, rivals=("expert",)),
        VAE_SETTINGS,
        rare_labels=True,
        caveat="The paper's expert features are unpublished. Level, spread and trend per task "
        "stand in for them.",
    ),
    Claim(
        "search_gains_little",
        f"A randomised hyper-parameter search gains little (under {LITTLE_AUC} in AUC).",
        ("students_search",),
        partial(
            _on_average,
            group="model",
            label="searched against default settings",
            choices={"lr_search": "lr", "nb_search": "nb", "svm_search": "svm"},
            claimed=(-math.inf, LITTLE_AUC),
        ),
        ("model.n_candidates", "embedder.epochs"),
    ),
    Claim(
        "decoder_beats_adasyn",
        f"Up-sampling from the decoder gains at least {DECODER_GAIN} in AUC over ADASYN, on random "
        "subsets of a balanced cohort.",
        ("students_upsampling",),
        _decoder_gains,
        _UPSAMPLING_SETTINGS,
        common_labels=True,
        caveat="The paper calls this result preliminary, and does not describe its subsets. These "
        "keep the cohort's class shares. Where ADASYN can add no row, SMOTE stands in.",
    ),
    Claim(
        "decoder_beats_adasyn_on_rare_labels",
        "The decoder gains as much over ADASYN on rare labels.",
        ("students_upsampling",),
        _decoder_gains,
        _UPSAMPLING_SETTINGS,
        rare_labels=True,
        caveat="The paper proposes up-sampling for a minority class, but gives no figure for its "
        "imbalanced cohort.",
    ),
]

_OF_MODELS: dict[str, tuple[str, ContrastsOf]] = {
    "dgp_more_accurate_than_sgp": (
        "The deep GP is more accurate than the sparse GP.",
        partial(_dgp_beats, rivals=("sgp",), metric="accuracy"),
    ),
    "dgp_faster_than_sgp": (
        "The deep GP trains faster than the sparse GP.",
        partial(_dgp_beats, rivals=("sgp",), metric="fit_seconds"),
    ),
    "dgp_likelier_than_gpr": (
        "The deep GP beats the exact GP in likelihood.",
        partial(_dgp_beats, rivals=("gpr",), metric="log_likelihood"),
    ),
    "gpr_most_accurate": (
        "The exact GP is the most accurate.",
        partial(
            _beats_each, group="model", winner=("gpr",), rivals=("sgp", "dgp"), metric="accuracy"
        ),
    ),
    "depth_raises_likelihood": (
        "Depth raises the likelihood (the paper's 1, 2 and 5 read as layers).",
        partial(_most_against_fewest, what="hidden layers", metric="log_likelihood"),
    ),
    "width_raises_likelihood": (
        "Width raises the likelihood (the paper's 1, 2 and 5 read as units of one layer).",
        partial(_most_against_fewest, what="hidden units", metric="log_likelihood"),
    ),
    "depth_costs_linearly": ("Training time is linear in depth (to within 20%).", _linear_cost),
}
_more_inducing = partial(_most_against_fewest, what="inducing points")
_OF_INDUCING_POINTS: dict[str, tuple[str, ContrastsOf]] = {
    "inducing_raises_likelihood": (
        "More inducing points raise the likelihood.",
        partial(_more_inducing, metric="log_likelihood"),
    ),
    "inducing_raises_time": (
        "More inducing points raise the training time.",
        partial(_more_inducing, metric="fit_seconds"),
    ),
    "inducing_keeps_accuracy": (
        "More inducing points leave the accuracy as it is (to within 1 point).",
        partial(_more_inducing, metric="accuracy", claimed=(-SAME_ACCURACY, SAME_ACCURACY)),
    ),
}
TEXT_CLAIMS = [
    Claim(name, text, (experiment,), contrasts, GP_SETTINGS)
    for experiment, claims in (("text_models", _OF_MODELS), ("text_inducing", _OF_INDUCING_POINTS))
    for name, (text, contrasts) in claims.items()
]
CLAIMS = {"students": STUDENT_CLAIMS, "text": TEXT_CLAIMS}
