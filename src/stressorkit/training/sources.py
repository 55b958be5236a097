"""What a model is made from, and the digest that tells when the bundled one is stale."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path

from stressorkit.formats.corpora.reader import read_corpus
from stressorkit.formats.labels import LABELS_FILE, LabelRegistry
from stressorkit.formats.rules import LANGUAGE_FILES, RuleFile, parse_rules, read_rule_files, register_types
from stressorkit.mention import LabelledNote
from stressorkit.resources import CORPORA, LEXICONS, PATTERNS
from stressorkit.schema import Schema
from stressorkit.text.language import Language
from stressorkit.text.vectors import SignVectors


@dataclass(frozen=True)
class Knowledge:
    """All that a model is given beside labelled notes."""

    schema: Schema
    rule_files: list[RuleFile]
    vectors: SignVectors | None = None

    def with_rules(self, learned: RuleFile, after: int = 0) -> "Knowledge":
        """With rules that were learned from notes. They come before the written ones, so that those win.

        Only the first ``after`` files stay ahead of them. Weights know a cue by its rule's number, which must stay.
        """
        return replace(self, rule_files=[*self.rule_files[:after], learned, *self.rule_files[after:]])

    def language(self) -> Language:
        """The rules, compiled."""
        return Language(parse_rules(self.rule_files, self.schema), self.vectors)


def bundled_notes(part: str = "training") -> list[LabelledNote]:
    """The notes of one folder of ``corpora``."""
    return read_corpus([CORPORA / part])


def calibration_notes() -> list[LabelledNote]:
    """Whole notes that no model is trained on, dictated and typed. A note that is copied forward is taken once."""
    notes = [*bundled_notes("calibration"), *bundled_notes("charts/fitting")]
    return list({note.text: note for note in notes}.values())


def bundled_rules(*, from_scratch: bool = False) -> list[RuleFile]:
    """The bundled lexicons and patterns; from scratch, only those that hold for any task."""
    files = read_rule_files(LEXICONS, "lexicons") + read_rule_files(PATTERNS, "patterns")
    return [file for file in files if not from_scratch or file.name in LANGUAGE_FILES]


def site_rules(
    lexicons: Path | None, patterns: Path | None, labels: LabelRegistry, *, from_scratch: bool = False
) -> list[RuleFile]:
    """The files of a site's folders. The labels that they declare or use are added to ``labels``."""
    if lexicons and (lexicons / LABELS_FILE).is_file():
        labels.declare(lexicons / LABELS_FILE)
    bundled_lines = {file.name: set(file.text.split("\n")) for file in bundled_rules(from_scratch=from_scratch)}
    files = []
    for folder, role in ((lexicons, "lexicons"), (patterns, "patterns")):
        if folder:
            for file in read_rule_files(folder, role, labels.schema, local=not from_scratch):
                register_types(file, labels)
                files.append(_without(file, bundled_lines.get(file.name, set())))
    return files


def _without(file: RuleFile, bundled_lines: set[str]) -> RuleFile:
    """In an edited copy of a bundled file, only the changed lines are the site's own. Line numbers are kept."""
    lines = ["" if line in bundled_lines and not line.startswith("term\t") else line for line in file.text.split("\n")]
    return replace(file, text="\n".join(lines))


def digest_of(notes: Iterable[LabelledNote], *others: object) -> str:
    """A digest that changes with the notes' text and labels, and with how the other sources print."""
    digest = hashlib.sha256(repr(others).encode())
    for note in notes:
        labels = [(m.start, m.end, m.category, m.type, m.assertion, m.temporality, m.details) for m in note.mentions]
        digest.update(f"{note.text}{labels}".encode())
    return digest.hexdigest()
