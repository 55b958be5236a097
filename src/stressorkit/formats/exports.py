"""A run's mentions as the tables that other tools and studies take."""

from collections.abc import Iterator
from datetime import date

import polars as pl

from stressorkit.errors import InputError
from stressorkit.formats.runs import Run
from stressorkit.mention import CONDITIONAL, NEGATED, OTHER_PERSON, POSITIVE, UNCERTAIN

_IS_POSITIVE = pl.col("assertion").fill_null(POSITIVE) == POSITIVE


def cui_counts(mentions: pl.DataFrame) -> pl.DataFrame:
    positive = mentions.filter(_IS_POSITIVE, pl.col("cui").is_not_null())
    counted = positive.group_by("note_id", "patient_id", "date", "cui", maintain_order=True)
    return counted.agg(count=pl.len().cast(pl.Int64))


def note_nlp_parts(run: Run) -> Iterator[pl.DataFrame]:
    """OMOP CDM 5.4's NOTE_NLP. Concept ids are 0, OMOP's "no matching concept"; the CUI is among the modifiers."""
    assertion = pl.col("assertion").fill_null(POSITIVE)
    modifiers = {
        "Negation": assertion == NEGATED,
        "Subject": pl.when(assertion == OTHER_PERSON).then(pl.lit("other")).otherwise(pl.lit("patient")),
        "Conditional": assertion == CONDITIONAL,
        "Uncertain": assertion == UNCERTAIN,
        **{name.title(): pl.col(name) for name in ("category", "type")},
        "CUI": pl.col("cui"),
        **{_modifier_name(name): pl.col(name) for name in run.schema.extra_columns},
    }
    pairs = [f"{name}=" + value.cast(pl.String).str.replace_all("[;=]", " ") for name, value in modifiers.items()]
    no_concept = pl.lit(0, pl.Int64)
    for mentions in run.numbered_mention_parts():
        if mentions["note_id"].cast(pl.Int64, strict=False).cast(pl.String).ne_missing(mentions["note_id"]).any():
            raise InputError(
                f"NOTE_NLP needs whole numbers as note ids, and {run.name} has others. Annotate OMOP's NOTE."
            )
        yield mentions.select(
            note_nlp_id="mention number",
            note_id=pl.col("note_id").cast(pl.Int64),
            section_concept_id=no_concept,
            snippet=_snippet(),
            offset=pl.col("start").cast(pl.String),
            lexical_variant=pl.col("text").str.slice(0, 250),
            note_nlp_concept_id=no_concept,
            note_nlp_source_concept_id=no_concept,
            nlp_system=pl.lit(f"stressorkit {run.record['package_version']} {run.record['model_digest'][:12]}"),
            nlp_date=pl.lit(date.today()),
            nlp_datetime=pl.lit(None, pl.Datetime),
            term_exists=pl.when(_IS_POSITIVE).then(pl.lit("Y")).otherwise(pl.lit("N")),
            term_temporal=pl.col("temporality").replace("current", "present"),
            term_modifiers=pl.concat_str(pairs, separator=";", ignore_nulls=True),
        )


def _modifier_name(column: str) -> str:
    """OMOP's own Subject says whether the patient is meant, so that of the other person needs another name."""
    return "Other_Subject" if column == "subject" else column.title()


def _snippet() -> pl.Expr:
    """Up to 250 characters of the sentence, around the mention."""
    sentence = pl.col("sentence")
    before = sentence.str.split(pl.col("text")).list.first().str.len_chars().cast(pl.Int64)
    start = pl.min_horizontal(before - 100, sentence.str.len_chars().cast(pl.Int64) - 250).clip(0)
    return sentence.str.slice(start, 250)
