"""What only a running score has: alarms, years of warning, trajectories, and the odds ratios of its facts."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from matplotlib.figure import Figure
from scipy.sparse import csr_array, hstack

from stressorkit.compiled import Array
from stressorkit.reports.figures import BLUE, ORANGE, new_figure, tidy
from stressorkit.reports.numbers import count, decimal, interval
from stressorkit.reports.risk.content import HIDDEN, Findings, Section, Table
from stressorkit.risk.assessment import Tested
from stressorkit.risk.ccs import ccs_group
from stressorkit.risk.features.block import LEAST_PATIENTS
from stressorkit.risk.models.naive_bayes import NaiveBayes
from stressorkit.risk.records import DAYS_PER_YEAR, EARLIEST, LATEST, Rows
from stressorkit.stats.risk_metrics import cutoff_at
from stressorkit.stats.two_by_two import odds_ratio

_TOP_CODES, _YEARS, _MOST_FOLLOWED = 20, 10, 50_000


def lifetime_sections(findings: Findings) -> Iterator[Section]:
    one = findings.tested[0]
    if one.horizon is None and isinstance(model := one.model.predictor, NaiveBayes):
        yield _alarms(findings, one, model)
        yield Section(
            "Mean score over time",
            f"The running score of '{one.model.name}' in the test set.",
            [_trajectories(findings, one, model)],
        )
        yield _odds_ratios(findings, model)


def _alarms(findings: Findings, one: Tested, model: NaiveBayes) -> Section:
    records, held = findings.trainer.records, findings.trainer.held_out[one.model.name, None]
    strata, held_strata = (model.facts.strata(records, rows) for rows in (one.rows, held.sample.rows))
    is_case, text = one.scored.outcome, (
        f"For '{one.model.name}'. Each sex has its own threshold, from the highest scores that its training controls "
        "reach. The alarm is a patient's first crossing of it, and the warning is the time from then to the outcome."
    )  # fmt: skip
    section = Section("Alarms and years of warning", text)
    for level in one.cutoffs:
        thresholds = np.full(len(one.rows), np.inf)
        for name in model.strata:
            if len(controls := held.log_odds[(held_strata == name).to_numpy() & ~held.sample.labels]):
                thresholds[(strata == name).to_numpy()] = cutoff_at(level, controls) - one.model.offset + 1e-7
        alarm = model.follow(records, one.rows, thresholds)[2]
        is_flagged, lines = alarm != LATEST, []
        groups = {"All": {"patients": np.ones(len(one.rows), np.bool_)}, **findings.groups(one.rows)}
        for name, levels in groups.items():
            cells = [np.bincount(2 * is_case[at] + is_flagged[at], minlength=4).tolist() for at in levels.values()]
            for (label, at), (quiet, false, missed, caught), hide in zip(
                levels.items(), cells, findings.hidden_rows(cells), strict=True
            ):
                years = (one.rows.day + 1 - alarm)[at & is_case & is_flagged] / DAYS_PER_YEAR
                ratios = (
                    (caught, caught + missed),
                    (quiet, quiet + false),
                    (caught, caught + false),
                    (years.sum(), caught),
                )
                figures = [HIDDEN if hide else decimal(part / whole if whole else None) for part, whole in ratios]
                lines.append([f"{name}: {label}", *figures])
        headings = ("", "Sensitivity", "Specificity", "PPV", "Mean years of warning")
        section.items.append(Table(f"Aiming at {level:.0%} specificity", headings, lines))
    return section


def _trajectories(findings: Findings, one: Tested, model: NaiveBayes) -> Figure:
    figure = new_figure(9, 3.2)
    forwards, backwards = figure.subplots(1, 2, sharey=True)
    years = np.arange(0, _YEARS + 0.5, 0.5)

    def mean_scores(rows: Rows, origin: Array, direction: int) -> Iterator[float]:
        for year in years:
            days = origin + direction * round(year * DAYS_PER_YEAR)
            observed = replace(rows, day=days)[(days >= rows.start) & (days <= rows.day)]
            enough = len(observed) >= max(LEAST_PATIENTS, findings.suppress)
            yield model.follow(findings.trainer.records, observed)[0].mean() if enough else np.nan

    for label, colour, chosen in (("Cases", ORANGE, one.scored.outcome), ("Controls", BLUE, ~one.scored.outcome)):
        rows = one.rows[chosen]
        rows = rows[:: -(-len(rows) // _MOST_FOLLOWED)]
        forwards.plot(years, list(mean_scores(rows, rows.start, 1)), color=colour, label=label)
        backwards.plot(years, list(mean_scores(rows, rows.day, -1)), color=colour)
    forwards.set(xlabel="Years since the first visit", ylabel="Mean running score")
    backwards.set_xlabel("Years before the outcome, or the last record")
    backwards.invert_xaxis()
    forwards.legend(frameon=False)
    for axes in (forwards, backwards):
        tidy(axes)
    return figure


def _odds_ratios(findings: Findings, model: NaiveBayes) -> Section:
    records, sample = findings.trainer.records, findings.trainer.held_out[findings.tested[0].model.name, None].sample
    rows, labels, events = sample.rows, sample.labels, records.events
    groups = [ccs_group(code) for code in events.codes]
    known = sorted({group for group in groups if group})
    columns = np.array([known.index(group) if group else -1 for group in groups], np.int32)
    in_groups = events.counts(*events.between(rows.patient, EARLIEST, rows.day), columns, len(known)).sign()
    is_male = csr_array((records.column("sex", rows) == "male").to_numpy()[:, None])
    flags = csr_array(hstack([model.facts.flags(records, rows), is_male, in_groups]))
    names = [*model.facts.names, "sex: male", *(f"CCS {group}" for group in known)]
    cases, controls = ((side.astype(np.float64) @ flags).astype(int) for side in (labels, ~labels))
    cells = np.stack([cases, controls, labels.sum() - cases, (~labels).sum() - controls], axis=1)

    # Small counts are left out whether or not others are suppressed, since a rare code can tell who the patient is.
    least, coded = max(LEAST_PATIENTS, findings.suppress), len(model.facts.names) - len(model.facts.demographics)
    ratios = {at: odds_ratio(cells[at].reshape(2, 2)) for at in np.flatnonzero(cells.min(axis=1) >= least).tolist()}
    top = sorted((at for at in ratios if at < coded), key=lambda at: -ratios[at][1])[:_TOP_CODES]
    text = f"In the training set, before the outcome. A row with a count under {least} is left out."
    section = Section("Odds ratios", text)
    for title, chosen in (("Demographics and CCS groups", [at for at in ratios if at >= coded]), ("Top codes", top)):
        # The levels of a demographic add up to the total, so their counts would give a missing level's away.
        shows_counts = not findings.suppress or chosen is top
        lines = [
            [names[at], *(count(n) if shows_counts else HIDDEN for n in cells[at, :2]), interval(*ratios[at])]
            for at in chosen
        ]
        section.items.append(Table(title, ("", "Cases", "Controls", "Odds ratio (95% CI)"), lines))
    return section
