"""New, unlabelled sentences made from the corpus's own, on which a student can imitate its teacher.

They need not be right or even sensible: the teacher says what each one holds.
"""

import random
from collections import defaultdict
from collections.abc import Callable, Sequence

import numpy as np
import torch

from stressorkit.components.encoder.examples import SentenceExample
from stressorkit.components.encoder.passages import Passage
from stressorkit.components.encoder.pytorch.tagger import DEVICE, Tagger, batches_by_length, half_precision
from stressorkit.components.logits import TAG, Heads
from stressorkit.components.spans import Tag
from stressorkit.text.sentences import LONGEST_SENTENCE

Phrase = tuple[str, ...]
_MASKED_SHARE = 0.18
_CANDIDATES = 40
_NEIGHBOUR_SHARE = 0.8


def with_variations(
    sentences: Sequence[SentenceExample],
    heads: Heads,
    terms: Sequence[Phrase],
    count: int,
    swap_words: Callable[[Sequence[Passage]], list[Passage]],
    rng: random.Random,
) -> list[Passage]:
    """The sentences, and then ``count`` recombined ones, of which two thirds have had some words swapped."""
    varied = recombine(sentences, heads, terms, count, rng)
    kept_as_is = len(varied) // 3
    return [*(sentence.passage for sentence in sentences), *varied[:kept_as_is], *swap_words(varied[kept_as_is:])]


def recombine(
    sentences: Sequence[SentenceExample], heads: Heads, terms: Sequence[Phrase], count: int, rng: random.Random
) -> list[Passage]:
    """Sentences crossed at a shared word, given another mention or heading, or left as they are."""
    with_mention = [sentence for sentence in sentences if sentence.holds_mention]
    mentions = [one.passage.words[first:stop] for one in with_mention for first, stop in _spans(one.targets, heads)]
    continuations: dict[str, list[tuple[Phrase, int]]] = defaultdict(list)
    for passage in (sentence.passage for sentence in [*sentences, *with_mention]):
        for index, word in enumerate(passage.words[:-1]):
            continuations[word].append((passage.words, index))

    def vary() -> Passage:
        original = rng.choice(with_mention if rng.random() < 0.5 else sentences)
        heading, words = original.passage
        draw = rng.random()
        at = rng.randrange(len(words))
        if draw < 0.3 and continuations[words[at]]:
            other, index = rng.choice(continuations[words[at]])
            words = words[:at] + other[index:]
        elif draw < 0.6 and (spans := _spans(original.targets, heads)):
            first, stop = rng.choice(spans)
            words = words[:first] + rng.choice(rng.choice([mentions, terms])) + words[stop:]
        if rng.random() < 0.25:
            heading = rng.choice(sentences).passage.heading
        return Passage(heading, words[:LONGEST_SENTENCE])

    return [vary() for _ in range(count)]


def _spans(targets: np.ndarray, heads: Heads) -> list[tuple[int, int]]:
    spans = []
    for tags in targets.T[[head.name == TAG for head in heads]].tolist():
        for first in (index for index, tag in enumerate(tags) if tag == Tag.BEGIN):
            spans.append((first, next((at for at in range(first + 1, len(tags)) if tags[at] != Tag.INSIDE), len(tags))))
    return spans


@torch.no_grad()
def with_other_words(passages: Sequence[Passage], tagger: Tagger, rng: random.Random) -> list[Passage]:
    """Swap some words for neighbours in the tagger's vocabulary, or for any of its words. ``reword`` costs more."""
    numbers = {word: number for word, number in sorted(tagger.tokenizer.get_vocab().items()) if _is_plain_word(word)}
    vocabulary = list(numbers)
    vectors = tagger.backbone.embeddings.word_embeddings.weight[list(numbers.values())]
    vectors = torch.nn.functional.normalize(vectors)
    nearest = torch.cat([(some @ vectors.T).topk(_CANDIDATES).indices for some in vectors.split(1024)])
    neighbours = dict(zip(vocabulary, nearest.tolist(), strict=True))

    def swapped(word: str) -> str:
        if word in neighbours and rng.random() < _NEIGHBOUR_SHARE:
            return vocabulary[rng.choice(neighbours[word])]
        return rng.choice(vocabulary) if word.isalpha() else word

    return [
        Passage(heading, tuple(swapped(word) if rng.random() < _MASKED_SHARE else word for word in words))
        for heading, words in passages
    ]


def _is_plain_word(piece: str) -> bool:
    return piece.isascii() and piece.isalpha()


@torch.no_grad()
def reword(passages: Sequence[Passage], language_model: str, heads: Heads, rng: random.Random) -> list[Passage]:
    """Swap some words for a masked language model's guesses, which brings in words that the corpus lacks."""
    from transformers import AutoModelForMaskedLM, AutoTokenizer

    tokenizer = AutoTokenizer.from_pretrained(language_model)
    network = AutoModelForMaskedLM.from_pretrained(language_model, dtype=torch.float32).eval().to(DEVICE)
    reader = Tagger(network.base_model, tokenizer.backend_tokenizer, heads)
    spellings = tokenizer.batch_decode([[piece] for piece in range(len(tokenizer))])
    is_word = torch.tensor([text.startswith(" ") and text[1:].isalpha() for text in spellings], device=DEVICE)
    generator = np.random.default_rng(rng.getrandbits(32))
    reworded = []
    for chosen in batches_by_length(passages, 512):
        group = [passages[index] for index in chosen]
        words = [word for passage in group for word in passage.words]
        inputs, positions = reader.inputs(group)
        is_one_piece = np.append(np.diff(positions.cpu().numpy()) == 1, False)
        is_masked = (generator.random(len(words)) < _MASKED_SHARE) & is_one_piece & [word.isalpha() for word in words]
        masked = positions[torch.from_numpy(is_masked).to(DEVICE)]
        originals = inputs["input_ids"].view(-1)[masked].clone()
        inputs["input_ids"].view(-1)[masked] = tokenizer.mask_token_id
        with half_precision():
            logits = network.lm_head(network.base_model(**inputs).last_hidden_state.flatten(0, 1)[masked]).float()
        best = logits.masked_fill(~is_word, -1e4).scatter(1, originals[:, None], -1e4).topk(_CANDIDATES)
        guesses = best.indices.gather(1, torch.multinomial(best.values.softmax(dim=1), 1))
        for index, guess in zip(np.flatnonzero(is_masked), guesses[:, 0].tolist(), strict=True):
            words[index] = spellings[guess].strip().lower()
        remaining = iter(words)
        reworded += [Passage(heading, tuple(next(remaining) for _ in old)) for heading, old in group]
    return reworded
