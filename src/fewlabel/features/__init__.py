"""Snapshots and texts to numbers."""

from fewlabel.features.snapshot import SnapshotFeatures
from fewlabel.features.tfidf import TfidfFeatures
from fewlabel.features.word2vec import Word2VecFeatures

__all__ = [
    "SnapshotFeatures",
    "TfidfFeatures",
    "Word2VecFeatures",
]
