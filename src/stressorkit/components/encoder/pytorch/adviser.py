"""A larger model that advises the encoder on stressors, which take more knowledge of life than it has.

Two cores can afford it little training, so alone it is hardly better than the encoder. But the two err in different
places, and the mean of their logits is better than either.
"""

import random
from collections.abc import Sequence

import numpy as np
import torch

from stressorkit.compiled import Array, softmax
from stressorkit.components.encoder.examples import SentenceExample
from stressorkit.components.encoder.passages import Passage
from stressorkit.components.encoder.pytorch.tagger import Tagger, label_loss
from stressorkit.components.logits import TAG, Heads
from stressorkit.components.spans import Tag
from stressorkit.mention import STRESSOR
from stressorkit.progress import Progress

_SENTENCES = 45_000
_RATE = 7e-5
_BATCH_SIZE = 24


def train_adviser(
    name: str, heads: Heads, sentences: Sequence[SentenceExample], seed: int, progress: Progress
) -> Tagger:
    """Fine-tune a pretrained model for one epoch, on the sentences with a stressor and others that hold a term."""
    rng = random.Random(seed)
    torch.manual_seed(seed)
    column = next(index for index, head in enumerate(heads) if (head.category, head.name) == (STRESSOR, TAG))
    shuffled = rng.sample(sentences, len(sentences))
    ranked = sorted(shuffled, key=lambda one: (not (one.targets[:, column] > Tag.OUTSIDE).any(), not one.holds_term))
    adviser = Tagger.pretrained(name, heads)
    adviser.backbone.embeddings.requires_grad_(False)
    adviser.fit([ranked[:_SENTENCES]], label_loss, rate=_RATE, batch_size=_BATCH_SIZE, rng=rng, progress=progress)
    return adviser


def most_doubtful(heads: Heads, logits: Sequence[Array], count: int) -> list[int]:
    """The indices of the sentences in which a word is nearest to even odds of lying in a stressor."""
    columns = next(heads.columns(head) for head in heads if (head.category, head.name) == (STRESSOR, TAG))
    outside = softmax(np.concatenate([rows[:, columns] for rows in logits]).astype(np.float32))[:, Tag.OUTSIDE]
    first_words = np.cumsum([0, *map(len, logits[:-1])])
    doubts = np.maximum.reduceat(outside * (1 - outside), first_words)
    return np.argsort(-doubts, kind="stable")[:count].tolist()


def advice_on(adviser: Tagger, passages: Sequence[Passage]) -> list[Array]:
    """The adviser's logits, with its weights halved in size first, as it will learn no more."""
    adviser.backbone.to(torch.bfloat16)
    return adviser.predict(passages)


def take_advice(logits: Array, heads: Heads, advice: Array, adviser_heads: Heads) -> None:
    """Move the logits of the stressor heads that both have halfway to the advice."""
    for head in heads:
        if head.category == STRESSOR and adviser_heads.find(head.category, head.name) == head:
            columns = heads.columns(head)
            logits[:, columns] = (logits[:, columns] + advice[:, adviser_heads.columns(head)]) / 2
