"""Time and memory on large jobs. ``size`` scales them all; 1 is the full size."""

import random
import re

import polars as pl

from benchmarks.measure import COMMAND, cost_of, print_table, write_notes
from stressorkit.training import sources


def varied_notes(texts, count, length=3):
    """Notes of some random sentences and a number, so that no two are alike."""
    rng, sentences = (
        random.Random(0),
        [one for text in texts for one in re.split(r"(?<=\.)\s+", text) if len(one) < 300],
    )
    return (f"{' '.join(rng.choices(sentences, k=length))} Record {index}." for index in range(count))


def annotation(texts, folder, size, with_spark):
    def annotate(notes, name, *options):
        return cost_of(*COMMAND, "annotate", notes, "--fast", "-o", folder / name, *options)

    def rows():
        count = round(1_000_000 * size)
        mixed = [*texts[:: 1 + len(texts) // 300], *(note.text for note in sources.bundled_notes("held-out"))]
        half, whole = (write_notes(folder / f"{n}.jsonl", varied_notes(mixed, n)) for n in (count // 2, count))
        smaller, one, two = (
            annotate(notes, f"run-{at}", "--workers", n)
            for at, (notes, n) in enumerate([(half, 1), (whole, 1), (whole, 2)])
        )
        growth = (one.gigabytes - smaller.gigabytes) * 1e9 / (count - count // 2)
        yield f"{count:,} short notes, one worker", f"{one}; {growth:.0f} bytes more per note than for half as many"
        yield "The same, two workers", f"{two}; {one.seconds / two.seconds:.2f} times as fast"
        if with_spark:
            spark = annotate(whole, "run-spark", "--spark", "local[2]")
            yield "The same, `--spark local[2]`", f"{spark}; {spark.seconds / two.seconds:.2f} times as long"

        long = write_notes(folder / "full.jsonl", varied_notes(mixed, count // 10, 40))
        one, two = (annotate(long, f"run-full-{n}", "--workers", n) for n in (1, 2))
        yield f"{count // 10:,} full-length notes, one worker", one
        yield "The same, two workers", f"{two}; {one.seconds / two.seconds:.2f} times as fast"

        endless = re.sub(r"[.!?\s]+", " ", " ".join(varied_notes(mixed, count // 15)))
        for length in (round(5e6 * size), round(1e7 * size)):
            yield (
                f"One note of {length / 1e6:g} MB, with no line end or full stop",
                annotate(write_notes(folder / "long.jsonl", [endless[:length]]), "long.parquet"),
            )

        rng, words = random.Random(0), sorted(set(re.findall("[a-z]{5,}", " ".join(texts))))
        terms = [" ".join(rng.choices(words, k=rng.randint(2, 4))) for _ in range(count)]
        pl.DataFrame({"cui": [f"C{index:07}" for index in range(count)], "term": terms}).write_csv(folder / "terms.csv")
        notes = write_notes(folder / "notes.jsonl", texts)
        yield (
            f"The mixed notes with a vocabulary of {count:,} terms",
            annotate(notes, "terms.parquet", "--vocabulary", folder / "terms.csv"),
        )

    print_table("Large annotation jobs, start-up included", ("Job", "Cost"), rows())


def updating(texts, folder, size):
    """A run of tiny notes, to which a hundredth is added. Start-up is the time of a run of one note."""

    def annotate(notes, name, *options):
        return cost_of(*COMMAND, "annotate", notes, "--fast", "-o", folder / name, *options)

    count = round(1_000_000 * size)
    mixed = [*texts[:: 1 + len(texts) // 300], *(note.text for note in sources.bundled_notes("held-out"))]
    tiny = list(varied_notes(mixed, count + count // 100))
    (notes := folder / "deliveries").mkdir()
    write_notes(notes / "first.jsonl", tiny[:count])
    start_up = annotate(write_notes(folder / "one.jsonl", tiny[:1]), "run-of-one").seconds
    one, two = (annotate(notes, f"run-of-{n}", "--workers", n) for n in (1, 2))
    write_notes(notes / "second.jsonl", tiny[count:], count)
    update = annotate(notes, "run-of-1", "--workers", 1, "--update")
    share = (update.seconds - start_up) / (one.seconds - start_up)
    rows = [
        (f"{count:,} tiny notes, one worker", one),
        ("The same, two workers", f"{two}; {one.seconds / two.seconds:.2f} times as fast"),
        (f"`--update` with {count // 100:,} more", f"{update}; {share:.1%} of the first run, start-up aside"),
    ]
    print_table("Workers and updates", ("Job", "Cost"), rows)
