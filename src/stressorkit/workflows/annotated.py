"""What the commands on whole charts start from: a run, or notes that they annotate first."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from pathlib import Path
from typing import Any

import polars as pl

from stressorkit.errors import InputError
from stressorkit.formats.files import fingerprint
from stressorkit.formats.mention_table import AnnotatedNotes
from stressorkit.formats.runs import Run, is_run
from stressorkit.progress import Progress
from stressorkit.schema import Schema
from stressorkit.timeline.timeline import Timeline, weights_for
from stressorkit.version import __version__

_SIDE_FILES = ("terms", "ignore")
_NOT_OF_ANNOTATION = ("workers", "date_format")  # the format is also that of a table of patients


@dataclass(frozen=True)
class Provenance:
    """All that decided which mentions were found."""

    version: str
    tier: str
    model_digest: str
    side_files: dict[str, str]  # the SHA-256 of the files of --terms and --ignore, where they were given

    def __str__(self) -> str:
        effects = {
            "terms": "a local list of terms was added",
            "ignore": "the sentences of a local list were ignored",
        }
        changes = [f"; {effects[name]} (--{name}, SHA-256 {digest[:12]})" for name, digest in self.side_files.items()]
        return f"stressorkit {self.version} ({self.tier} tier, model {self.model_digest[:12]}){''.join(changes)}"


@dataclass(frozen=True)
class Annotated:
    """Annotated notes, which can be gone through more than once."""

    schema: Schema
    provenance: Provenance
    parts: Callable[[], Iterable[AnnotatedNotes]]

    @classmethod
    def of_run(cls, run: Run) -> "Annotated":
        """With what the run recorded of how it was made."""
        options = run.record["options"]
        side_files = {name: options[name] for name in _SIDE_FILES if name in options}
        provenance = Provenance(run.record["package_version"], options["tier"], run.record["model_digest"], side_files)
        return cls(run.schema, provenance, run.parts)

    def timeline(self, as_of: date | None = None) -> Timeline:
        """With ``as_of``, of only the notes that are dated up to that day."""
        parts = self.parts() if as_of is None else _up_to(self.parts(), as_of)
        return Timeline.of(parts, self.schema, weights_for(self.schema, self.provenance.tier))


def _up_to(parts: Iterable[AnnotatedNotes], day: date) -> Iterator[AnnotatedNotes]:
    for part in parts:
        yield part._replace(notes=part.notes.filter(pl.col("date") <= day))


@dataclass(frozen=True)
class Source:
    """The paths that a command was given, with the options of ``annotate`` for those that are notes."""

    paths: Sequence[Path]
    options: Mapping[str, Any]

    @cached_property
    def run(self) -> Run | None:
        """The run or runs that the paths name; None, if they name notes."""
        if not any(map(is_run, self.paths)):
            return None
        if not all(map(is_run, self.paths)):
            raise InputError(f"{next(filter(is_run, self.paths))} is a run. Name either runs or notes, not both.")
        return Run.open(self.paths)

    def inputs(self) -> list[Path]:
        """What no output may replace."""
        named = [Path(self.options[name]) for name in (*_SIDE_FILES, "model") if self.options.get(name)]
        return [*(self.run.paths() if self.run else self.paths), *named]

    def annotated(self, progress: Progress, keep: Sequence[str] = ()) -> Annotated:
        """The run, or else the notes as annotated now, with the columns in ``keep``."""
        if run := self.run:
            if given := [name for name, value in self.options.items() if value and name not in _NOT_OF_ANNOTATION]:
                option = given[0].replace("_", "-")
                raise InputError(f"{run.name} is already annotated, so --{option} has no effect on it.")
            return Annotated.of_run(run)
        from stressorkit.workflows.annotate import annotate

        found = annotate(self.paths, keep=keep, progress=progress, **self.options)
        assert found.notes is not None and found.mentions is not None and found.screens is not None
        whole = AnnotatedNotes(found.notes, found.mentions, found.screens)
        side_files = {name: fingerprint(Path(self.options[name])) for name in _SIDE_FILES if self.options.get(name)}
        provenance = Provenance(__version__, found.tier, found.model_digest, side_files)
        return Annotated(found.schema, provenance, lambda: [whole])
