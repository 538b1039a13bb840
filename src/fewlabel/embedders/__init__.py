"""Embedders: scikit-learn transformers that are fitted on the unlabeled pool."""

from fewlabel.embedders.auto import AutoEmbedder
from fewlabel.embedders.direct import DirectEmbedder
from fewlabel.embedders.expert import ExpertEmbedder
from fewlabel.embedders.kernel_pca import KernelPCAEmbedder
from fewlabel.embedders.pca import PCAEmbedder
from fewlabel.embedders.vae import VAEEmbedder

__all__ = [
    "AutoEmbedder",
    "DirectEmbedder",
    "ExpertEmbedder",
    "KernelPCAEmbedder",
    "PCAEmbedder",
    "VAEEmbedder",
]
