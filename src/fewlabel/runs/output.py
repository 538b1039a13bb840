"""The output folder: one writer at a time, whole results only, and no other results lost."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import pandas as pd
from filelock import FileLock, Timeout

from fewlabel.errors import FewlabelError
from fewlabel.evaluation.results import METHOD, TABLES, Results, read_manifest, write_results
from fewlabel.report import Report, write_report
from fewlabel.report.folder import ReportFolder
from fewlabel.runs.cache import digest
from fewlabel.runs.cells import Config
from fewlabel.runs.progress import say

STAGING = ".partial"
MANIFEST = "manifest.json"
OWN_FILES = [
    *(f"{table}.parquet" for table in (*TABLES, "splits")),
    *("summary.csv", "comparisons.csv", "rows.csv", "report.html", MANIFEST),
]


@contextmanager
def hold(folder: Path) -> Iterator[None]:
    """Be the folder's only writer. The system frees the lock however a process ends."""
    folder.mkdir(parents=True, exist_ok=True)
    lock = FileLock(folder / ".lock")
    try:
        lock.acquire(blocking=False)
    except Timeout:
        say(f"Waiting for another command that is writing to {folder}.")
        lock.acquire()
    try:
        yield
    finally:
        lock.release()


def refuse_to_lose_results(folder: Path, manifest: Config, advice: str) -> None:
    """Allow only a study that repeats or extends what the folder holds."""
    found = [name for name in OWN_FILES if (folder / name).exists()]
    if not found:
        return
    try:
        # The manifest moves in last, so after a kill it may still be among the staged files.
        staged = MANIFEST not in found and (folder / STAGING / MANIFEST).exists()
        earlier = read_manifest(folder / STAGING if staged else folder)
    except FewlabelError:
        raise FewlabelError(
            f"{folder} holds a {found[0]} that is not part of results that this release can "
            f"read. {advice}"
        ) from None
    cells = list(_finished_cells(manifest))
    for identity, old in _finished_cells(earlier):
        if not any(identity == other and _covers(new, old) for other, new in cells):
            name = " / ".join(old[group] for group in ("dataset", *METHOD))
            raise FewlabelError(
                f"{folder} holds other results ({name}), from other data or settings or with more "
                f"splits:\n  {earlier['command']}\n{advice}"
            )


def publish(results: Results, folder: Path, splits: pd.DataFrame | None = None) -> Report:
    """Write everything aside, then move it in, so that a full disk leaves the folder as it was."""
    staging = folder / STAGING
    shutil.rmtree(staging, ignore_errors=True)
    try:
        write_results(results, staging)
        if splits is not None:
            splits.to_parquet(staging / "splits.parquet", index=False)
        report = write_report(results, staging)
    except BaseException:
        shutil.rmtree(staging, ignore_errors=True)
        raise

    def final(path: Path) -> Path:
        return folder / path.relative_to(staging)

    ReportFolder(folder).remove_stale()
    files = [path for path in staging.rglob("*") if path.is_file()]
    for path in sorted(files, key=lambda path: path.name == MANIFEST):
        final(path).parent.mkdir(exist_ok=True)
        path.replace(final(path))
    shutil.rmtree(staging)
    return replace(
        report,
        figures=[final(path) for path in report.figures],
        figures_by_dataset={
            dataset: [final(path) for path in paths]
            for dataset, paths in report.figures_by_dataset.items()
        },
    )


def _finished_cells(manifest: Config) -> Iterator[tuple[str, Config]]:
    """Each finished cell, with a hash of all that defines it except how much of it was run."""
    for cell in manifest["cells"]:
        if cell["status"] == "finished":
            config, dataset = cell["config"], manifest["datasets"][cell["dataset"]]
            method = [{**config[group], "max_splits": None} for group in METHOD]
            sample = dataset["digest"], dataset["cohorts"], config["protocol"]["held_out"]
            yield digest(method, sample, config["seed"], config["threads"]), cell


def _covers(new: Config, old: Config) -> bool:
    def counts(cell: Config) -> tuple[int, int]:
        protocol, most = cell["config"]["protocol"], cell["config"]["model"].get("max_splits")
        return protocol["repeats"], min(protocol["splits"], most or protocol["splits"])

    return all(a >= b for a, b in zip(counts(new), counts(old), strict=True)) and all(
        set(sizes) <= set(new["train_sizes"].get(cohort, ()))
        for cohort, sizes in old["train_sizes"].items()
    )
