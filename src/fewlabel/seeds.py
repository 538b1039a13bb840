"""Seeds that depend on what is being drawn, never on when or where."""

import hashlib


def derive_seed(seed: int, *stage: str | int) -> int:
    """A 31-bit seed for one stage of a study, such as `derive_seed(0, "embedder", repeat)`."""
    text = "\0".join(str(part) for part in (seed, *stage))
    return int.from_bytes(hashlib.sha256(text.encode()).digest()[:4]) >> 1
