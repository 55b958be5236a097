"""What the benchmarks share."""

import json
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

import psutil

from stressorkit.formats.notes import Inputs, NoteOptions, NoteReader

COMMAND = (sys.executable, "-m", "stressorkit")


@dataclass(frozen=True)
class Cost:
    seconds: float
    gigabytes: float  # the peak resident memory of the largest process

    def __str__(self):
        return f"{self.seconds:.1f} s, {self.gigabytes:.2f} GB"


def cost_of(*command):
    started, peak = time.perf_counter(), 0
    process = psutil.Popen(list(map(str, command)), stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    while process.poll() is None:
        try:
            peak = max(peak, *(one.memory_info().rss for one in (process, *process.children(recursive=True))))
            process.wait(0.05)
        except (psutil.Error, subprocess.TimeoutExpired):
            pass
    if process.returncode:
        raise RuntimeError(f"{command} ended with {process.returncode}")
    return Cost(time.perf_counter() - started, peak / 1e9)


def seconds_of(function):
    started = time.perf_counter()
    function()
    return time.perf_counter() - started


def texts_of(path):
    return [text for part in NoteReader.of(Inputs.find([Path(path)], NoteOptions())).parts() for text in part["text"]]


def write_notes(path, texts, first=0):
    with path.open("w", encoding="utf-8") as file:
        for index, text in enumerate(texts, first):
            file.write(json.dumps({"note_id": f"n{index}", "patient_id": f"p{index // 5}", "text": text}) + "\n")
    return path


def print_table(title, headings, rows):
    print(f"\n## {title}\n\n| {' | '.join(headings)} |\n|{'---|' * len(headings)}", flush=True)
    for row in rows:
        print(f"| {' | '.join(map(str, row))} |", flush=True)
