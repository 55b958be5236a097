"""Finding files, and opening them with errors that quote nothing."""

import codecs
import gzip
import hashlib
import io
import os
import sys
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import IO

from stressorkit.errors import InputError
from stressorkit.formats.limits import LONGEST_LINE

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
    """The files in a folder and its subfolders, less hidden ones, in the same order on every system.

    Links are followed, but a file or folder that several lead to is taken once.
    """
    found = []
    visited = {os.path.realpath(folder)}
    for parent, folders, names in os.walk(folder, onerror=_refuse, followlinks=True):
        shown = sorted(name for name in (*folders, *names) if not name.startswith((".", "~$")))  # ~$ is Excel's lock
        real_parent = os.path.realpath(parent)
        is_link = {name: Path(parent, name).is_symlink() for name in shown}
        new = set()
        for name in sorted(shown, key=is_link.__getitem__):
            real = os.path.realpath(Path(parent, name)) if is_link[name] else str(Path(real_parent, name))
            if real not in visited:
                visited.add(real)
                new.add(name)
        folders[:] = sorted(new.intersection(folders))
        found += [Path(parent, name) for name in new.intersection(names)]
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
            for count, line in enumerate(iter(partial(file.readline, LONGEST_LINE), ""), 1):
                if len(line) == LONGEST_LINE:
                    raise InputError(f"{path}, line {count}: it is over the limit of {LONGEST_LINE:,} characters.")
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


def fingerprint(file: Path) -> str:
    with file.open("rb") as content:
        return hashlib.file_digest(content, "sha256").hexdigest()
