"""Accuracy of the details and the links."""

from collections import Counter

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
