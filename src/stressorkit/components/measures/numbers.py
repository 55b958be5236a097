"""Small numbers as notes write them."""

_ONES = (
    "zero one two three four five six seven eight nine "
    "ten eleven twelve thirteen fourteen fifteen sixteen seventeen eighteen nineteen"
).split()
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety".split()
_VALUES = {word: value for value, word in enumerate(_ONES)} | {word: 10 * at for at, word in enumerate(_TENS, 2)}
_VALUES |= {"a": 1, "an": 1}

_IN_DIGITS = r"\d{1,2}(?!\d|[./:]\d)"
_FROM_TWENTY = rf"(?:{'|'.join(_TENS)})(?:[ -](?:{'|'.join(_ONES[1:10])}))?\b"
_UNDER_TWENTY = rf"(?:{'|'.join(_ONES[1:])})\b"
NUMBER = f"(?:{_IN_DIGITS}|{_FROM_TWENTY}|{_UNDER_TWENTY})"  # for patterns over lower-case text


def value_of(written: str) -> int:
    """The value of a match of ``NUMBER``, or of "a"."""
    return int(written) if written.isdecimal() else sum(_VALUES[word] for word in written.replace("-", " ").split())
