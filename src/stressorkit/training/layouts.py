"""Setting a note's form items in another layout, as another record system would print them."""

import random
import re
from collections.abc import Iterator

_ITEM = re.compile(
    r"(?im)(?<=[\w)?])(?P<separator>:[ \t]+|\t+| {2,}| ?\.{3,} ?| - |(?<=\?) )"
    r"(?:(?P<no>no|none|denie[sd]|negative|never|not at all)|(?P<yes>yes|positive|present))(?=[ \t]*$| {2,})"
)
_SEPARATORS = (": ", "\t", ":\t", "      ", " .......... ", " - ", " = ", " | ", ":\n    ", "\n", " -> ")
_SYSTEMS = (
    (["Yes"], ["No"]),
    (["Y"], ["N"]),
    (["YES"], ["NO"]),
    (["Endorsed", "Present", "Reported", "(!) Yes"], ["Denied", "None reported", "Patient denies", "Absent"]),
    (["Positive", "True"], ["Negative", "Not present", "None noted", "False"]),
    (["[x] Yes [ ] No"], ["[ ] Yes [x] No"]),
    (["Yes X  No __"], ["Yes __ No X"]),
    (["☒ Yes ☐ No"], ["☐ Yes ☒ No"]),
    (["(+)"], ["(-)", "∅"]),
    (["1", "2"], ["0"]),
)


def relayout(text: str, rng: random.Random) -> Iterator[tuple[int, int, str]]:
    """Edits that give every plainly answered item of a note one new separator and one new set of answers."""
    separator = rng.choice(_SEPARATORS)
    yes_words, no_words = rng.choice(_SYSTEMS)
    for item in _ITEM.finditer(text):
        yield item.start(), item.end(), separator + rng.choice(no_words if item["no"] else yes_words)
