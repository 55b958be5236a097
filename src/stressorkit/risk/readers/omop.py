"""The OMOP Common Data Model, as a folder of tables."""

from collections.abc import Callable, Iterator, Mapping
from functools import partial

import polars as pl

from stressorkit.errors import InputError
from stressorkit.formats import codes
from stressorkit.formats.table.columns import Column, Kind, optional, required
from stressorkit.risk.readers.dataset import ALSO, Dataset, EventTable, Roster, check_placed
from stressorkit.risk.readers.notes import notes_in
from stressorkit.risk.readers.omop_visits import visits_in
from stressorkit.risk.readers.omop_vocabulary import PERSON, Vocabulary, concept_column
from stressorkit.risk.readers.tables import Folder, batches_of, birth_day, in_days, lab_code, result_columns

# Each table with the prefix of its columns, its date and its kind.
_CODED = {
    "condition_occurrence": ("condition", "condition_start_date", codes.DIAGNOSIS),
    "observation": ("observation", "observation_date", codes.OTHER),
    "drug_exposure": ("drug", "drug_exposure_start_date", codes.DRUG),
    "procedure_occurrence": ("procedure", "procedure_date", codes.PROCEDURE),
    "measurement": ("measurement", "measurement_date", codes.LAB),
}
_PEOPLE = {
    **PERSON,
    "year": required("year_of_birth", kind=Kind.NUMBER),
    "month": optional("month_of_birth", kind=Kind.NUMBER),
    "day": optional("day_of_birth", kind=Kind.NUMBER),
    "sex": required("gender_concept_id", kind=Kind.ID),
    "sex_source": optional("gender_source_value"),
    "race": optional("race_source_value"),
    "race_id": concept_column("race"),
}
_DEATHS = {
    **PERSON,
    "death_day": required("death_date", kind=Kind.DATE),
    "source": optional("cause_source_value"),
    "source_id": concept_column("cause_source"),
    "concept": concept_column("cause"),
}
# A letter or dot sets these apart from the LOINC and SNOMED codes of OBSERVATION. A dotted one may have its title.
_ICD_SHAPE = r"^(?i:[A-Z]\d[0-9A-Z]\.?[0-9A-Z]{0,4}$|E\d{3}\.?\d?$|(?:[A-Z]\d[0-9A-Z]|E?\d{3})\.[0-9A-Z]{1,4}(?:$|\s))"
_CONCEPT = "concept " + pl.col("concept").replace("0", None)


def read_omop(folder: Folder, keys: Mapping[str, Column], is_outcome: Callable[[str], bool]) -> Dataset:
    if not folder.files("visit_occurrence"):
        raise InputError(f"{folder.path} has a PERSON table but no VISIT_OCCURRENCE.")
    vocabulary = Vocabulary(folder)
    table = folder.table("person", {**_PEOPLE, **keys})
    people = table.read()
    people = people.with_columns(race_name=vocabulary.names(people["race_id"])).select(
        "patient_id",
        *keys,
        birth_day=birth_day("year", "month", "day"),
        sex=pl.coalesce(pl.col("sex").replace("0", None), "sex_source"),
        race=pl.coalesce("race_name", "race", pl.col("race_id").replace("0", None)),
    )
    patients = people.join(_deaths(folder, vocabulary, people["patient_id"]), on="patient_id", how="left")
    events = [visits_in(folder, vocabulary), *_coded(folder, vocabulary, is_outcome)]
    return Dataset(patients, table.account, events, notes_in(folder, "note"))


def _deaths(folder: Folder, vocabulary: Vocabulary, ids: pl.Series) -> pl.DataFrame:
    """Every way in which a cause is given is kept, joined by semicolons."""
    table = folder.table("death", _DEATHS)
    deaths = in_days(table.read())
    deaths = deaths.with_columns(
        icd=vocabulary.icd_codes(deaths["source_id"]), name=vocabulary.names(deaths["concept"])
    )
    cause = pl.concat_str(pl.coalesce("icd", "source"), "name", _CONCEPT, separator=";", ignore_nulls=True)
    deaths, lost = Roster(ids.drop_nulls().unique()).placed(
        deaths.with_columns(cause=cause), "death_day", table.account
    )
    is_suicide = codes.cause_rule([])
    if any(is_suicide(one) for causes in lost["cause"] for one in causes.split(";")):
        raise InputError(
            f"A suicide in the table 'death' of {folder.path} has no date or no known person. Mend the row."
        )
    check_placed(table.account)
    causes = pl.col("cause").replace("", None).drop_nulls().str.join(";").replace("", None)
    return deaths.group_by("patient_id").agg(pl.col("death_day").min(), causes)


def _coded(folder: Folder, vocabulary: Vocabulary, is_outcome: Callable[[str], bool]) -> Iterator[EventTable]:
    for name, (prefix, day, kind) in _CODED.items():
        columns = {**PERSON, "event_day": required(day, kind=Kind.DATE), "concept": concept_column(prefix)}
        columns |= {"source": optional(f"{prefix}_source_value"), "source_id": concept_column(f"{prefix}_source")}
        if kind == codes.LAB:
            columns |= result_columns(("value_as_number",), "range_low", "range_high")
        table = folder.table(name, columns)
        yield EventTable(table.account, map(partial(_events, kind, vocabulary, is_outcome), batches_of(table)))


def _events(kind: str, vocabulary: Vocabulary, is_outcome: Callable[[str], bool], rows: pl.DataFrame) -> pl.DataFrame:
    source = pl.col("source")
    code = f"{kind}/" + pl.coalesce(source, _CONCEPT)
    further = [_concept_if_outcome(kind, rows["concept"], is_outcome)]
    if kind == codes.LAB:
        code = lab_code(code)
    elif kind == codes.DRUG:  # a study lists drugs by name
        code = f"{kind}/" + pl.coalesce(pl.lit(vocabulary.names(rows["concept"])), source, _CONCEPT).str.to_lowercase()
    elif kind in (codes.DIAGNOSIS, codes.OTHER):
        rows = rows.with_columns(icd=vocabulary.icd_codes(rows["source_id"]))
        own_icd = pl.when(source.str.contains(_ICD_SHAPE)).then(f"{codes.DIAGNOSIS}/" + source)
        code = pl.coalesce("icd", own_icd, code)
        # Where the source value and its concept are different ICD codes, both count.
        further.append(pl.when(_bare(source) != _bare(pl.col("icd"))).then(own_icd))
    events = rows.with_columns(code=code)
    also = pl.concat_list(pl.when(one != pl.col("code")).then(one) for one in further).list.drop_nulls()
    return events.select("patient_id", "event_day", "code", also.alias(ALSO), value=pl.lit(0))


def _concept_if_outcome(kind: str, concepts: pl.Series, is_outcome: Callable[[str], bool]) -> pl.Expr:
    """A row is known by its source's code, but a study may name its outcome by concept id."""
    listed = [one for one in concepts.drop_nulls().unique() if is_outcome(f"{kind}/concept {one}")]
    return pl.when(pl.col("concept").is_in(listed)).then(f"{kind}/" + _CONCEPT)


def _bare(code: pl.Expr) -> pl.Expr:
    return code.str.replace(r"\s.*", "").str.replace(".*/", "").str.replace(".", "", literal=True).str.to_uppercase()
