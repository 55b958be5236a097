"""Models and runs of format 1, which did not store their labels."""

import tomllib
from collections import ChainMap
from collections.abc import Iterable, Mapping
from importlib import resources
from typing import Any

import numpy as np

from stressorkit.formats.arrays import json_bytes, pack, unpack
from stressorkit.mention import STRESSOR, SUICIDE
from stressorkit.schema import MentionType, Schema

_CLASSIFIERS = ("type", "assertion", "temporality")
_TAGS = ["O", "B", "I"]
_ASSERTIONS = ["positive", "negated", "other_person", "conditional", "uncertain"]
_TEMPORALITIES = ["current", "past"]


def format_1_schema(types_in_use: Iterable[str] = ()) -> Schema:
    """The labels of format 1. A model trained from scratch could give other types, which were kinds of stressor."""
    text = resources.files(__package__).joinpath("format_1_labels.toml").read_text("utf-8")
    schema = Schema.from_dict(tomllib.loads(text))
    known = {name for category in schema.categories.values() for name in category.types}
    schema.categories[STRESSOR].types.update({name: MentionType() for name in types_in_use if name not in known})
    return schema


def upgrade_manifest(manifest: Mapping[str, Any]) -> dict[str, Any]:
    """With the setting that format 1 had built in."""
    return {**manifest, "settings": {**manifest["settings"], "cost_of_dismissing": 2.0}}


def upgrade_model(manifest: Mapping[str, Any], files: Mapping[str, bytes]) -> Mapping[str, bytes]:
    """The files that the same model has in format 2. Those that are unchanged are not read."""
    weights = unpack(files["weights.npz"])
    crf = {name.removeprefix("crf."): array for name, array in weights.items() if name.startswith("crf.")}
    classifiers = {name: array for name, array in weights.items() if name.split(".")[0] in _CLASSIFIERS}
    upgraded = {
        "schema.json": json_bytes(format_1_schema(weights["type.labels"].tolist()).to_dict()),
        "crf.npz": pack({"categories": np.array([STRESSOR, SUICIDE]), **crf}, compress=False),
        "labels.npz": pack(classifiers, compress=False),
        "calibration.json": json_bytes(_calibration(manifest)),
        "details.npz": pack({}),
        "links.npz": pack({}),
        "trained_on.npz": pack({"keys": weights["trained_on"]}, compress=False),
    }
    if "encoder.onnx" in files:
        upgraded["encoder.json"] = json_bytes({"heads": _heads(), "learned_from": manifest["encoder_learned_from"]})
    return ChainMap(upgraded, files)  # type: ignore[arg-type]


def _calibration(manifest: Mapping[str, Any]) -> dict[str, Any]:
    """Format 1 had one scaling per tier and category, and fixed margins for suicide mentions."""
    calibration = {}
    for tier, setting in (("fast", "fast_threshold"), ("default", "threshold")):
        threshold = manifest["settings"][setting]
        for category, margins in ((STRESSOR, (0, 0, 0, 0)), (SUICIDE, (0.08, 0.08, 0.08, 0.2))):
            scaling = manifest["calibration"].get(f"{tier}/{category}", [1, 0])
            bases = zip(("term", "context", "wording", "lone"), margins, strict=True)
            bars = {basis: [threshold + margin, *scaling] for basis, margin in bases}
            if category == SUICIDE:
                bars["term alone"] = [0.05, None, 0]
            calibration[f"{tier}/{category}"] = [threshold, bars]
    return calibration


def _heads() -> list[dict[str, Any]]:
    heads = []
    for category in (STRESSOR, SUICIDE):
        types = format_1_schema().types_of(category)
        questions = {"tag": _TAGS, "type": types, "assertion": _ASSERTIONS, "temporality": _TEMPORALITIES}
        heads += [{"category": category, "name": name, "labels": labels} for name, labels in questions.items()]
    return heads
