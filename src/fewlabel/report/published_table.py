"""Measured values, each followed by the paper's."""

from typing import Any

import pandas as pd

from fewlabel.report.table import Entry, Table
from fewlabel.report.view import View
from fewlabel.report.wording import METRIC_NAMES, MISSING, interval, method_name, number

NOT_RUN = "not run"


def published_table(view: View, published: dict[str, Any], rows: pd.DataFrame) -> Table | None:
    """A table of a paper, with a column per metric, or per training size if it has those.

    Parameters
    ----------
    published : the experiment's published values, as in the manifest
    rows : those of `published_beside_measured` for this experiment and data set
    """
    if rows.empty:
        return None
    fractions = sorted({f for line in published["values"] for f in line.get("train_fractions", ())})
    several = rows["cohort"].nunique() > 1
    lines: dict[tuple[str, str], dict[str, dict[str, list[Entry]]]] = {}
    columns: dict[str, None] = {}
    for row in rows.itertuples():
        column = METRIC_NAMES[row.metric]
        if fractions:
            column = f"{min(fractions, key=lambda f: abs(f - row.train_fraction)):.0%}"
        ran = pd.notna(row.train_size)
        method = method_name(row.features, row.embedder, row.model) if ran else NOT_RUN
        methods = lines.setdefault((row.cohort if several else "", row.published_as), {})
        # A published value keeps the digits it was printed with.
        spread = f"± {number(row.published_sd, 4)}" if pd.notna(row.published_sd) else ""
        value = number(row.published, 4 if spread else 2) + "*" * bool(row.published_significant)
        columns[column] = None
        measured = Entry(number(row.measured), interval(row.low, row.high))
        methods.setdefault(method, {})[column] = [measured, Entry(value, spread, quoted=True)]

    body = []
    for (cohort, name), methods in lines.items():
        # A size that was not run still shows its published value, in the row of the others.
        unmeasured = methods.pop(NOT_RUN, {})
        for method, pairs in (methods or {NOT_RUN: {}}).items():
            labels = [*[cohort] * several, name, method]
            filled = [(unmeasured | pairs).get(column, [Entry(MISSING)] * 2) for column in columns]
            body.append([*map(Entry, labels), *(entry for pair in filled for entry in pair)])
    labels = [*["Cohort"] * several, "In the paper", "Here"]
    header = [*labels, *(text for column in columns for text in (column, "Published"))]
    what = f"{METRIC_NAMES[rows['metric'].iloc[0]]} by training share" if fractions else "Scores"
    title = f"{what}, measured and as published ({published['source']})"
    return Table("published", title, header, body, len(labels), _note(view, rows))


def _note(view: View, rows: pd.DataFrame) -> str:
    shown = view.summary[view.summary["train_size"].isin(rows["train_size"].dropna().tolist())]
    return (
        "Published values come from the paper's private data, and need not match."
        + " A star marks what the paper calls significant."
        * bool(rows["published_significant"].any())
        + " The paper's ± is a standard deviation." * bool(rows["published_sd"].notna().any())
        + f" Measured values are means with {view.confidence} intervals. "
        + view.protocol(view.summary if shown.empty else shown)
    )
