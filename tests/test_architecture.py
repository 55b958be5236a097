import ast
import subprocess
import sys
from pathlib import Path

import pytest

import stressorkit

PACKAGE = Path(stressorkit.__file__).parent
# As in docs/architecture.md.
LAYERS = [
    "version errors sampling mention settings progress resources schema compiled keys",
    "formats", "text", "components", "model annotator", "engines", "timeline", "stats", "training", "risk", "reports",
    "workflows", "cli __init__ __main__",
]  # fmt: skip
RANK = {name: rank for rank, names in enumerate(LAYERS) for name in names.split()}


@pytest.mark.parametrize("part", RANK)
def test_imports_point_up(part):
    modules = [*PACKAGE.glob(f"{part}.py"), *PACKAGE.glob(f"{part}/**/*.py")]
    nodes = [node for path in modules for node in ast.walk(ast.parse(path.read_bytes()))]
    names = [node.module for node in nodes if isinstance(node, ast.ImportFrom)]
    names += [alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names]
    imported = {f"{name}.__init__".split(".")[1] for name in names if name.split(".")[0] == "stressorkit"}
    assert modules
    assert [name for name in imported if RANK[name] > RANK[part]] == []


def test_every_part_has_a_layer():
    assert {path.relative_to(PACKAGE).parts[0].removesuffix(".py") for path in PACKAGE.rglob("*.py")} == set(RANK)


@pytest.mark.parametrize(
    ("code", "unwanted"),
    [
        ("import stressorkit.cli.main", {"numpy", "polars", "numba"}),
        (
            "import stressorkit; stressorkit.load()(\"Dr. O'Brien says he isn't suicidal.\")",
            {"spacy", "sklearn", "gensim", "torch", "polars"},
        ),
    ],
)
def test_heavy_libraries_are_imported_only_where_needed(code, unwanted):
    loaded = subprocess.check_output([sys.executable, "-c", f"{code}; import sys; print(*sys.modules)"], text=True)
    assert unwanted & set(loaded.split()) == set()


def public_functions(path):
    tree = ast.parse(path.read_bytes())
    classes = [node for node in tree.body if isinstance(node, ast.ClassDef) and not node.name.startswith("_")]
    for owner in (tree, *classes):
        yield from (node for node in owner.body if isinstance(node, ast.FunctionDef) and not node.name.startswith("_"))


@pytest.mark.parametrize("part", ["schema", "mention", "keys", "text", "components", "model", "annotator"])
def test_the_annotation_path_documents_its_functions(part):
    modules = [*PACKAGE.glob(f"{part}.py"), *PACKAGE.glob(f"{part}/**/*.py")]
    functions = [(path, node) for path in modules for node in public_functions(path)]
    assert [f"{path.name}: {node.name}" for path, node in functions if not ast.get_docstring(node)] == []
