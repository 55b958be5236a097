import os
import random
import shutil
import subprocess
import sys
from dataclasses import asdict

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

import stressorkit
from benchmarks import accuracy
from stressorkit import InputError
from stressorkit.resources import BUNDLED_MODEL
from stressorkit.schema import bundled_schema
from stressorkit.stats.span_scores import evaluate_mentions
from stressorkit.training import augment, sources

PIECES = [
    "Denies SI",
    "lost her job",
    "died last night",
    "😀",
    "\r\n",
    " ",
    ". ",
    ":",
    "?",
    "[x]",
    "[ ]",
    "Yes",
    "No",
    "-",
    "1.",
    "İ",
    "\0",
    "'",
]


def said(mentions):
    return [("".join(filter(str.isalnum, m.text)), m.type, m.assertion, m.temporality, m.score) for m in mentions]


def f1(annotator, notes, category="stressor", match="inexact"):
    return evaluate_mentions(notes, list(annotator.pipe(note.text for note in notes))).score("f1", category, match)


def test_the_bundled_model_is_not_stale(fast, training_notes):
    current = sources.digest_of(training_notes, bundled_schema(), sources.bundled_rules(), stressorkit.Settings())
    assert fast.model.sources == current, "Run: stressorkit train corpora/training -o src/stressorkit/bundled"


def test_the_bundled_model_keeps_its_accuracy(annotator, calibration_notes):
    assert f1(annotator, calibration_notes) > 0.88


def test_the_bundled_model_keeps_its_accuracy_on_suicide_mentions(annotator):
    notes = accuracy.held_out("notes")
    assert f1(annotator, notes, "suicide") > {"default": 0.98, "fast": 0.96}[annotator.tier]
    assert f1(annotator, notes, "suicide", "positive") > {"default": 0.96, "fast": 0.85}[annotator.tier]


def test_the_bundled_model_passes_the_held_out_hard_cases(annotator):
    checks = accuracy.check_cases(annotator, accuracy.held_out("cases"))
    assert np.mean(checks.passed) > {"default": 0.965, "fast": 0.92}[annotator.tier]
    assert np.mean(checks.positive_suicide_kept) > 0.96


def test_the_bundled_model_keeps_its_accuracy_on_typed_notes(annotator):
    notes = accuracy.typed_notes()
    assert f1(annotator, notes, "suicide", "positive") > {"default": 0.91, "fast": 0.89}[annotator.tier]
    checks = accuracy.check_cases(annotator, accuracy.held_out("typed-cases"))
    assert np.mean(checks.passed) > {"default": 0.955, "fast": 0.925}[annotator.tier]


@pytest.mark.parametrize("text", ["", " \r\n", "😀", ":", "?"])
def test_an_empty_note_has_no_mentions(annotator, text):
    assert annotator(text) == []


@given(st.lists(st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=12).map("".join), max_size=4))
def test_offsets_hold_and_neighbours_do_not_matter(default, fast, texts):
    for annotator in (fast, default):
        together = list(annotator.pipe(texts))
        assert together == [annotator(text) for text in texts]
        assert all(text[m.start : m.end] == m.text for text, found in zip(texts, together, strict=True) for m in found)


def test_whole_notes_do_not_depend_on_their_batch(annotator, calibration_notes):
    texts = [note.text for note in calibration_notes]
    assert list(annotator.pipe(texts)) == [annotator(text) for text in texts]


@pytest.mark.parametrize(
    ("old", "new"), [("\n", "\r\n"), ("\n", "\r"), (" ", "\xa0"), ("'", "’"), ('"', "”"), (".  ", ". ")]
)
def test_line_ends_spaces_and_quotes_change_nothing(annotator, calibration_notes, old, new):
    texts = [note.text for note in calibration_notes[::3]]
    changed = annotator.pipe(text.replace(old, new) for text in texts)
    assert list(map(said, changed)) == list(map(said, annotator.pipe(texts)))


@pytest.mark.parametrize("change", [augment.wrap, augment.flatten, augment.capitalise])
def test_wrapping_flattening_and_capitals_cost_under_two_points(annotator, calibration_notes, change):
    changed = [augment.changed(note, change, random.Random(0)) for note in calibration_notes]
    assert f1(annotator, changed) > f1(annotator, calibration_notes) - 0.02


@pytest.mark.parametrize("make", [pd.DataFrame, pl.DataFrame, pa.table])
def test_a_table_comes_back_as_the_same_kind(fast, make):
    frame = make({"NOTE_ID": ["01", "02"], "Text": [None, "He is homeless."]})
    found = fast.annotate(frame)
    assert type(found) is type(frame)
    (row,) = pl.DataFrame(found).to_dicts()
    fields = asdict(fast("He is homeless.")[0])
    details = fields.pop("details") | {"mention_id": "02:stressor-6"}
    assert row == {"note_id": "02", "patient_id": None, "date": None, **fields, **details}
    assert len(fast.annotate(frame[:0])) == 0


def test_ignored_sentences_are_skipped_however_they_are_set(write):
    annotator = stressorkit.load(fast=True, ignore=write("skip.txt", "Call if you feel suicidal.\n\n"))
    assert annotator("1. Call if you feel suicidal") == []
    assert annotator("Attempted suicide today, told: call if you feel suicidal") != []
    assert annotator("PLAN:  CALL IF YOU\nfeel suicidal") == []
    assert [m.start for m in annotator("- Call if you feel suicidal. She feels suicidal.")] == [39]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("terms.csv", "CUI,term\nC0000001,Lyme disease\nC0000002,ALL\nC0000003,insomnia\nC0000004,disease\n"),
        (
            "MRCONSO.RRF",
            "".join(
                f"{cui}|{language}|{'|' * 12}{term}|0|{suppress}||\n"
                for cui, language, term, suppress in [
                    ("C0000009", "ENG", "Lyme disease", "O"),
                    ("C0000008", "FRE", "week", "N"),
                    ("C0000001", "ENG", "Lyme disease", "N"),
                    ("C0000002", "ENG", "ALL", "N"),
                ]
            ),
        ),
    ],
)
def test_concepts_from_a_vocabulary(write, name, content):
    annotator = stressorkit.load(fast=True, vocabulary=write(name, content))
    found = annotator("Has ALL and insomnia all week. No lyme disease.")
    assert [(m.text, m.cui, m.assertion) for m in found] == [
        ("ALL", "C0000002", "positive"),
        ("insomnia", "C0917801", "positive"),
        ("lyme disease", "C0000001", "negated"),
    ]


@pytest.mark.parametrize(
    ("name", "damage", "message"),
    [
        ("crf.npz", lambda content: content[:-5], "crf.npz has changed"),
        ("schema.json", lambda content: content.replace(b"Abuse", b"Abuze"), "schema.json has changed"),
        ("model.json", lambda content: content[:50], "damaged"),
        ("model.json", lambda content: content.replace(b'"format_version": 2', b'"format_version": 3'), "newer format"),
    ],
)
def test_a_damaged_or_newer_model_is_refused(tmp_path, name, damage, message):
    folder = shutil.copytree(BUNDLED_MODEL, tmp_path / "model", ignore=shutil.ignore_patterns("*.onnx"))
    (folder / name).write_bytes(damage((folder / name).read_bytes()))
    with pytest.raises(InputError, match=message):
        stressorkit.load(folder, fast=True)


def test_the_encoders_runtime_starts_no_telemetry(tmp_path):
    """Its uploader is native code, unseen by Python's hooks, but it first leaves a device id in the home folder."""
    kept = {name: value for name, value in os.environ.items() if not name.startswith(("ORT_", "XDG_"))}
    script = "import stressorkit; assert stressorkit.load()('Denies SI.')"
    subprocess.run([sys.executable, "-c", script], env=kept | {"HOME": str(tmp_path)}, check=True)
    assert [path for path in tmp_path.rglob("*") if "onnxruntime" in path.name.lower()] == []
