"""A fit's state on disk, so that an interrupted one carries on."""

import io
import zipfile
from contextlib import suppress
from pathlib import Path
from typing import Any

import torch


class Checkpoint:
    """One file of tensors and plain values, which belongs to the fit with this fingerprint."""

    def __init__(self, path: Path, fingerprint: str) -> None:
        self.path = Path(path)
        self.partial = self.path.with_name(self.path.name + ".partial")
        self.fingerprint = fingerprint

    def load(self) -> dict[str, Any] | None:
        """The saved state, or None if the file is absent, damaged or from another fit."""
        try:
            content = self.path.read_bytes()
            # Torch writes checksums and does not verify them.
            if zipfile.ZipFile(io.BytesIO(content)).testzip() is not None:
                return None
            saved = torch.load(io.BytesIO(content), map_location="cpu", weights_only=True)
            return saved["state"] if saved["fingerprint"] == self.fingerprint else None
        except Exception:  # Damage shows as almost any error, and training anew mends them all.
            return None

    def save(self, state: dict[str, Any]) -> None:
        """Replace the file in one step. A full disk costs this checkpoint, and not the fit."""
        content = io.BytesIO()
        torch.save({"fingerprint": self.fingerprint, "state": state}, content)
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            self.partial.write_bytes(content.getbuffer())
            self.partial.replace(self.path)
        except OSError:
            with suppress(OSError):
                self.partial.unlink()
