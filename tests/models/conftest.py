import numpy as np
import pytest


@pytest.fixture
def cohort():
    """Makes X, y and stratified training masks."""

    def make(positives=20, negatives=30, columns=6, splits=6, share=0.8, seed=0):
        rng = np.random.default_rng(seed)
        y = rng.permutation(np.repeat([1, 0], [positives, negatives]))
        X = rng.normal(size=(len(y), columns)) + rng.normal(size=(len(y), 1))
        X[:, :2] += y[:, None]
        train = np.zeros((splits, len(y)), dtype=bool)
        for rows, fraction in zip(train, np.broadcast_to(share, splits), strict=True):
            for members in (np.flatnonzero(y), np.flatnonzero(1 - y)):
                rows[rng.permutation(members)[: max(1, round(fraction * len(members)))]] = True
        return X, y, train

    return make
