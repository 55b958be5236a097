"""How quickly the review page loads, and opens a note, in each browser that is installed."""

import json
import shutil
import statistics
import time
from itertools import cycle, islice
from pathlib import Path

from playwright.sync_api import sync_playwright

import stressorkit
from benchmarks.measure import print_table
from tests.browsers import Browser, Chromium, Firefox

# From the key to the layout of what it opened.
_OPEN_NEXT = """() => {
  const start = performance.now();
  document.activeElement.dispatchEvent(new KeyboardEvent("keydown", { key: "n", bubbles: true }));
  document.getElementById("reading").scrollHeight;
  return performance.now() - start;
}"""


def pages(texts: list[str], folder: Path) -> None:
    designs = {
        "300 notes of 20 kB": _page(texts, folder / "notes", "note", 300, 1, 20_000),
        "100 patients, each with 50 notes of 3 kB": _page(texts, folder / "charts", "patient", 100, 50, 3000),
    }
    rows = []
    with sync_playwright() as playwright:
        for kind in (Chromium, Firefox):
            if program := next(filter(None, map(shutil.which, kind.PROGRAMS)), None):
                browser = kind(program, folder / kind.__name__).start(playwright)
                rows += [(name, kind.__name__, *_times(browser, page)) for name, page in designs.items()]
                browser.close()
    print_table("The review page", ("Page", "Browser", "Seconds to load", "ms to open one: median", "Slowest"), rows)


def _page(texts: list[str], folder: Path, unit: str, patients: int, notes_each: int, length: int) -> Path:
    folder.mkdir()
    characters = cycle("\n".join(texts))
    with (folder / "notes.jsonl").open("w", encoding="utf-8") as file:
        for number in range(patients * notes_each):
            text = "".join(islice(characters, length))
            print(json.dumps({"note_id": number, "patient_id": number % patients, "text": text}), file=file)
    stressorkit.annotate(folder / "notes.jsonl", folder / "run", fast=True)
    stressorkit.review(folder / "run", folder / "page.html", unit=unit, sample=patients)
    return folder / "page.html"


def _times(browser: Browser, page: Path) -> tuple[str, str, str]:
    start = time.perf_counter()
    browser.open(page)
    loading = time.perf_counter() - start
    browser.press("Enter")
    opening = [browser.run(_OPEN_NEXT) for _ in range(30)]
    return f"{loading:.2f}", f"{statistics.median(opening):.0f}", f"{max(opening):.0f}"
