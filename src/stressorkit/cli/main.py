"""The ``stressorkit`` command, and its exit codes: 2 for a wrong call or unusable input, 1 for a job that broke off."""

import atexit
import gc
import os
import sys
import traceback
from pathlib import Path
from typing import Annotated

import typer

from stressorkit.cli import analysis, notes, risk, validation
from stressorkit.cli.options import ListCommand
from stressorkit.errors import InputError, JobError
from stressorkit.version import __version__

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
for _command in (
    notes.annotate,
    analysis.phenotype,
    validation.review,
    validation.adjudicate,
    validation.evaluate,
    validation.train,
    validation.embed,
    analysis.associate,
    notes.export,
):
    app.command(cls=ListCommand, no_args_is_help=True)(_command)

_risk = typer.Typer(no_args_is_help=True, rich_markup_mode=None, help="Build and judge suicide-risk models.")
for _step in (risk.simulate, risk.fit, risk.score, risk.validate, risk.evaluate, risk.study):
    _risk.command(cls=ListCommand, no_args_is_help=True)(_step)
app.add_typer(_risk, name="risk")


def _print_version(wanted: bool) -> None:
    if wanted:
        print(__version__)
        raise typer.Exit


@app.callback()
def _root(
    version: Annotated[bool, typer.Option("--version", callback=_print_version, help="Show the version.")] = False,
) -> None:
    """Find psychosocial stressors and suicide mentions in clinical notes. A research tool, not a medical device."""


def main() -> None:
    # Importing and reading make many lasting objects, which the collector would keep scanning, even at exit.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(errors="replace")  # type: ignore[union-attr]
    try:
        app(prog_name="stressorkit")
    except InputError as error:
        _fail(str(error), 2)
    except JobError as error:
        _fail(str(error), 1)
    except OSError as error:
        place = f" ({Path(error.filename).parent})" if isinstance(error.filename, str) else ""
        _fail(f"{error.strerror or error}{place}. Mend that and repeat the command; a run resumes.", 1)
    except Exception as error:
        if os.environ.get("STRESSORKIT_DEBUG"):
            raise
        # A library's own message could quote a note, so only the place is shown.
        frame = traceback.extract_tb(error.__traceback__)[-1]
        _fail(
            f"Unexpected {type(error).__name__} in {Path(frame.filename).name}, line {frame.lineno}. "
            "Set STRESSORKIT_DEBUG=1 to see the details, which may quote notes.",
            1,
        )


def _fail(message: str, code: int) -> None:
    print("Error:", "".join(character if character.isprintable() else " " for character in message), file=sys.stderr)
    sys.exit(code)
