"""Finding the few places where a form may be, and reading them in order."""

import itertools
from collections.abc import Iterator

import numpy as np

from stressorkit.compiled import Array
from stressorkit.text.forms.boxes import box_at, read_boxes
from stressorkit.text.forms.columns import read_columns
from stressorkit.text.forms.items import Answer, Answers, Item
from stressorkit.text.forms.page import BAR, BULLETS, UNDERSCORE, WRITTEN_ANSWERS, Evidence, Page, Phrase
from stressorkit.text.forms.written import read_lines, read_written
from stressorkit.text.layers import Layer
from stressorkit.text.layout import Gap, Layout, Mark, Role, Shape
from stressorkit.text.tokens import Tokens

_IS_WORDED_ANSWER = np.isin(np.arange(len(Phrase)), list(WRITTEN_ANSWERS))
_MAY_BE_NO_MENTION = np.isin(np.arange(len(Phrase)), [Phrase.TITLE, Phrase.NAME, Phrase.BLANK])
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
    near_term = _soon_after(np.flatnonzero(evidence.is_term), _LONGEST_TITLE, named + 1, evidence.tokens) - 1
    named = np.union1d(near_term, named[phrases.kinds[named] != Phrase.TITLE])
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
        elif item := read_lines(page, anchor, floor):
            found = [item]
        elif box := box_at(page, anchor):
            found = read_boxes(page, box, floor)
        else:
            item = read_written(page, anchor, floor)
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
    marked = np.flatnonzero(layout.marks)
    topics = np.union1d(terms, evidence.instruments.firsts)
    numbers = _soon_after(topics, _REACH_OF_INSTRUMENT, _lone_numbers(layout, gaps) + 1, tokens) - 1
    answers = np.unique(
        np.concatenate([_answer_phrases(layout, gaps, phrases), _signs_and_lines(layout, gaps, marked), numbers])
    )
    empty = _soon_after(terms, _LONGEST_LABEL, _after_separators(tokens, gaps, marked), tokens)
    empty = empty[~_leads_to(empty, answers, layout, phrases)]
    return _by_note(np.concatenate([tokens.notes[answers], tokens.notes[empty - 1]]), np.concatenate([answers, empty]))


def _soon_after(earlier: Array, reach: int, candidates: Array, tokens: Tokens) -> Array:
    """The candidates that follow one of the earlier tokens within reach, and in its note."""
    candidates = candidates[np.searchsorted(earlier, candidates) > 0]
    latest = earlier[np.searchsorted(earlier, candidates) - 1]
    return candidates[(candidates - latest <= reach) & (tokens.notes[latest] == tokens.notes[candidates - 1])]


def _answer_phrases(layout: Layout, gaps: Array, phrases: Layer) -> Array:
    """Boxes, and worded answers that a mark, spacing or capitals set off from the text before."""
    firsts = phrases.firsts
    kinds = phrases.kinds[firsts]
    after = firsts + phrases.lengths[firsts]
    mark_before = layout.marks[firsts - 1]
    is_set_off = (gaps[firsts] >= Gap.WIDE) | (mark_before != Mark.NONE) | (layout.shapes[firsts] == Shape.UPPER_CASE)
    opens_prose = (
        (mark_before == Mark.FULL_STOP)
        & (gaps[after] == Gap.SPACED)
        & (layout.marks[np.maximum(firsts - 2, 0)] != Mark.FULL_STOP)
    )
    is_before_line = layout.marks[np.minimum(after, len(layout.marks) - 1)] == UNDERSCORE
    is_worded = _IS_WORDED_ANSWER[kinds] & ((is_set_off & ~opens_prose) | is_before_line)
    return firsts[is_worded | (kinds == Phrase.TICKED) | (kinds == Phrase.UNTICKED)]


def _signs_and_lines(layout: Layout, gaps: Array, marked: Array) -> Array:
    """A plus or minus at the start of a word, and a line to write on."""
    marks = layout.marks[marked]
    is_sign = ((marks == ord("+")) | (marks == Mark.HYPHEN)) & (gaps[marked + 1] == Gap.JOINED)
    is_apart = gaps[marked] != Gap.JOINED
    return marked[(is_sign & (is_apart | (layout.marks[marked - 1] != Mark.NONE))) | ((marks == UNDERSCORE) & is_apart)]


def _lone_numbers(layout: Layout, gaps: Array) -> Array:
    numbers = np.flatnonzero(layout.shapes == Shape.NUMBER.value)
    mark_before = layout.marks[numbers - 1]
    is_set_off = (gaps[numbers] >= Gap.WIDE) | (mark_before != Mark.NONE)
    is_assigned = (mark_before == ord("=")) | ((mark_before == Mark.COLON) & (gaps[numbers] != Gap.JOINED))
    has_bar = mark_before == BAR
    return numbers[(is_set_off & (gaps[numbers + 1] >= Gap.WIDE)) | is_assigned | has_bar]


def _after_separators(tokens: Tokens, gaps: Array, marked: Array) -> Array:
    """Where an answer would stand: after a colon or the like, or at a line's end after a tab, a dash or dots."""
    marks = tokens.marks[marked]
    after_mark = marked[(marks == Mark.COLON) | (marks == Mark.QUESTION_MARK) | (marks == ord("="))] + 1
    line_ends = np.flatnonzero(gaps[1:] >= Gap.NEW_LINE.value)
    ends_in_space = np.isin(tokens.lower[tokens.ends[line_ends]], [ord("\t"), ord(" ")])
    ends_in_dash = tokens.marks[line_ends] == Mark.HYPHEN
    last_four = (tokens.ends[line_ends][:, None] - [1, 2, 3, 4]).clip(0)
    ends_in_dots = (tokens.lower[last_four] == ord(".")).all(axis=1)
    empty_ends = line_ends[ends_in_space | ends_in_dash | ends_in_dots]
    return np.concatenate([after_mark[gaps[after_mark] != Gap.JOINED], empty_ends + 1])


def _leads_to(tokens: Array, answers: Array, layout: Layout, phrases: Layer) -> Array:
    """Whether only marks and fillers stand between each token and the next answer, which is then its label's anchor."""
    following = np.append(answers, len(layout.marks) + _LONGEST_LABEL)[np.searchsorted(answers, tokens)]
    leads = np.zeros(len(tokens), np.bool_)
    for row in np.flatnonzero((following > tokens) & (following < tokens + _LONGEST_LABEL)).tolist():
        between = slice(tokens[row], following[row])
        is_filler = (layout.marks[between] != Mark.NONE) | (phrases.kinds[between] == Phrase.FILLER)
        leads[row] = is_filler.all() and Gap.NEW_NOTE not in layout.gaps[tokens[row] : following[row] + 1]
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
        is_small_word = page.shapes[token] == Shape.LOWER_CASE and not page.roles[token] & Role.NEEDS_MORE
        if (
            is_small_word
            or page.marks[token] in (Mark.COLON, Mark.FULL_STOP, Mark.COMMA)
            or page.roles[token] & Role.VERB
        ):
            return None
        if page.gaps[token] >= Gap.WIDE:
            return token
    return None


def _no_mention(first: int, stop: int) -> Item:
    return Item(first, stop, Answer.BLANK, certain=range(first, stop))
