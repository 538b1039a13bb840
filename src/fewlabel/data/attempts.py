"""From a log's rows to snapshots: which rows count, and which step of which task each one is."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from fewlabel.data.cells import categories, distinct, label_key, merge_spellings, natural_order
from fewlabel.data.dataset import Snapshots
from fewlabel.data.dates import parse_order
from fewlabel.data.files import get_column, locate
from fewlabel.data.limits import check_snapshot_size
from fewlabel.data.options import check_count
from fewlabel.data.remarks import Remarks, counted, examples
from fewlabel.data.values import CellRules, read_values
from fewlabel.errors import FewlabelError, suggest


@dataclass(frozen=True, kw_only=True)
class LogLayout(CellRules):
    """How to make snapshots of a log. `tasks` is empty until a study's log has been read."""

    student: str
    task: str | None
    tasks: list[str]
    task_separator: str | None
    order: str | None
    attempt: str | None
    item: str | None
    values: list[str]
    steps: int
    skip: int

    def __post_init__(self) -> None:
        super().__post_init__()
        check_count(self.steps, 1, "steps")
        check_count(self.skip, 0, "skip")
        if not self.values or len(set(self.values)) < len(self.values):
            raise FewlabelError("dataset.values must name one or more different columns.")
        if self.tasks and self.task is None:
            raise FewlabelError("dataset.tasks needs dataset.task, the column of tasks.")
        self.transforms_for(len(self.values))


def make_snapshots(
    frame: pd.DataFrame,
    owners: np.ndarray,
    keep: np.ndarray,
    layout: LogLayout,
    remarks: Remarks,
    *,
    is_study: bool,
) -> tuple[Snapshots, list[str]]:
    """Each student's first attempts at each task, and the tasks' names.

    Parameters
    ----------
    owners : (n_rows,) each row's student, numbered from 0
    keep : (n_rows,) the rows that passed the filters
    """
    n_students = int(owners.max()) + 1
    rows, tasks, task_names = _rows_by_task(frame, keep, layout, remarks, is_study)
    n_tasks, n_values = len(task_names) or 1, len(layout.values)
    check_snapshot_size(
        n_students,
        layout.steps * n_tasks * n_values,
        f"The log has {n_tasks:,} tasks: choose some with dataset.tasks, or lower dataset.steps.",
    )
    # A series is one student's attempts at one task. The limit above keeps its number in int32.
    series = owners[rows] * n_tasks + tasks
    if layout.attempt is not None:
        rows, series = _merge_attempts(frame, layout.attempt, rows, series, remarks)
    rows, series = _sort(frame, layout, rows, series, remarks)

    lengths = np.bincount(series)
    step = np.arange(len(rows)) - np.repeat(lengths.cumsum() - lengths, lengths) - layout.skip
    used = (step >= 0) & (step < layout.steps)
    skipped = f"{np.sum(step < 0):,} at the start (dataset.skip) and " if layout.skip else ""
    remarks.notes.append(
        f"Used {counted(used.sum(), 'attempt')}, and passed over {skipped}"
        f"{np.sum(step >= layout.steps):,} after step {layout.steps}."
    )
    in_file_order = np.argsort(rows[used], kind="stable")
    rows, series, step = (array[used][in_file_order] for array in (rows, series, step))
    cells = (series // n_tasks, step, series % n_tasks)

    shape = (n_students, layout.steps, n_tasks, n_values)
    values = np.full(shape, np.nan)
    columns = [get_column(frame, name, "dataset.values").iloc[rows] for name in layout.values]
    values[cells] = np.column_stack(read_values(columns, layout, remarks, is_study=is_study))
    items, item_names = None, []
    if layout.item is not None:
        codes, questions = categories(get_column(frame, layout.item, "dataset.item").iloc[rows])
        # Each column of values has its own statistics for a question, and so its own name for it.
        item_names = [f"{label_key(q)}: {value}" for q in questions for value in layout.values]
        asked = np.full(shape, -1, dtype=np.int32)
        asked[cells] = np.maximum(codes[:, None] * n_values + np.arange(n_values), -1)
        items = asked.reshape(n_students, -1)
    names = tuple(
        f"{prefix}{value}[{number}]"
        for number in range(1, layout.steps + 1)
        for prefix in [f"{task}: " for task in task_names] or [""]
        for value in layout.values
    )
    flat = values.reshape(n_students, -1)
    return Snapshots(flat, names, layout.steps, items, tuple(item_names)), task_names


def _rows_by_task(
    frame: pd.DataFrame, keep: np.ndarray, layout: LogLayout, remarks: Remarks, is_study: bool
) -> tuple[np.ndarray, np.ndarray, list[str]]:
    """Pairs of a row and a task, and the tasks' names. A row of two skills makes two pairs."""
    rows = np.flatnonzero(keep).astype(np.int32)
    if layout.task is None:
        return rows, np.zeros_like(rows), []
    cells = get_column(frame, layout.task, "dataset.task")
    codes, texts = distinct(cells)
    codes = codes[rows]
    mark = layout.task_separator
    parts = [text.split(mark) if mark else [text] for text in texts.to_pylist()]
    owner_of_part = np.repeat(np.arange(len(parts)), [len(listed) for listed in parts])
    found, spellings = merge_spellings([part.strip() for listed in parts for part in listed])
    occurs = np.bincount(codes, minlength=len(parts))[owner_of_part] > 0
    present = [spellings[code] for code in np.unique(found[occurs & (found >= 0)])]

    names = layout.tasks or sorted(present, key=natural_order)
    keys = set(map(label_key, present))
    absent = [name for name in names if label_key(name) not in keys]
    if not present or (absent and (is_study or absent == names)):
        what = f"the task '{absent[0]}' (dataset.tasks)" if absent else "any task (dataset.task)"
        hint = suggest(absent[0], present) if present else ""
        raise FewlabelError(
            f"Column '{cells.name}' of {cells.attrs['path']} has no row of {what}. {hint}"
        )
    position = {label_key(name): at for at, name in enumerate(names)}
    task_of_part = np.array([*(position.get(label_key(name), -1) for name in spellings), -1])[found]

    pairs = np.unique(np.column_stack([owner_of_part, task_of_part])[task_of_part >= 0], axis=0)
    n_pairs = np.bincount(pairs[:, 0], minlength=len(parts)).astype(np.int32)
    repeats = n_pairs[codes]
    if n_without := np.sum(repeats == 0):
        others = [name for name in present if label_key(name) not in position]
        which = f"no task or another task ({examples(others)})" if others else "no task"
        remarks.notes.append(f"Left out {counted(n_without, 'row')} with {which}.")
    if n_shared := np.sum(repeats > 1):
        remarks.notes.append(f"Counted {counted(n_shared, 'row')} for each of several tasks.")
    # Each row takes the run of `pairs` that belongs to its cell's text.
    offsets = n_pairs.cumsum(dtype=np.int32)[codes] - repeats.cumsum(dtype=np.int32)
    chosen = np.repeat(offsets, repeats) + np.arange(repeats.sum(), dtype=np.int32)
    return np.repeat(rows, repeats), pairs[:, 1].astype(np.int32)[chosen], names


def _merge_attempts(
    frame: pd.DataFrame, column: str, rows: np.ndarray, series: np.ndarray, remarks: Remarks
) -> tuple[np.ndarray, np.ndarray]:
    cells = get_column(frame, column, "dataset.attempt")
    codes, texts = distinct(cells)
    first = np.zeros(len(rows), dtype=bool)
    first[np.unique(series.astype(np.int64) * len(texts) + codes[rows], return_index=True)[1]] = (
        True
    )
    first |= (cells == "").to_numpy(dtype=bool)[rows]
    if not first.all():
        remarks.notes.append(
            f"Left out {counted(np.sum(~first), 'row')} repeating an attempt's '{cells.name}'."
        )
    return rows[first], series[first]


def _sort(
    frame: pd.DataFrame, layout: LogLayout, rows: np.ndarray, series: np.ndarray, remarks: Remarks
) -> tuple[np.ndarray, np.ndarray]:
    """Rows by series, then by the order column, then as in the file."""
    if layout.order is None:
        ranking = np.argsort(series, kind="stable")
        return rows[ranking], series[ranking]
    cells = get_column(frame, layout.order, "dataset.order")
    # Only rows that count are parsed, so that a filter can remove those with an unreadable order.
    wanted = np.zeros(len(frame), dtype=bool)
    wanted[rows] = True
    order = np.full(len(frame), np.nan)
    order[wanted] = parse_order(
        cells if wanted.all() else cells[wanted], layout.decimal, layout.dates, only_order=True
    )
    order = order[rows]
    blank = np.isnan(order)
    if blank.any():
        remarks.warn(
            f"Left out {counted(blank.sum(), 'row')} with no order "
            f"(the first: {locate(cells, rows[blank.argmax()])})."
        )
    ranking = np.lexsort((order, series))
    ranking = ranking[~blank[ranking]]
    rows, series, order = rows[ranking], series[ranking], order[ranking]
    tied = (series[1:] == series[:-1]) & (order[1:] == order[:-1])
    if tied.any():
        remarks.warn(
            f"The order repeats within a student's task in {counted(tied.sum(), 'row')} "
            f"(the first: {locate(cells, rows[1:][tied].min())}). Ties are taken in file order. "
            "If the order restarts, as in a later test, keep one part with dataset.where."
        )
    return rows, series
