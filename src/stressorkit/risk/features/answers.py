"""The answers of ``stressorkit phenotype``, as each chart stood at the end of a row's day."""

from dataclasses import dataclass

import numpy as np

from stressorkit.compiled import Array
from stressorkit.risk.records import EARLIEST, Records, Rows


@dataclass(frozen=True)
class ChartAnswers:
    """Whether each answer is yes, whether it is no, and the number of attempts."""

    names: list[str]

    @classmethod
    def fit(cls, records: Records) -> "ChartAnswers":
        """A column for every answer that the records hold."""
        assert records.answers is not None
        return cls(records.answers.codes)

    def transform(self, records: Records, rows: Rows) -> Array:
        """Each answer's latest value by the row's day, or zero before the first."""
        assert records.answers is not None
        columns = records.answers.columns_of(self.names)[records.answers.code]
        values = np.zeros((len(rows), len(self.names)), np.float32)
        for column in range(len(self.names)):
            changes = records.answers[columns == column]
            first, stop = changes.between(rows.patient, EARLIEST, rows.day)
            has_any = stop > first
            values[has_any, column] = changes.value[stop[has_any] - 1]
        return values
