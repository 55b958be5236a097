"""Adapting the bundled encoder to a site's notes and labels."""

import random
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from stressorkit.components.analysis import Analysis
from stressorkit.components.encoder.component import Encoder
from stressorkit.components.encoder.examples import SentenceExample, sample_sentences, sentence_examples
from stressorkit.components.encoder.nomination import Nominations, nominate
from stressorkit.components.encoder.refit import refit_heads
from stressorkit.components.encoder.scout import Scout
from stressorkit.components.examples import Example
from stressorkit.components.logits import Heads
from stressorkit.model import Model
from stressorkit.progress import Progress, quiet
from stressorkit.training.sources import digest_of

_MOST_SENTENCES = 2500  # of each kind: the site's or rehearsed, with a mention or without


def with_second_tier(
    model: Model, encoder: Encoder, examples: Sequence[Example], *, fine_tune: bool = False, progress: Progress = quiet
) -> Model:
    """The model with the encoder, which first learns from the examples that are not rehearsed, if there are any."""
    seed = model.settings.seed
    heads = Heads.of(model.schema, model.crf.categories)
    site: list[SentenceExample] = []
    rehearsed: list[SentenceExample] = []
    scout = encoder.scout
    for example, sentences in zip(examples, sentence_examples(examples, heads, seed), strict=True):
        analysis = Analysis(example.batch, model.settings)
        model.crf(analysis)
        nominated = nominate(analysis, scout)
        (rehearsed if example.is_rehearsed else site).extend(_likely_to_be_read(sentences, nominated))
        if scout and not example.is_rehearsed:
            scout = _passing_mentions(scout, encoder, sentences, nominated, analysis)
    encoder = replace(encoder, scout=scout)
    if not site:
        return replace(model, encoder=encoder)

    if not fine_tune or list(heads) != list(encoder.heads):
        rng = random.Random(seed)
        samples = [sample_sentences(sentences, _MOST_SENTENCES, rng) for sentences in (site, rehearsed)]
        importance = max(example.importance for example in examples)
        encoder = refit_heads(encoder, heads, samples[0], samples[1], importance, progress)
    if fine_tune:
        from stressorkit.components.encoder.pytorch.fine_tune import fine_tuned

        digest = digest_of((note for example in examples for note in example.notes), encoder.learned_from)
        encoder = fine_tuned(encoder, site, rehearsed, digest, seed, progress)
    return replace(model, encoder=encoder)


def _likely_to_be_read(sentences: list[SentenceExample], nominated: Nominations) -> list[SentenceExample]:
    """The sentences that hold a mention, or that the first tier nominates. The encoder is never asked of the others."""
    asked = set(nominated.sentences.tolist())
    return [sentence for index, sentence in enumerate(sentences) if sentence.holds_mention or index in asked]


def _passing_mentions(
    scout: Scout, encoder: Encoder, sentences: list[SentenceExample], nominated: Nominations, analysis: Analysis
) -> Scout:
    """The scout, trusted no further than keeps it from hiding any of the site's mentions from the encoder."""
    faint = [index for index in nominated.sentences[nominated.is_faint].tolist() if sentences[index].holds_mention]
    if not faint:
        return scout
    is_hidden = np.logical_not(scout.is_worth_reading(encoder.pieces_of([sentences[index].passage for index in faint])))
    of_token = np.max([tagging.presence for tagging in analysis.taggings.values()], axis=0)
    of_sentence = np.maximum.reduceat(of_token, analysis.batch.sentences.bounds[:-1])
    return replace(scout, trusted_below=float(of_sentence[faint][is_hidden].min(initial=scout.trusted_below)))
