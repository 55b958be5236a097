"""``stressorkit review``."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np
import polars as pl

from stressorkit.errors import InputError
from stressorkit.formats.files import PathLike
from stressorkit.formats.ledger import recording
from stressorkit.formats.outputs import check_output
from stressorkit.formats.runs import Run
from stressorkit.formats.tables import check_suffix
from stressorkit.mention import CONCEPT, POSITIVE, SUICIDE
from stressorkit.reports.review import write_review

LARGEST_SAMPLE = 5000
_COMMONEST_SENTENCES = 25


@recording()
def review(run: PathLike | Iterable[PathLike], output: PathLike, *, sample: int = 100, seed: int = 0) -> int:
    """Write the review page for a sample of a run's notes, and return the size of the sample.

    Half of it comes from the notes with a positive mention and half from the rest, as far as each has enough.
    """
    if not 2 <= sample <= LARGEST_SAMPLE:
        raise InputError(f"--sample must be between 2 and {LARGEST_SAMPLE}.")
    source, target = Run.open(run), Path(output)
    check_suffix(target, [".html"])
    check_output(target, source.paths())
    mentions = source.mentions().filter(pl.col("category") != CONCEPT)
    positive = mentions.filter(pl.col("assertion").fill_null(POSITIVE) == POSITIVE)
    ids = source.notes().select("note_id")
    strata = [
        ids.join(positive, on="note_id", how=how, maintain_order="left").collect()["note_id"]
        for how in ("semi", "anti")
    ]
    if not sum(map(len, strata)):
        raise InputError(f"The run {source.name} holds no note.")

    rng = np.random.default_rng(seed)
    flagged = min(len(strata[0]), max((sample + 1) // 2, sample - len(strata[1])))
    sizes = (flagged, min(len(strata[1]), sample - flagged))
    drawn = [(note_id, at) for at, ids in enumerate(strata) for note_id in ids[rng.choice(len(ids), sizes[at], False)]]
    stratum_of = dict(drawn[index] for index in rng.permutation(len(drawn)))
    notes = {note.note_id: note for note in source.labelled_notes(stratum_of)}

    spaced = pl.col("sentence").str.replace_all(r"\s+", " ")
    sentences = positive.group_by(spaced).agg(
        notes=pl.col("note_id").n_unique(), suicide=(pl.col("category") == SUICIDE).any()
    )
    write_review(
        target,
        [(notes[note_id], stratum) for note_id, stratum in stratum_of.items()],
        source.schema,
        stratum_sizes=[len(ids) for ids in strata],
        counts=mentions.group_by("category", "type", "assertion").len().collect(engine="streaming"),
        sentences=sentences.sort("notes", "sentence", descending=[True, False]).head(_COMMONEST_SENTENCES).collect(),
    )
    return len(drawn)
