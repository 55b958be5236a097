"""Choosing the bundled notes that a model rehearses while it learns a site's."""

import itertools
import random
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from stressorkit.components.examples import Example, examples_of
from stressorkit.mention import LabelledNote
from stressorkit.text.language import Language

_CHARACTERS = 400_000  # of the notes that resemble the corrections, and as many again of any notes
_WORD = re.compile(r"[^\W\d_]+")
# A few site notes count as often as makes up this much text, so that the bundled ones do not drown them.
_SITE_CHARACTERS = 300_000
_MOST_COPIES = 16


def site_copies(own: Sequence[LabelledNote]) -> int:
    """How many times each of the site's notes counts."""
    return max(1, min(_MOST_COPIES, _SITE_CHARACTERS // sum(len(note.text) + 1 for note in own)))


def with_rehearsal(
    own: Sequence[LabelledNote],
    bundled: Sequence[LabelledNote],
    corrections: Iterable[str],
    language: Language,
    seed: int,
) -> list[Example]:
    """The examples of the site's notes, and then those to rehearse. ``corrections`` are the texts that it corrects."""
    importance = site_copies(own)
    site = [replace(example, importance=importance) for example in examples_of(own, language)]
    rehearsed = examples_of(_notes_to_rehearse(bundled, corrections, seed), language)
    return [*site, *(replace(example, is_rehearsed=True) for example in rehearsed)]


def _notes_to_rehearse(bundled: Sequence[LabelledNote], corrections: Iterable[str], seed: int) -> list[LabelledNote]:
    """What a correction is likeliest to undo is what shares its words. The rest is drawn at random."""
    shuffled = random.Random(seed).sample(bundled, len(bundled))
    similar = _first_within_budget(_sharing_words(shuffled, corrections), shuffled)
    others = _first_within_budget((index for index in range(len(shuffled)) if index not in similar), shuffled)
    return [shuffled[index] for index in sorted(similar | others)]


def _sharing_words(notes: Sequence[LabelledNote], texts: Iterable[str]) -> Iterator[int]:
    """A note's index for each of the texts' words, then a second, and so on. Rare words and short notes lead."""
    words = {word for text in texts for word in _WORD.findall(text.lower())}
    holders = defaultdict(list)
    for index in sorted(range(len(notes)), key=lambda index: len(notes[index].text).bit_length()):
        for word in words.intersection(_WORD.findall(notes[index].text.lower())):
            holders[word].append(index)
    rarest_first = [holders[word] for word in sorted(holders, key=lambda word: (len(holders[word]), word))]
    for turn in itertools.zip_longest(*rarest_first):
        yield from (index for index in turn if index is not None)


def _first_within_budget(indices: Iterable[int], notes: Sequence[LabelledNote]) -> set[int]:
    chosen: set[int] = set()
    size = 0
    for index in indices:
        if size >= _CHARACTERS:
            break
        if index not in chosen:
            chosen.add(index)
            size += len(notes[index].text)
    return chosen
