import errno
import signal
import time
from pathlib import Path

import psutil
import pytest
from filelock import FileLock

import stressorkit
from stressorkit import InputError
from stressorkit.formats.runs import Run


def wait_for_parts(process, folder):
    while len(parts := list(folder.glob("notes/*.parquet"))) < 2:
        assert process.poll() is None
        time.sleep(0.005)
    return {path: path.stat().st_mtime_ns for path in parts}


def test_two_workers_find_what_one_does(sample):
    assert stressorkit.annotate(sample, workers=2).mentions.equals(stressorkit.annotate(sample).mentions)


@pytest.mark.parametrize("accident", ["kill", "interrupt", "dead worker"])
def test_the_same_command_finishes_a_broken_run(spawn, export, is_whole, tmp_path, accident):
    command = ("annotate", export, "--fast", "--workers", "2", "-o", tmp_path)
    process = spawn(*command, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL))
    written = wait_for_parts(process, tmp_path)
    workers = [child for child in psutil.Process(process.pid).children() if "spawn_main" in str(child.cmdline())]
    {"kill": process.kill, "interrupt": lambda: process.send_signal(signal.SIGINT), "dead worker": workers[0].kill}[
        accident
    ]()
    _, errors = process.communicate(timeout=60)  # returns only once the workers have let go of the pipes too
    assert process.returncode != 0
    assert b"Traceback" not in errors
    with pytest.raises(InputError, match="unfinished"):
        Run.open(tmp_path)

    assert spawn(*command).wait() == 0
    assert is_whole(tmp_path)
    assert {path: path.stat().st_mtime_ns for path in written} == written


def test_a_full_disk_loses_nothing(cli, export, is_whole, tmp_path, monkeypatch):
    write_bytes = Path.write_bytes

    def fill_up(path, content):
        if not (tmp_path / "notes/part-000002.parquet").exists():
            return write_bytes(path, content)
        write_bytes(path, content[:100])
        raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(Path, "write_bytes", fill_up)
        result = cli("annotate", export, "--fast", "-o", tmp_path)
    assert (result.code, "No space left" in result.err) == (1, True)
    assert cli("annotate", export, "--fast", "-o", tmp_path).code == 0
    assert is_whole(tmp_path)


def test_a_run_is_resumed_only_with_the_same_inputs_and_options(write, tmp_path):
    notes, run = write("a.txt", "He is homeless."), tmp_path / "run"
    stressorkit.annotate(notes, run, fast=True)
    assert stressorkit.annotate(notes, run, fast=True).counts.total() == 1
    with pytest.raises(InputError, match="other options"):
        stressorkit.annotate(notes, run, fast=True, concepts=True)
    with FileLock(run / ".lock"), pytest.raises(InputError, match="Another process"):
        stressorkit.annotate(notes, run, fast=True)
    notes.write_text("He is housed.")
    with pytest.raises(InputError, match="other inputs"):
        stressorkit.annotate(notes, run, fast=True)
    with pytest.raises(InputError, match="have changed"):
        stressorkit.review(run, tmp_path / "page.html")


def test_a_run_may_lie_among_its_notes(write):
    folder = write("notes/a.txt", "He is homeless.").parent
    for _ in range(2):
        assert stressorkit.annotate(folder, folder / "run", fast=True).note_count == 1
    stressorkit.export(folder / "run", folder / "cuis.csv", to="cuis")
    assert stressorkit.review(folder / "run", folder / "page.html") == 1
