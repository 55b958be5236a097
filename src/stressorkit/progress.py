"""How long jobs say where they are."""

from typing import Protocol


class Progress(Protocol):
    def __call__(self, step: str, done: int = 0, total: int | None = None) -> None: ...


def quiet(step: str, done: int = 0, total: int | None = None) -> None:
    """Report nothing."""
