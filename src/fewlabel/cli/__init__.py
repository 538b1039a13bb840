"""The commands, and the way from overrides to cells."""

from fewlabel.cli.entry import main

__all__ = ["main"]
