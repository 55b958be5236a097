"""Making an encoder afresh: a large teacher learns the corpus, and a small student learns from both."""

import random
from collections.abc import Sequence
from functools import partial

import torch

from stressorkit.components.encoder.examples import SentenceExample
from stressorkit.components.encoder.pytorch.tagger import Tagger, imitation_loss, label_loss
from stressorkit.components.encoder.pytorch.variations import Phrase, reword, with_variations
from stressorkit.components.logits import Heads
from stressorkit.progress import Progress

STUDENT = "sentence-transformers/all-MiniLM-L6-v2"
TEACHER = "FacebookAI/roberta-large"
LAYERS = 4
VARIATIONS = 1_400_000
EPOCHS = 2


def teacher_examples(
    teacher_name: str,
    heads: Heads,
    sentences: Sequence[SentenceExample],
    terms: Sequence[Phrase],
    variations: int,
    seed: int,
    progress: Progress,
) -> list[SentenceExample]:
    """The corpus's sentences and variations of them, each with a fine-tuned teacher's logits."""
    rng = random.Random(seed)
    progress("Varying the sentences")
    swap_words = partial(reword, language_model=teacher_name, heads=heads, rng=rng)
    passages = with_variations(sentences, heads, terms, variations, swap_words, rng)

    torch.manual_seed(seed)
    teacher = Tagger.pretrained(teacher_name, heads)
    teacher.fit([sentences] * 3, label_loss, rate=3e-5, batch_size=128, rng=random.Random(seed), progress=progress)
    return list(map(SentenceExample, passages, teacher.predict(passages)))


def distil(student: Tagger, examples: Sequence[SentenceExample], epochs: int, seed: int, progress: Progress) -> None:
    """Train the student to give the teacher's logits."""
    torch.manual_seed(seed)
    rng = random.Random(seed)
    student.fit([examples] * epochs, imitation_loss, rate=3e-4, batch_size=256, rng=rng, progress=progress)
