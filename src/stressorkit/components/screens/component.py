"""The table of screens: each instrument's total and items, wherever a note names it."""

import bisect
from collections.abc import Iterator, Mapping
from datetime import date

from stressorkit.components.analysis import Analysis
from stressorkit.components.screens.items import item_of, value_of_cell
from stressorkit.components.screens.results import Result
from stressorkit.components.screens.totals import column_dates, items_in_prose, totals_after
from stressorkit.formats.instruments import TOTAL, InstrumentItem
from stressorkit.formats.rules import INSTRUMENT
from stressorkit.mention import Screen
from stressorkit.text.batch import Batch
from stressorkit.text.forms.items import Answer, Item

_REACH = 150  # tokens after a name, or after its last item, in which another item may stand
_TOTAL_REACH = 150  # characters


def read_screens(analysis: Analysis) -> None:
    """An instrument's results stand between its name and the next instrument's, or the end of the note."""
    batch = analysis.batch
    tokens = batch.tokens
    layer = batch.layers[INSTRUMENT]
    names = layer.firsts.tolist()
    instruments = list(batch.instruments.values())
    answered = sorted((item for item in batch.answers.items if item.cells), key=_label_stop) if names else []
    results: dict[int, Result] = {}  # by their place, so that no answer counts twice
    for name, following in zip(names, [*names[1:], len(tokens)], strict=False):
        note = tokens.notes[name]
        stop = min(following, int(tokens.note_bounds[note + 1]))
        region = range(name + int(layer.lengths[name]), stop)
        for result in _results(batch, region, instruments[layer.kinds[name] - 1], answered, analysis.date_of(note)):
            results.setdefault(result.start, result)

    for start, result in sorted(results.items()):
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


def _results(
    batch: Batch, region: range, items: Mapping[str, InstrumentItem], answered: list[Item], today: date | None
) -> Iterator[Result]:
    tokens = batch.tokens
    name_end = int(tokens.ends[region.start - 1])
    stop = int(tokens.ends[region.stop - 1]) + 1
    on_form = list(_form_results(batch, region, items, answered, today))
    yield from on_form
    yield from items_in_prose(tokens.plain_text, name_end, stop, items)
    last_end = on_form[-1].end if on_form else name_end
    note_start = int(tokens.note_starts[tokens.notes[region.start - 1]])
    stop = min(stop, last_end + _TOTAL_REACH)
    yield from totals_after(tokens.plain_text, name_end, stop, items[TOTAL], first=note_start, today=today)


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
        for cell, day in zip(form_item.cells, dates, strict=True):
            if cell.answer in (Answer.YES, Answer.NO):
                start = int(tokens.starts[cell.first])
                end = int(tokens.ends[cell.stop - 1])
                yield Result(item, start, end, value_of_cell(item, tokens.plain_text[start:end], cell.answer), day)
