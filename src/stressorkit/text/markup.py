"""Reading a note that is HTML as the text that it shows, without moving any offset."""

import re

NO_WIDTH = "\x1f"  # white space that does not widen a gap

_HAS_TAGS = re.compile(r"(?i)</(?:td|th|p|div|li|span|b|html)>|<br\s*/?>")
_MARKUP = re.compile(
    r"(?i)(?P<cell></t[dh]>\s*(?=<t[dh]\b))"
    r"|(?P<line></?(?:tr|p|div|li|ul|ol|br|h\d|table)\b[^<>]{0,500}>)"
    r"|(?P<space>&nbsp;)"
    r"|</?(?:t[dh]|thead|tbody|span|b|i|u|em|strong|font|a|html|body)\b[^<>]{0,500}>"
)
_SHOWN = {"cell": "\t", "line": "\n", "space": " ", None: ""}


def without_tags(note: str) -> str:
    """The note with white space in place of its tags: a tab between a table's cells, and a line end after a row."""
    if "<" not in note or not _HAS_TAGS.search(note):
        return note
    return _MARKUP.sub(lambda tag: _SHOWN[tag.lastgroup].ljust(len(tag[0]), NO_WIDTH), note)
