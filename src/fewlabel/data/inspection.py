"""What was read, kept and dropped, and what would spoil a study of it."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd

from fewlabel.data.dataset import UNLABELED, Dataset, Snapshots
from fewlabel.data.leaks import revealing_columns, revealing_groups, revealing_words
from fewlabel.data.remarks import examples

# With fewer, a test split of 20% has no member of the class.
FEWEST_PER_CLASS = 5
# Short snapshots of a few levels coincide by chance. Copies are reported where a pair of
# independent rows would be expected less often than this.
CHANCE_OF_COPY = 0.05
STEP_SUFFIX = re.compile(r"\[\d+\]$")

_ID_NAME = re.compile(r"(.*[ _.])?id|(student|user|pupil|row)[ _.]?(id|number|no)?", re.IGNORECASE)
GROUP_NAME = re.compile(
    r"(school|class|classroom|teacher|site|author)[ _.]?(id|number|no|code|name)?", re.IGNORECASE
)


@dataclass(frozen=True)
class Inspection:
    """A dataset at a glance.

    Attributes
    ----------
    counts : a column for each class and for the unlabeled. The rows are "read", one for each
        reason to drop, "kept", and one for each cohort if there are several.
    names, filled : (T, F) each snapshot column's name, and the share of students who have a value
        in it. None for texts. Without a time axis T is 1.
    notes, warnings : sentences. None is in both.
    """

    counts: pd.DataFrame
    names: np.ndarray | None
    filled: np.ndarray | None
    notes: list[str]
    warnings: list[str]


def inspect_dataset(dataset: Dataset) -> Inspection:
    """Count a dataset's rows, and look for what would make its scores too high or meaningless."""
    warnings = [*dataset.warnings, *_class_warnings(dataset), *revealing_groups(dataset)]
    notes = [note for note in dataset.notes if note not in dataset.warnings]
    counts = _count(dataset)
    if not isinstance(dataset.inputs, Snapshots):
        least, median, most = np.quantile(list(map(len, dataset.inputs)), [0, 0.5, 1]).astype(int)
        notes.append(f"Texts have {least:,} to {most:,} characters, {median:,} at the median.")
        # The reader has reported the copies among the labelled texts.
        copies = pd.factorize(dataset.inputs)[0]
        warnings += _copy_warnings(dataset, copies, among_labelled=False) + revealing_words(
            dataset, dataset.inputs
        )
        return Inspection(counts, None, None, notes, warnings)

    snapshots = dataset.inputs
    names = np.array(snapshots.columns, dtype=object).reshape(snapshots.steps or 1, -1)
    filled = (~np.isnan(snapshots.values)).mean(axis=0).reshape(names.shape)
    warnings += _copy_warnings(dataset, _snapshot_copies(snapshots.values), among_labelled=True)
    warnings += _column_warnings(snapshots, names, filled) + revealing_columns(dataset, snapshots)
    return Inspection(counts, names, filled, notes, warnings)


def _count(dataset: Dataset) -> pd.DataFrame:
    def per_class(labels: np.ndarray) -> np.ndarray:
        return np.array([np.sum(labels == label) for label in (1, 0, UNLABELED)])

    dropped = {f"dropped: {reason}": per_class(rows) for reason, rows in dataset.dropped.items()}
    kept = per_class(dataset.labels)
    rows = {"read": kept + sum(dropped.values()), **dropped, "kept": kept}
    if len(cohorts := sorted(set(dataset.cohorts) - {""})) > 1:
        rows |= {f"cohort {c}": per_class(dataset.labels[dataset.cohorts == c]) for c in cohorts}
    columns = [f"positive ({dataset.classes[1]})", f"negative ({dataset.classes[0]})", "unlabeled"]
    if (dataset.labels == UNLABELED).all():
        columns[:2] = "positive", "negative"
    return pd.DataFrame.from_dict(rows, orient="index", columns=columns)


def _class_warnings(dataset: Dataset) -> list[str]:
    if (dataset.labels == UNLABELED).all():
        return ["There are no labels yet. A study needs dataset.label and dataset.positive."]
    warnings = []
    for cohort in sorted(set(dataset.cohorts) - {""}):
        n_negative, n_positive = np.bincount(dataset.labels[dataset.cohorts == cohort], minlength=2)
        if min(n_negative, n_positive) < FEWEST_PER_CLASS:
            warnings.append(
                f"Cohort '{cohort}' has {n_positive:,} positive and {n_negative:,} negative rows. "
                f"A class needs 2 to be split at all, and scores mean little below "
                f"{FEWEST_PER_CLASS}."
            )
    if dataset.dropped:
        gone = np.concatenate(list(dataset.dropped.values()))
        lost = np.array([np.sum(gone == label) for label in (0, 1)])
        shares = lost / (lost + np.array([np.sum(dataset.labels == label) for label in (0, 1)]))
        if shares.max() > max(2 * shares.min(), 0.05):
            advice = " dataset.missing=impute keeps the incomplete." * (
                "incomplete" in dataset.dropped
            )
            warnings.append(
                f"{shares[1]:.0%} of the positive and {shares[0]:.0%} of the negative rows were "
                f"dropped, so those that are left are not typical of their class.{advice}"
            )
    return warnings


def _snapshot_copies(values: np.ndarray) -> np.ndarray:
    """A number that equal rows share, unless they could well be equal by chance."""
    n_rows = len(values)
    frame = pd.DataFrame(values)
    # The chance that two independent students agree in every column.
    agreement = np.prod(
        [(frame[c].value_counts(normalize=True, dropna=False) ** 2).sum() for c in frame]
    )
    if agreement * n_rows * (n_rows - 1) / 2 > CHANCE_OF_COPY:
        return np.arange(n_rows)
    return pd.factorize(pd.util.hash_pandas_object(frame, index=False))[0]


def _copy_warnings(dataset: Dataset, copies: np.ndarray, *, among_labelled: bool) -> list[str]:
    labelled = dataset.labels != UNLABELED
    # With the labelled rows first, an unlabeled copy of a labelled row is paired with that row.
    order = np.argsort(~labelled, kind="stable")
    first = order[np.unique(copies[order], return_index=True)[1]][copies]
    repeats = first != np.arange(len(copies))
    kinds = {
        "Duplicates among the labelled rows: {}. On two sides of a split they raise the "
        "scores: remove them, or keep them together with dataset.group.": labelled & among_labelled,
        "Cohort members that are also in the pool under another id: {}.": (
            ~labelled & labelled[first]
        ),
        "Duplicates within the pool: {}.": ~labelled[first],
    }
    warnings = []
    for sentence, rows in kinds.items():
        found = np.flatnonzero(rows & repeats)
        if len(found):
            pairs = examples([f"{dataset.ids[first[at]]} = {dataset.ids[at]}" for at in found])
            warnings.append(sentence.format(f"{len(found):,} ({pairs})"))
    return warnings


def _column_warnings(snapshots: Snapshots, names: np.ndarray, filled: np.ndarray) -> list[str]:
    values, flat, shares = snapshots.values, names.ravel(), filled.ravel()
    constant = np.fmin.reduce(values, axis=0) == np.fmax.reduce(values, axis=0)
    is_group = np.array([bool(GROUP_NAME.fullmatch(name)) for name in flat])
    kinds = {
        "Constant, and so of no use": constant,
        "Empty for most students, so consider fewer steps or tasks": shares < 0.5,
        "Named like an id, but used as a value (see dataset.id and dataset.columns)": (
            np.array([bool(_ID_NAME.fullmatch(name)) for name in flat]) & ~is_group
        ),
        "Named like a group, but used as a value (see dataset.group)": is_group,
    }
    warnings = [
        f"{what}: {found.sum():,} of {len(flat):,} columns ({examples(list(flat[found]))})."
        for what, found in kinds.items()
        if found.any()
    ]
    stems = np.array([re.sub(r"\d+", "", name) for name in flat])
    by_step, by_feature = stems.reshape(names.shape), stems.reshape(names.shape[::-1]).T
    if (by_step != by_step[0]).any() and (by_feature == by_feature[0]).all():
        warnings.append(
            "The columns seem to run feature by feature, but are read step by step: step 1 is "
            f"{examples(list(names[0]))}. List them in dataset.columns with all of step 1 first."
        )
    return warnings
