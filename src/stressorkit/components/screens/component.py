"""The table of screens: each instrument's total and items, wherever a note names it or gives its wording."""

import bisect
from collections.abc import Iterator, Mapping
from datetime import date

from stressorkit.components.analysis import Analysis
from stressorkit.components.screens.items import holds_words_of, item_of, value_of
from stressorkit.components.screens.prose import items_in_prose
from stressorkit.components.screens.results import Result
from stressorkit.components.screens.tables import column_dates, lifetime_column, results_below, row_results
from stressorkit.components.screens.totals import totals_after
from stressorkit.formats.instruments import OPENING, TOTAL, InstrumentItem
from stressorkit.formats.rules import INSTRUMENT
from stressorkit.mention import Screen
from stressorkit.text.batch import Batch
from stressorkit.text.forms.items import Answer, Item

_REACH = 150  # tokens after a name, or after its last item, in which another item may stand
_TOTAL_REACH = 150  # characters
_LONGEST_FORM = 1200
_LIFETIME_ITEM = "6"  # of the C-SSRS, whose other items ask about the past month


def read_screens(analysis: Analysis) -> None:
    """An instrument's results stand between its name and the next instrument's, or the end of the note."""
    batch = analysis.batch
    tokens = batch.tokens
    layer = batch.layers[INSTRUMENT]
    names = layer.firsts.tolist()
    instruments = list(batch.instruments.values())
    answered = sorted((item for item in batch.answers.items if item.cells), key=_label_stop)
    results: dict[tuple[int, str], Result] = {}  # by their place and item, so that no answer counts twice
    for name in names:
        region = _region(batch, names, name + int(layer.lengths[name]), name)
        today = analysis.date_of(tokens.notes[name])
        items = instruments[layer.kinds[name] - 1]
        in_rows = _results_in_rows(batch, range(name, region.start), items, today)
        for result in in_rows or _results(batch, region, items, answered, today):
            results.setdefault((result.start, result.item.item), result)
    _add_unnamed(results, analysis, names, answered)

    for (start, _), result in sorted(results.items()):
        note = int(tokens.note_starts.searchsorted(start, "right")) - 1
        offset = int(tokens.note_starts[note])
        screen = Screen(
            date=result.date or analysis.date_of(note),
            instrument=result.item.instrument,
            item=result.item.item,
            answer=tokens.text[start : result.end],
            value=result.value,
            loinc=result.item.loinc,
            start=start - offset,
            end=result.end - offset,
        )
        analysis.screens.append((note, screen))


def _label_stop(item: Item) -> int:
    return item.label_stop


def _region(batch: Batch, names: list[int], first: int, token: int) -> range:
    """From ``first`` to the next name after a token, or to the end of its note."""
    note_stop = int(batch.tokens.note_bounds[batch.tokens.notes[token] + 1])
    following = bisect.bisect_right(names, token)
    return range(first, min(names[following], note_stop) if following < len(names) else note_stop)


def _add_unnamed(
    results: dict[tuple[int, str], Result], analysis: Analysis, names: list[int], answered: list[Item]
) -> None:
    """Read the forms that are known only by their wording. A lone yes or no is too little to go by."""
    batch = analysis.batch
    tokens = batch.tokens
    known_by_wording = [items for items in batch.instruments.values() if OPENING in items]
    taken = {start for start, _ in results}
    for form_item in answered:
        first, stop = form_item.label_first, form_item.label_stop
        if tokens.starts[form_item.cells[0].first] in taken or not batch.is_term[first:stop].any():
            continue
        label = tokens.plain_text[tokens.starts[first] : tokens.ends[stop - 1]]
        items = next((items for items in known_by_wording if holds_words_of(items[OPENING], label)), None)
        if items is None:
            continue
        today = analysis.date_of(tokens.notes[first])
        region = _region(batch, names, first, first)
        found = [result for result in _form_results(batch, region, items, answered, today) if result.start not in taken]
        is_scale = bool(found) and found[0].item.values != range(2)
        if is_scale:
            found = [one for one in found if one.item == found[0].item]
            found += _totals(batch, region, found[-1].end, items, found[-1].end, today)
        if len(found) > 1 or (
            is_scale and tokens.plain_text[found[0].start : found[0].end].lower() not in ("yes", "no")
        ):
            results.update({(one.start, one.item.item): one for one in found})
            taken.update(one.start for one in found)


def _totals(
    batch: Batch, region: range, start: int, items: Mapping[str, InstrumentItem], last_end: int, today: date | None
) -> list[Result]:
    tokens = batch.tokens
    note_start = int(tokens.note_starts[tokens.notes[region.stop - 1]])
    end = min(int(tokens.ends[region.stop - 1]) + 1, start + _LONGEST_FORM)
    stop = min(int(tokens.ends[region.stop - 1]) + 1, last_end + _TOTAL_REACH)
    return totals_after(tokens.plain_text, start, stop, items[TOTAL], first=note_start, region_end=end, today=today)


def _results_in_rows(
    batch: Batch, name: range, items: Mapping[str, InstrumentItem], today: date | None
) -> list[Result]:
    tokens = batch.tokens
    note = tokens.notes[name.start]
    first, stop = tokens.note_starts[note : note + 2].tolist()
    characters = range(tokens.starts[name.start], tokens.ends[name.stop - 1])
    return list(results_below(tokens.plain_text, first, characters, stop, items, today))


def _results(
    batch: Batch, region: range, items: Mapping[str, InstrumentItem], answered: list[Item], today: date | None
) -> Iterator[Result]:
    tokens = batch.tokens
    name_end = int(tokens.ends[region.start - 1])
    stop = int(tokens.ends[region.stop - 1]) + 1
    on_form = list(_form_results(batch, region, items, answered, today))
    is_whole_form = len({result.item.item for result in on_form}) > 1
    prose_stop = on_form[0].start if is_whole_form else stop
    in_prose = list(items_in_prose(tokens.plain_text, name_end, prose_stop, items))
    # A lone form item further down, with a word of the same item, is more likely another question.
    given = {result.item.item: result.start for result in in_prose}
    on_form = [result for result in on_form if result.start <= given.get(result.item.item, result.start) or result.date]
    yield from on_form
    note_start = int(tokens.note_starts[tokens.notes[region.start - 1]])
    for result in in_prose:
        if all(result.item != other.item for other in on_form):
            row = row_results(tokens.plain_text, note_start, result.item, range(result.start, result.end), today)
            is_table = row[-1].date or "\t" in tokens.plain_text[result.end : row[-1].start]
            yield from row if is_table else [result]
    last_item = on_form[-1:] or in_prose[-1:]
    yield from _totals(batch, region, name_end, items, last_item[0].end if last_item else name_end, today)


def _form_results(
    batch: Batch, region: range, items: Mapping[str, InstrumentItem], answered: list[Item], today: date | None
) -> Iterator[Result]:
    tokens = batch.tokens
    reached = region.start
    for index in range(bisect.bisect_right(answered, region.start, key=_label_stop), len(answered)):
        form_item = answered[index]
        if form_item.label_stop > region.stop or form_item.label_first > reached + _REACH:
            break
        first = max(form_item.label_first, region.start)
        if first >= form_item.label_stop:
            continue
        item = item_of(tokens.plain_text[tokens.starts[first] : tokens.ends[form_item.label_stop - 1]], items)
        if item is None:
            continue
        reached = form_item.stop
        note_start = int(tokens.note_starts[tokens.notes[first]])
        dates = column_dates(tokens.plain_text, note_start, int(tokens.starts[first]), len(form_item.cells), today)
        lifetime = lifetime_column(tokens.plain_text, note_start, int(tokens.starts[first]), len(form_item.cells))
        for column, (cell, day) in enumerate(zip(form_item.cells, dates, strict=True)):
            if cell.answer in (Answer.YES, Answer.NO) and (column != lifetime or item.item == _LIFETIME_ITEM):
                start = int(tokens.starts[cell.first])
                end = int(tokens.ends[cell.stop - 1])
                yield Result(item, start, end, value_of(item, tokens.plain_text[start:end], cell.answer), day)
