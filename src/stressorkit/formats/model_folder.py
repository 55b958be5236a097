"""A model's folder: its files, and a manifest with the digest of each."""

import hashlib
import json
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from stressorkit.errors import InputError
from stressorkit.formats.arrays import json_bytes
from stressorkit.formats.migrations.format_1 import upgrade_manifest, upgrade_model
from stressorkit.formats.outputs import check_replaceable, whole_folder
from stressorkit.version import __version__

FORMAT_VERSION = 2
_MANIFEST = "model.json"
_FILES_OF_FORMAT_1 = ("weights.npz",)


class StoredModel(NamedTuple):
    manifest: dict[str, Any]
    files: Mapping[str, bytes]  # as the current format names them
    digest: str


def check_model_folder(folder: Path, names: Iterable[str]) -> None:
    """Refuse to replace a folder that holds anything but a model, whose files have these names."""
    check_replaceable(folder, [_MANIFEST, *names, *_FILES_OF_FORMAT_1])


def write_model(folder: Path, files: Mapping[str, bytes], described: Mapping[str, Any]) -> None:
    """Write the files whole or not at all, with a manifest that also holds ``described``."""
    digests = {name: _digest(content) for name, content in files.items()}
    manifest = {"format_version": FORMAT_VERSION, "package_version": __version__, **described, "files": digests}
    with whole_folder(folder) as draft:
        for name, content in {**files, _MANIFEST: json_bytes(manifest)}.items():
            (draft / name).write_bytes(content)


@contextmanager
def open_model(folder: Path) -> Iterator[StoredModel]:
    """Open a model of any format. Whatever fails to parse within the block is reported as damage."""
    if not (folder / _MANIFEST).is_file():
        raise InputError(f"{folder} is not a model: it has no {_MANIFEST}. Make one with 'stressorkit train'.")
    try:
        manifest = json.loads((folder / _MANIFEST).read_bytes())
        if manifest["format_version"] > FORMAT_VERSION:
            raise InputError(f"The model {folder} has a newer format than this version reads. Upgrade stressorkit.")
        files: Mapping[str, bytes] = _CheckedFiles(folder, manifest["files"])
        digest = _digest(json_bytes(manifest))
        if manifest["format_version"] == 1:
            files = upgrade_model(manifest, files)
            manifest = upgrade_manifest(manifest)
        yield StoredModel(manifest, files, digest)
    except InputError:
        raise
    except (OSError, ValueError, KeyError, TypeError):
        raise InputError(f"The model {folder} is damaged or incomplete. Copy or train it again.") from None


class _CheckedFiles(Mapping[str, bytes]):
    """Reads a file only when it is asked for, so that the first tier loads without the encoder."""

    def __init__(self, folder: Path, digests: dict[str, str]) -> None:
        self._folder = folder
        self._digests = digests

    def __getitem__(self, name: str) -> bytes:
        expected = self._digests[name]
        content = (self._folder / name).read_bytes()
        if _digest(content) != expected:
            raise InputError(f"The model {self._folder} is damaged: {name} has changed. Copy or train it again.")
        return content

    def __contains__(self, name: object) -> bool:
        return name in self._digests

    def __iter__(self) -> Iterator[str]:
        return iter(self._digests)

    def __len__(self) -> int:
        return len(self._digests)


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
