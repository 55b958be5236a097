"""A category, a type, a detail and a link that exist only in a corpus go through every command."""

import itertools
import json
import re

import polars as pl
import pytest

import stressorkit
from stressorkit import InputError
from stressorkit.formats.corpora.reader import read_corpus
from stressorkit.formats.labels import LabelRegistry
from stressorkit.formats.runs import Run
from stressorkit.training import sources
from stressorkit.training.new_types import without_contested_types

PASTIMES = {"Sport": ["tennis", "rowing", "football", "karate"], "Music": ["piano", "violin", "drumming", "guitar"]}
RHYTHMS = {" every day": "|rhythm=daily", " each week": "|rhythm=weekly", "": ""}
FILLERS = ["Sleeps well.", "He is {{homeless|Homeless}}.", "Denies {{SI|ideation|negated}}.", "Lungs are clear."]


def corpus_text():
    filler = itertools.cycle(FILLERS)
    notes = []
    for kind, pastimes in PASTIMES.items():
        for pastime, (words, rhythm) in itertools.product(pastimes, RHYTHMS.items()):
            labels = f"{pastime}|{kind}|category=pastime"
            notes.append(f"Enjoys {{{{{labels}{rhythm}}}}}{words}. {next(filler)}")
            notes.append(f"{next(filler)} Never tried {{{{{labels}|negated}}}}.")
            notes.append(f"Says {{{{{labels}|eases=#a}}}} helps with the {{{{divorce|Emotional|#a}}}}.")
            notes.append(f"Likes {{{{{labels}}}}}. Is {{{{unemployed|Financial}}}}. Fled a {{{{wildfire|Disaster}}}}.")
    return "".join(f"=== note-{number}\n{note}\n" for number, note in enumerate(notes))


UNSEEN = """=== 1
Seen for a refill. Enjoys {{rowing|Sport|rhythm=weekly}} each week. He {{lost his job|Financial}}.
=== 2
Feels well. Never tried {{violin|Music|negated}}. Fled a {{wildfire|Disaster}}.
=== 3
He says {{piano|Music|eases=#a}} helps with the {{eviction|Homeless|#a}}. He is {{suicidal|ideation}}.
"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory, training_notes, calibration_notes):
    """With a trained model, the unseen notes and their run."""
    folder = tmp_path_factory.mktemp("own")
    (folder / "corpus.txt").write_text(corpus_text())
    (folder / "unseen.txt").write_text(UNSEEN)
    parts = {"training": training_notes[::25], "calibration": calibration_notes, "charts/fitting": []}
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sources, "bundled_notes", lambda part="training": parts[part])
        stressorkit.train(folder / "corpus.txt", folder / "model")
    notes = read_corpus([folder / "unseen.txt"])
    records = [{"note_id": note.note_id, "patient_id": f"p{note.note_id}", "text": note.text} for note in notes]
    (folder / "notes.jsonl").write_text("\n".join(map(json.dumps, records)))
    stressorkit.annotate(folder / "notes.jsonl", folder / "run", model=folder / "model")
    return folder


def test_the_model_its_encoder_and_its_run_hold_the_labels(folder):
    model = stressorkit.load(folder / "model").model
    assert model.schema.types_of("pastime") == ["Sport", "Music"]
    assert model.schema.types_of("stressor")[-1] == "Disaster"
    assert model.encoder.heads.find("pastime", "rhythm").labels == ("", "daily", "weekly")
    assert Run.open(folder / "run").schema == model.schema


def test_wording_that_the_corpus_lacks_is_found(folder):
    (mention,) = stressorkit.load(folder / "model")("Enjoys squash every day.")
    assert (mention.text, mention.category, mention.assertion, mention.rhythm) == (
        "squash",
        "pastime",
        "positive",
        "daily",
    )


def test_the_table_gains_columns_and_a_link_names_its_target(folder):
    table = Run.open(folder / "run").mentions().collect()
    assert table["mention_id"].is_unique().all()
    linked = table.join(table, left_on="eases", right_on="mention_id")
    assert linked.select("text", "text_right").rows() == [("piano", "eviction")]
    assert table.drop_nulls("rhythm").select("text", "rhythm").rows() == [("rowing", "weekly")]


@pytest.mark.parametrize("scored", ["model", "fast", "run", "table"])
def test_evaluate_judges_them(folder, tmp_path, scored):
    if scored == "table":
        stressorkit.annotate(folder / "notes.jsonl", tmp_path / "table.csv", model=folder / "model")
        (tmp_path / "unseen.txt").write_text(
            UNSEEN.replace("|Sport", "|Sport|category=pastime").replace("|Music", "|Music|category=pastime")
        )
        result = stressorkit.evaluate(tmp_path / "unseen.txt", predictions=tmp_path / "table.csv")
    elif scored == "run":
        result = stressorkit.evaluate(folder / "unseen.txt", predictions=folder / "run")
    else:
        result = stressorkit.evaluate(folder / "unseen.txt", model=folder / "model", fast=scored == "fast")
    assert result.score("f1", "pastime", "exact") == result.score("f1", "stressor", type="Disaster") == 1
    assert [result.score("accuracy", "pastime", name) for name in ("assertion", "rhythm", "eases")] == [1, 1, 1]


def test_evaluate_lists_a_wrong_detail_and_a_missing_link(folder, write):
    corpus = write(
        "other.txt",
        UNSEEN.replace("=weekly", "=yearly")
        .replace("negated}}", "negated|eases=#a}}")
        .replace("Disaster", "Disaster|#a"),
    )
    errors = stressorkit.evaluate(corpus, predictions=folder / "run").errors.filter(category="pastime")
    assert errors.select("error", "true", "found").rows() == [
        ("rhythm", "yearly", "weekly"),
        ("eases", "wildfire", None),
    ]


def test_the_exported_tables_hold_them(folder, tmp_path):
    patients = pl.read_parquet(*stressorkit.export(folder / "run", tmp_path / "patients.parquet", to="patients"))
    assert patients.select("Sport_count", "Music_count", "Disaster_count").rows() == [(1, 0, 0), (0, 0, 1), (0, 1, 0)]
    omop = pl.read_parquet(*stressorkit.export(folder / "run", tmp_path / "omop.parquet", to="omop"))
    assert re.search("Category=pastime;Type=Sport;.*Rhythm=weekly", omop["term_modifiers"][0])


@pytest.mark.parametrize(("to", "name"), [("brat", "brat"), ("label-studio", "tasks.json")])
def test_the_exported_corpora_read_back(folder, tmp_path, to, name):
    stressorkit.export(folder / "run", tmp_path / name, to=to)
    result = stressorkit.evaluate(tmp_path / name, predictions=folder / "run")
    assert result.errors.is_empty()
    assert [result.score("accuracy", "pastime", name) for name in ("rhythm", "eases")] == [1, 1]


def test_the_review_page_edits_them(folder, tmp_path, launch):
    stressorkit.review(folder / "run", tmp_path / "page.html")
    browser = launch(tmp_path / "page.html")
    assert "Sport" in browser.text("#overview")
    browser.press("Enter")
    browser.click("#items li", next(row for row in browser.texts("#items li") if row.endswith(". 1")))
    browser.pick("#detail-rhythm", "daily")
    browser.pick("#detail-eases", "lost his job")
    browser.press("/", *"refill", "Enter")
    browser.click("#types button", "Sport")
    browser.click("#done")
    saved = browser.download(lambda: browser.click("#save"))

    labels = LabelRegistry()  # the saved file needs no model to be understood
    (note,) = read_corpus([saved], labels)
    refill, rowing, job = note.mentions
    assert (refill.category, refill.rhythm, rowing.rhythm, rowing.eases) == ("pastime", None, "daily", job.mention_id)
    assert labels.schema.links["eases"].target == "stressor"


def test_a_corpus_teaches_only_the_categories_that_it_labels(write):
    paths = [
        write("pastimes.txt", "=== a\nIs homeless, and plays {{golf|Sport|category=pastime}}."),
        write("ours.txt", "=== b\nIs {{homeless|Homeless}}, and plays golf."),
        write("empty.txt", "=== c\nIs well."),
    ]
    pastimes, ours, empty = (set(note.categories) for note in read_corpus(paths))
    assert (pastimes, ours, empty) == ({"pastime"}, {"stressor", "suicide"}, {"pastime", "stressor", "suicide"})


def test_the_bundled_corpus_does_not_speak_against_a_new_type(write):
    site, bundled = (
        read_corpus([write("corpus.txt", f"=== a\n{text}")])
        for text in ("{{arrested|Legal}}, {{stress|Other}}", "{{an arrest|Other}}, {{stress|Other}}")
    )
    assert [m.type for m in without_contested_types(bundled, site)[0].mentions] == [None, "Other"]


LABELS = """
[categories.pastime.types]
Sport = { colour = "#112233" }
[details.rhythm]
values = ["daily", "weekly"]
categories = ["pastime"]
assertions = ["positive"]
"""


@pytest.mark.parametrize(
    ("labels", "corpus", "message"),
    [
        (LABELS, "{{golf|Sport|rhythm=dayly}}", "line 2: 'dayly' is not a known value of rhythm. Did you mean 'daily'"),
        (
            LABELS,
            "{{golf|Sport|negated|rhythm=daily}}",
            "line 2: the detail rhythm goes only with category pastime and",
        ),
        (LABELS.replace("values", "valus"), "", "labels.toml, at details.rhythm.valus"),
        (LABELS.replace('["pastime"]', '["passtime"]'), "", "labels.toml: 'passtime' is not a known category"),
        (LABELS.replace("#112233", "red;}"), "", "labels.toml: the colour of Sport"),
        ("[details", "", "labels.toml is not valid TOML"),
    ],
)
def test_declared_labels_are_checked(write, tmp_path, labels, corpus, message):
    lexicons = write("lexicons/labels.toml", labels).parent
    with pytest.raises(InputError, match=re.escape(message)):
        stressorkit.train(write("corpus.txt", f"=== a\n{corpus}"), tmp_path / "model", lexicons=lexicons)
