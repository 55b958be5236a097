"""Who is in the study."""

from collections.abc import Iterator

import numpy as np

from stressorkit.formats.codes import VISITS
from stressorkit.reports.numbers import count, decimal
from stressorkit.reports.risk.content import HIDDEN, Findings, Section, Table, within
from stressorkit.risk.cohort import NOUNS, Cohort
from stressorkit.risk.outcomes import unmatched_codes, visits_of
from stressorkit.risk.records import Records, days_of, to_date
from stressorkit.risk.split import Split
from stressorkit.risk.study import Study


def flow_tables(cohort: Cohort, splits: dict[int | None, Split], study: Study, suppress: int = 0) -> list[Table]:
    """With ``suppress``, a small exclusion takes with it the totals from which it could be worked out."""
    noun = NOUNS[study.cohort.unit]

    def is_small(number: int) -> bool:
        return 0 < number < suppress

    def lines(excluded: dict[str, int], *, blind: bool = False) -> list[tuple[str, str]]:
        return [
            (f"Left out: {why}", HIDDEN if is_small(n) or (blind and n) else count(n)) for why, n in excluded.items()
        ]

    is_split_blind = any(is_small(n) for split in splits.values() for n in split.excluded.values())
    is_blind = is_split_blind or any(map(is_small, cohort.excluded.values()))
    first = [(f"All {noun}", HIDDEN if is_blind else count(cohort.candidates)), *lines(cohort.excluded)]
    tables = [
        Table(
            "Cohort flow",
            ("", noun),
            [*first, ("In the cohort", HIDDEN if is_split_blind else count(len(cohort.rows)))],
        )
    ]
    for horizon, split in splits.items():
        rows = [(*line, "") for line in lines(split.excluded, blind=is_split_blind)]
        for name, part in (("Training", split.train), ("Development", split.development), ("Test", split.test)):
            outcomes = int(cohort.labels(part, horizon).sum())
            if len(part) or name != "Development":
                rows.append((name, count(len(part)), HIDDEN if is_small(outcomes) else count(outcomes)))
        tables.append(Table(within(horizon), ("", noun, "with the outcome"), rows))
    return tables


def outcomes_by_year(cohort: Cohort, suppress: int = 0) -> Table:
    years = days_of(cohort.outcomes).astype("datetime64[D]").astype("datetime64[Y]")
    rows = [
        (str(year), HIDDEN if n < suppress else count(n))
        for year, n in zip(*np.unique(years, return_counts=True), strict=True)
    ]
    return Table("Outcomes by year, among all patients", ("Year", "Outcomes"), rows or [("any", "0")])


def visits_by_setting(records: Records, suppress: int = 0) -> str:
    counts = {code.partition("/")[2]: len(visits_of(records, code).moment) for code in VISITS}
    return f"Visits: {', '.join(f'{HIDDEN if 0 < n < suppress else count(n)} {name}' for name, n in counts.items())}."


def cohort_sections(findings: Findings) -> Iterator[Section]:
    cohort, study, records = findings.trainer.cohort, findings.trainer.study, findings.trainer.records
    text = f"Outcomes are taken to be complete through {to_date(cohort.complete_through)}."
    text = " ".join([text, *unmatched_codes(records, study.outcome)])
    yield Section("Cohort", text, [*flow_tables(cohort, findings.splits, study, findings.suppress)])

    horizon = study.horizons[-1]
    rows = cohort.rows[cohort.is_complete(horizon)]
    labels, lines = cohort.labels(rows, horizon), []
    for name, levels in findings.groups(rows).items():
        counts = [(len(np.unique(rows.patient[at])), int(at.sum()), int(labels[at].sum())) for at in levels.values()]
        hidden = findings.hidden_rows([(*row, row[1] - row[2]) for row in counts])
        for level, (patients, size, cases), is_hidden in zip(levels, counts, hidden, strict=True):
            cells = [count(patients), count(size), decimal(size / patients, 1), count(cases), f"{cases / size:.2%}"]
            lines.append([f"{name}: {level}", *([HIDDEN] * len(cells) if is_hidden else cells)])
    headings = ("", "Patients", "Rows", "Rows per patient", "With the outcome", "Rate")
    yield Section(
        "The patients",
        f"Rows are {NOUNS[study.cohort.unit]}. Age is that at the start of care. Outcomes: {within(horizon).lower()}.",
        [Table("", headings, lines)],
    )
