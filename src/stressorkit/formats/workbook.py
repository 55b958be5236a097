"""Writing tables as the sheets of an Excel workbook."""

from collections.abc import Mapping
from datetime import date
from pathlib import Path

import polars as pl

from stressorkit.errors import InputError
from stressorkit.formats.outputs import whole_file

XLSX = ".xlsx"
MOST_ROWS = 1_048_575  # of a sheet, below its header
_WIDEST_COLUMN = 90  # characters
_FIRST_EXCEL_DAY = date(1900, 3, 1)


def write_workbook(path: Path, sheets: Mapping[str, pl.DataFrame]) -> None:
    """Text stays text: it never becomes a formula, a number or a link."""
    import xlsxwriter

    if too_long := [table for table in sheets.values() if len(table) > MOST_ROWS]:
        raise InputError(
            f"{path} would need {len(too_long[0]):,} rows, and a sheet holds {MOST_ROWS:,}. Write .csv or .parquet."
        )
    # In memory, since the writer would else put the rows in the system's temporary folder.
    with whole_file(path) as draft, xlsxwriter.Workbook(draft, {"in_memory": True}) as book:
        bold = book.add_format({"bold": True, "bottom": 1})
        as_day = book.add_format({"num_format": "yyyy-mm-dd"})
        for name, table in sheets.items():
            sheet = book.add_worksheet(name)
            for place, column in enumerate(table):
                longest = max((len(str(value)) for value in column.head(1000)), default=0)
                sheet.set_column(place, place, min(max(len(column.name) + 2, longest), _WIDEST_COLUMN) + 2)
                sheet.write_string(0, place, column.name, bold)
                for row, value in enumerate(column, 1):
                    if isinstance(value, date) and value >= _FIRST_EXCEL_DAY:
                        sheet.write_datetime(row, place, value, as_day)
                    elif isinstance(value, int | float):
                        sheet.write_number(row, place, value)
                    elif value is not None:
                        sheet.write_string(row, place, str(value))
            sheet.freeze_panes(1, 1)
            sheet.autofilter(0, 0, len(table), table.width - 1)
