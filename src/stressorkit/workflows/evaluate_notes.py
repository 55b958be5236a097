"""``stressorkit evaluate`` on labelled notes."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl

from stressorkit.annotator import Annotator, found_in
from stressorkit.compiled import Array
from stressorkit.errors import InputError
from stressorkit.formats.corpora.reader import weighted
from stressorkit.formats.labels import LabelRegistry
from stressorkit.formats.migrations.review_weights import FORMAT_1
from stressorkit.formats.predictions import read_predictions
from stressorkit.formats.reviewed_notes import read_reviewed
from stressorkit.formats.runs import Run
from stressorkit.mention import POSITIVE, LabelledNote, Mention
from stressorkit.model import note_keys
from stressorkit.reports.numbers import counted
from stressorkit.sampling import remark_on, unreviewed_strata
from stressorkit.schema import Schema
from stressorkit.stats.span_scores import Evaluation, evaluate_mentions
from stressorkit.stats.unfounded import blanked, founded_mention_scores


def evaluate_model(annotator: Annotator, notes: list[LabelledNote], schema: Schema) -> Evaluation:
    """Annotate afresh those notes that the model has not learned from."""
    unseen = _unseen(notes, annotator.model.trained_on)
    found = found_in(annotator, unseen)
    return _as_sample(unseen, found, schema, len(notes) - len(unseen))


def evaluate_predictions(paths: Sequence[Path], predictions: Run | Path) -> Evaluation:
    """Two samples with weights are two reviewers' work. Their agreement is counted note by note, as papers give it."""
    labels = LabelRegistry(predictions.schema if isinstance(predictions, Run) else None)
    reviewed = read_reviewed(paths, labels)
    unseen = _unseen(reviewed, predictions.trained_on) if isinstance(predictions, Run) else reviewed
    notes, predicted = read_predictions(predictions, unseen, labels)
    if not any(note.stratum or note.weight != 1 for note in predicted):
        return _as_sample(notes, [note.mentions for note in predicted], labels.schema, len(reviewed) - len(unseen))
    # In the order of their ids, so that the intervals do not depend on which file is named first.
    pairs = sorted(zip(notes, predicted, strict=True), key=lambda pair: pair[0].note_id)
    unweighted = [replace(note, weight=1) for note, _ in pairs]
    agreement = evaluate_mentions(unweighted, [other.mentions for _, other in pairs], labels.schema)
    return replace(agreement, is_agreement=True)


def _unseen(notes: list[LabelledNote], trained_on: Array) -> list[LabelledNote]:
    is_seen = np.isin(note_keys((note.note_id, note.text) for note in notes), trained_on)
    if is_seen.all():
        raise InputError(
            f"The model was trained on all {len(notes):,} of these notes, so its scores would flatter it. "
            "Evaluate on notes that were kept out of training."
        )
    return [note for note, seen in zip(notes, is_seen, strict=True) if not seen]


def _as_sample(notes: list[LabelledNote], found: list[list[Mention]], schema: Schema, trained: int) -> Evaluation:
    """``trained`` counts the reviewed notes that are not among these, since the model has learned from them."""
    evaluation = evaluate_mentions(weighted(notes), found, schema)
    scores = evaluation.scores
    remarks = []
    if trained:
        remarks.append(f"Left out {counted(trained, 'note')} that the model was trained on, which would flatter it.")
    strata = [note.stratum for note in notes]
    for stratum in unreviewed_strata(strata):
        scores = founded_mention_scores(scores, stratum)
        remarks.append(remark_on(stratum, "note"))
    # A file of format 1 does not say which notes were flagged, so that is told from the findings.
    is_of_one_stratum = all(stratum and stratum.design == FORMAT_1 and not stratum.unflagged for stratum in strata)
    if is_of_one_stratum and all(any(mention.assertion == POSITIVE for mention in mentions) for mentions in found):
        scores = blanked(scores, (pl.col("level") == "note") & (pl.col("metric") != "ppv"))
        remarks.append("All the reviewed notes are flagged, so they give no sensitivity, and recall is only theirs.")
    return replace(evaluation, scores=scores, remarks=remarks)
