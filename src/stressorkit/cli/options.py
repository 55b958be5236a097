"""The options that several commands share."""

from pathlib import Path
from typing import Annotated, Any

import typer
from typer.core import TyperCommand

from stressorkit.formats.ledger import recording


def option(description: str, metavar: str | None = None, *names: str, **settings: Any) -> Any:
    return typer.Option(*names, help=description, metavar=metavar, **settings)


def flag(name: str, description: str) -> Any:
    return typer.Option(name, help=description)


def argument(metavar: str, description: str) -> Any:
    return typer.Argument(metavar=metavar, help=description, show_default=False)


def output(metavar: str, description: str) -> Any:
    return option(description, metavar, "--output", "-o")


Notes = Annotated[list[Path], argument("NOTES", "Text files, tables or folders of them; - for standard input.")]
RunFolder = Annotated[list[Path], argument("RUN", "One or more folders written by 'annotate -o FOLDER'.")]
ModelFolder = Annotated[Path | None, option("A model made by 'train', in place of the bundled one.", "DIR")]
Fast = Annotated[bool, flag("--fast", "Use the first tier only: faster, and less accurate.")]
Terms = Annotated[
    Path | None, option("Your own terms: a table of term, type, and optionally category and cui.", "FILE")
]
Ignore = Annotated[Path | None, option("Sentences to skip, one per line, such as a template's.", "FILE")]
Workers = Annotated[int | None, option("Processes to use. By default, as many as the job warrants.", "N", min=1)]
Seed = Annotated[int, option("The seed of all random choices.", "S", min=0, max=2**32 - 1)]
Suppress = Annotated[int | None, option("Hide counts under N, and whatever would give them away.", "N", min=2)]
TextColumn = Annotated[str | None, option("The column with the text, if its name is unusual.", "NAME")]
IdColumn = Annotated[str | None, option("The column with the note's id.", "NAME")]
PatientColumn = Annotated[str | None, option("The column with the patient's id.", "NAME")]
DateColumn = Annotated[str | None, option("The column with the note's date.", "NAME")]
DateFormat = Annotated[str | None, option("The form of ambiguous dates, such as %d/%m/%Y.", "FORMAT")]
Encoding = Annotated[str | None, option("The encoding of the notes, if not UTF-8.", "NAME")]


def given(**options: Any) -> dict[str, Any]:
    """The options that were set, so that the library's defaults hold for the rest."""
    return {name: value for name, value in options.items() if value is not None and value != []}


class ListCommand(TyperCommand):
    """Prints the ledger. An option whose placeholder ends in ``...`` takes several values: ``--keep age sex``."""

    def invoke(self, ctx: Any) -> Any:
        from stressorkit.cli.console import tell

        with recording() as ledger:
            result = super().invoke(ctx)
        for line in ledger.lines():
            tell(line)
        return result

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        lists = {name for p in self.params if (p.metavar or "").endswith("...") for name in p.opts if name[0] == "-"}
        spelled: list[str] = []
        listing = None
        for arg in args:
            if arg.startswith("-"):
                listing = arg if arg in lists else None
            elif listing and spelled[-1] != listing:
                spelled.append(listing)
            spelled.append(arg)
        return super().parse_args(ctx, spelled)
