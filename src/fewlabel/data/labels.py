"""Labels, cohorts and groups, from the data's own columns or from a second file."""

from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from fewlabel.data.cells import BLANKS, categories, label_key
from fewlabel.data.dataset import UNLABELED
from fewlabel.data.files import get_column, has_column, locate, read_frame
from fewlabel.data.options import Names, as_list
from fewlabel.data.remarks import MOST_EXAMPLES, Remarks, counted, examples
from fewlabel.errors import FewlabelError, suggest

DEFAULT_COHORT = "labelled"


@dataclass
class Labelling(Remarks):
    """The fields of a `Dataset` that come from labels."""

    labels: np.ndarray
    classes: tuple[str, ...]
    cohorts: np.ndarray
    groups: np.ndarray | None = None


@dataclass(frozen=True)
class _Source:
    """A file's rows, and for each the position in `ids` of its owner, or -1."""

    frame: pd.DataFrame
    owners: np.ndarray


def no_labels(n_rows: int) -> Labelling:
    """The labelling of a file that has none."""
    cohorts = np.full(n_rows, "", dtype=object)
    return Labelling(np.full(n_rows, UNLABELED), ("negative", "positive"), cohorts)


def read_labels(
    ids: np.ndarray,
    frame: pd.DataFrame | None,
    owners: np.ndarray | None = None,
    *,
    label: str | None,
    positive: Names | None,
    negative: Names | None = None,
    cohort: str | None = None,
    group: str | None = None,
    labels: str | Path | None = None,
    labels_id: str | None = None,
    id_column: str | None = None,
    encoding: str = "utf-8",
    noun: str = "student",
) -> Labelling:
    """Give each id its label, cohort and group.

    Parameters
    ----------
    ids : (n,) unique strings
    frame : the data's own rows, from `read_frame`
    owners : for each row of `frame` its position in `ids`, or -1. By default row i is `ids[i]`.
    label, cohort, group : columns, of the file `labels` if it has them and else of `frame`
    positive, negative : the label's values. Without `negative` every other value is negative;
        with it, the others are unlabeled.
    labels, labels_id : a second file and its column of ids. By default that is the column named
        like `id_column`, or else the first.
    noun : what a row is called in messages
    """
    result = no_labels(len(ids))
    sources = []
    if label is None:
        for key, value in {"labels": labels, "positive": positive, "cohort": cohort}.items():
            if value is not None:
                raise FewlabelError(f"dataset.{key} needs dataset.label, the column of labels.")
        return result
    if labels is not None:
        expect = [labels_id or id_column, label, cohort, group]
        second = read_frame(labels, encoding=encoding, expect=expect, key="dataset.labels")
        get_column(second, label, "dataset.label")
        id_cells = id_cells_of(second, labels_id, id_column)
        sources.append(_Source(second, _match_ids(id_cells, ids, result, noun)))
    if frame is not None:
        sources.append(_Source(frame, np.arange(len(frame)) if owners is None else owners))

    def per_id(column: str, key: str, keep: frozenset[str] = frozenset()) -> np.ndarray:
        source = next((s for s in sources if has_column(s.frame, column)), sources[0])
        cells = get_column(source.frame, column, f"dataset.{key}")
        return one_value_each(cells, source.owners, ids, BLANKS - keep, f"{key}s", noun)

    wanted = {"positive": as_list(positive), "negative": as_list(negative)}
    named = frozenset(label_key(value) for values in wanted.values() for value in values)
    where = f"column '{label}' of {sources[0].frame.attrs['path']}"
    _classify(per_id(label, "label", named), wanted, where, result)
    _assign_cohorts(None if cohort is None else per_id(cohort, "cohort"), result, noun)
    if group is not None:
        _assign_groups(per_id(group, "group"), result, noun)
    return result


def id_cells_of(frame: pd.DataFrame, labels_id: str | None, id_column: str | None) -> pd.Series:
    """The ids in a file of labels: `labels_id`, else the data's id column, else the first."""
    if labels_id is None and id_column is not None and has_column(frame, id_column):
        labels_id = id_column
    return get_column(frame, labels_id or frame.columns[0], "dataset.labels_id")


def _match_ids(cells: pd.Series, ids: np.ndarray, result: Labelling, noun: str) -> np.ndarray:
    typed = cells.to_numpy(dtype=object)
    owners = pd.Index(ids).get_indexer(typed)
    strays = [name or "(blank)" for name in typed[owners < 0]]
    if not strays:
        return owners

    def loosely(name: str) -> str:
        return label_key(name).lstrip("0")

    known = {loosely(name): name for name in ids}
    near = next((name for name in strays if loosely(name) in known), None)
    hint = f" Ids must be spelled alike: '{near}' is not '{known[loosely(near)]}'." if near else ""
    path = cells.attrs["path"]
    if len(strays) == len(typed):
        raise FewlabelError(
            f"No id in column '{cells.name}' of {path} ({examples(strays)}) is a {noun} of the "
            f"data ({examples(list(ids[: MOST_EXAMPLES + 1]))}).{hint} "
            "dataset.labels_id names the column of ids."
        )
    result.warn(
        f"{counted(len(strays), 'row')} of {Path(path).name} matched no {noun}: "
        f"{examples(strays)}.{hint}"
    )
    return owners


def one_value_each(
    cells: pd.Series,
    owners: np.ndarray,
    ids: np.ndarray,
    blanks: frozenset[str],
    what: str,
    noun: str,
) -> np.ndarray:
    """Each id's one value in a column, in the value's first spelling, or "" where it has none."""
    codes, spellings = categories(cells, blanks)
    given = np.flatnonzero((codes >= 0) & (owners >= 0))
    chosen = np.full(len(ids), -1, dtype=np.int32)
    chosen[owners[given]] = codes[given]
    clashes = given[chosen[owners[given]] != codes[given]]
    if len(clashes):
        owner = owners[clashes[0]]
        other = given[(owners[given] == owner) & (codes[given] == chosen[owner])][0]
        raise FewlabelError(
            f"{locate(cells, clashes[0])}: {noun} '{ids[owner]}' has two {what}, "
            f"'{cells.iloc[clashes[0]]}' here and '{cells.iloc[other]}' in row "
            f"{cells.index[other]}. Keep one."
        )
    return np.array([*spellings, ""], dtype=object)[chosen]


def _classify(
    values: np.ndarray, wanted: dict[str, list[str]], where: str, result: Labelling
) -> None:
    counts = Counter(values)
    n_blank = counts.pop("", 0)
    found = {label_key(value): value for value, _ in counts.most_common()}
    if not found:
        raise FewlabelError(f"There are no labels in {where} (dataset.label).")
    if not wanted["positive"]:
        raise FewlabelError(
            f"dataset.positive must say which value of {where} is the positive class. "
            + suggest("", found.values())
        )
    members: dict[str, list[str]] = {}
    for key, typed in wanted.items():
        members[key] = [found[k] for k in dict.fromkeys(map(label_key, typed)) if k in found]
        absent = [value for value in typed if label_key(value) not in found]
        if absent and not members[key]:
            raise FewlabelError(
                f"dataset.{key}: '{absent[0]}' is not in {where}, which leaves a single class. "
                + suggest(absent[0], found.values())
            )
        if absent:
            result.warn(f"dataset.{key} lists values that do not occur: {examples(absent)}.")
    if both := [value for value in members["positive"] if value in members["negative"]]:
        raise FewlabelError(f"'{both[0]}' is in both dataset.positive and dataset.negative.")
    rest = [v for v in found.values() if v not in members["positive"] + members["negative"]]
    if not wanted["negative"]:
        members["negative"], rest = rest, []
    if not members["negative"]:
        raise FewlabelError(
            f"There is a single class in {where}: every label is positive. Blank cells count as "
            "unlabeled, so give the known negatives a label of their own."
        )

    def tally(names: list[str]) -> str:
        listed = examples([f"{name}: {counts[name]:,}" for name in names])
        return f"({names[0] if len(names) == 1 else listed})"

    codes = dict.fromkeys(members["negative"], 0) | dict.fromkeys(members["positive"], 1)
    result.labels = np.array([codes.get(value, UNLABELED) for value in values])
    yes, no = " or ".join(members["positive"]), " or ".join(members["negative"])
    result.classes = (
        no if wanted["negative"] or len(members["negative"]) == 1 else f"not {yes}",
        yes,
    )
    n_other = sum(counts[value] for value in rest)
    other = f" {n_other:,} with other values {tally(rest)} are unlabeled too." if rest else ""
    result.notes.append(
        f"Labels: {np.sum(result.labels == 1):,} positive {tally(members['positive'])}, "
        f"{np.sum(result.labels == 0):,} negative {tally(members['negative'])}, "
        f"{n_blank:,} unlabeled.{other}"
    )


def _assign_cohorts(values: np.ndarray | None, result: Labelling, noun: str) -> None:
    labelled = result.labels != UNLABELED
    if values is None:
        result.cohorts[labelled] = DEFAULT_COHORT
        return
    outside = labelled & (values == "")
    if outside.sum() == labelled.sum():
        raise FewlabelError(f"The column dataset.cohort is blank for every labelled {noun}.")
    if outside.any():
        strays = counted(outside.sum(), f"labelled {noun}")
        result.warn(f"Took {strays} with no cohort as unlabeled.")
    result.labels[outside] = UNLABELED
    result.cohorts[labelled] = values[labelled]


def _assign_groups(values: np.ndarray, result: Labelling, noun: str) -> None:
    groups, _ = pd.factorize(values)
    alone = values == ""
    groups[alone] = len(values) + np.arange(alone.sum())
    result.groups = pd.factorize(groups)[0]
    labelled = result.labels != UNLABELED
    n_groups = len(set(groups[labelled]))
    result.notes.append(f"The labelled {noun}s are in {counted(n_groups, 'group')}.")
    if n_alone := np.sum(alone & labelled):
        strays = counted(n_alone, f"labelled {noun}")
        result.warn(f"For {strays} the group is blank: each is a group of its own.")
