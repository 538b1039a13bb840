"""The uncertainty of a mean over splits that share their rows.

The mean of a cell estimates how a method does on new rows after training on that many labels.
More splits only remove the noise of splitting: the cohort stays one sample. Its part of the
variance is estimated here from the spread between splits. docs/statistics.md derives the rule and
lists its measured error rates.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import stdtr, stdtrit

# Chosen by simulation. It about doubles Nadeau and Bengio's variance at 80% training.
TRAINING_WEIGHT = 1.5
# A handful of drawn cohorts says little about the spread between draws, so the spread that the
# splits predict is counted as this many further draws.
PRIOR_DRAWS = 4
# Sums of squares cancel to about this where two methods score alike in every split.
ROUNDING = 1e-14
RARE_SHARE = 0.2

_INVERSE_DF = np.linspace(1e-6, 1, 64)
_CRITICAL = stdtrit(1 / _INVERSE_DF, 0.975)


def is_rare(n_positive: int, n_negative: int) -> bool:
    return min(n_positive, n_negative) <= RARE_SHARE * (n_positive + n_negative)


@dataclass(frozen=True)
class Design:
    """How the splits of one cohort at one training size came about.

    Attributes
    ----------
    n_positive, n_negative : the cohort's class counts. Of more than two classes, the smallest
        stands for the positives, and all the others for the negatives.
    train_fraction : the share of the cohort that trains
    source : (positives, negatives) from which each repeat drew its own cohort, if it did
    n_groups : the number of groups that splits keep together, if they do
    """

    n_positive: int
    n_negative: int
    train_fraction: float
    source: tuple[int, int] | None = None
    n_groups: int | None = None

    @property
    def n_rows(self) -> int:
        return self.n_positive + self.n_negative

    @property
    def source_share(self) -> float:
        """The share of the source that one cohort uses up, in whatever is scarcest."""
        if self.source is None:
            return 1.0
        shares = [self.n_positive / self.source[0], self.n_negative / self.source[1]]
        if self.n_groups:
            shares.append(self.n_rows / self.n_groups)
        return min(1.0, max(shares))

    @property
    def group_size(self) -> float:
        return max(1.0, self.n_rows / self.n_groups) if self.n_groups else 1.0

    @property
    def max_df(self) -> int:
        """No number of splits tells more than the smaller class, or the groups, can."""
        units = min(self.source or (self.n_positive, self.n_negative))
        return max(1, min(units, self.n_groups or units) - 1)


@dataclass(frozen=True)
class Moments:
    """Count, sum and sum of squares over each repeat's splits. The last axis is the repeat."""

    count: np.ndarray
    total: np.ndarray
    squares: np.ndarray

    @classmethod
    def of(cls, values: np.ndarray) -> "Moments":
        """From (..., repeats, splits) values, with NaN where a split was not run."""
        present = ~np.isnan(values)
        filled = np.where(present, values, 0.0)
        return cls(present.sum(-1), filled.sum(-1), np.einsum("...s,...s->...", filled, filled))


@dataclass(frozen=True)
class Estimate:
    """Means with their uncertainty. All fields have one shape; one split leaves `se` NaN.

    Attributes
    ----------
    mean : the mean over repeats of each repeat's mean over splits
    sd, n : the standard deviation and the number of the single splits
    se, df : the mean's standard error, and the degrees of freedom of Student's t
    """

    mean: np.ndarray
    sd: np.ndarray
    n: np.ndarray
    se: np.ndarray
    df: np.ndarray


def estimate(
    moments: Moments, design: Design, row_variance: np.ndarray, timing: np.ndarray | bool = False
) -> Estimate:
    """The mean of scores, or of paired differences, and how sure it is.

    Parameters
    ----------
    moments : (..., repeats)
    row_variance : (...)
        How much the value would vary between test sets as large as the cohort.
    timing : (...) bool
        Marks training times, which do not depend on who is in the cohort.
    """
    mean, sd, n, variance, df = _two_estimates(moments, design, row_variance, timing)
    return Estimate(mean, sd, n, *_narrower(variance, df))


def estimate_over_sizes(
    sizes: Sequence[tuple[Moments, Design, np.ndarray]], timing: bool = False
) -> Estimate:
    """The mean over the training sizes of one cohort, each given as `estimate` takes it.

    All sizes use the same rows, so averaging them does not shrink the variance. With one split
    per repeat it does measure that variance better.
    """
    parts = [_two_estimates(*size, timing) for size in sizes]
    mean, sd, n, variance, df = (np.array(field) for field in zip(*parts, strict=True))
    if all(moments.count.max() == 1 and design.source is None for moments, design, _ in sizes):
        pooled_df = _satterthwaite(*zip(variance, df, strict=True))
        if not timing:
            pooled_df = np.minimum(pooled_df, sizes[0][1].max_df)
    else:
        pooled_df = df.min(0)
    return Estimate(mean.mean(), sd.mean(), n.sum(), *_narrower(variance.mean(0), pooled_df))


def _two_estimates(
    moments: Moments, design: Design, row_variance: np.ndarray, timing: np.ndarray | bool
) -> tuple[np.ndarray, ...]:
    """Mean, sd and n (...), then variance and df (2, ...) by the two rules for the test rows."""
    count, total, squares = moments.count, moments.total, moments.squares
    repeats, n = (count > 0).sum(-1), count.sum(-1)
    with np.errstate(divide="ignore", invalid="ignore"):
        means = total / np.maximum(count, 1)
        mean = means.sum(-1) / repeats
        between = ((means - mean[..., None]) ** 2 * (count > 0)).sum(-1) / (repeats - 1)
        within = _above_rounding(squares - total * means, squares).sum(-1) / (n - repeats)
        all_squares = squares.sum(-1)
        sd = np.sqrt(_above_rounding(all_squares - total.sum(-1) ** 2 / n, all_squares) / (n - 1))

        # With one split per repeat, the repeats are the splits.
        nested = n > repeats
        spread = np.where(nested, within, between)
        spread_df = np.where(nested, n - repeats, repeats - 1)
        # Scores move in steps of one test row, so a few splits can agree exactly by luck.
        step = 1 / (design.n_rows * (1 - design.train_fraction))
        spread = np.maximum(spread, np.where(timing, 0, step**2 / 4 / spread_df))
        splitting = spread * repeats / n

        # Rows matter as test cases and as training cases. The first rule takes their part as test
        # cases from Nadeau and Bengio. That grows without bound as training sets shrink, so the
        # second takes it from the metric's own sampling variance.
        fraction = design.train_fraction
        from_cohort = np.where(timing, 0.0, 1.0)
        as_test = (1 - fraction) / fraction * spread
        as_training = TRAINING_WEIGHT * fraction * (1 - fraction) * spread
        measured = np.stack([as_test + as_training, as_training]) * from_cohort
        known = np.stack([np.zeros_like(spread), np.where(timing, 0.0, row_variance)])

        share = design.source_share
        if design.source is None:
            # What the splits do not explain of the spread between repeats is the embedder's.
            refitting = np.where(repeats > 1, np.maximum(between - splitting, 0), 0) / repeats
            parts = [(measured + splitting / repeats, spread_df), (refitting, repeats - 1)]
        else:
            prior = np.where(nested, PRIOR_DRAWS * from_cohort, 0)
            prior = np.where(repeats > 1, np.minimum(prior, spread_df), spread_df)
            predicted = (1 - share) * (measured + known) + splitting
            observed = np.where(repeats > 1, between, 0) * (repeats - 1)
            draws_df = prior + repeats - 1
            drawing = (prior * predicted + observed) / draws_df / repeats
            parts = [(share * measured, spread_df), (drawing, draws_df)]
        parts.append((share * known, np.asarray(design.max_df)))
        variance = np.asarray(sum(part for part, _ in parts))
        df = np.minimum(_satterthwaite(*parts), np.where(timing, n - 1, design.max_df))
    # Splits that were fitted together share one time, which is then a single measurement.
    measurable = (n > 1) & (variance[0] > 0)
    return mean, sd, n, np.where(measurable, variance, np.nan), np.maximum(df, 1)


def _above_rounding(deviations: np.ndarray, squares: np.ndarray) -> np.ndarray:
    return np.where(deviations > ROUNDING * np.maximum(squares, 1e-2), deviations, 0.0)


def _satterthwaite(*parts: tuple[np.ndarray, np.ndarray]) -> np.ndarray:
    """The degrees of freedom of a sum of independent variance estimates, given with theirs."""
    total = sum(variance for variance, _ in parts)
    error = sum(variance**2 / np.maximum(df, 1) for variance, df in parts)
    return np.where(error > 0, total**2 / np.where(error > 0, error, 1), np.inf)


def _narrower(variance: np.ndarray, df: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Standard error and df of whichever of two (2, ...) estimates gives the shorter interval."""
    se = np.sqrt(variance)
    width = se * np.interp(1 / df, _INVERSE_DF, _CRITICAL)
    second = width[1] < width[0]
    return np.where(second, se[1], se[0]), np.where(second, df[1], df[0])


def critical_value(df: np.ndarray, alpha: float | np.ndarray) -> np.ndarray:
    """Student's t for a two-sided interval of level 1 - alpha."""
    return np.asarray(stdtrit(df, 1 - alpha / 2))


def p_value(difference: np.ndarray, se: np.ndarray, df: np.ndarray) -> np.ndarray:
    """Two-sided. Methods that score alike in every split get 1, and a single split NaN."""
    with np.errstate(divide="ignore", invalid="ignore"):
        t = np.where((np.abs(difference) < 1e-12) & (se >= 0), 0.0, np.abs(difference) / se)
    return np.asarray(2 * stdtr(df, -t))


def holm(p: np.ndarray) -> np.ndarray:
    """Holm's adjusted p-values, each row of the last axis being a family. NaN is no test."""
    order = np.argsort(p, axis=-1)
    remaining = (~np.isnan(p)).sum(-1, keepdims=True) - np.arange(p.shape[-1])
    steps = np.maximum.accumulate(np.take_along_axis(p, order, -1) * remaining, axis=-1)
    adjusted = np.empty_like(steps)
    np.put_along_axis(adjusted, order, np.minimum(steps, 1), -1)
    return adjusted
