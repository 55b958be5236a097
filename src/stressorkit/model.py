"""A trained model, and its folder of JSON, plain arrays and ONNX. Loading one runs no code from it."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from stressorkit.classify.labeller import LABELS
from stressorkit.classify.linear import LinearClassifier
from stressorkit.compiled import Array
from stressorkit.errors import InputError
from stressorkit.formats.arrays import pack, unpack
from stressorkit.formats.files import check_replaceable, whole_folder
from stressorkit.formats.rules import RuleFile, parse_rules
from stressorkit.keys import string_keys
from stressorkit.mention import LabelledNote
from stressorkit.recognize.crf import Crf
from stressorkit.recognize.encoder import Encoder
from stressorkit.recognize.vectors import SignVectors
from stressorkit.settings import Settings
from stressorkit.text.batch import Language
from stressorkit.version import __version__

FORMAT_VERSION = 1
_DISTINCTIVE = 400  # characters
MODEL_FILES = ("model.json", "rules.json", "weights.npz", "vectors.npz", "encoder.onnx", "tokenizer.json", "heads.npz")


@dataclass(frozen=True, kw_only=True)
class Model:
    settings: Settings
    rule_files: list[RuleFile]
    crf: Crf
    classifiers: dict[str, LinearClassifier]
    vectors: SignVectors | None = None
    encoder: Encoder | None = None
    # Platt's slope and intercept for "fast/stressor", "default/suicide" and so on.
    calibration: dict[str, list[float]] = field(default_factory=dict)
    trained_on: Array  # the keys of the training notes
    sources: str = ""  # the digest of the corpus, rules and settings
    digest: str = ""  # of the folder that it was loaded from

    @cached_property
    def language(self) -> Language:
        return language_of(self.rule_files, self.vectors)

    def was_trained_on(self, notes: Sequence[LabelledNote]) -> Array:
        return np.isin(note_keys(notes), self.trained_on)

    def save(self, folder: Path) -> None:
        check_replaceable(folder, MODEL_FILES)
        weights = {f"crf.{name}": getattr(self.crf, name) for name in ("keys", "weights", "transitions")}
        for label, classifier in self.classifiers.items():
            weights |= {f"{label}.{name}": getattr(classifier, name) for name in ("labels", "keys", "weights")}
        files = {
            "rules.json": _json(
                [{"name": file.name, "text": file.text.split("\n"), "local": file.local} for file in self.rule_files]
            ),
            "weights.npz": pack({**weights, "trained_on": self.trained_on}),
        }
        if self.vectors:
            files["vectors.npz"] = pack({"keys": self.vectors.keys, "signs": self.vectors.signs})
        if self.encoder:
            files["encoder.onnx"], files["tokenizer.json"] = self.encoder.network, self.encoder.tokenizer.encode()
            files["heads.npz"] = pack({"heads": self.encoder.heads})
        files["model.json"] = _json(
            {
                "format_version": FORMAT_VERSION,
                "package_version": __version__,
                "settings": asdict(self.settings),
                "calibration": self.calibration,
                "sources": self.sources,
                "encoder_learned_from": self.encoder.learned_from if self.encoder else None,
                "files": {name: _digest(content) for name, content in files.items()},
            }
        )
        with whole_folder(folder) as draft:
            for name, content in files.items():
                (draft / name).write_bytes(content)

    @classmethod
    def load(cls, folder: Path, *, with_encoder: bool = True) -> "Model":
        if not (folder / "model.json").is_file():
            raise InputError(f"{folder} is not a model: it has no model.json. Make one with 'stressorkit train'.")
        try:
            return cls._read(folder, with_encoder)
        except InputError:
            raise
        except (OSError, ValueError, KeyError, TypeError):
            raise InputError(f"The model {folder} is damaged or incomplete. Copy or train it again.") from None

    @classmethod
    def _read(cls, folder: Path, with_encoder: bool) -> "Model":
        manifest = json.loads((folder / "model.json").read_bytes())
        if manifest["format_version"] > FORMAT_VERSION:
            raise InputError(f"The model {folder} has a newer format than this version reads. Upgrade stressorkit.")

        def read(name: str) -> bytes:
            content = (folder / name).read_bytes()
            if _digest(content) != manifest["files"][name]:
                raise InputError(f"The model {folder} is damaged: {name} has changed. Copy or train it again.")
            return content

        weights, encoder = unpack(read("weights.npz")), None
        if with_encoder and "encoder.onnx" in manifest["files"]:
            heads, learned_from = unpack(read("heads.npz"))["heads"], manifest["encoder_learned_from"]
            encoder = Encoder(read("encoder.onnx"), read("tokenizer.json").decode(), heads, learned_from)
        return cls(
            settings=Settings(**manifest["settings"]),
            rule_files=[
                RuleFile(**file | {"text": "\n".join(file["text"])}) for file in json.loads(read("rules.json"))
            ],
            crf=Crf(**_part(weights, "crf")),
            classifiers={label: LinearClassifier(**_part(weights, label)) for label in LABELS},
            vectors=SignVectors(**unpack(read("vectors.npz"))) if "vectors.npz" in manifest["files"] else None,
            encoder=encoder,
            calibration=manifest["calibration"],
            trained_on=weights["trained_on"],
            sources=manifest["sources"],
            digest=_digest(_json(manifest)),
        )


def note_keys(notes: Sequence[LabelledNote]) -> Array:
    """A long note is known by its text alone. A short one needs its id too, since many patients have the same."""
    return string_keys(
        note.text if len(note.text) >= _DISTINCTIVE else f"{note.note_id}\n{note.text}" for note in notes
    )


def language_of(rule_files: list[RuleFile], vectors: SignVectors | None) -> Language:
    return Language(parse_rules(rule_files), vectors.keys if vectors else None)


def _json(value: Any) -> bytes:
    return (json.dumps(value, indent=1, ensure_ascii=False) + "\n").encode()


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def _part(arrays: Mapping[str, Array], prefix: str) -> dict[str, Array]:
    return {name.removeprefix(f"{prefix}."): array for name, array in arrays.items() if name.startswith(f"{prefix}.")}
