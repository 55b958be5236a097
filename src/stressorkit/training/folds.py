"""Dividing labelled notes for cross-validation."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from stressorkit.errors import InputError
from stressorkit.mention import LabelledNote


class Fold(NamedTuple):
    training: list[LabelledNote]
    testing: list[LabelledNote]


def folds_of(notes: Sequence[LabelledNote], count: int, seed: int) -> list[Fold]:
    """Each note is tested in one fold, together with all other notes of its patient."""
    owners = [f"patient {note.patient_id}" if note.patient_id else f"note {note.text}" for note in notes]
    distinct = dict.fromkeys(owners)
    if not 2 <= count <= len(distinct):
        raise InputError(f"--folds must be between 2 and the number of patients or notes, which is {len(distinct)}.")
    fold_of = dict(zip(distinct, np.random.default_rng(seed).permutation(len(distinct)) % count, strict=True))
    folds = [Fold([], []) for _ in range(count)]
    for note, owner in zip(notes, owners, strict=True):
        for number, fold in enumerate(folds):
            (fold.testing if fold_of[owner] == number else fold.training).append(note)
    return folds
