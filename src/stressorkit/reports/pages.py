"""Rendering self-contained HTML pages. Whatever users wrote is escaped."""

from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from stressorkit.formats.ledger import ledger_so_far
from stressorkit.formats.outputs import whole_file
from stressorkit.reports.numbers import count, decimal, interval, p_value
from stressorkit.version import __version__


def write_page(path: Path, template: str, **values: Any) -> None:
    """Fill in a template, which is also given the version and the ledger, and write it whole or not at all."""
    environment = Environment(
        loader=PackageLoader("stressorkit.reports"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"number": count, "decimal": decimal, "p_value": p_value}
    environment.globals |= {
        "interval": interval,
        "version": __version__,
        "ledger": ledger_so_far().lines(with_folders=False),
    }
    with whole_file(path) as draft:
        draft.write_bytes(environment.get_template(template).render(values).encode())
