"""The OMOP Common Data Model, as a folder of CSV or Parquet tables."""

from collections.abc import Iterator, Mapping

import polars as pl

from stressorkit.errors import InputError
from stressorkit.formats import codes
from stressorkit.formats.columns import Column
from stressorkit.risk.readers.dataset import Dataset
from stressorkit.risk.readers.notes import notes_in
from stressorkit.risk.readers.scan import Folder, lab_code, number, optional, required

_PERSON = {"patient_id": required("person_id")}
_SETTINGS = {"9201": codes.INPATIENT, "262": codes.INPATIENT, "9202": codes.OUTPATIENT, "9203": codes.EMERGENCY}
# Each table with the prefix of its columns, its date and its kind.
_CODED = {
    "condition_occurrence": ("condition", "condition_start_date", codes.DIAGNOSIS),
    "observation": ("observation", "observation_date", codes.OTHER),
    "drug_exposure": ("drug", "drug_exposure_start_date", codes.DRUG),
    "procedure_occurrence": ("procedure", "procedure_date", codes.PROCEDURE),
    "measurement": ("measurement", "measurement_date", codes.LAB),
}
_RESULT = {"value": optional("value_as_number"), "low": optional("range_low"), "high": optional("range_high")}
# A letter or dot sets these apart from the LOINC and SNOMED codes of OBSERVATION.
_ICD_SHAPE = r"^(?i:[A-Z]\d[0-9A-Z]\.?[0-9A-Z]{0,4}|E\d{3}\.?\d?|\d{3}\.\d\d?)$"


def read_omop(folder: Folder, keys: Mapping[str, Column]) -> Dataset:
    if not folder.files("visit_occurrence"):
        raise InputError(f"{folder.path} has a PERSON table but no VISIT_OCCURRENCE.")
    concepts = _concepts(folder)
    events = {"visit_occurrence": _visits(folder, concepts), **dict(_coded(folder, concepts))}
    return Dataset(_patients(folder, concepts, keys), events, notes_in(folder, folder.files("note")))


def _concepts(folder: Folder) -> pl.LazyFrame:
    columns = {"id": required("concept_id"), "vocabulary": required("vocabulary_id")}
    columns |= {"concept_code": required("concept_code"), "name": required("concept_name")}
    if files := folder.files("concept"):
        return folder.scan(files, columns).filter(pl.col("id") != "0").unique("id").collect().lazy()
    return pl.LazyFrame(schema=dict.fromkeys(columns, pl.String))


def _with_source_concept(table: pl.LazyFrame, concepts: pl.LazyFrame) -> pl.LazyFrame:
    """Adds ``icd``: the source concept, where it is a diagnosis of either ICD version."""
    is_icd = pl.col("vocabulary").str.contains("^ICD(9CM|10|10CM)$")
    icd = concepts.filter(is_icd).select(source_id="id", icd=pl.format("{}/{}", "vocabulary", "concept_code"))
    return table.join(icd, on="source_id", how="left")


def _patients(folder: Folder, concepts: pl.LazyFrame, keys: Mapping[str, Column]) -> pl.LazyFrame:
    columns = {**_PERSON, "year": required("year_of_birth"), "month": optional("month_of_birth")}
    columns |= {"day": optional("day_of_birth"), "sex": required("gender_concept_id")}
    columns |= {"sex_source": optional("gender_source_value"), "race": optional("race_source_value")}
    people = folder.scan(folder.files("person"), {**columns, "race_id": optional("race_concept_id"), **keys})
    people = people.join(concepts.select(race_id="id", race_name="name"), on="race_id", how="left").with_columns(
        birth_day=pl.date(number("year"), number("month").fill_null(7), number("day").fill_null(1)).cast(pl.Int32),
        sex=pl.coalesce(pl.col("sex").replace("0", None), "sex_source"),
        race=pl.coalesce("race_name", "race", pl.col("race_id").replace("0", None)),
    )
    deaths = pl.LazyFrame(schema={"patient_id": pl.String, "death_day": pl.Int32, "cause": pl.String})
    if files := folder.files("death"):
        columns = {**_PERSON, "death_day": required("death_date"), "cause": optional("cause_source_value")}
        deaths = folder.scan(files, {**columns, "source_id": optional("cause_source_concept_id")})
        causes = pl.coalesce("icd", "cause").drop_nulls().str.join(";").replace("", None)
        deaths = (
            _with_source_concept(deaths, concepts).group_by("patient_id").agg(pl.col("death_day").min(), cause=causes)
        )
    return people.select("patient_id", "birth_day", "sex", "race", *keys).join(deaths, on="patient_id", how="left")


def _visits(folder: Folder, concepts: pl.LazyFrame) -> pl.LazyFrame:
    columns = {**_PERSON, "event_day": required("visit_start_date"), "end_day": optional("visit_end_date")}
    columns |= {"concept": required("visit_concept_id"), "source": optional("visit_source_value")}
    # Sites use many narrower concepts, which only their names tell apart.
    words = pl.concat_str("name", "source", separator=" ", ignore_nulls=True).str.to_lowercase()
    inpatient = pl.when(words.str.contains("inpatient|intensive care")).then(pl.lit(codes.INPATIENT))
    by_name = inpatient.when(words.str.contains("emergency")).then(pl.lit(codes.EMERGENCY))
    setting = pl.coalesce(pl.col("concept").replace_strict(_SETTINGS, default=None), by_name, pl.lit(codes.OUTPATIENT))
    is_psychiatric = (setting == codes.INPATIENT) & words.str.contains("psych")
    visits = folder.scan(folder.files("visit_occurrence"), columns)
    return visits.join(concepts.select(concept="id", name="name"), on="concept", how="left").select(
        "patient_id",
        "event_day",
        code=pl.when(is_psychiatric).then(pl.lit(codes.PSYCHIATRIC)).otherwise(setting),
        value=pl.col("end_day") - pl.col("event_day"),
    )


def _coded(folder: Folder, concepts: pl.LazyFrame) -> Iterator[tuple[str, pl.LazyFrame]]:
    for name, (prefix, day, kind) in _CODED.items():
        if not (files := folder.files(name)):
            continue
        columns = {**_PERSON, "event_day": required(day), "concept": optional(f"{prefix}_concept_id")}
        columns |= {"source": optional(f"{prefix}_source_value"), "source_id": optional(f"{prefix}_source_concept_id")}
        table = _with_source_concept(folder.scan(files, columns | _RESULT), concepts)
        source, concept = pl.col("source"), "concept " + pl.col("concept").replace("0", None)
        code = f"{kind}/" + pl.coalesce(source, concept)
        if kind == codes.LAB:
            code = lab_code(code)
        elif kind == codes.DRUG:  # a study lists drugs by name
            table = table.join(concepts.select(concept="id", name="name"), on="concept", how="left")
            code = f"{kind}/" + pl.coalesce("name", source, concept).str.to_lowercase()
        elif kind in (codes.DIAGNOSIS, codes.OTHER):
            is_icd = source.str.contains(_ICD_SHAPE).fill_null(False)
            code = pl.coalesce("icd", pl.when(is_icd).then(f"{codes.DIAGNOSIS}/" + source), code)
            # Where the source value and its concept are different ICD codes, both count.
            plain = [
                side.str.replace(".*/", "").str.replace(".", "", literal=True).str.to_uppercase()
                for side in (source, pl.col("icd"))
            ]
            if concepts.filter(pl.col("vocabulary").str.starts_with("ICD")).head(1).collect().height:
                yield (
                    f"{name} source values",
                    _events(table.filter(is_icd, plain[0] != plain[1]), f"{codes.DIAGNOSIS}/" + source),
                )
        yield name, _events(table, code)


def _events(table: pl.LazyFrame, code: pl.Expr) -> pl.LazyFrame:
    return table.select("patient_id", "event_day", code=code, value=pl.lit(0))
