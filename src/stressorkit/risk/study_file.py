"""Finding a study's TOML. Parsing it needs the learners, which are slow to import, so ``study_parser.py`` does that."""

from importlib.resources import files
from pathlib import Path

from stressorkit.errors import InputError, choices
from stressorkit.formats.files import read_text

PRESETS = ("visit", "discharge", "lifetime")


def study_text(name: str) -> str:
    """The TOML of a preset or of a file."""
    if name in PRESETS:
        return files("stressorkit.risk").joinpath(f"studies/{name}.toml").read_text("utf-8")
    if not name.lower().endswith(".toml"):
        raise InputError(f"'{name}' is neither a study nor a .toml file. {choices(name, PRESETS)}")
    return read_text(Path(name))
