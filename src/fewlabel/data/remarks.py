"""What a reader tells the user about the rules that it applied."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import SupportsInt

import numpy as np

MOST_EXAMPLES = 5
IDS = " Ids: "


@dataclass(kw_only=True)
class Remarks:
    """Sentences with counts. The warnings are those of the notes that may spoil a study."""

    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    def warn(self, sentence: str) -> None:
        self.notes.append(sentence)
        self.warnings.append(sentence)

    def extend(self, other: "Remarks") -> None:
        self.notes += other.notes
        self.warnings += other.warnings


def examples(names: Sequence[str]) -> str:
    """The first few of a list, for a message."""
    return ", ".join(names[:MOST_EXAMPLES]) + (", ..." if len(names) > MOST_EXAMPLES else "")


def naming(ids: Sequence[str] | np.ndarray) -> str:
    """The end of a note that names students or texts. `without_ids` cuts it off."""
    return f"{IDS}{examples(list(ids[: MOST_EXAMPLES + 1]))}."


def without_ids(note: str) -> str:
    """A note as it is stored: reports and MLflow are shared, and an id may be a child's name."""
    return note.partition(IDS)[0]


def counted(number: SupportsInt, noun: str) -> str:
    """A count with its noun: "1 row", "1,200 rows"."""
    return f"{int(number):,} {noun}{'' if int(number) == 1 else 's'}"
