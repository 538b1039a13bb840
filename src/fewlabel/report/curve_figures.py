"""ROC, precision-recall and calibration curves: a panel per cohort and model."""

from collections.abc import Callable
from dataclasses import dataclass

import pandas as pd

from fewlabel.report.bands import Band, calibration_band, pr_band, roc_band
from fewlabel.report.canvas import FAINT, Canvas, Drawing
from fewlabel.report.panels import arrange
from fewlabel.report.view import View
from fewlabel.report.wording import level

MOST_CURVES, MOST_PANELS = 5, 4
TICKS = (0, 0.25, 0.5, 0.75, 1)
TICK_NAMES = ("0", "0.25", "0.5", "0.75", "1")


@dataclass(frozen=True)
class Kind:
    """What differs between the three kinds of curve."""

    title: str
    x: str
    y: str
    band: Callable[[pd.DataFrame, int, int, float], Band]
    explanation: str


KINDS = {
    "roc": Kind(
        "ROC curves",
        "False-positive rate",
        "Sensitivity",
        roc_band,
        "Higher is better. The diagonal is chance, and the dotted line marks {specificity} "
        "specificity. Bands are approximate {confidence} intervals for the rows tested.",
    ),
    "pr": Kind(
        "Precision-recall curves",
        "Recall",
        "Precision",
        pr_band,
        "Higher is better. The dashed line is the cohort's share of positives; on a small test "
        "set, chance lies above it. Bands are approximate {confidence} intervals for the rows "
        "tested.",
    ),
    "calibration": Kind(
        "Calibration",
        "Predicted probability",
        "Share of positives",
        calibration_band,
        "Probabilities on the diagonal can be taken at face value, at the cohort's prevalence. "
        "Bars are approximate {confidence} intervals; bins with less than one row are left out.",
    ),
}


def draw_curves(view: View, name: str) -> Drawing | None:
    """One kind of mean curve at the main training sizes, or None where none was recorded."""
    kind, main = KINDS[name], view.main
    keys = zip(main["cohort"], main["method"], strict=True)
    recorded = main.loc[[(name, *key) in view.main_curves for key in keys]]
    layout = arrange(view, recorded, MOST_CURVES, MOST_PANELS)
    if not layout.panels:
        return None
    specificity = view.results.manifest["report"]["specificity"]
    canvas = Canvas(
        len(layout.panels),
        layout.n_columns,
        view.protocol(layout.rows),
        layout.legend,
        markers=name == "calibration",
    )
    for index, (axes, panel) in enumerate(zip(canvas.axes, layout.panels, strict=True)):
        cohort = view.info["cohorts"][panel.cohort]
        share = cohort["n_positive"] / (cohort["n_positive"] + cohort["n_negative"])
        axes.set(xlim=(-0.02, 1.02), ylim=(-0.02, 1.02))
        axes.set_xticks(TICKS, TICK_NAMES)
        axes.set_yticks(TICKS, TICK_NAMES)
        axes.plot((0, 1), (share, share) if name == "pr" else (0, 1), "--", color=FAINT, lw=0.7)
        if name == "roc":
            axes.plot((1 - specificity,) * 2, (0, 1), ":", color=FAINT, lw=0.7)
        for series, method in dict(
            zip(panel.rows["series"], panel.rows["method"], strict=True)
        ).items():
            style = layout.legend[series]
            points = view.main_curves[name, panel.cohort, method]
            band = kind.band(points, *view.tested[panel.cohort, method], view.alpha)
            if name == "calibration":
                axes.vlines(band.x, band.low, band.high, color=style.colour, lw=0.7, alpha=0.35)
            else:
                axes.fill_between(band.x, band.low, band.high, color=style.colour, alpha=0.1, lw=0)
            marker = style.marker if name == "calibration" else ""
            axes.plot(band.x, band.y, color=style.colour, ls=style.dashes, marker=marker)
        canvas.label(index, panel.title, kind.x, kind.y)
    explanation = kind.explanation.format(
        specificity=level(specificity), confidence=view.confidence
    )
    return Drawing(name, kind.title, explanation + layout.omitted, canvas)
