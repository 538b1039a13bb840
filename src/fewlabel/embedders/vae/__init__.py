"""The student auto-encoders of Klingler et al."""

from fewlabel.embedders.vae.embedder import VAEEmbedder

__all__ = ["VAEEmbedder"]
