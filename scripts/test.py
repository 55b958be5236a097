"""Set up a development environment in .venv and run the tests. Further arguments go to pytest."""

import os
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
# The tests run side by side, a file to a core. Many start the command, which is slow to load without its bytecode.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
os.environ.setdefault("OMP_NUM_THREADS", "1")
run("pytest", "--numprocesses=auto", "--maxprocesses=4", "--dist=loadfile", *sys.argv[1:])
