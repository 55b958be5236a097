"""The answers from notes against those from diagnosis codes."""

import functools
import tomllib
from collections.abc import Callable
from datetime import date
from importlib import resources
from pathlib import Path

import polars as pl

from stressorkit.errors import InputError
from stressorkit.formats.codes import DIAGNOSIS, canonical, code_list
from stressorkit.formats.table.columns import PATIENT, Kind, Wanted, optional, required
from stressorkit.formats.table.reader import Table
from stressorkit.timeline.topics import YES

_COLUMNS = {
    "patient_id": PATIENT,
    "code": required("code", "icd_code", "dx_code", "diagnosis_code", "condition_source_value"),
}
_DATE = optional("date", "condition_start_date", "dx_date", "diagnosis_date", kind=Kind.DATE)


@functools.cache
def _entries() -> list[tuple[str, str, Callable[[str], bool]]]:
    """Each answer with one entry of its list, and the test for that entry."""
    lists = tomllib.loads(resources.files(__package__).joinpath("codes.toml").read_text("utf-8"))
    return [(answer, entry, code_list([entry])) for answer, entries in lists.items() for entry in entries]


def answer_of_code(written: str) -> str | None:
    """The answer that a diagnosis code stands for.

    >>> answer_of_code("z59.02"), answer_of_code("T39.1X2A"), answer_of_code("T39.1X1A")
    ('Homeless', 'attempt', None)
    """
    code = canonical(written)
    fitting = [(len(entry), answer) for answer, entry, is_listed in _entries() if is_listed(code)]
    return max(fitting)[1] if fitting else None


def read_codes(path: Path, as_of: date | None, date_format: str | None) -> pl.DataFrame:
    """Each patient id of a table of codes, with each ``answer`` that their codes stand for, or null."""
    source = Table.in_files("codes", [path], Wanted(_COLUMNS | ({"date": _DATE} if as_of else {})), date_format)
    rows = source.read()
    coded = rows.drop_nulls("code")
    table = coded.drop_nulls("patient_id")
    source.account.leave_out("without a code", len(rows) - len(coded))
    source.account.leave_out("without a patient id", len(coded) - len(table), unreadable=True)
    source.account.check_losses("Fill in or take out those rows.")
    written = table["code"].unique()
    if not any(canonical(code).startswith(f"{DIAGNOSIS}/ICD") for code in written):
        raise InputError(f"{path} holds no ICD code, such as Z59.0. Give each row one code, without its title.")
    answer = pl.col("code").replace_strict(written, list(map(answer_of_code, written)), return_dtype=pl.String)
    if as_of:
        if not table["date"].count():
            raise InputError(f"With --as-of, {path} needs a 'date' column, so that later codes are left out too.")
        answer = pl.when(pl.col("date") <= as_of).then(answer)
    return table.select("patient_id", answer=answer).unique()


def compare_with_codes(patients: pl.DataFrame, coded: pl.DataFrame, path: Path) -> pl.DataFrame:
    """Per answer that has codes, how many of the patients with notes each source finds."""
    patients = patients.drop_nulls("patient_id")
    if not patients["patient_id"].is_in(coded["patient_id"].implode()).any():
        raise InputError(f"No patient of the notes is in {path}. Check that both use the same ids and zeros.")
    rows = []
    for answer in dict.fromkeys(answer for answer, _, _ in _entries() if answer in patients.columns):
        in_notes = pl.col(answer) == YES
        in_codes = pl.col("patient_id").is_in(coded.filter(answer=answer)["patient_id"].implode())
        cells = {
            "notes_only": in_notes & ~in_codes,
            "codes_only": ~in_notes & in_codes,
            "both": in_notes & in_codes,
            "neither": ~in_notes & ~in_codes,
        }
        counts = {name: cell.sum().cast(pl.Int64) for name, cell in cells.items()}
        rows.append(patients.select(answer=pl.lit(answer), **counts))
    return pl.concat(rows) if rows else pl.DataFrame()
