"""The setting of each OMOP visit. Sites use hundreds of concepts below the few at the top."""

from functools import partial
from importlib import resources

import polars as pl

from stressorkit.formats import codes
from stressorkit.formats.ledger import Account
from stressorkit.formats.table.columns import Kind, optional, required
from stressorkit.risk.readers.dataset import EventTable
from stressorkit.risk.readers.omop_vocabulary import PERSON, Vocabulary
from stressorkit.risk.readers.tables import Folder, batches_of

_COLUMNS = {
    **PERSON,
    "event_day": required("visit_start_date", kind=Kind.DATE),
    "end_day": optional("visit_end_date", kind=Kind.DATE),
    "concept": required("visit_concept_id", kind=Kind.ID),
    "source": optional("visit_source_value"),
}
_ANCESTORS = {
    "ancestor": required("ancestor_concept_id", kind=Kind.ID),
    "concept": required("descendant_concept_id", kind=Kind.ID),
}
_HOSPITAL = f"{codes.VISIT}/hospital"  # a stay or a clinic's visit, as its length tells
_BY_PRECEDENCE = pl.Enum([codes.PSYCHIATRIC, codes.INPATIENT, codes.EMERGENCY, codes.OUTPATIENT, _HOSPITAL])


def visits_in(folder: Folder, vocabulary: Vocabulary) -> EventTable:
    """Each visit as an event whose code is its setting, and whose value is its length in days."""
    settings = _settings(folder)
    table = folder.table("visit_occurrence", _COLUMNS)
    return EventTable(table.account, map(partial(_visits, settings, vocabulary, table.account), batches_of(table)))


def _settings(folder: Folder) -> dict[str, str]:
    """By concept id: the bundled ones, and their descendants if the data set has CONCEPT_ANCESTOR."""
    bundled = resources.files(__package__).joinpath("omop_visits.tsv").read_bytes()
    known = pl.read_csv(bundled, separator="\t", infer_schema=False).select(
        ancestor="concept_id", setting=(f"{codes.VISIT}/" + pl.col("setting")).cast(_BY_PRECEDENCE)
    )
    inherited = [rows.join(known, on="ancestor") for rows in batches_of(folder.table("concept_ancestor", _ANCESTORS))]
    of_descendants = pl.concat(inherited).group_by("concept").agg(pl.col("setting").min()).rows() if inherited else []
    return dict([*of_descendants, *known.rows()])


def _visits(settings: dict[str, str], vocabulary: Vocabulary, account: Account, rows: pl.DataFrame) -> pl.DataFrame:
    words = pl.concat_str("name", "source", separator=" ", ignore_nulls=True).str.to_lowercase()
    by_words = (
        pl.when(words.str.contains("inpatient|intensive care")).then(pl.lit(codes.INPATIENT))
        .when(words.str.contains("emergency")).then(pl.lit(codes.EMERGENCY))
        .when(words.str.contains("outpatient|ambulatory|office|clinic")).then(pl.lit(codes.OUTPATIENT))
        .when(words.str.contains("hospital")).then(pl.lit(_HOSPITAL))
    )  # fmt: skip
    visits = rows.with_columns(name=vocabulary.names(rows["concept"])).with_columns(
        setting=pl.coalesce(pl.col("concept").replace_strict(settings, default=None, return_dtype=pl.String), by_words),
        value=pl.col("end_day") - pl.col("event_day"),
    )
    account.note("visits of an unknown concept, taken for outpatient ones", visits["setting"].null_count())
    by_length = pl.when(pl.col("value") > 0).then(pl.lit(codes.INPATIENT)).otherwise(pl.lit(codes.OUTPATIENT))
    setting = pl.when(setting=_HOSPITAL).then(by_length).otherwise(pl.col("setting").fill_null(codes.OUTPATIENT))
    is_psychiatric = (setting == codes.INPATIENT) & words.str.contains("psych")
    code = pl.when(is_psychiatric).then(pl.lit(codes.PSYCHIATRIC)).otherwise(setting)
    return visits.select("patient_id", "event_day", code.alias("code"), "value")
