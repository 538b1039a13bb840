"""Snapshots and texts to numbers."""

from fewlabel.features.tfidf import TfidfFeatures
from fewlabel.features.word2vec import Word2VecFeatures

__all__ = [
    "TfidfFeatures",
    "Word2VecFeatures",
]
