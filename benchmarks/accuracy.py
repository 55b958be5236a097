"""Accuracy on the project's held-out notes and cases, and on any labelled sets that are named."""

import csv
import json
import random
import re
from dataclasses import replace
from typing import NamedTuple

import numpy as np

import stressorkit
from benchmarks.measure import print_table
from stressorkit.annotator import found_in
from stressorkit.formats.corpora.reader import read_corpus
from stressorkit.reports.numbers import interval
from stressorkit.resources import CORPORA
from stressorkit.stats.intervals import wilson_interval
from stressorkit.stats.span_scores import evaluate_mentions
from stressorkit.training import augment

FIGURES = {
    "Stressors, inexact F1": ("stressor", "inexact", "f1"),
    "Stressors, exact F1": ("stressor", "exact", "f1"),
    "Stressor type, accuracy": ("stressor", "type", "accuracy"),
    "Stressor assertion, accuracy": ("stressor", "assertion", "accuracy"),
    "Stressor temporality, accuracy": ("stressor", "temporality", "accuracy"),
    "Positive stressors, F1": ("stressor", "positive", "f1"),
    "Suicide mentions, inexact F1": ("suicide", "inexact", "f1"),
    "Positive suicide mentions, F1": ("suicide", "positive", "f1"),
    "Firearm access, inexact F1": ("means", "inexact", "f1"),
    "Firearm access, assertion accuracy": ("means", "assertion", "accuracy"),
}
TIERS = ("Default", "`--fast`")


def typed_notes():
    return read_corpus([CORPORA / "charts" / "held-out"])


def held_out(prefix):
    return read_corpus(sorted((CORPORA / "held-out").glob(f"{prefix}-*.txt")))


def annotators():
    return [stressorkit.load(fast=fast) for fast in (False, True)]


def on_notes(title, notes, optional=None):
    """A found mention that overlaps only an optional one is neither right nor wrong."""
    results = []
    for annotator in annotators():
        found = found_in(annotator, notes)
        for note, mentions, excused in zip(notes, found, optional or [], strict=False):
            mentions[:] = [
                m
                for m in mentions
                if any(m.overlaps(t) for t in note.mentions) or not any(m.overlaps(t) for t in excused)
            ]
        results.append(evaluate_mentions(notes, found).scores)
    rows = []
    for name, (category, match, metric) in FIGURES.items():
        chosen = [one.filter(one["type"].is_null(), category=category, match=match, metric=metric) for one in results]
        if chosen[0].is_empty():
            continue
        rows.append((name, *(interval(*one["value", "ci_low", "ci_high"].row(0)) for one in chosen), chosen[0]["n"][0]))
    print_table(f"{title}: {len(notes)} notes", ("", *TIERS, "Mentions"), rows)


def on_labelled_file(path):
    notes = read_corpus([path])
    records = [json.loads(line) for line in path.read_text("utf-8").split("\n") if line]
    marked = [{(m["start"], m["category"]) for m in record["mentions"] if m.get("optional")} for record in records]
    optional = [
        [m for m in note.mentions if (m.start, m.category) in spans] for note, spans in zip(notes, marked, strict=True)
    ]
    required = [
        replace(n, mentions=[m for m in n.mentions if m not in extra]) for n, extra in zip(notes, optional, strict=True)
    ]
    on_notes(path.name, required, optional)


class CaseChecks(NamedTuple):
    passed: list[bool]
    positive_suicide_kept: list[bool]


def check_cases(annotator, cases):
    """A labelled mention must be found with its assertion; a case without any must give no positive mention."""
    checks = CaseChecks([], [])
    for case, found in zip(cases, annotator.pipe(case.text for case in cases), strict=True):
        if not case.mentions:
            checks.passed.append(all(mention.assertion != "positive" for mention in found))
        for true in case.mentions:
            checks.passed.append({mention.assertion for mention in found if mention.overlaps(true)} == {true.assertion})
            if (true.category, true.assertion) == ("suicide", "positive"):
                checks.positive_suicide_kept.append(checks.passed[-1])
    return checks


def on_cases(prefix):
    results = [check_cases(annotator, held_out(prefix)) for annotator in annotators()]
    rows = []
    for name, *tiers in zip(("Passed", "Positive suicide mentions kept"), *results, strict=True):
        shares = (interval(np.mean(passed), *wilson_interval(np.mean(passed), len(passed))) for passed in tiers)
        rows.append((name, *shares, len(tiers[0])))
    print_table(f"Held-out {prefix}", ("", *TIERS, "Checks"), rows)


def under_changes():
    notes, rows = held_out("notes"), []
    for name, change in {"as written": lambda text, rng: (), **{one.__name__: one for one in augment.CHANGES}}.items():
        changed = [augment.changed(note, change, random.Random(index)) for index, note in enumerate(notes)]
        results = [evaluate_mentions(changed, list(one.pipe(note.text for note in changed))) for one in annotators()]
        rows.append((name, *(f"{one.score('f1'):.3f} / {one.score('f1', 'suicide'):.3f}" for one in results)))
    print_table("Inexact F1 of stressors / suicide mentions when the held-out notes are changed", ("", *TIERS), rows)


def of_scores():
    notes, borders, columns = [*held_out("notes"), *typed_notes()], (0.5, 0.8, 0.95), []
    for annotator in annotators():
        found = zip(notes, annotator.pipe(note.text for note in notes), strict=True)
        pairs = [
            (m.score, any(m.overlaps(t) for t in note.mentions))
            for note, ms in found
            for m in ms
            if m.score is not None
        ]
        scores, right = np.array(pairs).T
        bands = [np.digitize(scores, borders) == band for band in range(len(borders) + 1)]
        columns.append(
            [f"{scores[at].mean():.2f} / {right[at].mean():.2f} of {at.sum()}" if at.any() else "none" for at in bands]
        )
    names = ("under 0.5", "0.5 to 0.8", "0.8 to 0.95", "0.95 and over")
    print_table(
        "Mean score / share of true spans, in the held-out notes", ("Score", *TIERS), zip(names, *columns, strict=True)
    )


def on_negex(path):
    annotator, pairs = stressorkit.load(fast=True), []
    for _, condition, sentence, status, *_ in list(
        csv.reader(path.read_text("utf-8").splitlines(), "excel-tab", quoting=csv.QUOTE_NONE)
    )[1:]:
        if span := re.search(r"\s+".join(map(re.escape, condition.upper().split())), sentence):
            pairs.append((annotator.classify(sentence, [span.span()])[0].assertion == "negated", status == "Negated"))
    said, true = np.array(pairs).T
    draws = [np.arange(len(pairs)), *np.random.default_rng(0).integers(0, len(pairs), (1000, len(pairs)))]
    f1 = [2 * (said[at] & true[at]).sum() / (said[at].sum() + true[at].sum()) for at in draws]
    print_table(
        "NegEx test kit",
        ("Sentences", "Negation F1"),
        [(len(pairs), interval(f1[0], *np.percentile(f1[1:], [2.5, 97.5]), places=3))],
    )


def on_ncbi(corpus, folder):
    stressorkit.train([corpus / "train.tsv", corpus / "devel.tsv"], folder / "ncbi", from_scratch=True)
    scores = stressorkit.evaluate(corpus / "test.tsv", model=folder / "ncbi").scores.filter(match="exact")
    print_table(
        "NCBI Disease, from scratch",
        scores["metric"],
        [[interval(*row, places=3) for row in scores["value", "ci_low", "ci_high"].rows()]],
    )


def ablation(corpus, training):
    table = stressorkit.ablate(corpus, training)
    rows = ((stage, *(f"{value:.3f}" for value in values)) for stage, *values in table.rows())
    print_table("Ablation", ("Stage", "Exact P", "R", "F1", "Inexact P", "R", "F1"), rows)
