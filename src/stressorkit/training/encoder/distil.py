"""The recipe of the bundled encoder: a large teacher learns the corpus, and a small student learns from both."""

import random
from collections.abc import Sequence

import torch

from stressorkit.progress import Progress
from stressorkit.training.encoder.tagger import Tagger, imitation_loss, label_loss
from stressorkit.training.encoder.targets import Lesson
from stressorkit.training.encoder.variations import Phrase, recombine, reword

STUDENT = "sentence-transformers/all-MiniLM-L6-v2"
TEACHER = "FacebookAI/roberta-large"
LAYERS, VARIATIONS, EPOCHS = 4, 1_400_000, 2


def fine_tuned(name: str, lessons: Sequence[Lesson], epochs: int, rate: float, seed: int, progress: Progress) -> Tagger:
    torch.manual_seed(seed)
    tagger = Tagger.pretrained(name)
    tagger.learn(
        lessons, label_loss, epochs=epochs, rate=rate, batch_size=128, rng=random.Random(seed), progress=progress
    )
    return tagger


def teach(
    teacher: str, lessons: Sequence[Lesson], terms: Sequence[Phrase], variations: int, seed: int, progress: Progress
) -> list[Lesson]:
    """The corpus's sentences and variations of them, each with a fine-tuned teacher's logits."""
    rng = random.Random(seed)
    progress("Varying the sentences")
    varied = recombine(lessons, terms, variations, rng)
    cut = len(varied) // 3
    passages = [*(passage for passage, _ in lessons), *varied[:cut], *reword(varied[cut:], teacher, rng)]
    logits = fine_tuned(teacher, lessons, 3, 3e-5, seed, progress).read(passages)
    return list(zip(passages, logits, strict=True))


def distilled(student: Tagger, taught: Sequence[Lesson], epochs: int, seed: int, progress: Progress) -> Tagger:
    torch.manual_seed(seed)
    rng = random.Random(seed)
    student.learn(taught, imitation_loss, epochs=epochs, rate=3e-4, batch_size=256, rng=rng, progress=progress)
    return student
