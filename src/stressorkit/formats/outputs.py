"""Writing outputs: whole or not at all, never over an input, and for no more readers than the inputs have."""

import glob
import os
import shutil
import stat
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from stressorkit.errors import InputError
from stressorkit.formats.files import STDIN, files_below

# The permissions that each checked output may have at most. Whatever is written to or below it keeps to them.
_allowed_modes: dict[Path, int] = {}


def check_output(output: Path, inputs: Iterable[Path] = ()) -> None:
    """Refuse, before any work is done, an output that has nowhere to go or that would take an input's place."""
    if not output.absolute().parent.is_dir():
        raise InputError(f"Cannot write {output}: the folder {output.parent} does not exist.")
    target = output.resolve()
    inputs = list(inputs)
    _allowed_modes[target] = _mode_of_readers(inputs)
    for path in inputs:
        source = path.resolve()
        if path != STDIN and source.is_relative_to(target):
            raise InputError(f"Writing {output} would replace the input {path}. Choose another output.")
        if path != STDIN and target.is_file() and target.is_relative_to(source):
            raise InputError(
                f"Writing {output} would replace a file of the input folder {path}. Choose another output."
            )
    _clear_drafts(output)


def _mode_of_readers(inputs: list[Path]) -> int:
    """All rights for the owner, and for the group and for others if they can read every input."""
    below = (file for path in inputs if path.is_dir() for file in files_below(path))
    modes = {path.stat().st_mode for path in (*inputs, *below) if path != STDIN and path.exists()}
    readers = ((stat.S_IRGRP, stat.S_IRWXG), (stat.S_IROTH, stat.S_IRWXO))
    return stat.S_IRWXU | sum(rights for reads, rights in readers if all(mode & reads for mode in modes))


def allowed_mode(path: Path) -> int:
    """For a new folder. The user's umask still applies."""
    path = path.resolve()
    return next((_allowed_modes[place] for place in (path, *path.parents) if place in _allowed_modes), 0o777)


@contextmanager
def whole_file(path: Path) -> Iterator[Path]:
    """Give another path to write to, and move what is written there to ``path`` if the block succeeds.

    That path may be a link to a file without a name, so it must not be resolved or replaced.
    """
    if path.is_dir():
        raise InputError(f"Cannot write the file {path}: a folder has that name. Choose another output.")
    draft = _draft_of(path)
    mode = allowed_mode(path) & 0o666
    nameless = _nameless_file(path.parent, mode)
    handle = os.open(draft, os.O_RDWR | os.O_CREAT | os.O_EXCL, mode) if nameless is None else nameless
    try:
        try:
            yield draft if nameless is None else Path(f"/proc/self/fd/{handle}")
            os.fsync(handle)
            if nameless is not None:  # a folder's handle makes the call follow the link to the file
                os.link(f"/proc/self/fd/{handle}", draft, src_dir_fd=handle)
        finally:
            os.close(handle)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def _nameless_file(folder: Path, mode: int) -> int | None:
    """Linux can write a file that has no name yet, so that even a killed process leaves no text behind."""
    if hasattr(os, "O_TMPFILE") and Path("/proc/self/fd").is_dir():
        with suppress(OSError):
            return os.open(folder, os.O_RDWR | os.O_TMPFILE, mode)
    return None


def check_replaceable(folder: Path, own_names: Iterable[str]) -> None:
    """Refuse a folder that holds anything but an earlier output, whose first file name must be there."""
    if not folder.exists():
        return
    marker, *others = own_names
    held = {path.name for path in folder.iterdir()} if folder.is_dir() else None
    if held is None or (held and (marker not in held or held - {marker, *others})):
        raise InputError(f"{folder} exists and holds more than an earlier output of this command. Choose another name.")


@contextmanager
def whole_folder(folder: Path) -> Iterator[Path]:
    """Give a hidden folder to fill, and put it in the place of ``folder`` if the block succeeds."""
    folder = folder.resolve()
    draft, replaced = _draft_of(folder), _draft_of(folder)
    draft.mkdir(allowed_mode(folder))
    try:
        yield draft
        if folder.exists():
            folder.rename(replaced)
        draft.rename(folder)
        shutil.rmtree(replaced, ignore_errors=True)
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def _clear_drafts(path: Path) -> None:
    """Remove what a killed process left of this output."""
    for stale in path.absolute().parent.glob(f".{glob.escape(path.name)}.????????.draft"):
        shutil.rmtree(stale, ignore_errors=True) if stale.is_dir() else stale.unlink(missing_ok=True)


def _draft_of(path: Path) -> Path:
    return path.with_name(f".{path.name}.{uuid.uuid4().hex[:8]}.draft")
