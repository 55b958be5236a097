"""Fine-tuning the whole bundled encoder further on a site's notes, offline."""

import random
from collections.abc import Sequence
from dataclasses import replace

import torch

from stressorkit.components.encoder.component import Encoder
from stressorkit.components.encoder.examples import SentenceExample, sample_sentences
from stressorkit.components.encoder.pytorch.onnx import from_encoder, to_network
from stressorkit.components.encoder.pytorch.tagger import label_loss
from stressorkit.progress import Progress

_LEAST_REPLAY = 200


def fine_tuned(
    encoder: Encoder,
    site: Sequence[SentenceExample],
    bundled: Sequence[SentenceExample],
    learned_from: str,
    seed: int,
    progress: Progress,
) -> Encoder:
    """The site's sentences are mixed with as many bundled ones, so that the encoder keeps what it knew."""
    torch.manual_seed(seed)
    rng = random.Random(seed)
    tagger = from_encoder(encoder)
    sentences = [*site, *sample_sentences(bundled, max(len(site) // 2, _LEAST_REPLAY), rng)]
    tagger.fit([sentences] * 3, label_loss, rate=4e-5, batch_size=32, rng=rng, progress=progress)
    network = to_network(tagger, [sentence.passage for sentence in sentences])
    return replace(encoder, network=network, corrections=None, learned_from=learned_from)
