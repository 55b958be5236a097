"""``stressorkit risk simulate``."""

from pathlib import Path

from stressorkit.errors import InputError
from stressorkit.formats.files import PathLike
from stressorkit.formats.outputs import check_output, check_replaceable, whole_folder
from stressorkit.risk.simulation.lives import REAL_RATES, Rates
from stressorkit.risk.simulation.omop import TABLES, simulated_tables

_MOST_PATIENTS = 5_000_000
_HIGHEST_RATE = 20
_MOST_RARE_CODES = 15_000


def risk_simulate(
    output: PathLike,
    *,
    patients: int = 30_000,
    seed: int = 0,
    signal: bool = True,
    rate: float = 1.0,
    real_rates: bool = False,
    rare_codes: int = _MOST_RARE_CODES,
    notes: bool = True,
) -> dict[str, int]:
    """Write a fictional OMOP cohort with its true risks, and return the number of rows in each table.

    Outcomes are far commoner than in life, unless ``real_rates`` is set. ``rate`` multiplies their hazards either way.
    """
    if not (1 <= patients <= _MOST_PATIENTS and 0 <= rate <= _HIGHEST_RATE):
        raise InputError(
            f"--patients must be between 1 and {_MOST_PATIENTS:,}, and --rate between 0 and {_HIGHEST_RATE}."
        )
    if not 0 <= rare_codes <= _MOST_RARE_CODES:
        raise InputError(f"--rare-codes must be between 0 and {_MOST_RARE_CODES:,}.")
    factors = Rates(*(rate * factor for factor in (REAL_RATES if real_rates else (1, 1))))
    tables = simulated_tables(
        patients, seed, factors=factors, has_signal=signal, rare_codes=rare_codes, with_notes=notes
    )
    folder = Path(output)
    sizes = {}
    check_output(folder)
    check_replaceable(folder, [f"{name}.parquet" for name in TABLES])
    with whole_folder(folder) as draft:
        for name, table in tables:
            table.write_parquet(draft / f"{name}.parquet")
            sizes[name] = len(table)
    return sizes
