"""The recipe of the bundled encoder: training on from the last one, in a time that two cores can afford.

The last encoder holds what a large teacher knew of real notes, which plain training on a fictional corpus wears away.
So wherever it was right, its logits are imitated beside the labels, and so are those on variations of the sentences.
"""

import random
from collections.abc import Sequence
from enum import Enum
from functools import partial

import numpy as np
import torch
from torch import Tensor

from stressorkit.compiled import Array, softmax
from stressorkit.components.encoder.component import Encoder
from stressorkit.components.encoder.examples import UNLABELLED, SentenceExample
from stressorkit.components.encoder.passages import MARKERS, Passage
from stressorkit.components.encoder.pytorch.adviser import advice_on, most_doubtful, take_advice
from stressorkit.components.encoder.pytorch.onnx import from_encoder
from stressorkit.components.encoder.pytorch.tagger import Tagger, imitation_loss, label_loss
from stressorkit.components.encoder.pytorch.variations import Phrase, with_other_words, with_variations
from stressorkit.components.encoder.refit import starting_weights
from stressorkit.components.logits import TAG, Heads
from stressorkit.components.spans import Tag
from stressorkit.mention import SUICIDE
from stressorkit.progress import Progress

EPOCHS = 4
VARIATIONS = 120_000
_CANDIDATES_PER_VARIATION = 2
_RATE = 1.5e-4
_BATCH_SIZE = 64
_IMITATION_WEIGHT = 0.5
_EASY_PRESENCE = 0.003
_SURE = 0.8
_SHARE_OF_CHANGE = 0.9  # going a little less than all the way from the old weights carries over better to real notes


class _Kind(Enum):
    """What a sentence can teach, with how often it is shown per epoch."""

    COSTLY_ERROR = 2.0  # the teacher raised a false alarm, or gave a suicide mention the wrong assertion
    MISS = 1.5  # it missed a mention, or gave one the wrong assertion, type or detail
    DOUBT = 0.8  # it was right, but not sure, or it drew other borders
    ORDINARY = 0.2
    EASY = 0.06  # it holds no mention and no term, and the teacher all but rules one out


def student_of(encoder: Encoder, heads: Heads) -> Tagger:
    """The encoder as a tagger with the given heads, ready to read markers."""
    weights = np.hstack([starting_weights(encoder, head) for head in heads])
    student = from_encoder(encoder, heads, weights)
    if not encoder.reads_markers:
        start_markers(student)
    # The corpus lacks most words, and their vectors would fall out of step with those that it has.
    student.backbone.embeddings.word_embeddings.requires_grad_(not encoder.reads_markers)
    return student


def start_markers(student: Tagger) -> None:
    """Give each marker a vector near that of a word with its meaning."""
    vectors = student.backbone.embeddings.word_embeddings.weight.data
    for marker in MARKERS:
        sign, hint = (student.tokenizer.token_to_id(word) for word in marker)
        vectors[sign] = vectors[hint] + torch.randn_like(vectors[hint]) * vectors[hint].std() / 2


def train_on(
    student: Tagger,
    last: Encoder,
    sentences: Sequence[SentenceExample],
    terms: Sequence[Phrase],
    *,
    adviser: Tagger | None,
    epochs: int,
    variations: int,
    seed: int,
    progress: Progress,
) -> None:
    """Train the student on the labelled sentences, keeping what the last encoder knows and adding any adviser's."""
    rng = random.Random(seed)
    progress("Varying the sentences")
    varied = doubtful_variations(student, last, sentences, terms, variations, rng)
    progress("Asking the last encoder")
    of_varied = predictions(last, varied)
    if adviser:
        progress("Asking the adviser")
        for logits, advice in zip(of_varied, advice_on(adviser, varied), strict=True):
            take_advice(logits, last.heads, advice, adviser.heads)
    rounds = lessons(student.heads, last, sentences, list(map(SentenceExample, varied, of_varied)), epochs, rng)
    progress(f"Showing {sum(map(len, rounds)):,} sentences")
    teach(student, rounds, rng, progress)


def doubtful_variations(
    student: Tagger,
    last: Encoder,
    sentences: Sequence[SentenceExample],
    terms: Sequence[Phrase],
    count: int,
    rng: random.Random,
) -> list[Passage]:
    """Variations of the sentences, chosen from many more for how unsure the last encoder is of their stressors."""
    # A variation has no note around it, so only sentences without markers are varied.
    plain = [sentence for sentence in sentences if sentence.passage == sentence.passage.without_markers()]
    swap_words = partial(with_other_words, tagger=student, rng=rng)
    varied = with_variations(plain, student.heads, terms, _CANDIDATES_PER_VARIATION * count, swap_words, rng)
    candidates = list(dict.fromkeys(varied))
    return [candidates[index] for index in most_doubtful(last.heads, predictions(last, candidates), count)]


def lessons(
    heads: Heads,
    last: Encoder,
    sentences: Sequence[SentenceExample],
    varied: Sequence[SentenceExample],
    epochs: int,
    rng: random.Random,
) -> list[list[SentenceExample]]:
    """Each epoch's sentences: half of the varied ones, which hold logits, and labelled ones by what they can teach."""
    of_kind: dict[_Kind, list[SentenceExample]] = {kind: [] for kind in _Kind}
    for sentence, logits in zip(sentences, predictions(last, [one.passage for one in sentences]), strict=True):
        kind = _kind_of(sentence, logits, heads, last.heads)
        of_kind[kind].append(_with_teacher(sentence, logits, heads, last.heads))
    imitated = []
    for passage, logits, *_ in varied:
        unlabelled = SentenceExample(passage, np.full((len(logits), len(heads)), UNLABELLED, np.int16))
        imitated.append(_with_teacher(unlabelled, logits, heads, last.heads))
    rounds = [imitated[epoch % 2 :: 2] for epoch in range(epochs)]
    for chosen in rounds:
        for kind, examples in of_kind.items():
            copies, share = divmod(kind.value, 1)
            chosen += examples * int(copies) + rng.sample(examples, round(share * len(examples)))
    return rounds


def teach(student: Tagger, rounds: list[list[SentenceExample]], rng: random.Random, progress: Progress) -> None:
    """Train the student, and then take back a little of the change."""
    start = {name: weights.clone() for name, weights in student.state_dict().items()}
    student.fit(rounds, _loss, rate=_RATE, batch_size=_BATCH_SIZE, rng=rng, progress=progress)
    student.load_state_dict(
        {name: start[name].lerp(end, _SHARE_OF_CHANGE) for name, end in student.state_dict().items()}
    )


def predictions(encoder: Encoder, passages: Sequence[Passage]) -> list[Array]:
    """The encoder's logits for each passage's words."""
    read = passages if encoder.reads_markers else [passage.without_markers() for passage in passages]
    return [logits.astype(np.float16) for logits in encoder.network.logits(encoder.pieces_of(read))]


def _with_teacher(sentence: SentenceExample, logits: Array, heads: Heads, teacher_heads: Heads) -> SentenceExample:
    """The labels, and beside them the teacher's logits for each head on which it was right, or else NaN."""
    imitated = np.full((len(logits), heads.width), np.nan, np.float16)
    for head, labels in zip(heads, sentence.targets.T, strict=True):
        if teacher_heads.find(head.category, head.name) == head:
            said = logits[:, teacher_heads.columns(head)]
            if np.all((labels == UNLABELLED) | (said.argmax(axis=1) == labels)):
                imitated[:, heads.columns(head)] = said
    return sentence._replace(targets=np.hstack([sentence.targets.astype(np.float16), imitated]))


def _kind_of(sentence: SentenceExample, logits: Array, heads: Heads, teacher_heads: Heads) -> _Kind:
    is_easy = not (sentence.holds_mention or sentence.holds_term)
    is_missed = False
    is_doubted = False
    for head, labels in zip(heads, sentence.targets.T, strict=True):
        if teacher_heads.find(head.category, head.name) != head:
            continue
        said = softmax(logits[:, teacher_heads.columns(head)].astype(np.float32))
        is_wrong = ((labels != UNLABELLED) & (said.argmax(axis=1) != labels)).any()
        rows = np.flatnonzero(labels != UNLABELLED)
        is_doubted |= head.name in (TAG, "assertion") and bool((said[rows, labels[rows]] < _SURE).any())
        if head.name == TAG:
            is_easy &= bool(said[:, Tag.OUTSIDE].min() >= 1 - _EASY_PRESENCE)
            in_mention = labels > Tag.OUTSIDE
            # To draw a mention's borders otherwise is neither a false alarm nor a miss.
            if is_wrong and not in_mention.any():
                return _Kind.COSTLY_ERROR
            is_missed |= in_mention.any() and said[in_mention, Tag.OUTSIDE].min() > 0.5
        elif is_wrong:
            if (head.category, head.name) == (SUICIDE, "assertion"):
                return _Kind.COSTLY_ERROR
            is_missed |= head.name != "temporality"
    if is_missed or is_doubted:
        return _Kind.MISS if is_missed else _Kind.DOUBT
    return _Kind.EASY if is_easy else _Kind.ORDINARY


def _loss(heads: Heads, logits: Tensor, targets: Tensor) -> Tensor:
    labels, teacher = targets[:, : len(heads)], targets[:, len(heads) :]
    return label_loss(heads, logits, labels) + _IMITATION_WEIGHT * imitation_loss(heads, logits, teacher)
