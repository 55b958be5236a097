"""Annotating parts in this process, or in worker processes on this machine."""

import multiprocessing
import os
import pickle
import signal
import threading
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager
from functools import partial

import polars as pl

from stressorkit.annotator import Annotator
from stressorkit.errors import JobError
from stressorkit.formats.mention_table import Findings
from stressorkit.formats.runs.writer import Engine

_MOST_WORKERS_BY_DEFAULT = 8
# The text that it takes for a worker to repay the seconds that it needs to start.
_CHARACTERS_PER_WORKER = {"fast": 30_000_000, "default": 5_000_000}

_annotator: Annotator


def workers_for(characters: int, tier: str) -> int:
    """As many workers as the cores and the amount of text warrant."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return max(1, min(cores, _MOST_WORKERS_BY_DEFAULT, characters // _CHARACTERS_PER_WORKER[tier]))


@contextmanager
def local_engine(annotator: Annotator, workers: int) -> Iterator[Engine]:
    """An engine that runs in this process if there is one worker, and else in a pool that ends with the block."""
    if workers == 1:
        yield partial(map, annotator.annotate_notes)
        return
    context = multiprocessing.get_context("spawn")
    pool = ProcessPoolExecutor(workers, context, initializer=_start, initargs=(pickle.dumps(annotator),))
    try:
        for _ in range(workers):  # start them now, while the input is still being checked
            pool.submit(int)
        yield partial(_in_order, pool, 2 * workers)
    except BrokenProcessPool:
        raise JobError("A worker died, perhaps for lack of memory. Repeat the command; a run resumes.") from None
    finally:
        pool.shutdown(cancel_futures=True)


def _in_order(pool: ProcessPoolExecutor, ahead: int, parts: Iterable[pl.DataFrame]) -> Iterator[Findings]:
    pending: deque[Future[Findings]] = deque()
    for part in parts:
        pending.append(pool.submit(_annotate, part))
        while pending and (len(pending) > ahead or pending[0].done()):
            yield pending.popleft().result()
    while pending:
        yield pending.popleft().result()


def _start(pickled: bytes) -> None:
    global _annotator
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent decides what Ctrl-C means
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    _annotator = pickle.loads(pickled)
    _annotator("Denies stress.")  # loads the compiled loops before the first part arrives


def _exit_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _annotate(notes: pl.DataFrame) -> Findings:
    return _annotator.annotate_notes(notes)
