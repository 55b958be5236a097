"""Training notes as exports mangle them: wrapped, flattened, in capitals, mistyped, de-identified or laid out anew."""

import bisect
import itertools
import random
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace

from stressorkit.mention import LabelledNote
from stressorkit.training.layouts import relayout

Edit = tuple[int, int, str]  # replace the text from here to there with this
_TYPO_RATE, _MASK_RATE = 0.04, 0.5


def wrap(text: str, rng: random.Random) -> Iterator[Edit]:
    width, line_start = rng.randint(60, 90), 0
    for word in re.finditer(r"(\s*)\S+", text):
        if "\n" in word[1]:
            line_start = word.end(1)
        elif word[1] and word.end() - line_start > width:
            line_start = word.end(1)
            yield word.start(), line_start, "\n"


def flatten(text: str, rng: random.Random) -> Iterator[Edit]:
    return ((*end.span(), "  ") for end in re.finditer(r"\r?\n", text))


def capitalise(text: str, rng: random.Random) -> Iterator[Edit]:
    return ((*word.span(), word[0].upper()) for word in re.finditer("[a-z]+", text))


def mistype(text: str, rng: random.Random) -> Iterator[Edit]:
    for word in re.finditer(r"[a-z]{5,}|(?<=[a-z]\.) +(?=[A-Z])", text):
        if word[0].isspace():
            if rng.random() < 5 * _TYPO_RATE:
                yield *word.span(), ""
        elif rng.random() < _TYPO_RATE:
            at = rng.randrange(word.start() + 1, word.end() - 2)
            first, second = text[at], text[at + 1]
            yield at, at + 2, rng.choice([second + first, second, first + first + second, rng.choice("aeiou") + second])


def deidentify(text: str, rng: random.Random) -> Iterator[Edit]:
    mask = rng.choice(["___", "[**Name**]", "[**Date**]", "XXX"])
    for word in re.finditer(r"(?<=[a-z] )(?:[A-Z][a-z]+|\d[\d/]+)\b", text):
        if rng.random() < _MASK_RATE:
            yield *word.span(), mask


Change = Callable[[str, random.Random], Iterable[Edit]]
CHANGES: tuple[Change, ...] = (wrap, flatten, capitalise, mistype, deidentify, relayout)


def changed(note: LabelledNote, change: Change, rng: random.Random) -> LabelledNote:
    """The note after a change, with its mentions moved along."""
    borders = sorted(offset for mention in note.mentions for offset in (mention.start, mention.end))

    def is_safe(start: int, end: int, new: str) -> bool:
        return len(new) == end - start or bisect.bisect_right(borders, start) == bisect.bisect_left(borders, end)

    edits = [edit for edit in change(note.text, rng) if is_safe(*edit)]
    ends = [0, *(end for _, end, _ in edits)]
    shifts = list(itertools.accumulate((len(new) - (end - start) for start, end, new in edits), initial=0))
    text = "".join(note.text[done:start] + new for done, (start, _, new) in zip(ends, edits, strict=False))
    text += note.text[ends[-1] :]

    def moved(offset: int) -> int:
        return offset + shifts[bisect.bisect_right(ends, offset) - 1]

    spans = [(mention, moved(mention.start), moved(mention.end)) for mention in note.mentions]
    mentions = [replace(mention, start=start, end=end, text=text[start:end]) for mention, start, end in spans]
    return replace(note, text=text, mentions=mentions)


def augmented(notes: Iterable[LabelledNote], share: float, seed: int) -> list[LabelledNote]:
    """The notes, of which a share has undergone one change."""
    rng = random.Random(seed)
    return [changed(note, rng.choice(CHANGES), rng) if rng.random() < share else note for note in notes]
