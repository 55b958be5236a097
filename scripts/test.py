"""Set up a development environment in .venv and run the tests. Further arguments go to pytest."""

import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
PYTHON = ROOT / ".venv" / ("Scripts/python.exe" if sys.platform == "win32" else "bin/python")


def run(*arguments):
    if code := subprocess.call([PYTHON, "-m", *arguments], cwd=ROOT):
        sys.exit(code)


if not PYTHON.exists():
    venv.create(ROOT / ".venv", with_pip=True)
# pip, unlike uv, takes a CPU build of PyTorch from wherever it is configured to look.
run("pip", "install", "--quiet", "--constraint", "constraints.txt", "uv", "torch")
run(
    "uv",
    "pip",
    "install",
    "--quiet",
    "--constraint",
    "constraints.txt",
    "--group",
    "dev",
    "--editable",
    ".[spark,torch]",
)
run("pytest", *sys.argv[1:])
