"""What the encoder should say of each sentence of a corpus."""

import itertools
import random
import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from stressorkit.compiled import Array
from stressorkit.components.encoder.passages import Passage, passages_of
from stressorkit.components.examples import Example, sentences_to_tag
from stressorkit.components.logits import NOT_SAID, TAG, Head, Heads
from stressorkit.components.spans import Tag
from stressorkit.mention import OTHER_PERSON, Mention
from stressorkit.text.batch import Batch
from stressorkit.text.people import Referent

UNLABELLED = -1

_TERSE = 11  # words; a longer sentence often names someone whom the rules do not know
_OF_WHO_IS_MEANT = ("assertion", "subject")
_NOT_THE_PATIENT = (Referent.LIKELY_OTHER, Referent.OTHER, Referent.EITHER, Referent.AFTER_OTHER)
_FAMILY = re.compile(r"\b(fam|f[mp]?hx?\b|relative|[mp]aternal|[mp]g[mf]\b)")


class SentenceExample(NamedTuple):
    passage: Passage
    targets: Array  # a row per word and a column per head, with the label's index; or a teacher's logits
    holds_mention: bool = False
    holds_term: bool = False


def sentence_examples(examples: Sequence[Example], heads: Heads, seed: int = 0) -> list[list[SentenceExample]]:
    """The sentences of each example."""
    taggable = {head.category: sentences_to_tag(examples, head.category, seed) for head in heads if head.name == TAG}
    return [
        _sentences_of(example, heads, {category: flags[index] for category, flags in taggable.items()})
        for index, example in enumerate(examples)
    ]


def _sentences_of(example: Example, heads: Heads, taggable: dict[str, Array]) -> list[SentenceExample]:
    batch = example.batch
    passages = passages_of(batch, np.arange(len(batch.sentences)))
    targets = np.full((len(batch.tokens), len(heads)), UNLABELLED, np.int16)
    in_mention = np.zeros(len(batch.tokens), np.bool_)
    for column, head in enumerate(heads):
        if head.name == TAG:
            tags = example.tags(head.category)
            is_known = taggable[head.category][batch.sentences.of_token]
            targets[is_known, column] = tags[is_known]
            in_mention |= tags != Tag.OUTSIDE
        else:
            for first, stop, mention in zip(example.spans.first, example.spans.stop, example.mentions, strict=True):
                if mention.category != head.category:
                    continue
                if not (head.name in _OF_WHO_IS_MEANT and _hides_its_subject(batch, passages, first, mention)):
                    targets[first:stop, column] = _label_index(mention, head)
    holds_mention = batch.sentences.any(in_mention).tolist()
    holds_term = batch.sentences.any(batch.is_term).tolist()
    return [
        SentenceExample(passages[sentence], targets[first:stop], holds_mention[sentence], holds_term[sentence])
        for sentence, (first, stop) in enumerate(itertools.pairwise(batch.sentences.bounds.tolist()))
    ]


def _hides_its_subject(batch: Batch, passages: list[Passage], first: int, mention: Mention) -> bool:
    """Whether a mention is another person's, though nothing in its passage shows it.

    To learn that of "Chronic suicidality." would teach the encoder to doubt every such sentence about a patient.
    """
    if mention.assertion != OTHER_PERSON:
        return False
    sentence = int(batch.sentences.of_token[first])
    passage = passages[sentence]
    names_another = any(reference.referent in _NOT_THE_PATIENT for reference in batch.people.references(sentence))
    names_family = _FAMILY.search(" ".join((*passage.heading, *passage.words)))
    return len(passage.words) <= _TERSE and not (names_another or names_family)


def _label_index(mention: Mention, head: Head) -> int:
    if head.name in mention.details:
        return head.labels.index(str(mention.details[head.name] or NOT_SAID))
    label = getattr(mention, head.name, None)
    return head.labels.index(label) if label in head.labels else UNLABELLED


def sample_sentences(sentences: Sequence[SentenceExample], size: int, rng: random.Random) -> list[SentenceExample]:
    """Up to ``size`` sentences with a mention, and as many without."""
    with_mention = [sentence for sentence in sentences if sentence.holds_mention]
    without = [sentence for sentence in sentences if not sentence.holds_mention]
    return [sentence for kind in (with_mention, without) for sentence in rng.sample(kind, min(size, len(kind)))]
