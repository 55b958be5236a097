"""The columns of a table of notes, and the options with which a user names them."""

from dataclasses import dataclass, replace

from stressorkit.errors import InputError
from stressorkit.formats.mention_table import NOTE_COLUMNS
from stressorkit.formats.table.columns import PATIENT, Column, Kind, Wanted, covariate, optional, plain_name

LINE = "line"
VERSION = "version"
VERSION_ORDER = "order of versions"
IN_ERROR = "in error"

_ID = Column(
    ("note_id", "document_id", "doc_id", "report_id"),
    required=False,
    kind=Kind.ID,
    else_names=("note_csn_id", "id", "row_id"),
    option="--id-column",
)
_DATE = Column(
    (
        "date",
        "note_date",
        "chartdate",
        "contact_date",
        "date_of_service",
        "service_date",
        "encounter_date",
        "visit_date",
    ),
    required=False,
    kind=Kind.DATE,
    else_names=("charttime", "note_datetime", "datetime"),
    option="--date-column",
)
_TEXT = Column(
    ("text", "note_text", "report_text", "document_text", "note_body"),
    kind=Kind.NOTE,
    else_names=("body", "content", "note", "notes"),
    option="--text-column",
)


@dataclass(frozen=True, kw_only=True)
class NoteOptions:
    text_column: str | None = None
    id_column: str | None = None
    patient_column: str | None = None
    date_column: str | None = None
    date_format: str | None = None
    encoding: str = "utf-8"
    keep: tuple[str, ...] = ()
    # A run of format 1 has offsets into the text as it was written, with markup, and with lines glued together.
    as_written: bool = False

    def __post_init__(self) -> None:
        object.__setattr__(self, "keep", tuple(dict.fromkeys([self.keep] if isinstance(self.keep, str) else self.keep)))
        taken = {*map(plain_name, (*NOTE_COLUMNS, "characters", self.text_column or "text", "note_text"))}
        if clashes := [name for name in self.keep if plain_name(name) in taken]:
            raise InputError(
                f"'{clashes[0]}' cannot be kept: a run has its own ids and dates, and holds no whole text."
            )

    def wanted(self) -> Wanted:
        keys = {
            "note_id": _ID.named(self.id_column),
            "patient_id": replace(PATIENT, required=False, option="--patient-column").named(self.patient_column),
            "date": _DATE.named(self.date_column),
        }
        if self.as_written:
            keys = {role: replace(column, kind=Kind.TEXT) for role, column in keys.items()}
        columns = {
            **keys,
            "text": _TEXT.named(self.text_column),
            **{covariate(name): Column((name,)) for name in self.keep},
            LINE: optional("line", "line_number", "line_num", "line_no", "note_line", kind=Kind.NUMBER),
            VERSION: optional("note_csn_id", kind=Kind.ID),
            VERSION_ORDER: optional("contact_date_real", kind=Kind.NUMBER),
            IN_ERROR: optional("iserror"),
        }
        return Wanted(columns, takes_first=self.as_written)
