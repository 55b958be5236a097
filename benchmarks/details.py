"""Accuracy of the details, the links and the screens."""

import json
from collections import Counter
from datetime import date

from benchmarks.accuracy import TIERS, annotators, found_in
from benchmarks.measure import print_table


def target_of(mention, link, mentions):
    wanted = mention.details.get(link)
    return next((other for other in mentions if wanted and other.details.get("mention_id") == wanted), None)


def tally(counts, name, wanted, given, agree):
    counts.update({(name, "true"): wanted is not None, (name, "found"): given is not None, (name, "right"): agree})


def count_details(annotator, notes):
    """Per detail, how often the labels give it, the model gives it, and both agree, in the mentions that both hold."""
    schema = annotator.schema
    counts = Counter()
    for note, found in zip(notes, found_in(annotator, notes), strict=True):
        for true in note.mentions:
            ours = next((mention for mention in found if mention.overlaps(true)), None)
            for name in (*schema.details, *schema.links) if ours else ():
                if name in schema.links:
                    wanted, given = target_of(true, name, note.mentions), target_of(ours, name, found)
                    agree = bool(wanted and given and wanted.overlaps(given))
                else:
                    wanted, given = true.details.get(name), ours.details.get(name)
                    agree = wanted is not None and wanted == given
                tally(counts, name, wanted, given, agree)
    return counts


def precision_and_recall(counts, name):
    return " / ".join(f"{counts[name, 'right'] / max(counts[name, whole], 1):.2f}" for whole in ("found", "true"))


def on_details(notes):
    tiers = annotators()
    counts = [count_details(annotator, notes) for annotator in tiers]
    names = [*tiers[0].schema.details, *tiers[0].schema.links]
    rows = (
        (f"`{name}`", *(precision_and_recall(one, name) for one in counts), counts[0][name, "true"]) for name in names
    )
    print_table(f"Details: precision / recall in {len(notes)} notes", ("", *TIERS, "Labelled"), rows)


def latest(screens, instruments, item):
    given = [one for one in screens if one.instrument in instruments and one.item == item and one.value is not None]
    return max(reversed(given), key=lambda one: one.date or date.min).value if given else None


def answers_of(screens):
    """A note's latest PHQ-9 total and item 9, and the highest of the C-SSRS questions 1 to 5 that is answered yes."""
    questions = {number: latest(screens, ["C-SSRS"], str(number)) for number in range(1, 6)}
    answered = [number * value for number, value in questions.items() if value is not None]
    return {
        "phq9": latest(screens, ["PHQ-9", "PHQ-A"], "total"),
        "phq9_item9": latest(screens, ["PHQ-9", "PHQ-A", "PHQ-2"], "9"),
        "cssrs": max(answered, default=None),
    }


def on_screens(path):
    """The notes are JSON Lines with a date, and with ``answers`` named as those of ``answers_of``."""
    annotator = annotators()[-1]
    counts = Counter()
    for record in map(json.loads, path.read_text("utf-8").splitlines()):
        ours = answers_of(annotator.screens(record["text"], date.fromisoformat(record["date"])))
        for name, given in ours.items():
            wanted = record["answers"][name]
            agree = wanted is not None and wanted == given
            tally(counts, name, wanted, given, agree)
    rows = ((name, precision_and_recall(counts, name), counts[name, "true"]) for name in ours)
    print_table("Screens", ("", "Precision / recall", "Notes"), rows)
