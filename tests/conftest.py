import json
import os
import shutil
import subprocess
import sys
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

import pytest
from hypothesis import settings
from playwright.sync_api import sync_playwright

import stressorkit
from stressorkit.cli.main import main
from stressorkit.resources import CORPORA
from stressorkit.training import sources
from tests.browsers import Chromium, Firefox

settings.register_profile("quick", deadline=None, max_examples=60, derandomize=True, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def fast():
    return stressorkit.load(fast=True)


@pytest.fixture(scope="session")
def default():
    return stressorkit.load()


@pytest.fixture(params=["fast", "default"])
def annotator(request):
    return request.getfixturevalue(request.param)


@pytest.fixture(scope="session")
def language(fast):
    return fast.model.language


@pytest.fixture(scope="session")
def calibration_notes():
    return sources.bundled_notes("calibration")


@pytest.fixture(scope="session")
def training_notes():
    return sources.bundled_notes()


@pytest.fixture
def small_bundled_corpus(monkeypatch, training_notes, calibration_notes):
    """Makes training on top of the bundled corpus take seconds."""
    parts = {"training": training_notes[::25], "calibration": calibration_notes, "charts/fitting": []}
    monkeypatch.setattr(sources, "bundled_notes", lambda part="training": parts[part])


@pytest.fixture(scope="session")
def sample():
    return CORPORA / "sample"


@pytest.fixture(scope="session")
def sample_run(sample, tmp_path_factory):
    folder = tmp_path_factory.mktemp("sample") / "run"
    stressorkit.annotate(sample, folder, fast=True)
    return folder


@pytest.fixture(scope="session")
def faults():
    """Small inputs, each with a kind of awkwardness that real exports have."""
    return Path(__file__).parent / "faults"


@pytest.fixture
def write(tmp_path):
    """Write bytes, text, or a list of records as JSON Lines."""

    def write(name, content):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, list):
            content = "".join(json.dumps(record) + "\n" for record in content)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write


@dataclass
class Outcome:
    code: int
    out: str
    err: str

    def rows(self):
        return [json.loads(line) for line in self.out.split("\n") if line]


@pytest.fixture
def cli(monkeypatch, capsys):
    """Run the command in this process."""

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["stressorkit", *map(str, arguments)])
        with pytest.raises(SystemExit) as stopped:
            main()
        return Outcome(stopped.value.code or 0, *capsys.readouterr())

    return run


@pytest.fixture
def spawn():
    """Start the command as a process of its own."""
    started = []

    def start(*arguments, **options):
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        started.append(subprocess.Popen([sys.executable, "-m", "stressorkit", *map(str, arguments)], **pipes | options))
        return started[-1]

    yield start
    for process in started:
        process.kill()
        process.communicate()


@pytest.fixture(params=[Chromium, Firefox], ids=["chromium", "firefox"])
def launch(request, needs, tmp_path):
    """Open a page in a fresh profile. No script may have failed by the end."""
    kind = request.param
    program = needs(*kind.PROGRAMS)
    started = []
    with sync_playwright() as playwright, ExitStack() as browsers:

        def launch(page, **options):
            started.append(kind(program, tmp_path / f"browser-{len(started)}", **options).start(playwright))
            browsers.callback(started[-1].close)
            return started[-1].open(page)

        yield launch
        assert [error for browser in started for error in browser.errors()] == []


@pytest.fixture(scope="session")
def needs():
    """Find a program. Without it a test is skipped, except in CI, where it fails."""

    def find(*names):
        path = next(filter(None, map(shutil.which, names)), None)
        if not path:
            (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{names[0]} is not installed")
        return path

    return find
