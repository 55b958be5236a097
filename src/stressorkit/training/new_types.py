"""Making room in the bundled corpus for a site's new types."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from stressorkit.mention import LabelledNote, Mention

_TYPICAL = 0.8  # the share of a word's uses in the site's mentions that must be of a new type
_STEM = re.compile(r"\b[^\W\d_]{3,6}")


def without_contested_types(bundled: list[LabelledNote], site: Sequence[LabelledNote]) -> list[LabelledNote]:
    """The bundled notes, with no type on the mentions whose words the site keeps for a new type.

    A site that splits Legal off from Other has a few arrests to show, and the bundled corpus has hundreds against it.
    """
    bundled_types = {(mention.category, mention.type) for note in bundled for mention in note.mentions}
    in_all: Counter[tuple[str, str]] = Counter()
    in_new: Counter[tuple[str, str]] = Counter()
    for mention in (mention for note in site for mention in note.mentions if mention.type):
        in_all.update(_stems(mention))
        if (mention.category, mention.type) not in bundled_types:
            in_new.update(_stems(mention))
    contested = {stem for stem, count in in_new.items() if count >= _TYPICAL * in_all[stem]}
    if not contested:
        return bundled

    def cleared(mention: Mention) -> Mention:
        return replace(mention, type=None) if _stems(mention) & contested else mention

    return [replace(note, mentions=list(map(cleared, note.mentions))) for note in bundled]


def _stems(mention: Mention) -> set[tuple[str, str]]:
    return {(mention.category, stem) for stem in _STEM.findall(mention.text.lower())}
