"""The page that goes with a saved pipeline."""

import re
import shlex
from typing import Any

from fewlabel.pipeline.core import BACKWARDS, STEPS, Pipeline
from fewlabel.pipeline.decisions import adjust_to_prevalence

METRIC_NAMES = {"auc": "AUC", "aupr": "AUPR", "rmse": "RMSE"} | {
    name: f"{name} at 0.5" for name in ("accuracy", "sensitivity", "specificity")
}


def model_card(pipeline: Pipeline, foreign_types: list[str]) -> str:
    """The card as Markdown. `foreign_types` are those that load only when trusted."""
    facts = pipeline.facts
    negative, positive = map(_code, pipeline.classes)
    trust = "".join(f" --trust {shlex.quote(name)}" for name in foreign_types)
    paragraphs = [
        f"# Model card: {positive} in {_code(facts.dataset)}",
        "**This model screens and does not diagnose.** A flag is a reason for a qualified person "
        "to take a closer look, and a row without one is not cleared. It has not been tested on "
        "any population but the one below.",
        facts.simulated
        and "**It was fitted on simulated data**, and says nothing about real students or texts.",
        facts.budget not in (None, "paper")
        and f"It was trained and measured at the reduced budget {_code(facts.budget)}.",
        "## Training",
        f"The features and the embedder saw {facts.n_pool:,} rows without labels. The model saw "
        f"{facts.n_positive:,} rows of {positive} and {facts.n_negative:,} of {negative}.",
        "| Step | Estimator | Contains training rows |\n|---|---|---|\n"
        + "\n".join(_step_row(name, getattr(pipeline, name)) for name in STEPS),
        _privacy(pipeline),
        "## Cross-validated figures",
        *_figures(pipeline),
        "## Probabilities and flags",
        _probabilities(pipeline),
        _flags(pipeline),
        "## Use",
        _code(f"fewlabel predict MODEL_DIR FILE --output predictions.csv{trust}"),
        facts.command and f"Fitted by {_code(facts.command)}.",
        "Saved with " + ", ".join(" ".join(release) for release in facts.versions.items()) + ".",
    ]
    return "\n\n".join(text for text in paragraphs if isinstance(text, str) and text) + "\n"


def _code(text: Any) -> str:
    """Users' text as a code span, in which nothing is markup, HTML or a link."""
    text = " ".join(str(text).split()) or " "
    fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    return f"{fence} {text} {fence}" if "`" in text else f"`{text}`"


def _row(*cells: str) -> str:
    return "| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |"


def _contents(estimator: Any) -> str:
    """Whether an estimator holds training data: "yes", "no", "unknown", or what it holds."""
    if hasattr(estimator, "words_"):
        return "their words"
    own = type(estimator).__module__.startswith("fewlabel.")
    contains = getattr(estimator, "contains_training_rows", False if own else None)
    return "unknown" if contains is None else "yes" if contains else "no"


def _step_row(name: str, estimator: Any) -> str:
    return _row(name, _code(repr(estimator)), _contents(estimator))


def _privacy(pipeline: Pipeline) -> str:
    contents = {_contents(getattr(pipeline, name)) for name in STEPS}
    warnings = {
        "yes": "**This folder contains training rows**, as their features or embeddings.",
        "their words": "**This folder contains the training texts' vocabulary**, names included.",
        "unknown": "**This folder may contain training rows**: an estimator does not say.",
    }
    found = [warning for kind, warning in warnings.items() if kind in contents]
    if found:
        return " ".join([*found, "Share it only as you would share the data."])
    return "This folder contains no training rows, only statistics and weights learned from them."


def _figures(pipeline: Pipeline) -> list[str]:
    if not pipeline.facts.figures:
        return ["None were given, so how well this model does is unknown."]
    rows = [_row("Cohort", "Metric", "Mean", "Interval"), "|---|---|---|---|"]
    for figure in pipeline.facts.figures:
        low, high = figure["low"], figure["high"]
        interval = "" if low is None or high is None else f"{low:.2f} to {high:.2f}"
        metric = METRIC_NAMES.get(figure["metric"], figure["metric"].replace("_", " "))
        rows.append(_row(_code(figure["cohort"]), metric, f"{figure['mean']:.3f}", interval))
    return [
        "\n".join(rows),
        "They describe the method, refitted on splits of each cohort, at that cohort's share of "
        "positives, with no adjustment. **They are optimistic if the method was picked as "
        "the best of a sweep** on the same rows, and the more so the more methods were tried.",
    ]


def _probabilities(pipeline: Pipeline) -> str:
    training = f"the training rows' {pipeline.training_prevalence:.1%}"
    if pipeline.prevalence:
        text = f"Probabilities are adjusted from {training} positives to {pipeline.prevalence:.1%}."
    else:
        population = pipeline.facts.population_prevalence
        known = f" (the study gives {population:.1%})" if population else ""
        text = (
            f"Probabilities assume {training} positives. For a population with another "
            f"share{known}, give `--prevalence`."
        )
    return f"{text} **{BACKWARDS}**" if pipeline.runs_backwards else text


def _flags(pipeline: Pipeline) -> str:
    threshold = pipeline.threshold
    if threshold is None:
        return "A row is flagged when its probability is above 0.5."
    cut = f"its margin is at least {threshold.value:.3g}"
    if threshold.on == "probability":
        training = pipeline.training_prevalence
        value = adjust_to_prevalence(threshold.value, training, pipeline.prevalence or training)
        cut = f"its probability is at least {value:.3g}"
    text = (
        f"A row is flagged when {cut}, which was set for a sensitivity of {threshold.target:.0%}. "
        f"On the held-out predictions that set it, sensitivity was {threshold.sensitivity:.0%} and "
        f"specificity {threshold.specificity:.0%}. It rests on {pipeline.facts.n_positive:,} "
        "positive rows, and with few of them new data can fall well short of the target."
    )
    if share := pipeline.prevalence or pipeline.facts.population_prevalence:
        found = share * threshold.sensitivity
        flagged = found + (1 - share) * (1 - threshold.specificity)
        text += (
            f" Where {share:.1%} are positive, expect {flagged:.0%} of all rows to be flagged, and "
            f"{found / flagged:.0%} of those to be positive."
        )
    return text
