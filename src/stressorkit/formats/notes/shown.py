"""The text that a note shows its reader, without the markup and escapes in which it was exported."""

import html
import re
import unicodedata
from html.parser import HTMLParser

import polars as pl

_RTF = r"^\s*\{\\rtf"
_HTML_PAGE = r"(?i:^\s*<(?:!doctype html|html|body|p>|div)|</(?:html|body|p|div|table|t[dhr]|[ou]l|li|h[1-6]|pre)>)"
_INLINE_NAMES = "b|i|u|em|strong|span|font|sub|sup"
_INLINE_HTML = rf"(?i:<br\s*/?>|</(?:{_INLINE_NAMES})>)"
_ATTRIBUTE = r"""\s*+[\w:.-]++(?:\s*=\s*(?:"[^<"]*"|'[^<']*'|[^\s<>]*+))?"""
_REST_OF_TAG = rf"[!?][^<>]*>|/?(?:{_ATTRIBUTE})++\s*/?>"
_ENTITY = r"&(?:#\d{1,7}|#[xX][0-9a-fA-F]{1,6}|[A-Za-z]\w{1,30});"
_HL7_BREAK = r"(?:\\X0D\\)?\\X0A\\|\\X0D(?:0A)?\\|\\\.br\\"
_EXCEL_RETURN = r"_x000[dD]_"
_LIGATURE = "[\ufb00-\ufb06]"
_UNSEEN = "[\u00ad\u200b\u2060\ufeff]"
# "C:\notes" and "w\nausea" hold no line break, so at least one must stand before something else than a small letter.
_ESCAPED_BREAK = r"\\n(?:[^a-z]|$)"
_ANY = "|".join(
    (_RTF, _HTML_PAGE, _INLINE_HTML, _ENTITY, _HL7_BREAK, _EXCEL_RETURN, _ESCAPED_BREAK, _LIGATURE, _UNSEEN)
)
_STARTS_OF_ANY = ["\\", "<", "&", "_x000", *map(chr, range(0xFB00, 0xFB07)), *_UNSEEN[1:-1]]


def shown_texts(texts: pl.Series) -> pl.Series:
    """Most notes are plain, and are passed over at the speed of one search."""
    suspects = texts.str.contains_any(_STARTS_OF_ANY).arg_true()
    marked = suspects.filter(texts.gather(suspects).str.contains(_ANY))
    return texts.clone().scatter(marked, list(map(shown_text, texts.gather(marked)))) if len(marked) else texts


def shown_text(text: str) -> str:
    r"""One note as a reader would see it.

    >>> shown_text(r"Seen today.\nSI:&nbsp;<b>no</b><br>")
    'Seen today.\nSI: no\n'
    """
    text = re.sub(_HL7_BREAK, "\n", text)
    if re.match(_RTF, text):
        text = _of_rtf(text)
    else:
        if "\n" not in text and re.search(_ESCAPED_BREAK, text):
            text = re.sub(r"(?:\\r)?\\n", "\n", text).replace("\\t", "\t")
        text = _Page.text_of(text) if re.search(_HTML_PAGE, text) else _without_inline_html(text)
    text = re.sub(_LIGATURE, lambda match: unicodedata.normalize("NFKC", match[0]), text)
    return re.sub(_UNSEEN, "", re.sub(_EXCEL_RETURN, "\r", text)).replace("\xa0", " ")


def _of_rtf(text: str) -> str:
    from striprtf.striprtf import rtf_to_text

    text = re.sub(r"\\u(?:\d{6,}|-[6-9]\d{4,}|-\d{6,})", "", text)  # no character has such a number
    shown = rtf_to_text(re.sub(r"\\cell\b", r"\\tab", text), errors="replace")
    return shown.encode("utf-16", "surrogatepass").decode("utf-16", "replace")  # RTF writes an emoji as two halves


def _without_inline_html(text: str) -> str:
    """In what is otherwise plain text, "wt<usual" is no tag."""
    if re.search(_INLINE_HTML, text):
        text = re.sub(r"(?i)<br\s*/?>(?:\r?\n)?", "\n", text)
        text = re.sub(rf"(?i)</?(?:{_INLINE_NAMES})(?:\s[^<>]*)?>", "", text)
    return re.sub(_ENTITY, lambda match: html.unescape(match[0]), text)


class _Page(HTMLParser):
    """Lays out HTML as a browser's "copy" does: a line per block or table row, and a tab between cells."""

    _BLOCKS = frozenset(
        "address article blockquote dd div dl dt fieldset footer h1 h2 h3 h4 h5 h6 header hr li ol p pre section "
        "table tr ul".split()
    )
    _CAN_BE_STYLED_AWAY = frozenset(("div", "p", "span", "table", "td", "tr"))
    _HIDDEN = frozenset(("script", "style", "template", "xml"))

    def __init__(self) -> None:
        super().__init__()
        self._pieces: list[str] = []
        self._gap = ""  # what is to stand before the next text
        self._hiding: list[str] = []  # the tag that hides the text here, once for each level of it
        self._in_pre = False
        self._is_at_start_of_cell = False

    @classmethod
    def text_of(cls, source: str) -> str:
        page = cls()
        # Python's parser searches the rest of the page for the end of each tag or comment that has none.
        source = re.sub(r"(?s)<!--.*?(?:-->|\Z)|<!\[[^<>]*>|(?i:<title>[^<]*</title>)", "", source)
        page.feed(re.sub(rf"<(?!{_REST_OF_TAG})", "&lt;", source))
        page.close()
        return "".join(page._pieces).strip()

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        attributes = dict(attrs)
        is_styled_away = (
            re.search(r"display:\s*none", attributes.get("style") or "") and tag in self._CAN_BE_STYLED_AWAY
        )
        if self._hiding:
            self._hiding += [tag] * (tag == self._hiding[0])
        elif tag in self._HIDDEN or is_styled_away:
            self._hiding = [tag]
        elif tag == "br":
            self._pieces.append("\n")
            self._gap = ""
        elif tag in ("td", "th"):
            self._start_cell()
        elif tag == "input" and attributes.get("type") in ("checkbox", "radio"):
            self.handle_data(" ☒ " if "checked" in attributes else " ☐ ")
        elif tag == "tr":
            self._gap = "\r"
        elif tag in self._BLOCKS and not self._is_at_start_of_cell:
            self._gap = "\n"
        self._in_pre |= tag == "pre"

    def _start_cell(self) -> None:
        self._pieces.append("\n" if self._gap == "\r" else "\t")  # a return marks the start of a row
        self._gap = ""
        self._is_at_start_of_cell = True

    def handle_endtag(self, tag: str) -> None:
        if tag in self._hiding:
            self._hiding.pop()
        elif tag in self._BLOCKS:
            self._gap = "\n"
        self._in_pre &= tag != "pre"

    def handle_data(self, data: str) -> None:
        if self._hiding:
            return
        spaced = data if self._in_pre else re.sub(r"[ \t\r\n]+", " ", data)
        words = spaced if self._in_pre else spaced.strip(" ")
        if spaced.startswith(" ") and not self._in_pre:
            self._gap = self._gap or " "
        if words:
            follows_break = not self._pieces or self._pieces[-1] in ("\n", "\t")
            self._pieces.append(words if follows_break else self._gap.replace("\r", "\n") + words)
            self._gap = " " if spaced.endswith(" ") and not self._in_pre else ""
            self._is_at_start_of_cell = False
