"""OMOP's table CONCEPT, which a data set may lack."""

import polars as pl

from stressorkit.formats.table.columns import Column, Kind, optional, required
from stressorkit.formats.table.lookup import Lookup
from stressorkit.risk import screens
from stressorkit.risk.readers.tables import Folder

PERSON = {"patient_id": required("person_id", kind=Kind.ID)}

_COLUMNS = {
    "id": required("concept_id", kind=Kind.ID),
    "vocabulary": required("vocabulary_id"),
    "code": required("concept_code"),
    "name": required("concept_name"),
}


def concept_column(prefix: str) -> Column:
    """The optional column ``PREFIX_concept_id``."""
    return optional(f"{prefix}_concept_id", kind=Kind.ID)


class Vocabulary:
    """Looks up the names, ICD codes and screens of concept ids."""

    def __init__(self, folder: Folder) -> None:
        # Athena separates by tabs and quotes nothing, so a name can start with a quote or hold an inch mark.
        concepts = folder.table("concept", _COLUMNS, quoted_tabs=False).read().filter(pl.col("id") != "0").unique("id")
        is_icd = pl.col("vocabulary").str.contains("^ICD(9CM|10|10CM)$")
        icd = pl.when(is_icd).then(pl.format("{}/{}", "vocabulary", "code"))
        self._concepts = Lookup(concepts.select("id", "name", icd=icd), "id")
        of_screens = concepts.filter(pl.col("vocabulary") == "LOINC", pl.col("code").is_in(screens.LOINC_CODES))
        self.screens = screens.LOINC_OF_CONCEPTS | dict(of_screens.select("id", "code").rows())

    def names(self, ids: pl.Series) -> pl.Series:
        """Null for a concept that the data set does not list."""
        return self._concepts.values("name", ids)

    def icd_codes(self, ids: pl.Series) -> pl.Series:
        """Null for a concept that is no diagnosis of either ICD version."""
        return self._concepts.values("icd", ids)
