"""Rebuild the bundled model's word vectors or encoder: ``python -m stressorkit.training.rebuild --help``."""

from dataclasses import replace
from pathlib import Path

import typer

from stressorkit.components.encoder.examples import sentence_examples
from stressorkit.components.encoder.passages import passage_of
from stressorkit.components.encoder.pytorch import distil
from stressorkit.components.encoder.pytorch.onnx import to_encoder
from stressorkit.components.encoder.pytorch.tagger import Tagger
from stressorkit.components.encoder.pytorch.variations import Phrase
from stressorkit.components.examples import examples_of
from stressorkit.components.logits import Heads
from stressorkit.formats.phrases import CLASS_MARK
from stressorkit.model import Model
from stressorkit.resources import BUNDLED_MODEL
from stressorkit.text.language import Language
from stressorkit.training import sources
from stressorkit.training.augment import augmented
from stressorkit.training.static_vectors import distil_vectors

app = typer.Typer(add_completion=False, rich_markup_mode=None, help="Run 'stressorkit train' after either command.")
_PHRASES_PER_TERM = 3


def _print_progress(step: str, done: int = 0, total: int | None = None) -> None:
    if done % 200 == 0:
        typer.echo(f"{step}: {done} of {total}" if total else step, err=True)


def term_phrases(language: Language) -> list[Phrase]:
    """A few phrases of every term and look-alike, as words."""
    rules = [rule for rule in language.rules.rules if rule.layer in language.rules.schema.findings]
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
    old = Model.load(model)
    corpus = sources.bundled_notes()[:notes]
    seed = old.settings.seed
    heads = Heads.of(old.schema, old.crf.categories)
    examples = list(examples_of(augmented(corpus, old.settings.augment, seed), old.language))
    sentences = [sentence for of_example in sentence_examples(examples, heads) for sentence in of_example]
    terms = term_phrases(old.language)
    taught = distil.teacher_examples(teacher, heads, sentences, terms, variations, seed, _print_progress)
    student = Tagger.pretrained(distil.STUDENT, heads, layers)
    distil.distil(student, taught, epochs, seed, _print_progress)
    replace(old, encoder=to_encoder(student, sources.digest_of(corpus)), sources="").save(model)


if __name__ == "__main__":
    app()
