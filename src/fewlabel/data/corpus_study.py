"""From labelled texts to a study: whose labels are used, and which texts stay together."""

import hashlib
import re
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from fewlabel.data.dataset import UNLABELED, Dataset
from fewlabel.data.headers import fold
from fewlabel.data.labels import Labelling
from fewlabel.data.options import check_prevalence
from fewlabel.data.remarks import examples
from fewlabel.errors import FewlabelError
from fewlabel.seeds import derive_seed

BALANCED = "balanced"
SMALLEST_SAMPLE = 4
OPENING_CHARACTERS = 100

_SPACE_AND_PUNCTUATION = re.compile(r"[\s\0.,;:!?'\"()\[\]‘’“”–—…。、《》「」-]+")


def check_sampling(sample: int | str | None, prevalence: float | None) -> None:
    """Refuse settings that cannot work, before any file is read."""
    check_prevalence(prevalence)
    if sample not in (None, BALANCED) and not (
        isinstance(sample, int) and sample >= SMALLEST_SAMPLE
    ):
        raise FewlabelError(
            f"dataset.sample={sample} must be a number of texts, {SMALLEST_SAMPLE} or more, or "
            f"'{BALANCED}' for all of the rarer class and as many of the other."
        )


def corpus_dataset(
    name: str,
    texts: np.ndarray,
    ids: np.ndarray,
    labelling: Labelling,
    *,
    sample: int | str | None,
    seed: int,
    prevalence: float | None,
    reader: dict[str, Any],
    simulated: bool = False,
) -> Dataset:
    """Drop the empty texts, choose whose labels are used, and group the duplicates."""
    empty = texts == ""
    if empty[labelling.labels != UNLABELED].all():
        raise FewlabelError(f"Every labelled text of {name} is empty. Check dataset.text.")
    dropped = {"empty text": labelling.labels[empty]} if empty.any() else {}
    if empty.any():
        labelling.warn(
            f"Empty texts, left out: {empty.sum():,} ({examples(list(ids[empty]))}), "
            f"{np.sum(labelling.labels[empty] != UNLABELED):,} of them labelled."
        )
        texts, ids = texts[~empty], ids[~empty]
        labelling.labels, labelling.cohorts = labelling.labels[~empty], labelling.cohorts[~empty]
        if labelling.groups is not None:
            labelling.groups = labelling.groups[~empty]
    known = labelling.labels[labelling.labels != UNLABELED]
    if known.min() == known.max():
        raise FewlabelError(
            f"Every text of the class '{labelling.classes[1 - known[0]]}' is empty, which leaves "
            "a single class."
        )
    if sample is not None:
        _keep_sample(labelling, sample, seed)
    _group_duplicates(texts, ids, labelling)
    return Dataset(
        name=name,
        inputs=texts,
        ids=ids,
        labels=labelling.labels,
        classes=labelling.classes,
        cohorts=labelling.cohorts,
        groups=labelling.groups,
        prevalence=prevalence or float(known.mean()),
        simulated=simulated,
        notes=tuple(labelling.notes),
        reader=reader,
        warnings=tuple(labelling.warnings),
        dropped=dropped,
    )


def _keep_sample(labelling: Labelling, sample: int | str, seed: int) -> None:
    """Hide the labels outside a sample that is as balanced as the corpus allows."""
    negatives, positives = (np.flatnonzero(labelling.labels == label) for label in (0, 1))
    available = len(negatives) + len(positives)
    size = sample if isinstance(sample, int) else 2 * min(len(negatives), len(positives))
    if size >= available:
        if size > available:
            labelling.warn(f"dataset.sample={sample} is more than the {available:,} labels.")
        return
    n_positive = min(len(positives), max(size // 2, size - len(negatives)))
    rng = np.random.default_rng(derive_seed(seed, "sample"))
    for rows, kept in ((positives, n_positive), (negatives, size - n_positive)):
        hidden = rng.permutation(rows)[kept:]
        labelling.labels[hidden], labelling.cohorts[hidden] = UNLABELED, ""
    labelling.notes.append(
        f"The study uses a sample of {size:,} labels ({n_positive:,} positive, "
        f"{size - n_positive:,} negative). The other {available - size:,} labelled texts count "
        "as unlabeled."
    )


def _fingerprints(texts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Numbers that equal texts share, and numbers that texts with equal openings share."""
    whole, openings = [], []
    for text in texts:
        bare = _SPACE_AND_PUNCTUATION.sub("", fold(text))
        whole.append(hashlib.sha256(bare.encode(errors="surrogatepass")).digest())
        openings.append(bare[:OPENING_CHARACTERS].encode(errors="surrogatepass"))
    return pd.factorize(np.array(whole, object))[0], pd.factorize(np.array(openings, object))[0]


def _group_duplicates(texts: np.ndarray, ids: np.ndarray, labelling: Labelling) -> None:
    """Give the labelled copies of a text one group, joined with the user's own groups."""
    rows = np.flatnonzero(labelling.labels != UNLABELED)
    copies, openings = _fingerprints(texts[rows])
    if n_alike := copies.max() - openings.max():
        labelling.warn(
            f"Labelled texts that share their first {OPENING_CHARACTERS} characters with an "
            f"earlier one and differ later: {n_alike:,}. If they are versions of one text, scores "
            "will be too high unless dataset.group keeps them together."
        )
    first_copy = rows[np.unique(copies, return_index=True)[1]][copies]
    repeats = first_copy != rows
    if not repeats.any():
        return

    def pairs(chosen: np.ndarray) -> str:
        named = zip(ids[first_copy[chosen]], ids[rows[chosen]], strict=True)
        return examples([f"{first} = {later}" for first, later in named])

    labelling.warn(
        f"Duplicates among the labelled texts: {repeats.sum():,} ({pairs(repeats)}). "
        "Copies stay on one side of every split."
    )
    if (clashes := labelling.labels[first_copy] != labelling.labels[rows]).any():
        labelling.warn(
            f"Duplicates whose class differs from their first copy's: {clashes.sum():,} "
            f"({pairs(clashes)})."
        )
    given = labelling.groups
    groups = np.arange(len(texts)) if given is None else given
    links = sparse.coo_array(
        (np.ones(len(rows)), (groups[first_copy], groups[rows])), shape=(groups.max() + 1,) * 2
    )
    labelling.groups = pd.factorize(connected_components(links, directed=False)[1][groups])[0]
    if given is not None:
        before, after = len(set(given[rows])), len(set(labelling.groups[rows]))
        if after < before:
            labelling.warn(
                f"Duplicates join the {before:,} groups of dataset.group into {after:,}."
            )
