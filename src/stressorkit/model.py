"""A trained model: its labels, its rules, and its components in the order in which they run."""

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from stressorkit.compiled import Array
from stressorkit.components.analysis import Component, IfAnySpan
from stressorkit.components.crf.component import Crf
from stressorkit.components.details.component import DetailClassifier
from stressorkit.components.encoder.component import Encoder
from stressorkit.components.filters.repeated import drop_rewordings
from stressorkit.components.filters.unnamed import drop_unnamed_stress
from stressorkit.components.labels.component import Labeller
from stressorkit.components.links.component import Linker
from stressorkit.components.measures.component import read_measures
from stressorkit.components.screens.component import read_screens
from stressorkit.components.selection.component import SpanSelector
from stressorkit.components.selection.corroboration import Corroborator
from stressorkit.formats.arrays import json_bytes, pack, unpack
from stressorkit.formats.labels import LabelRegistry
from stressorkit.formats.model_folder import check_model_folder, open_model, write_model
from stressorkit.formats.rules import RuleFile, parse_rules
from stressorkit.keys import string_keys
from stressorkit.mention import LabelledNote
from stressorkit.resources import BUNDLED_MODEL
from stressorkit.schema import Schema
from stressorkit.settings import Settings
from stressorkit.text.language import Language
from stressorkit.text.vectors import SignVectors

# The fields of a model that store themselves.
_STORED: dict[str, Any] = {
    "vectors": SignVectors,
    "crf": Crf,
    "encoder": Encoder,
    "selector": SpanSelector,
    "labeller": Labeller,
    "corroborator": Corroborator,
    "details": DetailClassifier,
    "linker": Linker,
}
_OPTIONAL = ("vectors", "encoder", "corroborator")
_OWN_FILES = ("schema.json", "rules.json", "trained_on.npz")
_DISTINCTIVE = 400  # characters


@dataclass(frozen=True, kw_only=True, repr=False)
class Model:
    """Stored as JSON, plain arrays and ONNX, so that loading one runs no code from it."""

    schema: Schema
    settings: Settings
    rule_files: list[RuleFile]
    vectors: SignVectors | None = None
    crf: Crf
    encoder: Encoder | None = None
    selector: SpanSelector = field(default_factory=SpanSelector)
    labeller: Labeller
    corroborator: Corroborator | None = None
    details: DetailClassifier
    linker: Linker
    trained_on: Array  # the keys of the training notes
    sources: str = ""  # the digest of the corpus, rules and settings
    digest: str = ""  # of the folder that it was loaded from

    def components(self, concept_finder: Component | None = None, ignored: Component | None = None) -> list[Component]:
        """The steps of annotation, with the two that only an annotator's options bring."""
        describing: list[Component | None] = [
            self.labeller,
            self.corroborator,
            drop_rewordings,
            drop_unnamed_stress,
            ignored,
            self.details,
            read_measures,
            self.linker,
        ]
        finding: list[Component | None] = [self.crf, self.encoder, self.selector, concept_finder]
        return [*filter(None, finding), IfAnySpan(tuple(filter(None, describing))), read_screens]

    @cached_property
    def language(self) -> Language:
        """The rules, compiled."""
        return Language(parse_rules(self.rule_files, self.schema), self.vectors)

    def with_terms(self, path: Path) -> "Model":
        """The model with a site's table of terms, and with any categories and types that the table brings."""
        from stressorkit.formats.terms import read_terms  # which imports Polars

        labels = LabelRegistry(self.schema)
        terms = read_terms(path, labels)
        return replace(self, schema=labels.schema, rule_files=[*self.rule_files, terms])

    def was_trained_on(self, notes: Sequence[LabelledNote]) -> Array:
        """Per note, whether it was among the training notes."""
        return np.isin(note_keys((note.note_id, note.text) for note in notes), self.trained_on)

    def own_note_keys(self) -> Array:
        """The keys of those training notes that a site added to the bundled ones."""
        return np.setdiff1d(self.trained_on, unpack((BUNDLED_MODEL / "trained_on.npz").read_bytes())["keys"])

    @staticmethod
    def check_folder(folder: Path) -> None:
        """Refuse to replace a folder that holds anything but a model."""
        check_model_folder(folder, [*_OWN_FILES, *(name for kind in _STORED.values() for name in kind.FILES)])

    def save(self, folder: Path) -> None:
        """Write the model in the current format."""
        self.check_folder(folder)
        rules = [{"name": file.name, "text": file.text.split("\n"), "local": file.local} for file in self.rule_files]
        files = {
            "schema.json": json_bytes(self.schema.to_dict()),
            "rules.json": json_bytes(rules),
            "trained_on.npz": pack({"keys": self.trained_on}),
        }
        for name in _STORED:
            if part := getattr(self, name):
                files |= part.to_files()
        write_model(folder, files, {"settings": asdict(self.settings), "sources": self.sources})

    @classmethod
    def load(cls, folder: Path, *, with_encoder: bool = True) -> "Model":
        """Read a model of any format."""
        with open_model(folder) as (manifest, files, digest):
            parts = {
                name: kind.from_files(files)
                for name, kind in _STORED.items()
                if (name not in _OPTIONAL or kind.FILES[0] in files) and (with_encoder or kind is not Encoder)
            }
            return cls(
                schema=Schema.from_dict(json.loads(files["schema.json"])),
                settings=Settings(**manifest["settings"]),
                rule_files=_rule_files(files),
                trained_on=unpack(files["trained_on.npz"])["keys"],
                sources=manifest["sources"],
                digest=digest,
                **parts,
            )


def _rule_files(files: Mapping[str, bytes]) -> list[RuleFile]:
    return [RuleFile(file["name"], "\n".join(file["text"]), file["local"]) for file in json.loads(files["rules.json"])]


def note_keys(ids_and_texts: Iterable[tuple[str, str]]) -> Array:
    """A long note is known by its text alone. A short one needs its id too, since many patients have the same."""
    return string_keys(text if len(text) >= _DISTINCTIVE else f"{note_id}\n{text}" for note_id, text in ids_and_texts)
