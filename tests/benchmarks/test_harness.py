import runpy
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

harness = SimpleNamespace(
    **runpy.run_path(Path(__file__).parents[2] / "experiments" / "benchmarks" / "harness.py")
)


def test_a_wrong_answer_and_a_missed_target_each_fail_their_row():
    peers = {"right": lambda: 1.0, "wrong": lambda: 2.0, "unbeatable": lambda: 1.0}
    case = harness.Case(
        "One",
        lambda: harness.Sides(lambda: 1.0, peers),
        targets={"unbeatable": np.inf},
        agree=harness.close(0.1),
    )
    rows = harness.run_case(case)
    assert [(row.same_answer, row.failed) for row in rows] == [
        ("yes", False),
        ("NO", True),
        ("yes", True),
    ]
    assert "| One | wrong |" in harness.table(rows)


def test_a_skipped_case_gives_its_reason():
    def prepare():
        raise harness.Skip("no GPU")

    [row] = harness.run_case(harness.Case("Stacked", prepare))
    assert (row.peer, row.failed) == ("skipped: no GPU", False)


def test_a_command_gets_the_cases_threads_and_its_failure_is_raised():
    show = [sys.executable, "-c", "import os; print(os.environ['OMP_NUM_THREADS'])"]
    assert harness.measure(harness.Command(show), 3, "cpu").answer.strip() == "3"
    with pytest.raises(RuntimeError, match="exited with 4"):
        harness.measure(harness.Command([sys.executable, "-c", "exit(4)"]), 1, "wall")


def test_memory_counts_what_a_function_holds():
    assert harness.measure(lambda: np.ones(2**24), 1, "cpu").peak_bytes > 2**26


def test_answers_of_another_shape_or_nan_do_not_agree():
    agree = harness.close(0.1)
    assert agree({"a": (1, [2, 3])}, {"a": (1.05, [2, 3])})
    assert not agree([1, 1], 1)
    assert not agree(np.nan, np.nan)
