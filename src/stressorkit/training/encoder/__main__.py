"""Rebuild the bundled model's word vectors or encoder: ``python -m stressorkit.training.encoder --help``."""

from dataclasses import replace
from pathlib import Path

import typer

from stressorkit.formats.phrases import CLASS_MARK
from stressorkit.model import Model
from stressorkit.recognize.crf import TAGGED
from stressorkit.recognize.encoder import passage_of
from stressorkit.resources import BUNDLED_MODEL
from stressorkit.text.batch import Language
from stressorkit.training import sources
from stressorkit.training.augment import augmented
from stressorkit.training.encoder import distil
from stressorkit.training.encoder.onnx import to_encoder
from stressorkit.training.encoder.static_vectors import distil_vectors
from stressorkit.training.encoder.tagger import Tagger
from stressorkit.training.encoder.targets import lessons_of
from stressorkit.training.encoder.variations import Phrase
from stressorkit.training.examples import examples_of

app = typer.Typer(add_completion=False, rich_markup_mode=None, help="Run 'stressorkit train' after either command.")
_PHRASES_PER_TERM = 3


def _print_progress(step: str, done: int = 0, total: int | None = None) -> None:
    if done % 200 == 0:
        typer.echo(f"{step}: {done} of {total}" if total else step, err=True)


def term_phrases(language: Language) -> list[Phrase]:
    """A few phrases of every term and look-alike, as words."""
    rules = [rule for rule in language.rules.rules if rule.layer in TAGGED]
    batch = language.read(
        [text for rule in rules for text in rule.phrases[:_PHRASES_PER_TERM] if CLASS_MARK not in text]
    )
    return [passage_of(batch, sentence).words for sentence in range(len(batch.sentences))]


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
    teacher: str = distil.TEACHER,
    layers: int = distil.LAYERS,
    variations: int = distil.VARIATIONS,
    epochs: int = distil.EPOCHS,
    notes: int | None = None,
) -> None:
    """Fine-tune a RoBERTa teacher on the corpus, or on its first NOTES, and distil the encoder from it."""
    old, corpus = Model.load(model), sources.bundled_notes()[:notes]
    seed, language = old.settings.seed, old.language
    lessons = lessons_of(examples_of(augmented(corpus, old.settings.augment, seed), language))
    taught = distil.teach(teacher, lessons, term_phrases(language), variations, seed, _print_progress)
    student = distil.distilled(Tagger.pretrained(distil.STUDENT, layers), taught, epochs, seed, _print_progress)
    replace(old, encoder=to_encoder(student, sources.digest_of(corpus)), sources="").save(model)


if __name__ == "__main__":
    app()
