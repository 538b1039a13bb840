"""The dataset type, the readers of users' files, the public sets and the simulators."""

from fewlabel.data.dataset import UNLABELED, Dataset, Snapshots

__all__ = [
    "UNLABELED",
    "Dataset",
    "Snapshots",
]
