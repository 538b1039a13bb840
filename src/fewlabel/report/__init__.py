"""Tables, figures and the HTML page of a study."""

from fewlabel.report.merge import merge_results
from fewlabel.report.page import Report, write_report

__all__ = ["Report", "merge_results", "write_report"]
