"""The tables that look at all data sets: their sizes, and their leading methods."""

from typing import Any

from fewlabel.evaluation.findings import Finding
from fewlabel.report.table import Entry, Table
from fewlabel.report.view import View
from fewlabel.report.wording import METRIC_NAMES, MISSING, interval, method_name, number, percent


def data_table(manifest: dict[str, Any]) -> Table:
    """A row per data set and cohort."""
    body = []
    for label, info in manifest["datasets"].items():
        name = Entry(label, "(simulated)" if info["simulated"] else "")
        whole = [Entry(f"{info[key]:,}") for key in ("n_rows", "n_labelled", "pool_size")]
        for cohort, counts in info["cohorts"].items():
            positives, negatives = counts["n_positive"], counts["n_negative"]
            body.append(
                [
                    name,
                    Entry(cohort, "(drawn)" if counts["drawn"] else ""),
                    *whole,
                    Entry(f"{positives:,}"),
                    Entry(f"{negatives:,}"),
                    Entry(percent(positives / max(positives + negatives, 1))),
                ]
            )
        if not info["cohorts"]:
            body.append([name, Entry(MISSING), *whole, *[Entry(MISSING)] * 3])
    header = [
        "Data set",
        "Cohort",
        "Rows",
        "Labelled",
        "Pool",
        "Positives",
        "Negatives",
        "Prevalence",
    ]
    note = "Models are scored on a cohort. Features and embedders learn from the unlabeled pool."
    if any(c["drawn"] for info in manifest["datasets"].values() for c in info["cohorts"].values()):
        note += " A drawn cohort is sampled anew from the labelled rows in each repeat."
    return Table("data", "Sizes and prevalence", header, body, 2, note)


def data_remarks(info: dict[str, Any]) -> list[str]:
    """Sentences on what a data set's classes and pool are, and on what was dropped."""
    negative, positive = info["classes"]
    remarks = [f"The positive class is “{positive}”, and the negative “{negative}”."]
    if info["prevalence"] is not None:
        remarks.append(f"In the population, {percent(info['prevalence'])} are positive.")
    if info["pool"] == "all":
        remarks.append("The pool holds every row, the cohorts' included, with labels hidden.")
    else:
        remarks.append("The pool holds no row of a cohort.")
    if info["grouped"]:
        remarks.append("Rows of one group stay on one side of every split.")
    return [*remarks, *info["notes"]]


def leaders_table(views: dict[str, View], found: list[Finding], statuses: list[str]) -> Table:
    """The leader of every data set and cohort, for reports that have many."""
    body = []
    for finding, status in zip(found, statuses, strict=True):
        view = views[finding.dataset]
        body.append(
            [
                Entry(finding.dataset + view.in_cohort(finding.cohort), view.caveat().strip()),
                Entry(method_name(*finding.best), f"of {finding.n_methods}"),
                Entry(status),
                Entry(METRIC_NAMES[finding.metric]),
                Entry(number(finding.mean), interval(finding.low, finding.high)),
                Entry(number(finding.corrected)),
                Entry(f"{finding.train_size:,}"),
                Entry(f"{finding.n_splits:,}"),
            ]
        )
    header = ["Data", "First", "Verdict", "Metric", "Score", "Corrected", "Trained on", "Splits"]
    note = (
        f"Means over splits with {view.confidence} intervals. The corrected score allows for "
        "picking the best of several methods. Differences between rows are not tested."
    )
    return Table("leaders", "The first method on each data set", header, body, 4, note)
