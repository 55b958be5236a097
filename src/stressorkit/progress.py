"""How long jobs say where they are."""

from typing import Protocol

WHOLE_JOB = 10_000  # the total of a job whose steps share one bar


class Progress(Protocol):
    def __call__(self, step: str, done: int = 0, total: int | None = None) -> None: ...


def quiet(step: str, done: int = 0, total: int | None = None) -> None:
    """Report nothing."""


def part_of(progress: Progress, start: float, end: float, name: str | None = None) -> Progress:
    """For work that takes a job from one share of its time to another. With a ``name``, its steps are not named."""

    def report(step: str, done: int = 0, total: int | None = None) -> None:
        share = start + (end - start) * (done / total if total else 0)
        progress(name or step, round(share * WHOLE_JOB), WHOLE_JOB)

    return report
