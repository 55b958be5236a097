"""The recipe of the scout: BERT-Tiny learns where the encoder finds mentions, from the encoder alone.

It matters most on words that the corpus lacks, so most of what it is shown are variations with other words in them.
"""

import random
from collections.abc import Sequence
from functools import partial

import numpy as np
import torch
from tokenizers import Tokenizer
from transformers import AutoModel

from stressorkit.components.encoder.component import Encoder
from stressorkit.components.encoder.examples import SentenceExample
from stressorkit.components.encoder.pytorch.onnx import from_encoder, to_network
from stressorkit.components.encoder.pytorch.tagger import Tagger, imitation_loss
from stressorkit.components.encoder.pytorch.variations import Phrase, with_other_words, with_variations
from stressorkit.components.encoder.scout import Scout
from stressorkit.components.logits import TAG, Heads
from stressorkit.progress import Progress

PRETRAINED = "google/bert_uncased_L-2_H-128_A-2"  # it has the encoder's vocabulary
VARIATIONS = 1_000_000
EPOCHS = 2
_READ_AT_ONCE = 10_000


def scout_examples(
    encoder: Encoder,
    sentences: Sequence[SentenceExample],
    terms: Sequence[Phrase],
    variations: int,
    seed: int,
    progress: Progress,
) -> list[SentenceExample]:
    """The corpus's sentences and variations of them, each with the encoder's logits of its tags."""
    rng = random.Random(seed)
    progress("Varying the sentences")
    swap_words = partial(with_other_words, tagger=from_encoder(encoder), rng=rng)
    passages = list(dict.fromkeys(with_variations(sentences, encoder.heads, terms, variations, swap_words, rng)))
    columns = np.r_[tuple(encoder.heads.columns(head) for head in _tag_heads(encoder))]
    logits = []
    for done in range(0, len(passages), _READ_AT_ONCE):
        progress("Asking the encoder", done, len(passages))
        pieces = encoder.pieces_of(passages[done : done + _READ_AT_ONCE])
        logits += [rows[:, columns].astype(np.float16) for rows in encoder.network.logits(pieces)]
    return list(map(SentenceExample, passages, logits))


def train_scout(
    encoder: Encoder, examples: Sequence[SentenceExample], pretrained: str, epochs: int, seed: int, progress: Progress
) -> Scout:
    """``pretrained`` is a model hub's name or a folder."""
    torch.manual_seed(seed)
    # A model so small has no room to learn its examples by heart, and dropout would only slow it.
    backbone = AutoModel.from_pretrained(
        pretrained, add_pooling_layer=False, hidden_dropout_prob=0.0, attention_probs_dropout_prob=0.0
    )
    tagger = Tagger(backbone, Tokenizer.from_str(encoder.tokenizer), _tag_heads(encoder))
    tagger.fit(
        [examples] * epochs, imitation_loss, rate=1e-3, batch_size=128, rng=random.Random(seed), progress=progress
    )
    network = to_network(tagger, [example.passage for example in examples])
    return Scout(network, [head.category for head in tagger.heads])


def _tag_heads(encoder: Encoder) -> Heads:
    return Heads(head for head in encoder.heads if head.name == TAG)
