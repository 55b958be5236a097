"""``stressorkit risk simulate``."""

from pathlib import Path

from stressorkit.errors import InputError
from stressorkit.formats.files import PathLike
from stressorkit.formats.outputs import check_output, check_replaceable, whole_folder
from stressorkit.risk.simulation.omop import TABLES, simulated_tables

_MOST_PATIENTS, _HIGHEST_RATE = 5_000_000, 20


def risk_simulate(
    output: PathLike,
    *,
    patients: int = 30_000,
    seed: int = 0,
    signal: bool = True,
    rate: float = 1.0,
    notes: bool = True,
) -> dict[str, int]:
    """Write a fictional OMOP cohort with its true risks, and return the number of rows in each table.

    ``rate`` multiplies the hazards of attempts and of death by suicide.
    """
    if not (1 <= patients <= _MOST_PATIENTS and 0 <= rate <= _HIGHEST_RATE):
        raise InputError(
            f"--patients must be between 1 and {_MOST_PATIENTS:,}, and --rate between 0 and {_HIGHEST_RATE}."
        )
    folder, sizes = Path(output), {}
    check_output(folder)
    check_replaceable(folder, [f"{name}.parquet" for name in TABLES])
    with whole_folder(folder) as draft:
        for name, table in simulated_tables(patients, seed, rate=rate, has_signal=signal, with_notes=notes):
            table.write_parquet(draft / f"{name}.parquet")
            sizes[name] = len(table)
    return sizes
