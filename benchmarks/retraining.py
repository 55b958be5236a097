"""What ``train`` costs, what it learns of a site's notes, and what it keeps of the bundled model."""

import json
from dataclasses import asdict

import numpy as np

import stressorkit
from benchmarks.accuracy import check_cases, held_out
from benchmarks.measure import COMMAND, cost_of, print_table
from stressorkit.annotator import found_in
from stressorkit.stats.span_scores import evaluate_mentions
from stressorkit.training import sources

SITE_NOTES = 200


def on_site_notes(folder):
    """The longest notes that the bundled model was not trained on stand in for a site's."""
    unseen = [*sources.calibration_notes(), *sources.bundled_notes("charts/held-out")]
    site = sorted(unseen, key=lambda note: -len(note.text))[:SITE_NOTES]
    records = ({"text": note.text, "mentions": [_record_of(mention) for mention in note.mentions]} for note in site)
    (folder / "site.jsonl").write_text("\n".join(map(json.dumps, records)), "utf-8")
    cost = cost_of(*COMMAND, "train", folder / "site.jsonl", "-o", folder / "site-model")

    figures = [_figures(stressorkit.load(model), site) for model in (None, folder / "site-model")]
    size = sum(len(note.text) for note in site) / 1e3
    rows = ((name, *(f"{one[name]:.3f}" for one in figures)) for name in figures[0])
    print_table(f"`train` on {len(site)} notes, {size:.0f} kB: {cost}", ("", "Bundled", "Trained"), rows)


def _record_of(mention):
    return {name: asdict(mention)[name] for name in ("start", "end", "category", "type", "assertion", "temporality")}


def _figures(annotator, site):
    figures = {}
    for name, notes in {
        "The site's notes": site,
        "Held-out notes": held_out("notes") + held_out("reports"),
    }.items():
        result = evaluate_mentions(notes, found_in(annotator, notes))
        for category in ("stressor", "suicide"):
            figures[f"{name}, positive {category} F1"] = result.score("f1", category, "positive")
    cases = held_out("cases") + held_out("typed-cases")
    return figures | {"Held-out hard cases, passed": np.mean(check_cases(annotator, cases).passed)}
