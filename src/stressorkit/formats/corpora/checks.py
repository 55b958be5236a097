"""What every corpus reader holds its labels to."""

import difflib
import functools
from collections.abc import Collection, Mapping
from typing import Any

from stressorkit.errors import InputError, choices
from stressorkit.formats.limits import checked_text
from stressorkit.mention import ASSERTIONS, CATEGORIES, STRESSOR, TEMPORALITIES, TYPES, LabelledNote, Mention

_TYPES = {name: category for category, names in TYPES.items() for name in names}
_OUR_WORDS = [word.lower() for word in (*_TYPES, *ASSERTIONS, *TEMPORALITIES)]


class MentionCollector:
    """Gathers one note's mentions. With ``any_type``, a type that is not ours is taken as a kind of stressor."""

    def __init__(self, text: object, any_type: bool, place: str) -> None:
        self.text, self.any_type = checked_text(text, f"{place}: the note's text"), any_type
        self._found: list[tuple[Mention, str]] = []

    def add(self, place: str, start: Any, end: Any, labels: Mapping[str, Any]) -> None:
        """``labels`` may hold the span's category, type, assertion, temporality and text."""
        if type(start) is not int or type(end) is not int or not 0 <= start < end <= len(self.text):
            raise InputError(f"{place}: a span's start and end must be whole numbers that lie within its text.")
        covered, quoted = self.text[start:end], labels.get("text")
        if quoted is not None and str(quoted).split() != covered.split():
            raise InputError(
                f"{place}: the offsets {start} to {end} miss the span's text. "
                "They must count code points, with the note's line ends unchanged."
            )
        if covered.isspace():
            raise InputError(f"{place}: the span from {start} to {end} holds only white space.")
        start, end = start + len(covered) - len(covered.lstrip()), start + len(covered.rstrip())
        category, kind = self._category_and_type(place, labels)
        assertion = _known(place, labels.get("assertion"), ASSERTIONS, "assertion")
        temporality = _known(place, labels.get("temporality"), TEMPORALITIES, "temporality")
        self._found.append((Mention(start, end, covered.strip(), category, kind, assertion, temporality), place))

    def _category_and_type(self, place: str, labels: Mapping[str, Any]) -> tuple[str, str | None]:
        category, kind = (
            _known(place, labels.get("category"), CATEGORIES, "category"),
            labels.get("type", labels.get("label")),
        )
        if kind is None or kind == "":
            return category or STRESSOR, None
        if str(kind).lower() in CATEGORIES:
            return str(kind).lower(), None
        names = TYPES[category] if category else _TYPES
        if self.any_type and category in (None, STRESSOR) and _is_foreign(str(kind)):
            return STRESSOR, str(kind)
        kind = _known(place, kind, names, "type", "" if self.any_type else " Other labels need --from-scratch.")
        return _TYPES[str(kind)], kind

    def note(self, note_id: object, patient_id: object = None, weight: float = 1.0) -> LabelledNote:
        self._found.sort(key=lambda found: (found[0].start, CATEGORIES.index(found[0].category)))
        reached: dict[str, int] = {}
        for mention, place in self._found:
            if mention.start < reached.get(mention.category, 0):
                raise InputError(
                    f"{place}: the span at {mention.start} overlaps another {mention.category} span. "
                    "Shorten or delete one: only spans of different categories may overlap."
                )
            reached[mention.category] = mention.end
        mentions = [mention for mention, _ in self._found]
        return LabelledNote(str(note_id), self.text, mentions, None if patient_id is None else str(patient_id), weight)


@functools.lru_cache(1000)
def _is_foreign(label: str) -> bool:
    """Whether a label is neither one of ours nor a slip away from one."""
    return not difflib.get_close_matches(label.lower(), _OUR_WORDS, cutoff=0.85)


def _known(place: str, value: Any, names: Collection[str], what: str, remedy: str = "") -> str | None:
    if value is None or value == "":
        return None
    matching = [name for name in names if name == value] or [
        name for name in names if name.lower() == str(value).lower()
    ]
    if not matching:
        # A label is shown only if it cannot be a piece of the note.
        shown = f"'{value}'" if str(value).isidentifier() else "a label"
        raise InputError(f"{place}: {shown} is not a known {what}. {choices(str(value), names)}{remedy}")
    return matching[0]
