"""Fitted models as JSON and plain arrays. Loading builds only the classes listed here, and runs no stored code."""

import hashlib
import json
from dataclasses import dataclass, fields, is_dataclass
from pathlib import Path
from typing import Any

import numpy as np

from stressorkit.compiled import Array
from stressorkit.errors import InputError
from stressorkit.formats.arrays import pack, unpack
from stressorkit.risk.features.catalogue import BLOCK_CLASSES
from stressorkit.risk.fitted import FittedModel, FittedStudy
from stressorkit.risk.models.calibration import Calibration
from stressorkit.risk.models.registry import LEARNERS
from stressorkit.risk.origin import Marks, Origin
from stressorkit.risk.study import Study
from stressorkit.risk.study_parser import parse_study
from stressorkit.version import __version__

FORMAT_VERSION = 3
MODEL_FILES = ("models.json", "arrays.npz", "study.toml")
_PREDICTOR_CLASSES = [kind for learner in LEARNERS.values() for kind in learner.stored_classes]
# Their names and fields are the stored format.
_CLASSES = {
    kind.__name__: kind
    for kind in (FittedStudy, FittedModel, Calibration, Origin, Marks, *_PREDICTOR_CLASSES, *BLOCK_CLASSES)
}
_CLASSES["Fitted"] = FittedStudy  # its name in older models
# Formats 1 and 2 kept only the study's text, and were fitted before these settings existed.
_SETTINGS_BEFORE_FORMAT_3: dict[str, dict[str, object]] = {
    "cohort": {"match_controls": False},
    "features": {"group_diagnoses": False, "race": True},
    "training": {"shrink_scores": False},
}


@dataclass(frozen=True)
class StoredModels:
    """What a model's folder holds: the models, their settings, and the study as it was written."""

    fitted: FittedStudy
    study: Study
    study_text: str


def save_models(folder: Path, stored: StoredModels, ledger: list[dict[str, Any]]) -> None:
    """With every setting, so that a later change of a default leaves the model as it is."""
    arrays: dict[str, Array] = {}
    models = _encode(stored.fitted, arrays)
    content = pack(arrays)
    record = {
        "format_version": FORMAT_VERSION,
        "package_version": __version__,
        "study": stored.study_text,
        "settings": stored.study.model_dump(mode="json"),
        "arrays_sha256": hashlib.sha256(content).hexdigest(),
        "ledger": ledger,
        "models": models,
    }
    (folder / "arrays.npz").write_bytes(content)
    (folder / "models.json").write_bytes(json.dumps(record).encode())
    (folder / "study.toml").write_bytes(stored.study_text.encode())


def load_models(folder: Path) -> StoredModels:
    """Read what ``save_models`` wrote in this or an older format, and refuse a damaged folder."""
    if not (folder / "models.json").is_file():
        raise InputError(f"{folder} is not a risk model: it has no models.json. Make one with 'stressorkit risk fit'.")
    try:
        record = json.loads((folder / "models.json").read_bytes())
        content = (folder / "arrays.npz").read_bytes()
        if record["format_version"] > FORMAT_VERSION:
            raise InputError(
                f"The risk model {folder} has a newer format than this version reads. Upgrade stressorkit."
            )
        if hashlib.sha256(content).hexdigest() != record["arrays_sha256"]:
            raise ValueError
        if record["format_version"] < 3:
            study = parse_study(record["study"], str(folder)).changed(**_SETTINGS_BEFORE_FORMAT_3)
        else:
            study = Study.model_validate_json(json.dumps(record["settings"]))
        return StoredModels(_decode(record["models"], unpack(content)), study, record["study"])
    except InputError:
        raise
    except (OSError, ValueError, KeyError, TypeError):
        raise InputError(f"The risk model {folder} is damaged or incomplete. Copy or fit it again.") from None


def _encode(value: Any, arrays: dict[str, Array]) -> Any:
    if is_dataclass(value):
        return {
            "class": type(value).__name__,
            "fields": {f.name: _encode(getattr(value, f.name), arrays) for f in fields(value)},
        }
    if isinstance(value, np.ndarray):
        name = next((name for name, held in arrays.items() if held is value), str(len(arrays)))
        arrays[name] = value
        return {"array": name}
    if isinstance(value, dict):
        return {"items": {name: _encode(item, arrays) for name, item in value.items()}}
    return [_encode(item, arrays) for item in value] if isinstance(value, list) else value


def _decode(value: Any, arrays: dict[str, Array]) -> Any:
    if isinstance(value, list):
        return [_decode(item, arrays) for item in value]
    if not isinstance(value, dict):
        return value
    if "array" in value:
        return arrays[value["array"]]
    members = {name: _decode(item, arrays) for name, item in value["fields" if "class" in value else "items"].items()}
    return _CLASSES[value["class"]](**members) if "class" in value else members
