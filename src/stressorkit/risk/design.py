"""Which rows a study has, and what each is used for."""

from dataclasses import dataclass, replace

from stressorkit.errors import InputError
from stressorkit.risk.cohort import Cohort
from stressorkit.risk.matching import match_controls
from stressorkit.risk.records import EARLIEST, Records
from stressorkit.risk.split import Split, split_cohort, unsplit_cohort
from stressorkit.risk.study import Horizon, Study


@dataclass(frozen=True)
class Design:
    """A cohort, and its split at each horizon that is trained."""

    cohort: Cohort  # of patients, with their whole records
    splits: dict[Horizon, Split]  # of patients, with the controls cut at their index dates
    matched_years: float | None = None  # the time in observation for which a matched study gives the risk

    @classmethod
    def for_fitting(cls, cohort: Cohort, records: Records, study: Study) -> "Design":
        """With the cohort split as the study says."""
        if cohort.follow_up.has_shifted_dates and study.split.method == "time":
            raise InputError(
                "Many visits lie in the future, so the dates were shifted, as MIMIC's are, and a split by time would "
                'mean nothing. Give the study method = "random" under [split].'
            )
        usable, years = _usable(cohort, records, study, EARLIEST)
        return cls(cohort, split_cohort(usable, records, study), years)

    @classmethod
    def for_validation(cls, cohort: Cohort, records: Records, study: Study, since: int) -> "Design":
        """With every row judged."""
        usable, years = _usable(cohort, records, study, since)
        return cls(cohort, unsplit_cohort(usable, study), years)


def _usable(cohort: Cohort, records: Records, study: Study, since: int) -> tuple[Cohort, float | None]:
    """The exclusions from here on are counted apart from the cohort's."""
    cohort = replace(cohort, left_out={})
    if not study.is_matched:
        return cohort, None
    matched = match_controls(cohort, records, study, since)
    return matched.cohort, matched.years
