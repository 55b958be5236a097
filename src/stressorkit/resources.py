"""Where the bundled model and its sources lie."""

from pathlib import Path

_PACKAGE = Path(__file__).parent
# A wheel holds the sources under data/; a checkout keeps them at its root, where people edit them.
_SOURCES = _PACKAGE / "data" if (_PACKAGE / "data").is_dir() else _PACKAGE.parents[1]

BUNDLED_MODEL = _PACKAGE / "bundled"
LEXICONS = _SOURCES / "lexicons"
BUNDLED_LABELS = LEXICONS / "labels.toml"
PATTERNS = _SOURCES / "patterns"
CORPORA = _SOURCES / "corpora"
