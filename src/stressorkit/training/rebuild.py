"""Rebuild the bundled model's word vectors, encoder or scout: ``python -m stressorkit.training.rebuild --help``."""

import random
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
import typer

from stressorkit.components.encoder.component import Encoder
from stressorkit.components.encoder.examples import SentenceExample, sentence_examples
from stressorkit.components.encoder.passages import passages_of
from stressorkit.components.encoder.pytorch import continued, distil, scout
from stressorkit.components.encoder.pytorch.adviser import train_adviser
from stressorkit.components.encoder.pytorch.onnx import to_network
from stressorkit.components.encoder.pytorch.tagger import Tagger
from stressorkit.components.encoder.pytorch.variations import Phrase
from stressorkit.components.examples import examples_of
from stressorkit.components.logits import Heads
from stressorkit.formats.phrases import CLASS_MARK
from stressorkit.model import Model
from stressorkit.resources import BUNDLED_MODEL
from stressorkit.schema import bundled_schema
from stressorkit.text.language import Language
from stressorkit.training import sources
from stressorkit.training.augment import augmented, changed
from stressorkit.training.layouts import relayout
from stressorkit.training.static_vectors import distil_vectors

app = typer.Typer(add_completion=False, rich_markup_mode=None, help="Run 'stressorkit train' after any command.")
_PHRASES_PER_TERM = 3
_LAYOUTS_PER_NOTE = 2


def _print_progress(step: str, done: int = 0, total: int | None = None) -> None:
    if done % 200 == 0:
        typer.echo(f"{step}: {done} of {total}" if total else step, err=True)


class _Corpus(NamedTuple):
    """The bundled sources as they are now, ready for the encoder."""

    heads: Heads
    sentences: list[SentenceExample]
    terms: list[Phrase]
    digest: str

    @classmethod
    def read(cls, model: Model, note_count: int | None) -> "_Corpus":
        notes = sources.bundled_notes()[:note_count]
        schema = bundled_schema()
        language = sources.Knowledge(schema, sources.bundled_rules(), model.vectors).language()
        heads = Heads.of(schema, schema.findings)
        rng = random.Random(model.settings.seed)
        versions = [*notes, *augmented(notes, model.settings.augment, model.settings.seed)]
        forms = [note for note in notes if any(relayout(note.text, rng))]
        versions += [changed(note, relayout, rng) for note in forms * _LAYOUTS_PER_NOTE]
        per_example = sentence_examples(list(examples_of(versions, language)), heads)
        distinct = {
            (sentence.passage, sentence.targets.tobytes()): sentence
            for sentences in per_example
            for sentence in sentences
        }
        return cls(heads, list(distinct.values()), _term_phrases(language), sources.digest_of(notes))


def _term_phrases(language: Language) -> list[Phrase]:
    """A few phrases of every term and look-alike, as words."""
    rules = [rule for rule in language.rules.rules if rule.layer in language.rules.schema.findings]
    batch = language.read(
        [text for rule in rules for text in rule.phrases[:_PHRASES_PER_TERM] if CLASS_MARK not in text]
    )
    return [passage.words for passage in passages_of(batch, np.arange(len(batch.sentences)), with_markers=False)]


@app.command()
def vectors(model: Path = BUNDLED_MODEL) -> None:
    """Distil static word vectors."""
    old = Model.load(model)
    terms = [phrase for rule in old.language.rules.rules for phrase in rule.phrases]
    texts = [note.text for note in sources.bundled_notes()]
    replace(old, vectors=distil_vectors(distil.STUDENT, texts, terms), sources="").save(model)


@app.command()
def encoder(
    model: Path = BUNDLED_MODEL,
    epochs: int = continued.EPOCHS,
    variations: int = continued.VARIATIONS,
    notes: int | None = None,
    adviser: str | None = None,
) -> None:
    """Train the model's encoder on, on the corpus or on its first NOTES. Two cores are enough.

    With ADVISER, the name of a pretrained RoBERTa, that is fine-tuned first and gets half the say on stressors.
    """
    old = Model.load(model)
    last = _encoder_of(old, model)
    corpus = _Corpus.read(old, notes)
    seed = old.settings.seed
    torch.manual_seed(seed)
    student = continued.student_of(last, corpus.heads)
    continued.train_on(
        student,
        last,
        corpus.sentences,
        corpus.terms,
        adviser=train_adviser(adviser, corpus.heads, corpus.sentences, seed, _print_progress) if adviser else None,
        epochs=epochs,
        variations=variations,
        seed=seed,
        progress=_print_progress,
    )
    _save(student, corpus, old, model)


@app.command("distil")
def distil_anew(
    model: Path = BUNDLED_MODEL,
    teacher: str = distil.TEACHER,
    layers: int = distil.LAYERS,
    variations: int = distil.VARIATIONS,
    epochs: int = distil.EPOCHS,
    notes: int | None = None,
) -> None:
    """Fine-tune a RoBERTa teacher on the corpus, or on its first NOTES, and distil a new encoder. It needs a GPU."""
    old = Model.load(model)
    corpus = _Corpus.read(old, notes)
    seed = old.settings.seed
    taught = distil.teacher_examples(
        teacher, corpus.heads, corpus.sentences, corpus.terms, variations, seed, _print_progress
    )
    student = Tagger.pretrained(distil.STUDENT, corpus.heads, layers)
    continued.start_markers(student)
    distil.distil(student, taught, epochs, seed, _print_progress)
    _save(student, corpus, old, model)


@app.command("scout")
def scout_anew(
    model: Path = BUNDLED_MODEL,
    pretrained: str = scout.PRETRAINED,
    variations: int = scout.VARIATIONS,
    epochs: int = scout.EPOCHS,
    notes: int | None = None,
) -> None:
    """Train a scout for the model's encoder, on the corpus or on its first NOTES. One core is enough."""
    old = Model.load(model)
    teacher = _encoder_of(old, model)
    corpus = _Corpus.read(old, notes)
    seed = old.settings.seed
    examples = scout.scout_examples(teacher, corpus.sentences, corpus.terms, variations, seed, _print_progress)
    trained = scout.train_scout(teacher, examples, pretrained, epochs, seed, _print_progress)
    replace(old, encoder=replace(teacher, scout=trained), sources="").save(model)


def _encoder_of(model: Model, folder: Path) -> Encoder:
    if model.encoder is None:
        raise typer.BadParameter(f"{folder} has no encoder to learn from. Use the command 'distil'.")
    return model.encoder


def _save(student: Tagger, corpus: _Corpus, old: Model, folder: Path) -> None:
    """Put the student in place of the model's encoder. Its scout stays, until the command 'scout' replaces it."""
    network = to_network(student, [sentence.passage for sentence in corpus.sentences if sentence.holds_mention])
    old_scout = old.encoder.scout if old.encoder else None
    new = Encoder(network, student.tokenizer.to_str(), student.heads, corpus.digest, scout=old_scout)
    replace(old, encoder=new, sources="").save(folder)


if __name__ == "__main__":
    app()
