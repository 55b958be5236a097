"""The question that an association analysis asks."""

from collections.abc import Sequence
from dataclasses import dataclass

from stressorkit.errors import InputError, choices
from stressorkit.mention import SUICIDE, TEMPORALITIES
from stressorkit.schema import Schema

PATIENT = "patient"
NOTE = "note"
UNITS = (PATIENT, NOTE)
DEFAULT_OUTCOME = ("ideation", "attempt")


@dataclass(frozen=True, kw_only=True)
class Design:
    """The fields are the options of ``stressorkit associate``."""

    unit: str | None = None
    by: str | None = None
    adjust: Sequence[str] = ()
    window: int | None = None
    outcome: Sequence[str] = DEFAULT_OUTCOME  # types of suicide mention, or the one column with a site's own outcome
    temporality: str | None = None
    min_cell: int = 8
    suppress: int | None = None

    def __post_init__(self) -> None:
        for name in ("adjust", "outcome"):
            values = getattr(self, name)
            object.__setattr__(self, name, tuple(dict.fromkeys([values] if isinstance(values, str) else values)))
        for option, value, known in (("--unit", self.unit, UNITS), ("--temporality", self.temporality, TEMPORALITIES)):
            if value is not None and value not in known:
                raise InputError(f"'{value}' is not a value of {option}. {choices(value, known)}")
        if not self.outcome:
            raise InputError("--outcome must name a type of suicide mention, or a column of --patients.")
        if self.window is not None and self.window < 1:
            raise InputError("--window must be at least 1 day.")
        if self.window and self.unit == NOTE:
            raise InputError("--window follows patients, so it cannot go with --unit note.")

    def outcome_column(self, schema: Schema, columns: Sequence[str]) -> str | None:
        """The site's own outcome, if that is what was named. ``columns`` are those of its table of patients."""
        types = schema.types_of(SUICIDE)
        own = [name for name in self.outcome if name not in types]
        if not own:
            return None
        if own[0] not in columns:
            raise InputError(
                f"'{own[0]}' is not a type of suicide mention, nor a column of --patients. {choices(own[0], types)}"
            )
        if len(self.outcome) > 1:
            raise InputError(f"The column '{own[0]}' must be the only --outcome.")
        if self.window:
            raise InputError(f"--window needs the outcome's date, which the column '{own[0]}' does not give.")
        return own[0]

    def columns(self) -> list[str]:
        """The covariates and strata that the analysis needs beside the notes."""
        return list(dict.fromkeys([*self.adjust, *filter(None, [self.by])]))
