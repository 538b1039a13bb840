"""Cross-validation folds inside many training splits at once."""

from dataclasses import dataclass

import numpy as np

MOST_FOLDS = 5


@dataclass(frozen=True)
class InnerFolds:
    """P folds that belong to S splits.

    Attributes
    ----------
    split : (P,) the split that each fold belongs to, ascending
    train, held_out : (P, n) bool, which together make up that split's training rows
    """

    split: np.ndarray
    train: np.ndarray
    held_out: np.ndarray


def inner_folds(y: np.ndarray, train: np.ndarray) -> InnerFolds:
    """The folds that an unshuffled `StratifiedKFold` makes of each split's training rows.

    A split gets five folds, or as many as its smaller class has rows. With a single row in a
    class it gets none. Shapes: y (n,) in {0, 1}, train (S, n) bool.
    """
    # StratifiedKFold lines the rows up class by class, starting with the first row's class, and
    # deals that line out to the folds to learn how many rows of a class each fold gets.
    leading = train & (y == y[train.argmax(axis=1), None])
    classes = (leading, train & ~leading)
    sizes = [members.sum(axis=1, keepdims=True) for members in classes]
    n_folds = np.minimum(np.minimum(*sizes), MOST_FOLDS)
    number = np.arange(MOST_FOLDS)

    def dealt(length: np.ndarray) -> np.ndarray:
        return (number < n_folds) * ((length - number + n_folds - 1) // np.maximum(n_folds, 1))

    quotas = (dealt(sizes[0]), dealt(sizes[0] + sizes[1]) - dealt(sizes[0]))
    fold_of = np.zeros(train.shape, dtype=np.int8)
    for members, quota in zip(classes, quotas, strict=True):
        place = np.cumsum(members, axis=1) * members
        for fold_end in np.cumsum(quota, axis=1).T:
            fold_of += place > fold_end[:, None]

    split, fold = np.nonzero((number < n_folds) & (n_folds > 1))
    held_out = train[split] & (fold_of[split] == fold[:, None])
    return InnerFolds(split, train[split] & ~held_out, held_out)
