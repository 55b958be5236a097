"""What the bundled model is made from, and the digest that tells when it is stale."""

import hashlib
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from stressorkit.formats.corpora.reader import read_corpus
from stressorkit.formats.rules import LANGUAGE_FILES, RuleFile, read_rule_files
from stressorkit.mention import LabelledNote
from stressorkit.resources import CORPORA, LEXICONS, PATTERNS


def bundled_notes(part: str = "training") -> list[LabelledNote]:
    return read_corpus([CORPORA / part])


def rule_files(
    lexicons: Path | None = None, patterns: Path | None = None, *, from_scratch: bool = False
) -> list[RuleFile]:
    """The bundled rules, and after them a site's, which so take precedence."""
    bundled = read_rule_files(LEXICONS, "lexicons") + read_rule_files(PATTERNS, "patterns")
    files = [file for file in bundled if not from_scratch or file.name in LANGUAGE_FILES]
    kept = {file.name: set(file.text.split("\n")) for file in files}
    for folder, role in ((lexicons, "lexicons"), (patterns, "patterns")):
        for file in read_rule_files(folder, role, local=not from_scratch) if folder else ():
            files.append(_without(file, kept.get(file.name, set())))
    return files


def _without(file: RuleFile, bundled_lines: set[str]) -> RuleFile:
    """In an edited copy of a bundled file, only the changed lines are the site's own. Line numbers are kept."""
    lines = ["" if line in bundled_lines and not line.startswith("term\t") else line for line in file.text.split("\n")]
    return replace(file, text="\n".join(lines))


def digest_of(notes: Iterable[LabelledNote], *others: object) -> str:
    digest = hashlib.sha256(repr(others).encode())
    for note in notes:
        labels = [(m.start, m.end, m.category, m.type, m.assertion, m.temporality) for m in note.mentions]
        digest.update(f"{note.text}{labels}".encode())
    return digest.hexdigest()
