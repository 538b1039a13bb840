"""Features, embedder and model as one object that can be saved, loaded and applied."""

from fewlabel.pipeline.storage import dump_estimator, load_estimator

__all__ = ["dump_estimator", "load_estimator"]
