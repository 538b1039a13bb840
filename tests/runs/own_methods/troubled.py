"""Estimators that stall, raise or die on request."""

import os
import signal
import time
from contextlib import suppress
from pathlib import Path

from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.naive_bayes import GaussianNB


def stall(point):
    """Count this call in `calls-POINT`, and hang at the count that `stall-POINT` holds."""
    calls, request = Path(f"calls-{point}"), Path(f"stall-{point}")
    with calls.open("a") as file:
        file.write(".")
    with suppress(FileNotFoundError):
        if calls.stat().st_size >= int(request.read_text()):
            # Only one process can take the request.
            request.replace("taken")
            Path("taken").write_text(str(os.getpid()))
            Path("taken").replace("stalled")
            time.sleep(120)


class StallingEmbedder(TransformerMixin, BaseEstimator):
    def fit(self, X, y=None, checkpoint=None):
        Path("resumed").write_text(str(checkpoint.exists()))
        checkpoint.touch()
        stall("embedder")
        self.mean_ = X.mean(axis=0)
        return self

    def transform(self, X):
        return X - self.mean_


class TroubledModel(GaussianNB):
    def __init__(self, trouble=None):
        super().__init__()
        self.trouble = trouble

    def fit(self, X, y):
        if self.trouble == "raise" and not Path("mended").exists():
            raise RuntimeError("out of order")
        if self.trouble == "die":
            os.kill(os.getpid(), signal.SIGKILL)
        stall("model")
        return super().fit(X, y)
