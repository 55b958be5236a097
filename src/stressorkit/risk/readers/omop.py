"""The OMOP Common Data Model, as a folder of tables."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import partial

import polars as pl

from stressorkit.errors import InputError
from stressorkit.formats import codes
from stressorkit.formats.table.columns import Column, Kind, optional, required
from stressorkit.risk import screens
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
    "ethnicity": optional("ethnicity_source_value"),
    "ethnicity_id": concept_column("ethnicity"),
}
_WITH_ANSWERS = (codes.LAB, codes.OTHER)
_ANSWERS = {
    "value": optional("value_as_number"),
    "answer_id": concept_column("value_as"),
    "words": optional("value_as_string"),
    "source_words": optional("value_source_value"),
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
    """The patients with their deaths now, and their events and notes when they are asked for."""
    if not folder.files("visit_occurrence"):
        raise InputError(f"{folder.path} has a PERSON table but no VISIT_OCCURRENCE.")
    vocabulary = Vocabulary(folder)
    table = folder.table("person", {**_PEOPLE, **keys})
    people = table.read()

    def in_words(name: str) -> pl.Expr:
        concept = people[f"{name}_id"]
        return pl.coalesce(pl.lit(vocabulary.names(concept)), name, pl.lit(concept).replace("0", None))

    people = people.select(
        "patient_id",
        *keys,
        birth_day=birth_day("year", "month", "day"),
        sex=pl.coalesce(pl.col("sex").replace("0", None), "sex_source"),
        race=in_words("race"),
        ethnicity=in_words("ethnicity"),
    )
    patients = people.join(_deaths(folder, vocabulary, people["patient_id"]), on="patient_id", how="left")
    coded = _CodedTables(vocabulary, is_outcome)
    events = [visits_in(folder, vocabulary), *coded.read(folder)]
    return Dataset(patients, table.account, events, notes_in(folder, "note"), coded.titles)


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
    if any(is_suicide(single) for causes in lost["cause"] for single in causes.split(";")):
        raise InputError(
            f"A suicide in the table 'death' of {folder.path} has no date or no known person. Mend the row."
        )
    check_placed(table.account)
    causes = pl.col("cause").replace("", None).drop_nulls().str.join(";").replace("", None)
    return deaths.group_by("patient_id").agg(pl.col("death_day").min(), causes)


@dataclass(frozen=True)
class _CodedTables:
    vocabulary: Vocabulary
    is_outcome: Callable[[str], bool]
    titles: dict[str, str] = field(default_factory=dict)

    def read(self, folder: Folder) -> Iterator[EventTable]:
        for name, (prefix, day, kind) in _CODED.items():
            columns = {**PERSON, "event_day": required(day, kind=Kind.DATE), "concept": concept_column(prefix)}
            columns |= {"source": optional(f"{prefix}_source_value"), "source_id": concept_column(f"{prefix}_source")}
            if kind in _WITH_ANSWERS:
                columns |= _ANSWERS
            if kind == codes.LAB:
                columns |= result_columns(("value_as_number",), "range_low", "range_high")
            table = folder.table(name, columns)
            yield EventTable(table.account, map(partial(self._events, kind), batches_of(table)))

    def _events(self, kind: str, rows: pl.DataFrame) -> pl.DataFrame:
        source = pl.col("source")
        code = f"{kind}/" + pl.coalesce(source, _CONCEPT)
        further = [_concept_if_outcome(kind, rows["concept"], self.is_outcome)]
        if kind in (codes.PROCEDURE, codes.LAB):
            self._keep_titles(rows.select("concept", code=code))
        if kind == codes.LAB:
            code = lab_code(code)
        elif kind == codes.DRUG:  # a study lists drugs by name
            name = pl.lit(self.vocabulary.names(rows["concept"]))
            code = f"{kind}/" + pl.coalesce(name, source, _CONCEPT).str.to_lowercase()
        elif kind in (codes.DIAGNOSIS, codes.OTHER):
            rows = rows.with_columns(icd=self.vocabulary.icd_codes(rows["source_id"]))
            own_icd = pl.when(source.str.contains(_ICD_SHAPE)).then(f"{codes.DIAGNOSIS}/" + source)
            code = pl.coalesce("icd", own_icd, code)
            # Where the source value and its concept are different ICD codes, both count.
            further.append(pl.when(_bare(source) != _bare(pl.col("icd"))).then(own_icd))
        events = rows.with_columns(code=code)
        if kind in _WITH_ANSWERS:
            events = self._with_screens(events)
            further.append(f"{codes.OTHER}/" + pl.col("screen"))
        else:
            events = events.with_columns(value=pl.lit(0))
        also = pl.concat_list(pl.when(single != pl.col("code")).then(single) for single in further).list.drop_nulls()
        return events.select("patient_id", "event_day", "code", also.alias(ALSO), "value")

    def _with_screens(self, rows: pl.DataFrame) -> pl.DataFrame:
        """The LOINC code of each row that answers a screen, whatever the site calls it, and the answer's value."""
        by_concept = (
            pl.col(name).replace_strict(self.vocabulary.screens, default=None) for name in ("concept", "source_id")
        )
        rows = rows.with_columns(screen=pl.coalesce(*by_concept, pl.col("source").str.extract(screens.IN_A_CODE)))
        answered = rows.with_row_index("place").drop_nulls("screen")
        answered = answered.with_columns(answer_name=self.vocabulary.names(answered["answer_id"]))
        answer_id = pl.col("answer_id").replace("0", None)
        answer = screens.answer_value(answer_id, *map(pl.col, ("answer_name", "value", "words", "source_words")))
        values = pl.repeat(None, len(rows), dtype=pl.Float64, eager=True)
        return rows.with_columns(value=values.scatter(answered["place"], answered.select(answer).to_series()))

    def _keep_titles(self, rows: pl.DataFrame) -> None:
        distinct = rows.drop_nulls().unique("code")
        titled = distinct.select("code", title=self.vocabulary.names(distinct["concept"])).drop_nulls()
        self.titles.update(titled.rows())


def _concept_if_outcome(kind: str, concepts: pl.Series, is_outcome: Callable[[str], bool]) -> pl.Expr:
    """A row is known by its source's code, but a study may name its outcome by concept id."""
    listed = [single for single in concepts.drop_nulls().unique() if is_outcome(f"{kind}/concept {single}")]
    return pl.when(pl.col("concept").is_in(listed)).then(f"{kind}/" + _CONCEPT)


def _bare(code: pl.Expr) -> pl.Expr:
    return code.str.replace(r"\s.*", "").str.replace(".*/", "").str.replace(".", "", literal=True).str.to_uppercase()
