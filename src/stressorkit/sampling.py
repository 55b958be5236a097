"""The design of a review's sample, from which weights are worked out once it is known what was reviewed."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace


@dataclass(frozen=True, slots=True)
class Stratum:
    """The half of a run from which a note or patient was drawn: those that the model flagged, or the rest."""

    design: str  # the same for all samples that divide the same run in the same way
    by: tuple[str, ...]  # the answers or types that flag; empty for any positive mention
    is_flagged: bool
    flagged: int  # in the whole run
    unflagged: int

    @property
    def size(self) -> int:
        return self.flagged if self.is_flagged else self.unflagged

    @property
    def other(self) -> "Stratum":
        return replace(self, is_flagged=not self.is_flagged)


def weights_of(strata: Sequence[Stratum | None], stated: Iterable[float]) -> list[float]:
    """Those reviewed in a stratum share its size among them. Rows without a stratum keep their ``stated`` weight.

    >>> flagged = Stratum("a", (), True, flagged=10, unflagged=90)
    >>> weights_of([flagged, flagged, flagged.other], [1, 1, 1])
    [5.0, 5.0, 90.0]
    """
    reviewed = Counter(strata)
    return [
        stratum.size / reviewed[stratum] if stratum else weight for stratum, weight in zip(strata, stated, strict=True)
    ]


def unreviewed_strata(strata: Iterable[Stratum | None]) -> list[Stratum]:
    """The strata of which nothing was reviewed, though the other half of their design was."""
    reviewed = dict.fromkeys(stratum for stratum in strata if stratum)
    return [one.other for one in reviewed if one.other.size and one.other not in reviewed]


def remark_on(unreviewed: Stratum, unit: str) -> str:
    """Why figures are missing."""
    which, left = ("flagged", "NPV") if unreviewed.is_flagged else ("unflagged", "PPV")
    of_what = f" of {', '.join(unreviewed.by)}" if unreviewed.by else ""
    return (
        f"None of the run's {unreviewed.size:,} {which} {unit}s was reviewed, so no sensitivity or specificity can be "
        f"given, and at most the {left}{of_what}. Review the sample in the order given."
    )
