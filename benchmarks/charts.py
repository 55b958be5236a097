"""The answers of ``phenotype``: their accuracy on held-out charts, and their cost on a large run."""

import numpy as np
import polars as pl

import stressorkit
from benchmarks.accuracy import TIERS, annotators
from benchmarks.measure import COMMAND, cost_of, print_table
from stressorkit.formats.runs.folder import FORMAT_VERSION, ORIGIN_COLUMNS, TABLES
from stressorkit.formats.runs.writer import write_part, write_record
from stressorkit.reports.numbers import interval
from stressorkit.timeline.charts import Charts
from stressorkit.timeline.screens import SCREEN_ANSWERS
from stressorkit.timeline.timeline import Timeline, weights_for
from stressorkit.timeline.topics import SUICIDE_ANSWERS, Kind, topics_of
from stressorkit.training.labelled_charts import LabelledCharts

MERGED_CHARTS = 400
SCORE_BANDS = [0.1, 0.5, 0.9]


def figures_of(charts, annotator, folder):
    """Each row of the table of accuracy, for one tier."""
    run = folder / f"charts-{annotator.tier}"
    charts.note_table().write_parquet(folder / "charts.parquet")
    stressorkit.annotate(folder / "charts.parquet", run, fast=annotator.tier == "fast")
    patients = charts.patient_answers.with_columns(attempts=pl.when(attempt="yes").then("attempts"))
    patients.write_csv(folder / "patients.csv")
    charts.note_answers.write_csv(folder / "notes.csv")

    def scores(name):
        result = stressorkit.evaluate(folder / name, predictions=run, patients=folder / "patients.csv")
        return result.scores.rows_by_key("answer", named=True, unique=True)

    def shown(row, metric):
        return interval(row[metric], row[f"{metric}_ci_low"], row[f"{metric}_ci_high"])

    of_patients, of_notes = scores("patients.csv"), scores("notes.csv")
    ours = stressorkit.phenotype(run).table
    truths = judged_answers(charts, ours, annotator.schema)
    figures = {
        f"`{name}`, {metric.replace('ppv', 'PPV')}": shown(of_patients[name], metric)
        for name in ("attempt", "ideation")
        for metric in ("ppv", "sensitivity")
    }
    figures |= {f"`{name}`, F1": shown(of_patients[name], "f1") for name in ("self_harm", "family_suicide")}
    stressors = truths.filter(kind=Kind.CIRCUMSTANCE.value)
    figures["Stressor types, F1"] = f1_of(
        stressors["is_true"] & stressors["is_yes"], stressors["is_true"], stressors["is_yes"]
    )
    figures["`attempts` of attempters, exact"] = shown(of_patients["attempts"], "accuracy")
    figures["`last_attempt`, right year"] = shown(of_patients["last_attempt"], "accuracy")
    figures |= {f"`{name}`, F1": shown(of_patients[name], "f1") for name in ("methods", "precipitants")}
    firearms = patients.drop_nulls("firearm_access").join(ours, on="patient_id")
    figures["`firearm_access`, right of three"] = (
        f"{(firearms['firearm_access'] == firearms['firearm_access_right']).mean():.2f}"
    )
    figures |= {f"Per note: `{name}`, F1": shown(of_notes[name], "f1") for name in ("ideation", "new_attempt")}
    figures["Per note: `level`, right"] = shown(of_notes["level"], "accuracy")
    figures["Per note: screen scores, F1"] = screens_f1(charts, stressorkit.phenotype(run, unit="note").table)
    return figures | on_merged(charts, annotator), truths.filter(pl.col("topic").is_in(SUICIDE_ANSWERS))


def judged_answers(charts, ours, schema):
    truths = charts.truths(topics_of(schema)).filter(pl.col("kind") != Kind.FIREARM.value)
    long = [
        ours.select("patient_id", topic=pl.lit(name), is_yes=pl.col(name) == "yes", score=f"{name}_score")
        for name in truths["topic"].unique()
    ]
    return truths.join(pl.concat(long), on=["patient_id", "topic"])


def f1_of(is_right, is_true, is_found):
    return f"{2 * is_right.sum() / (is_true.sum() + is_found.sum()):.2f}"


def screens_f1(charts, ours):
    true, found = (
        table.select("note_id", pl.col(SCREEN_ANSWERS).cast(pl.Int64)).unpivot(index="note_id")
        for table in (charts.note_answers, ours)
    )
    both = true.join(found, on=["note_id", "variable"])
    return f1_of(both["value"] == both["value_right"], both["value"].is_not_null(), both["value_right"].is_not_null())


def on_merged(charts, annotator):
    merged, found = charts.merged(charts.annotated(annotator), MERGED_CHARTS)
    weights = weights_for(annotator.schema, annotator.tier)
    timeline = Timeline.of([found], annotator.schema, weights, alone=True)  # merging makes every sentence a shared one
    both = Charts(timeline).table().join(merged.patient_answers, on="patient_id", suffix="_true")
    flagged = dict(both.group_by("attempt_true").agg((pl.col("attempt") == "yes").mean()).rows())
    return {
        "Merged charts with no attempt, not flagged": f"{1 - flagged['no']:.2f}",
        "Merged charts with one attempter, flagged": f"{flagged['yes']:.2f}",
    }


def calibration_of(truths):
    band = np.searchsorted(SCORE_BANDS, truths["score"].to_numpy(), "right")
    groups = [truths.filter(band == number) for number in range(len(SCORE_BANDS) + 1)]
    return [
        f"{one['score'].mean():.2f} / {one['is_true'].mean():.2f} of {len(one)}" if len(one) else "" for one in groups
    ]


def accuracy(folder):
    charts = LabelledCharts.bundled("held-out")
    figures, truths = zip(*(figures_of(charts, annotator, folder) for annotator in annotators()), strict=True)
    title = f"Answers on {len(charts.patient_answers)} held-out charts with {len(charts.notes)} notes"
    print_table(title, ("", *TIERS), ((name, *(one[name] for one in figures)) for name in figures[0]))
    bands = [f"{low} to {high}" for low, high in zip([0, *SCORE_BANDS], [*SCORE_BANDS, 1], strict=True)]
    print_table(
        "Mean score / share of true answers", ("", *TIERS), zip(bands, *map(calibration_of, truths), strict=True)
    )


def write_large_run(folder, note_count):
    """The fitting charts over and over, under new ids. Two sentences in three are made each patient's own."""
    annotator = stressorkit.load()
    found = LabelledCharts.bundled("fitting").annotated(annotator)
    copies_per_part = 2
    parts = -(-note_count // (len(found.notes) * copies_per_part))

    def copy(table, number):
        letters = f"{number:b}".replace("0", "a").replace("1", "b")
        table = table.with_columns(
            (f"{number}/" + pl.col("^(note_id|patient_id|mention_id|precipitates)$")).name.keep()
        )
        if "sentence" not in table.columns:
            return table
        is_template = pl.col("sentence").hash() % 3 == 0
        return table.with_columns(
            sentence=pl.when(is_template).then("sentence").otherwise(pl.col("sentence") + f" {letters}")
        )

    folder.mkdir()
    for part in range(parts):
        numbers = range(part * copies_per_part, (part + 1) * copies_per_part)
        notes, mentions, screens = (pl.concat(copy(table, number) for number in numbers) for table in found)
        origins = pl.DataFrame(schema=ORIGIN_COLUMNS)  # only updates and exports read them
        write_part(folder, part, "", dict(zip(TABLES, (mentions, screens, notes, origins), strict=True)))
    record = {"format_version": FORMAT_VERSION, "package_version": stressorkit.__version__, "finished": True}
    record |= {"inputs": [], "model_digest": annotator.model.digest, "options": {"tier": annotator.tier}}
    record |= {"schema": annotator.schema.to_dict(), "keys": [""] * parts}
    write_record(folder, record | {"counts": {"parts": parts, "notes": parts * len(notes)}})
    return parts * len(notes), parts * len(mentions)


def cost(folder, size):
    run = folder / "large-run"
    notes, mentions = write_large_run(run, round(1_000_000 * size))
    jobs = {
        "`phenotype`": ("phenotype", run, "-o", folder / "patients.parquet"),
        "`phenotype --unit note`": ("phenotype", run, "--unit", "note", "-o", folder / "notes.parquet"),
        "`phenotype --evidence`": (
            "phenotype",
            run,
            "-o",
            folder / "patients.parquet",
            "--evidence",
            folder / "e.parquet",
        ),
        "`associate`": ("associate", run),
    }
    rows = ((name, cost_of(*COMMAND, *arguments)) for name, arguments in jobs.items())
    print_table(f"A run of {notes:,} notes with {mentions:,} mentions, start-up included", ("Job", "Cost"), rows)
