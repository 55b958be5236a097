"""The ledger: for each table that a job reads, where its rows came from and what became of them."""

from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from pathlib import PurePath
from typing import Any

from stressorkit.errors import InputError

MOST_UNREADABLE = 0.01  # the share of a table's rows that may be lost
_SOURCES_NAMED = 5
_GUESSED = ("note_id", "patient_id", "date", "text")  # the roles that go by many names

_recording: ContextVar[tuple["Ledger", ...]] = ContextVar("ledgers", default=())


@dataclass
class Account:
    """One table, which may span many files and sheets. Every row that is read is either used or left out."""

    name: str
    sources: dict[str, dict[str, str]] = field(default_factory=dict)  # per file or sheet, the column of each role
    skipped: list[str] = field(default_factory=list)  # files and sheets that are no part of it
    read: int = 0
    left_out: dict[str, int] = field(default_factory=dict)  # by reason
    noted: dict[str, int] = field(default_factory=dict)  # what a user should know of rows that were used
    unreadable: int = 0  # those of the rows left out that were lost, rather than meant to be passed over

    @property
    def used(self) -> int:
        return self.read - sum(self.left_out.values())

    def restart(self) -> None:
        """Count from nothing, for another pass over the same rows."""
        self.read = 0
        self.unreadable = 0
        self.left_out = {}
        self.noted = {}

    def leave_out(self, reason: str, count: int, *, unreadable: bool = False) -> None:
        """The reason describes the rows, as "empty" or "without a date" do."""
        if count:
            self.left_out[reason] = self.left_out.get(reason, 0) + count
            self.unreadable += count * unreadable

    def note(self, remark: str, count: int) -> None:
        """The remark names some of them, as in "notes without a date"."""
        if count:
            self.noted[remark] = self.noted.get(remark, 0) + count

    def check_losses(self, remedy: str) -> None:
        if self.unreadable > MOST_UNREADABLE * self.read:
            raise InputError(
                f"{_listed(list(self.sources))}: {self.unreadable:,} of {self.read:,} rows cannot be used, and at most "
                f"{MOST_UNREADABLE:.0%} may be lost. Left out were rows {_counted(self.left_out, 0)}. {remedy}"
            )

    def lines(self, suppress: int = 0, *, with_folders: bool = True) -> list[str]:
        """The account in words. With ``suppress``, no count under it is shown or can be worked out."""

        def named(sources: list[str]) -> str:
            return _listed(sources if with_folders else [PurePath(source).name for source in sources])

        is_small = any(0 < count < suppress for count in (self.read, self.used, *self.left_out.values()))
        counts = (
            f"read {self.read:,} row{'s' * (self.read != 1)}, used {self.used:,}, left out {self.read - self.used:,}"
        )
        counts = "the counts are hidden, as one is small" if is_small else counts
        reasons = f": {_counted(self.left_out, suppress)}" if self.left_out else ""
        remarks = f" Among those used are {_counted(self.noted, suppress)}." if self.noted else ""
        lines = [f"{self.name[0].upper()}{self.name[1:]}: {counts}{reasons}.{remarks}"]
        with_same_columns: dict[str, list[str]] = {}
        for source, columns in self.sources.items():
            used = dict.fromkeys(
                f"{column} as {role}" if role in _GUESSED and role != column else column
                for role, column in columns.items()
            )
            with_same_columns.setdefault(", ".join(used), []).append(source)
        lines += [f"  From {named(sources)}{': ' * bool(used)}{used}" for used, sources in with_same_columns.items()]
        return lines + [f"  Skipped: {named(self.skipped)}"] * bool(self.skipped)

    def to_dict(self) -> dict[str, Any]:
        return {**vars(self), "used": self.used}

    @classmethod
    def from_dict(cls, stored: Mapping[str, Any]) -> "Account":
        return cls(**{name: value for name, value in stored.items() if name != "used"})


@dataclass
class Ledger:
    """The accounts of one job."""

    accounts: list[Account] = field(default_factory=list)
    suppress: int = 0

    def lines(self, *, with_folders: bool = True) -> list[str]:
        """Without folders, for a report that is to be shared."""
        return [
            line
            for account in self._of_tables_read()
            for line in account.lines(self.suppress, with_folders=with_folders)
        ]

    def to_list(self) -> list[dict[str, Any]]:
        return [account.to_dict() for account in self._of_tables_read()]

    def _of_tables_read(self) -> list[Account]:
        """Each once, however often the job opened it."""
        return [
            account
            for at, account in enumerate(self.accounts)
            if (account.sources or account.skipped) and account not in self.accounts[:at]
        ]


@contextmanager
def recording() -> Iterator[Ledger]:
    """Collect the account of every table that is opened in the block, however deep in its calls."""
    ledger = Ledger()
    token = _recording.set((*_recording.get(), ledger))
    try:
        yield ledger
    finally:
        _recording.reset(token)


@contextmanager
def unrecorded() -> Iterator[None]:
    """For a table that is read again, or only looked at."""
    token = _recording.set(())
    try:
        yield
    finally:
        _recording.reset(token)


def ledger_so_far() -> Ledger:
    """That of the innermost block that is recording."""
    return (Ledger(), *_recording.get())[-1]


def entered(account: Account) -> Account:
    """Put an account in the ledgers that are recording."""
    for ledger in _recording.get():
        ledger.accounts.append(account)
    return account


def hide_counts_under(least: int | None) -> None:
    """Keep ``--suppress`` in all that the recording ledgers show."""
    for ledger in _recording.get():
        ledger.suppress = least or 0


def _counted(counts: dict[str, int], suppress: int) -> str:
    shown = Counter(counts).most_common()
    return "; ".join(f"{words} ({f'under {suppress}' if n < suppress else f'{n:,}'})" for words, n in shown)


def _listed(names: list[str]) -> str:
    more = f" and {len(names) - _SOURCES_NAMED:,} more" if len(names) > _SOURCES_NAMED else ""
    return ", ".join(names[:_SOURCES_NAMED]) + more
