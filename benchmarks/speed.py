"""Annotation speed on one core, against medspaCy and against crfsuite, and through each interface."""

import subprocess
import sys
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import polars as pl

import stressorkit
from benchmarks.measure import COMMAND, cost_of, print_table, seconds_of, texts_of, write_notes
from stressorkit.components.crf.features import channels
from stressorkit.components.crf.training import CrfTrainer
from stressorkit.components.spans import TAG_NAMES
from stressorkit.text.batch import batches
from stressorkit.training import sources
from stressorkit.training.first_tier import training_examples

WARM_UP = "He isn't working, and has insomnia: no SI. Works as a cook.\n[x] Yes [ ] No"
REPEATS = 2  # the best time is taken


def _first_pass(texts, interface, options):
    """Runs in a new process, so that no cache has met the notes. Start-up is not timed."""
    import spacy

    nlp = spacy.blank("en")
    if interface == "spaCy":
        component = nlp.add_pipe("stressorkit", config=options)
        component(nlp.make_doc(WARM_UP))
        docs = list(map(nlp.make_doc, texts))
        return seconds_of(lambda: list(component.pipe(docs)))
    annotator = stressorkit.load(**options)
    annotator.annotate(pl.DataFrame({"text": [WARM_UP]}))
    calls = {
        "pipe": lambda: list(annotator.pipe(texts)),
        "one call per note": lambda: list(map(annotator, texts)),
        "table": lambda: annotator.annotate(pl.DataFrame({"text": texts})),
    }
    return seconds_of(calls[interface])


def first_pass(texts, interface="pipe", **options):
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(_first_pass, texts, interface, options).result()


def against_medspacy(corpora, peer_python, folder):
    def rows():
        for name, texts in corpora.items():
            size, peer = sum(map(len, texts)) / 1e6, None
            if peer_python:
                script = Path(__file__).parent / "peer/time_peer.py"
                notes = write_notes(folder / "peer.jsonl", texts)
                peer = min(float(subprocess.check_output([peer_python, script, notes])) for _ in range(REPEATS))
            times = [min(first_pass(texts, fast=fast) for _ in range(REPEATS)) for fast in (True, False)]
            cells = (f"{size / time:.2f}" + (f" ({peer / time:.1f}x)" if peer else "") for time in times)
            yield f"{name}, {size:.1f} MB", f"{size / peer:.2f}" if peer else "not run", *cells

    print_table("MB per second on one core", ("Notes", "medspaCy", "`--fast`", "Default"), rows())


def shapes_of(texts):
    """The same text in other shapes, none of it repeated; and typed charts, with their templates."""
    sentences = list(dict.fromkeys(sentence for text in texts for sentence in text.split(".  ") if len(sentence) < 200))
    return {
        "Short messages": sentences[:20_000],
        "Flattened": [text.replace("\n", "  ") for text in texts],
        "Fictional charts": [note.text for note in sources.bundled_notes("charts/fitting")],
    }


def through_interfaces(texts, folder, vocabulary, with_spark):
    notes = write_notes(folder / "notes.jsonl", texts)
    one = write_notes(folder / "one.jsonl", [WARM_UP])

    def command(*options):
        """Less the time that the same command takes for one note."""

        def seconds(path):
            arguments = "annotate", path, "-o", folder / "out.parquet", *options
            return min(cost_of(*COMMAND, *arguments).seconds for _ in range(REPEATS))

        return seconds(notes) - seconds(one)

    def rows():
        ways = {
            name: lambda fast, name=name: first_pass(texts, name, fast=fast)
            for name in ("pipe", "table", "spaCy", "one call per note")
        }
        ways["`--concepts`"] = lambda fast: first_pass(texts, fast=fast, concepts=True)
        if vocabulary:
            ways["`--vocabulary`"] = lambda fast: first_pass(texts, fast=fast, vocabulary=vocabulary)
        ways["command"] = lambda fast: command("--workers", 1, *["--fast"] * fast)
        if with_spark:
            ways["command, `--spark local[1]`"] = lambda fast: command("--spark", "local[1]", *["--fast"] * fast)
        for name, way in ways.items():
            yield name, *(f"{way(fast):.2f}" for fast in (True, False))

    print_table("Seconds by interface, start-up excluded", ("Interface", "`--fast`", "Default"), rows())


def start_up(folder):
    note = folder / "note.txt"
    note.write_text(WARM_UP)
    commands = {
        "a blank spaCy pipeline": (sys.executable, "-c", "import spacy; spacy.blank('en')"),
        "`--help`": (*COMMAND, "--help"),
        "one note, `--fast`": (*COMMAND, "annotate", note, "--fast"),
        "one note": (*COMMAND, "annotate", note),
    }
    times = {name: min(cost_of(*command).seconds for _ in range(3)) for name, command in commands.items()}
    blank = next(iter(times.values()))
    print_table(
        "Start-up", ("", "Seconds", "Ratio"), ((name, f"{t:.2f}", f"{t / blank:.2f}") for name, t in times.items())
    )


def against_crfsuite(path, training_step=1):
    """Refit the bundled CRFs, and apply them through sklearn-crfsuite and through our decoder."""
    model, texts = stressorkit.load(fast=True).model, texts_of(path)
    notes, settings = sources.bundled_notes()[::training_step], model.settings
    knowledge = sources.Knowledge(model.schema, model.rule_files, model.vectors)
    trainer = CrfTrainer(list(training_examples(notes, knowledge, settings)), settings)
    fitted = {category: trainer.fit(category) for category in model.crf.categories}
    decoder, tokens, differing, gap, theirs = trainer.fold(fitted), 0, 0, 0.0, 0.0
    for part in batches(texts):
        predicted, batch = {}, model.language.read(part)

        def predict(part=part, predicted=predicted):
            batch = model.language.read(part)
            predicted["features"] = list(trainer.attributes(batch, np.ones(len(batch.sentences), bool)))
            predicted.update({category: crf.predict(predicted["features"]) for category, crf in fitted.items()})

        theirs += seconds_of(predict)
        for category, ours in decoder.tag(batch, channels(batch, settings.stages)).items():
            marginals = [
                [at[tag] for tag in TAG_NAMES]
                for one in fitted[category].predict_marginals(predicted["features"])
                for at in one
            ]
            differing += np.count_nonzero(np.array(TAG_NAMES)[ours.tags] != np.concatenate(list(predicted[category])))
            gap = max(gap, np.abs(ours.probabilities - marginals).max())
        tokens += len(batch.tokens)
    rows = [
        ("Tokens", f"{tokens:,}"),
        ("Labels that differ", differing),
        ("Largest difference of a marginal", f"{gap:.1e}"),
        ("Time of `predict` alone over that of all of `--fast`", f"{theirs / first_pass(texts, fast=True):.1f}x"),
    ]
    print_table("The decoder against sklearn-crfsuite", ("", ""), rows)
