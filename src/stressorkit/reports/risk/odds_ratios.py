"""The odds ratios of the facts that precede a first outcome."""

import numpy as np
from scipy.sparse import csr_array

from stressorkit.compiled import Array
from stressorkit.reports.numbers import count, interval
from stressorkit.reports.risk.content import HIDDEN, Report, Section, Table
from stressorkit.reports.risk.names import named
from stressorkit.risk.characteristics import earlier_diagnoses
from stressorkit.risk.diagnoses import MENTAL_HEALTH
from stressorkit.risk.features.block import LEAST_PATIENTS
from stressorkit.risk.models.naive_bayes import NaiveBayes
from stressorkit.risk.records import Rows
from stressorkit.risk.split import TEST, TRAINING
from stressorkit.stats.two_by_two import odds_ratio

_TOP_CODES = 20
_HEADINGS = ("", "Cases", "Controls", "Odds ratio (95% CI)")


def odds_ratios_section(report: Report, model: NaiveBayes) -> Section:
    """Unadjusted ratios of demographics, mental health and the model's leading codes."""
    # Small counts are left out whether or not others are suppressed, since a rare code can tell who the patient is.
    least = max(LEAST_PATIENTS, report.suppress)
    text = (
        "Each ratio is of those with a fact against all the others, unadjusted. The leading codes are chosen in the "
        "training set and measured in the test set, since the best of thousands would look significant by chance "
        f"alone. A row with a count under {least} is left out."
    )
    return Section("Odds ratios", [text, _of_groups(report, least), _of_leading_codes(report, model, least)])


def _two_by_two(flags: Array | csr_array, labels: Array) -> Array:
    """A table for each column."""
    in_cases = flags[labels].sum(axis=0)
    in_controls = flags.sum(axis=0) - in_cases
    cells = [in_cases, in_controls, labels.sum() - in_cases, (~labels).sum() - in_controls]
    return np.stack(cells, axis=1).astype(int).reshape(-1, 2, 2)


def _of_groups(report: Report, least: int) -> Table:
    results = report.results
    rows = Rows.union(list(results.design.splits[None].parts.values()))
    labels = results.design.cohort.labels(rows, None)
    flags = {
        f"{name}: {level}": is_in
        for name, levels in report.demographics.of(rows).items()
        for level, is_in in levels.items()
    }
    diagnosed = earlier_diagnoses(results.records, rows, MENTAL_HEALTH)
    flags |= {
        f"{title} (CCS {group})": is_in for group, (title, is_in) in zip(MENTAL_HEALTH, diagnosed.items(), strict=True)
    }
    tables = _two_by_two(np.column_stack(list(flags.values())), labels)
    # The levels of a demographic add up to the total, so their counts would give a missing level's away.
    lines = [
        [name, *(HIDDEN if report.suppress else count(n) for n in table[0]), interval(*odds_ratio(table))]
        for name, table in zip(flags, tables, strict=True)
        if table.min() >= least
    ]
    return Table("Demographics and mental health, in the training and test sets", _HEADINGS, lines)


def _of_leading_codes(report: Report, model: NaiveBayes, least: int) -> Table:
    results = report.results
    coded = model.facts.coded
    tables = {}
    for name in (TRAINING, TEST):
        rows = results.design.splits[None].parts[name]
        labels = results.design.cohort.labels(rows, None)
        flags = model.facts.flags(results.records, rows)
        tables[name] = _two_by_two(flags, labels)[: len(coded)]
    # With a margin, so that it is not the test set's luck that decides which are shown.
    is_common = tables[TRAINING].min(axis=(1, 2)) >= 2 * least
    ranked = np.argsort(-model.partial_scores[:, : len(coded)].mean(axis=0), kind="stable")
    lines = []
    for fact in ranked[is_common[ranked]][:_TOP_CODES]:
        table = tables[TEST][fact]
        if table.min() >= least:
            scores = (f"{score:+.2f}" for score in model.partial_scores[:, fact])
            lines.append(
                [named(coded[fact], results.records), *map(count, table[0]), interval(*odds_ratio(table)), *scores]
            )
    headings = (*_HEADINGS, *(f"Partial score, {stratum}" for stratum in model.strata))
    return Table("The leading codes, in the test set", headings, lines)
