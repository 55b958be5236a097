"""Printing: data to stdout; progress and summaries to stderr."""

import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from typing import TYPE_CHECKING

from rich import box
from rich.cells import cell_len
from rich.console import Console
from rich.table import Table

from stressorkit.progress import WHOLE_JOB, Progress

if TYPE_CHECKING:
    import polars as pl

# Users' text is never read as markup.
stdout = Console(markup=False, emoji=False, highlight=False)
stderr = Console(stderr=True, markup=False, emoji=False, highlight=False)

_CONTROLS = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]")


def inert(text: str) -> str:
    """The text with a space for each character that could steer a terminal."""
    return _CONTROLS.sub(" ", text)


def tell(message: str) -> None:
    stderr.print(inert(message), soft_wrap=True)


def print_rows(table: "pl.DataFrame") -> None:
    sys.stdout.buffer.write(table.write_ndjson().encode())
    sys.stdout.buffer.flush()


def result_console(table: "pl.DataFrame", is_written: bool) -> Console:
    """Where to show a result for people. In a pipe, stdout gets its rows as JSON Lines, unless a file has them."""
    if sys.stdout.isatty():
        return stdout
    if not is_written:
        print_rows(table)
    return stderr


def print_table(
    console: Console, title: str, headings: Sequence[str], rows: Iterable[Sequence[str]], words: int = 1
) -> None:
    """The first ``words`` columns hold words, and the others figures. What does not fit goes in a second table."""
    columns = [[inert(cell) for cell in column] for column in zip(headings, *rows, strict=True)]
    widths = [max(map(cell_len, column)) + 2 for column in columns]
    console.print(f"\n{inert(title)}", style="bold", soft_wrap=True)
    remaining = list(range(words, len(columns)))
    while remaining:
        shown = [*range(words), remaining.pop(0)]
        while remaining and sum(widths[index] for index in (*shown, remaining[0])) - 2 <= console.width:
            shown.append(remaining.pop(0))
        table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
        for index in shown:
            table.add_column(columns[index][0], justify="left" if index < words else "right", overflow="fold")
        for row in zip(*(columns[index][1:] for index in shown), strict=True):
            table.add_row(*row)
        console.print(table, *[""] * bool(remaining))


@contextmanager
def progress_bar(*, shown: bool = True, logged: bool = False) -> Iterator[Progress]:
    """A bar on a terminal; elsewhere, if ``logged``, a line per step."""
    from rich.progress import BarColumn, SpinnerColumn, TaskProgressColumn, TextColumn, TimeRemainingColumn
    from rich.progress import Progress as Bar

    from stressorkit.compiled import on_first_compilation

    columns = SpinnerColumn(), TextColumn("{task.description}", markup=False), BarColumn(), TaskProgressColumn()
    is_live = shown and stderr.is_terminal
    bar = Bar(
        *columns, TimeRemainingColumn(), console=stderr, transient=True, disable=not is_live, redirect_stdout=False
    )
    current = ""

    def progress(step: str, done: int = 0, total: int | None = None) -> None:
        nonlocal current
        if step != current:
            current = step
            if logged and not is_live:
                tell(step)
            # Steps that are parts of one job share a bar, so that the time left is that of the job.
            if not (bar.tasks and total == bar.tasks[0].total == WHOLE_JOB):
                for task in bar.task_ids:
                    bar.remove_task(task)
                bar.add_task(step, total=total)
        bar.update(bar.task_ids[0], description=step, completed=done)

    notice = "Compiling for this machine. It takes some seconds, and only on the first run."
    with bar if is_live else nullcontext(), on_first_compilation(lambda: tell(notice)):
        yield progress
