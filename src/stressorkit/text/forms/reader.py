"""Finding the few places where a form may be, and reading them in order."""

import itertools
from collections.abc import Iterator

import numpy as np

from stressorkit.compiled import Array, jit
from stressorkit.text.forms.boxes import BUTTONS, box_at, read_boxes
from stressorkit.text.forms.columns import read_columns
from stressorkit.text.forms.items import Answer, Answers, Item
from stressorkit.text.forms.page import BAR, BULLETS, UNDERSCORE, WRITTEN_ANSWERS, Evidence, Page, Phrase
from stressorkit.text.forms.shorthand import read_bare_answer, read_status_column
from stressorkit.text.forms.written import read_lines, read_written
from stressorkit.text.layers import Layer
from stressorkit.text.layout import Gap, Layout, Mark, Role, Shape

_IS_WORDED_ANSWER = np.isin(np.arange(len(Phrase)), list(WRITTEN_ANSWERS))
_MAY_BE_NO_MENTION = np.isin(np.arange(len(Phrase)), [Phrase.TITLE, Phrase.NAME, Phrase.BLANK])
_IS_BOX = np.isin(np.arange(len(Phrase)), [Phrase.TICKED, Phrase.UNTICKED])
_IS_YES_OR_NO = np.isin(np.arange(len(Phrase)), [Phrase.YES, Phrase.NO])
_PLUS = ord("+")
_EQUALS = ord("=")
_OPEN_SQUARE = ord("[")
_LONGEST_TITLE = 9  # tokens
_LONGEST_PICK_LIST = 40
_LONGEST_LABEL = 30
_REACH_OF_INSTRUMENT = 600


def read_forms(evidence: Evidence) -> Answers:
    """The items of a batch."""
    phrases = evidence.phrases
    notes = evidence.tokens.notes
    gaps = np.append(evidence.layout.gaps, np.uint8(Gap.NEW_NOTE))
    anchors = _anchors(evidence, gaps)
    named = phrases.firsts[_MAY_BE_NO_MENTION[phrases.kinds[phrases.firsts]]]
    near_term = _soon_after(np.flatnonzero(evidence.is_term), _LONGEST_TITLE, named + 1, notes) - 1
    named = np.union1d(near_term, named[phrases.kinds[named] != Phrase.TITLE.value])
    named_of_note = _by_note(notes[named], named)

    items: list[Item] = []
    for note in sorted({*anchors, *named_of_note}):
        page = Page(evidence, note)
        found = _answered_items(page, [token - page.offset for token in anchors.get(note, ())])
        found = [*_maybe_skipped(page, found), *_headings(page, found), *found]
        found += _titles_and_names(page, [token - page.offset for token in named_of_note.get(note, ())])
        items += [item.moved(page.offset) for item in found]
    return Answers.of(items, len(notes))


def _answered_items(page: Page, anchors: list[int]) -> list[Item]:
    items: list[Item] = []
    floor = 0  # the tokens before it belong to earlier items
    for anchor in anchors:
        if anchor < floor:
            continue
        if rows := read_columns(page, anchor):
            found = rows
        elif item := read_lines(page, anchor, floor) or read_status_column(page, anchor):
            found = [item]
        elif box := box_at(page, anchor):
            found = read_boxes(page, box, floor)
        else:
            item = read_written(page, anchor, floor) or read_bare_answer(page, anchor, floor)
            found = [item] if item else []
        items += found
        floor = max((item.stop for item in found), default=floor)
    return items


def _by_note(notes: Array, tokens: Array) -> dict[int, list[int]]:
    grouped: dict[int, list[int]] = {}
    for note, token in sorted(set(zip(notes.tolist(), tokens.tolist(), strict=True))):
        grouped.setdefault(note, []).append(token)
    return grouped


def _anchors(evidence: Evidence, gaps: Array) -> dict[int, list[int]]:
    """Per note, the tokens at which an answer or a box could start. The one after its last stands for its end."""
    tokens, layout, phrases = evidence.tokens, evidence.layout, evidence.phrases
    terms = np.flatnonzero(evidence.is_term)
    topics = np.union1d(terms, evidence.instruments.firsts)
    numbers = _soon_after(topics, _REACH_OF_INSTRUMENT, _lone_numbers(layout, gaps) + 1, tokens.notes) - 1
    after_term = terms[gaps[terms + 1] <= Gap.WIDE.value] + 1
    bare = after_term[_IS_YES_OR_NO[phrases.kinds[after_term]] | (tokens.lower[layout.starts[after_term]] == ord("0"))]
    signs = _signs_and_lines(layout.marks, gaps)
    answers = np.unique(np.concatenate([_answer_phrases(layout, gaps, phrases), signs, numbers, bare]))
    empty = _soon_after(terms, _LONGEST_LABEL, _after_separators(layout, gaps, tokens.lower), tokens.notes)
    is_separator = (layout.marks != 0) | (phrases.kinds == Phrase.FILLER.value)
    empty = empty[_may_label_term(empty, evidence.is_term, is_separator, evidence.sentences.of_token)]
    empty = empty[~_leads_to(empty, answers, is_separator, gaps)]
    return _by_note(np.concatenate([tokens.notes[answers], tokens.notes[empty - 1]]), np.concatenate([answers, empty]))


@jit
def _soon_after(earlier: Array, reach: int, candidates: Array, notes: Array) -> Array:
    """The candidates that follow one of the earlier tokens within reach, and in its note."""
    candidates = candidates[np.searchsorted(earlier, candidates) > 0]
    latest = earlier[np.searchsorted(earlier, candidates) - 1]
    return candidates[(candidates - latest <= reach) & (notes[latest] == notes[candidates - 1])]


def _answer_phrases(layout: Layout, gaps: Array, phrases: Layer) -> Array:
    """Boxes, and worded answers that a mark, spacing or capitals set off from the text before."""
    firsts = phrases.firsts
    kinds = phrases.kinds[firsts]
    is_worded = _IS_WORDED_ANSWER[kinds] & _is_set_off(layout, gaps, firsts, firsts + phrases.lengths[firsts])
    return firsts[is_worded | _IS_BOX[kinds]]


@jit
def _is_set_off(layout: Layout, gaps: Array, firsts: Array, stops: Array) -> Array:
    marks = layout.marks
    is_set_off = np.zeros(len(firsts), np.bool_)
    for index, first in enumerate(firsts):
        after = stops[index]
        stands_out = (
            gaps[first] >= Gap.WIDE or marks[first - 1] != Mark.NONE or layout.shapes[first] == Shape.UPPER_CASE
        )
        stands_out |= after - first > 1 and layout.shapes[first] == Shape.TITLE_CASE and gaps[first] == Gap.SPACED
        stands_out |= marks[first] == _OPEN_SQUARE
        follows_one_stop = marks[first - 1] == Mark.FULL_STOP and marks[max(first - 2, 0)] != Mark.FULL_STOP
        opens_prose = follows_one_stop and gaps[after] == Gap.SPACED
        is_before_line = marks[min(after, len(marks) - 1)] == UNDERSCORE
        is_set_off[index] = (stands_out and not opens_prose) or is_before_line
    return is_set_off


@jit
def _signs_and_lines(marks: Array, gaps: Array) -> Array:
    """A plus or minus at the start of a word, a round button, and a line to write on."""
    found = []
    for token, mark in enumerate(marks):
        if mark == _PLUS or mark == Mark.HYPHEN:
            if gaps[token + 1] == Gap.JOINED and (gaps[token] != Gap.JOINED or marks[token - 1] != Mark.NONE):
                found.append(token)
        elif mark in BUTTONS or (mark == UNDERSCORE and gaps[token] != Gap.JOINED):
            found.append(token)
    return np.array(found)


@jit
def _lone_numbers(layout: Layout, gaps: Array) -> Array:
    found = []
    for token, shape in enumerate(layout.shapes):
        if shape == Shape.NUMBER:
            mark_before = layout.marks[token - 1]
            is_set_off = gaps[token] >= Gap.WIDE or mark_before != Mark.NONE
            is_assigned = mark_before == _EQUALS or (mark_before == Mark.COLON and gaps[token] != Gap.JOINED)
            if (is_set_off and gaps[token + 1] >= Gap.WIDE) or is_assigned or mark_before == BAR:
                found.append(token)
    return np.array(found)


@jit
def _after_separators(layout: Layout, gaps: Array, text: Array) -> Array:
    """Where an answer would stand: after a colon or the like, or at a line's end after a tab, a dash or dots."""
    found = []
    for token, mark in enumerate(layout.marks):
        if mark == Mark.COLON or mark == Mark.QUESTION_MARK or mark == _EQUALS:
            if gaps[token + 1] != Gap.JOINED:
                found.append(token + 1)
        elif gaps[token + 1] >= Gap.NEW_LINE:
            end = layout.ends[token]
            ends_in_dots = (text[max(end - 4, 0) : end] == Mark.FULL_STOP.value).all()
            if text[end] == ord("\t") or text[end] == ord(" ") or mark == Mark.HYPHEN or ends_in_dots:
                found.append(token + 1)
    return np.array(found)


@jit
def _may_label_term(tokens: Array, is_term: Array, is_separator: Array, sentence_of: Array) -> Array:
    """Whether the sentence of the last word before each token holds a term. An item without an answer needs one."""
    has_term = np.zeros(len(tokens), np.bool_)
    for index, token in enumerate(tokens):
        last_word = token - 1
        while last_word > max(token - _LONGEST_LABEL, 0) and is_separator[last_word]:
            last_word -= 1
        before = token - 1
        while before >= 0 and sentence_of[before] >= sentence_of[last_word] and not has_term[index]:
            has_term[index] = is_term[before]
            before -= 1
    return has_term


@jit
def _leads_to(tokens: Array, answers: Array, is_separator: Array, gaps: Array) -> Array:
    """Whether only marks and fillers stand between each token and the next answer, which is then its label's anchor."""
    leads = np.zeros(len(tokens), np.bool_)
    for index, following in enumerate(np.searchsorted(answers, tokens)):
        token = tokens[index]
        if following < len(answers) and token < answers[following] < token + _LONGEST_LABEL:
            answer = answers[following]
            leads[index] = is_separator[token:answer].all() and gaps[token : answer + 1].max() < Gap.NEW_NOTE
    return leads


def _maybe_skipped(page: Page, items: list[Item]) -> list[Item]:
    """Lines that stand between answered items and have no answer themselves. Only a model can tell them from prose."""
    answered = [item for item in items if item.extent]
    skipped = []
    for above, below in itertools.pairwise(answered):
        first = above.extent.stop
        while (
            first < below.label_first <= above.extent.stop + 3 * _LONGEST_LABEL
            and Gap.WIDE <= page.gap(first) <= Gap.NEW_LINE
        ):
            stop = page.cell_stop(first, _LONGEST_LABEL)
            is_bare = page.marks[stop - 1] != Mark.FULL_STOP and Mark.COLON not in page.marks[first:stop]
            if not is_bare or any(box_at(page, token) for token in range(first, stop)):
                break
            if page.has_term(first, stop) and page.marks[first] not in BULLETS:
                skipped.append(Item(first, stop, Answer.MAYBE_SKIPPED))
            first = stop
    return skipped


def _headings(page: Page, items: list[Item]) -> Iterator[Item]:
    """Short lines over items that are set further in. Over blank items, such a line is surely no finding."""
    for item in items:
        below = item.label_first - (
            page.mark(item.label_first - 1) in BULLETS and page.gaps[item.label_first] < Gap.WIDE
        )
        if not item.extent or page.gaps[below] != Gap.NEW_LINE:
            continue
        first = next(
            (at for at in range(below - 1, max(below - _LONGEST_TITLE, -1), -1) if page.gaps[at] >= Gap.NEW_LINE), None
        )
        if first is None or not page.has_term(first, below) or page.indent(below) <= page.indent(first):
            continue
        if not any(
            page.marks[at] == Mark.COLON or page.roles[at] & Role.VERB or page.cues[at] for at in range(first, below)
        ):
            yield _no_mention(first, below) if item.answer == Answer.BLANK else Item(first, below, Answer.MAYBE_SKIPPED)


def _titles_and_names(page: Page, tokens: list[int]) -> Iterator[Item]:
    """Titles, instruments' names and unresolved pick lists, none of which is a mention."""
    for token in tokens:
        stop = token + page.phrase_lengths[token]
        if page.phrases[token] == Phrase.NAME:
            yield _no_mention(token, stop)
        elif page.phrases[token] == Phrase.TITLE:
            if (first := _title_start(page, token, stop)) is not None:
                yield _no_mention(first, stop)
        elif page.marks[token] == ord("{"):
            line = range(token, page.cell_stop(token, _LONGEST_PICK_LIST))
            yield _no_mention(token, next((at for at in line if page.marks[at] == ord("}")), token))


def _title_start(page: Page, last_word: int, stop: int) -> int | None:
    """A title is a line of its own, in capitals or title case, that ends in a word such as "assessment"."""
    if page.gap(stop) < Gap.WIDE and not (page.marks[stop] == Mark.COLON and page.gap(stop + 1) >= Gap.NEW_LINE):
        return None
    for token in range(last_word, last_word - _LONGEST_TITLE, -1):
        if page.marks[token] == Mark.COLON and page.slice(max(token - 1, 0), token).lower() == "title":
            return token + 1
        is_small_word = page.shapes[token] == Shape.LOWER_CASE and not page.roles[token] & Role.NEEDS_MORE
        if (
            is_small_word
            or page.marks[token] in (Mark.COLON, Mark.FULL_STOP, Mark.COMMA)
            or (page.roles[token] & Role.VERB and token != last_word)
        ):
            return None
        if page.gaps[token] >= Gap.WIDE:
            return token
    return None


def _no_mention(first: int, stop: int) -> Item:
    return Item(first, stop, Answer.BLANK, certain=range(first, stop))
