"""How the rows of the data became those of the study, with every exclusion counted."""

from collections.abc import Mapping

import numpy as np

from stressorkit.formats.codes import VISITS
from stressorkit.reports.numbers import count, listed
from stressorkit.reports.risk.content import HIDDEN, Report, Section, Table, hidden_rows, is_any_small, within
from stressorkit.risk.cohort import NOUNS, Cohort
from stressorkit.risk.design import Design
from stressorkit.risk.fitted import Key
from stressorkit.risk.models.learner import Trained
from stressorkit.risk.outcomes import Outcomes
from stressorkit.risk.records import Records, days_of
from stressorkit.risk.split import TRAINING
from stressorkit.risk.study import Horizon, Study
from stressorkit.risk.visits import visits_of

TITLE = "Flow of participants"


def flow_section(report: Report) -> Section:
    """How many rows were left out and why, and how many each part of the split has."""
    results = report.results
    trained = results.training.trained if results.training else None
    tables = flow_tables(results.design, results.study, report.suppress, trained)
    return Section(TITLE, [*tables])


def flow_tables(
    design: Design, study: Study, suppress: int, trained: Mapping[Key, Trained] | None = None
) -> list[Table]:
    """With ``suppress``, a small exclusion takes with it the totals from which it could be worked out."""
    cohort = design.cohort
    noun = NOUNS[study.cohort.unit]
    hides_cohort_size = any(is_any_small(split.excluded.values(), suppress) for split in design.splits.values())
    hides_total = hides_cohort_size or is_any_small(cohort.excluded.values(), suppress)
    first = [
        (f"All {noun}", HIDDEN if hides_total else count(cohort.candidates)),
        *_lines({f"Left out: {why}": n for why, n in cohort.excluded.items()}, suppress),
        ("In the cohort", HIDDEN if hides_cohort_size else count(len(cohort.rows))),
    ]
    tables = [Table("Cohort flow", ("", noun), first)]
    for horizon, split in design.splits.items():
        lines = [
            (f"Left out: {why}", HIDDEN if hides_cohort_size and n else count(n), "")
            for why, n in split.excluded.items()
        ]
        for name, rows in split.parts.items():
            lines.append((name, count(len(rows)), _count(int(cohort.labels(rows, horizon).sum()), suppress)))
            if name == TRAINING and trained:
                lines += _seen(trained, horizon, len(rows), suppress)
        tables.append(Table(within(horizon), ("", noun, "with the outcome"), lines))
    if cohort.outcomes.coded_days:
        tables.append(_coded_days(cohort.outcomes, suppress))
    return tables


def _count(number: int, suppress: int) -> str:
    return HIDDEN if is_any_small([number], suppress) else count(number)


def _lines(counts: dict[str, int], suppress: int) -> list[tuple[str, str]]:
    """Of counts whose total can be found elsewhere."""
    hidden = hidden_rows([[n] for n in counts.values()], suppress)
    return [(label, HIDDEN if hidden[at] else count(n)) for at, (label, n) in enumerate(counts.items())]


def _seen(
    trained: Mapping[Key, Trained], horizon: Horizon, available: int, suppress: int
) -> list[tuple[str, str, str]]:
    """The samples of the training rows that models were fitted on."""
    models: dict[tuple[int, int], list[str]] = {}
    for key, trained_model in trained.items():
        if key.horizon == horizon:
            models.setdefault((trained_model.rows_seen, trained_model.outcomes_seen), []).append(key.name)
    return [
        (f"of which seen by {listed(names) if len(models) > 1 else 'the models'}", count(rows), _count(cases, suppress))
        for (rows, cases), names in models.items()
        if rows < available
    ]


def _coded_days(outcomes: Outcomes, suppress: int) -> Table:
    hides_total = is_any_small(outcomes.not_counted.values(), suppress)
    lines = [
        ("With one of the outcome's codes", HIDDEN if hides_total else _count(outcomes.coded_days, suppress)),
        *_lines({f"Not counted: {why}": n for why, n in outcomes.not_counted.items()}, suppress),
        ("Counted as an outcome", _count(outcomes.coded_days - sum(outcomes.not_counted.values()), suppress)),
    ]
    return Table("From codes to outcomes, among all patients", ("", "days of a patient"), lines)


def outcomes_by_year(cohort: Cohort, suppress: int) -> Table:
    """Counts among all patients, in which a gap in recording stands out."""
    years = days_of(cohort.outcomes.patient_day).astype("datetime64[D]").astype("datetime64[Y]")
    rows = _lines({str(year): n for year, n in zip(*np.unique(years, return_counts=True), strict=True)}, suppress)
    return Table("Outcomes by year, among all patients", ("Year", "Outcomes"), rows or [("any", "0")])


def visits_by_setting(records: Records, suppress: int) -> str:
    """A sentence with the number of visits of each kind."""
    counts = {code.partition("/")[2]: len(visits_of(records, code).patient_day) for code in VISITS}
    return f"Visits: {', '.join(f'{_count(n, suppress)} {name}' for name, n in counts.items())}."
