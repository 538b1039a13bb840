"""Splits, metrics, and the statistics that turn scores into answers."""

from fewlabel.evaluation.blocks import Method
from fewlabel.evaluation.claims import Verdict, judge_claims
from fewlabel.evaluation.classes import summarize_classes
from fewlabel.evaluation.comparisons import compare
from fewlabel.evaluation.finding import Finding, findings
from fewlabel.evaluation.operating import OperatingPoint, operating_points
from fewlabel.evaluation.published import published_beside_measured
from fewlabel.evaluation.results import Results, read_results
from fewlabel.evaluation.subgroups import summarize_subgroups
from fewlabel.evaluation.summary import summarize

__all__ = [
    "Finding",
    "Method",
    "OperatingPoint",
    "Results",
    "Verdict",
    "compare",
    "findings",
    "judge_claims",
    "operating_points",
    "published_beside_measured",
    "read_results",
    "summarize",
    "summarize_classes",
    "summarize_subgroups",
]
