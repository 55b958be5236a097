"""Opening files with errors that quote nothing, and writing them whole or not at all."""

import codecs
import gzip
import io
import os
import shutil
import sys
import uuid
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from stressorkit.errors import InputError

STDIN = Path("-")
PathLike = str | os.PathLike[str]


def as_paths(paths: PathLike | Iterable[PathLike]) -> list[Path]:
    return [Path(paths)] if isinstance(paths, str | os.PathLike) else [Path(path) for path in paths]


def optional_path(path: PathLike | None) -> Path | None:
    """The path of an option that may be left out."""
    return None if path is None else Path(path)


def suffix_of(path: Path) -> str:
    """The lower-case suffix that tells a file's format, gzipped or not."""
    return Path(path.name.lower().removesuffix(".gz")).suffix


def files_below(folder: Path) -> list[Path]:
    """The files in a folder and its subfolders, less hidden ones, in the same order on every system."""
    found = []
    for parent, folders, names in os.walk(folder, onerror=_refuse, followlinks=True):
        folders[:] = [name for name in folders if not name.startswith(".")]
        found += [Path(parent, name) for name in names if not name.startswith((".", "~$"))]  # ~$ is Excel's lock file
    return sorted(found, key=Path.as_posix)


def _refuse(error: OSError) -> None:
    raise InputError(f"Cannot read {error.filename}: {error.strerror}.")


@contextmanager
def open_text(path: Path, encoding: str = "utf-8") -> Iterator[IO[str]]:
    """Open a file, a gzipped file or stdin, leaving its line ends as they are."""
    try:
        codec = "utf-8-sig" if codecs.lookup(encoding).name == "utf-8" else encoding
    except LookupError:
        raise InputError(f"'{encoding}' is not an encoding. Try utf-8, utf-16, cp1252 or latin-1.") from None
    try:
        if path == STDIN:
            yield io.TextIOWrapper(sys.stdin.buffer, encoding=codec, newline="")
        else:
            opener = gzip.open if path.suffix.lower() == ".gz" else open
            with opener(path, "rt", encoding=codec, newline="") as file:
                yield file
    except UnicodeError as error:
        remedy = "Save it as UTF-8 or, for notes, name its encoding, such as --encoding cp1252 or --encoding utf-16."
        raise InputError(f"{name_of(path)}{_place(error)} is not {encoding} text. {remedy}") from None
    except (EOFError, gzip.BadGzipFile, zlib.error) as error:
        raise InputError(f"{path} is not a whole gzip file: it breaks off{_place(error)}. Copy it again.") from None
    except (FileNotFoundError, IsADirectoryError, PermissionError) as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None


@contextmanager
def open_lines(path: Path, encoding: str = "utf-8") -> Iterator[Iterator[str]]:
    """As ``open_text``, and an error says how far the file could be read."""

    def lines(file: IO[str]) -> Iterator[str]:
        count = 0
        try:
            for count, line in enumerate(file, 1):  # noqa: B007
                yield line
        except (UnicodeError, EOFError, OSError, zlib.error) as error:
            error.add_note(f" at or after line {count + 1}")
            raise

    with open_text(path, encoding) as file:
        yield lines(file)


def _place(error: Exception) -> str:
    return "".join(getattr(error, "__notes__", ()))


def read_text(path: Path, encoding: str = "utf-8") -> str:
    with open_text(path, encoding) as file:
        return file.read()


def name_of(path: Path) -> str:
    return "standard input" if path == STDIN else str(path)


def check_output(output: Path, inputs: Iterable[Path] = ()) -> None:
    """Refuse, before any work is done, an output that has nowhere to go or that would take an input's place."""
    if not output.absolute().parent.is_dir():
        raise InputError(f"Cannot write {output}: the folder {output.parent} does not exist.")
    target = output.resolve()
    for path in inputs:
        source = path.resolve()
        if path != STDIN and source.is_relative_to(target):
            raise InputError(f"Writing {output} would replace the input {path}. Choose another output.")
        if path != STDIN and target.is_file() and target.is_relative_to(source):
            raise InputError(
                f"Writing {output} would replace a file of the input folder {path}. Choose another output."
            )


@contextmanager
def whole_file(path: Path) -> Iterator[Path]:
    """Give a hidden path to write to, and move it to ``path`` if the block succeeds."""
    if path.is_dir():
        raise InputError(f"Cannot write the file {path}: a folder has that name. Choose another output.")
    draft = _draft_of(path)
    try:
        yield draft
        with draft.open("r+b") as file:
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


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
    draft.mkdir()
    try:
        yield draft
        if folder.exists():
            folder.rename(replaced)
        draft.rename(folder)
        shutil.rmtree(replaced, ignore_errors=True)
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def _draft_of(path: Path) -> Path:
    return path.with_name(f".{path.name}.{uuid.uuid4().hex[:8]}.draft")
