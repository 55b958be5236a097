import contextlib
import json

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import stressorkit
from stressorkit import InputError
from stressorkit.formats.corpora.reader import read_corpus
from stressorkit.formats.ledger import recording
from stressorkit.formats.runs import Run

TEXT = "He lost his job today"


def details_of(mention):
    return {name: value for name, value in mention.details.items() if value is not None and name != "mention_id"}


def labels(notes):
    fields = ("start", "end", "text", "category", "type", "assertion", "temporality")
    return [
        (n.note_id, n.patient_id, n.text, [[*(getattr(m, f) for f in fields), details_of(m)] for m in n.mentions])
        for n in notes
    ]


def task(text, start, end, quoted, label="Financial"):
    value = {"start": start, "end": end, "text": quoted, "labels": [label]}
    return json.dumps([{"data": {"text": text}, "annotations": [{"result": [{"id": "a", "value": value}]}]}])


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.txt", "=== a\nHe {{lost his job|Financial}} today\n"),
        ("a.jsonl", [{"text": TEXT, "mentions": [{"start": 2, "end": 16, "type": "financial"}]}]),
        ("a.conll", "-DOCSTART- O\n\nHe O\nlost B-Financial\nhis I-Financial\njob I-Financial\ntoday O\n"),
        ("a.json", task(TEXT, 3, 15, "lost his job")),
        ("b.ann", "T1\tFinancial 3 15\tlost his job\r\n#1\tAnnotatorNotes T1\tsure\r\n"),
    ],
)
def test_formats_agree(write, name, content):
    write("b.txt", TEXT)
    (note,) = read_corpus([write(name, content)])
    assert (note.text, [(m.start, m.end, m.type) for m in note.mentions]) == (TEXT, [(3, 15, "Financial")])


def test_inline_nests_a_suicide_mention(write):
    (note,) = read_corpus([write("a.txt", "=== a\nThe {{{{suicide|death|other_person|past}} of her son|Death}}.")])
    assert [(m.text, m.category, m.assertion, m.temporality) for m in note.mentions] == [
        ("suicide of her son", "stressor", "positive", "current"),
        ("suicide", "suicide", "other_person", "past"),
    ]


@pytest.mark.parametrize("shift", [0, 1, -2, -1])
def test_label_studio_offsets_are_mended_around_emoji_and_crlf(write, shift):
    (note,) = read_corpus([write("a.json", task("😀\r\n\r\nin debt now", 8 + shift, 12 + shift, "debt"))])
    assert (note.mentions[0].start, note.mentions[0].text) == (8, "debt")


def test_a_foreign_label_is_never_one_of_ours_misspelt(write):
    (note,) = read_corpus([write("a.txt", "=== a\n{{overdose|Attempt}} {{flu|Disease}}")])
    assert [(m.category, m.type) for m in note.mentions] == [("suicide", "attempt"), ("stressor", "Disease")]
    with pytest.raises(InputError, match="Did you mean 'Financial'"):
        read_corpus([write("a.txt", "=== a\n{{debt|Finanical}}")])


def test_notes_not_done_are_never_used(write):
    records = [{"note_id": done, "text": "a", "mentions": [], "done": done} for done in (False, True)]
    assert [note.note_id for note in read_corpus([write("a.jsonl", records)])] == ["True"]


def spans(*mentions):
    return [{"text": "ok", "mentions": []}, {"text": TEXT, "mentions": list(mentions)}]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.jsonl", spans({"start": 3, "end": 99}), "line 2: a span's start and end"),
        ("a.jsonl", spans({"start": 2, "end": 14, "text": "lost his job"}), "line 2: the offsets 2 to 14 miss"),
        ("a.jsonl", spans({"start": 3, "end": 15}, {"start": 12, "end": 21}), "line 2: the span at 12 overlaps"),
        ("a.jsonl", spans({"start": 3, "end": 15, "assertion": "negatd"}), "Did you mean 'negated'"),
        ("a.jsonl", spans({"start": 3, "end": 15, "category": "stressors"}), "Did you mean 'stressor'"),
        ("a.jsonl", spans({"start": 3, "end": 15, "category": "stressor", "type": "ideation"}), "category suicide"),
        ("a.jsonl", spans({"start": 3, "end": 15, "details": {"score": "high"}}), "such a column already"),
        ("a.txt", "=== a\n{{debt|negated}}", "Give the type first"),
        ("a.txt", "=== a\n{{debt|Financial|causes=#b}}", "line 2: a link points to no mention"),
        ("a.jsonl", [{"text": TEXT}], "line 1: a labelled note needs a list"),
        ("a.txt", "=== a\nok\n=== b\nok\nHe {{lost his job\n", "line 5: a label is opened"),
        ("a.txt", "=== a\n{{debt|Financial|negated|positive}}", "line 2: a label has a type, and at most"),
        ("a.jsonl", [{"text": TEXT, "mentions": [], "done": "false"}], "'done' must be"),
        ("a.conll", "He O\nlost\n", "line 2: expected a token and then a tag"),
        ("b.ann", "T1\tFinancial 3 7;12 15\tlost job\n", "line 1: the span is discontinuous"),
        ("b.ann", "T1\tFinancial 3 15\tlost his job\nA1\tSevere T1\n", "line 2: the attribute 'severe'"),
        ("a.json", task(TEXT, 0, 5, "lost his job"), "task 1: the offsets"),
    ],
)
def test_nothing_is_dropped_in_silence(write, name, content, message):
    write("b.txt", TEXT)
    with pytest.raises(InputError) as error:
        read_corpus([write(name, content)])
    assert message in str(error.value)
    assert "lost" not in str(error.value)


PIECES = [
    "{{",
    "}}",
    "|",
    "=== ",
    "\n",
    "\r",
    "\t",
    " ",
    "Abuse",
    "B-",
    "I-",
    "O",
    "T1",
    "A1",
    "0",
    "7",
    ";",
    "past",
    "x",
]


@pytest.mark.parametrize("name", ["a.txt", "a.conll", "b.ann"])
@settings(max_examples=200, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(content=st.lists(st.sampled_from(PIECES), max_size=40).map("".join))
def test_any_text_gives_notes_or_a_clear_error(write, name, content):
    write("b.txt", TEXT)
    with contextlib.suppress(InputError):
        for note in read_corpus([write(name, "=== a\n" * (name == "a.txt") + content)]):
            assert all(note.text[m.start : m.end] == m.text for m in note.mentions)


@pytest.mark.parametrize(("to", "name"), [("brat", "out"), ("label-studio", "out.json")])
def test_exports_read_back_without_loss(write, tmp_path, to, name):
    records = [
        {
            "note_id": "../A b",
            "patient_id": "01",
            "text": "\ufeff😀 He lost his\r\njob.\r\nNo history of suicide attempts.",
        },
        {"note_id": "c", "patient_id": "02", "text": "Two suicide attempts by overdose in 2019 due to his divorce."},
        {"note_id": "../a B", "patient_id": None, "text": ""},
    ]
    stressorkit.annotate(write("notes.jsonl", records), tmp_path / "run", fast=True, concepts=True)
    stressorkit.export(tmp_path / "run", tmp_path / name, to=to)
    original = labels(Run.open(tmp_path / "run").labelled_notes())
    assert "lost his\r\njob" in [mention[2] for mention in original[0][3]]
    assert original[1][3][0][-1].items() >= {"times": 2, "when": "2019"}.items()
    assert labels(read_corpus([tmp_path / name])) == original


def test_a_folder_without_brat_files_enters_no_spans_in_the_ledger(write):
    with recording() as ledger:
        read_corpus([write("corpus/a.jsonl", [{"text": TEXT, "mentions": []}]).parent])
    assert ledger.lines() == []
