"""Fine-tuning the whole bundled encoder further on a site's notes, offline."""

import random
from collections.abc import Sequence

import torch

from stressorkit.progress import Progress
from stressorkit.recognize.encoder import Encoder
from stressorkit.training.encoder.heads import sample_lessons
from stressorkit.training.encoder.onnx import from_encoder, to_encoder
from stressorkit.training.encoder.tagger import label_loss
from stressorkit.training.encoder.targets import Lesson

_LEAST_REPLAY = 200


def fine_tune(
    encoder: Encoder,
    site: Sequence[Lesson],
    bundled: Sequence[Lesson],
    learned_from: str,
    seed: int,
    progress: Progress,
) -> Encoder:
    """The site's sentences are mixed with as many bundled ones, so that the encoder keeps what it knew."""
    torch.manual_seed(seed)
    rng, tagger = random.Random(seed), from_encoder(encoder)
    lessons = [*site, *sample_lessons(bundled, max(len(site) // 2, _LEAST_REPLAY), rng)]
    tagger.learn(lessons, label_loss, epochs=3, rate=4e-5, batch_size=32, rng=rng, progress=progress)
    return to_encoder(tagger, learned_from)
