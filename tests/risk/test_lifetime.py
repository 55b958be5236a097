"""Matching, shrinkage and shared groups, each against the wrong result that it prevents."""

import numpy as np
import pytest

import stressorkit
from stressorkit import InputError
from stressorkit.risk.design import Design
from stressorkit.risk.diagnoses import ccs_group, known_diagnoses
from stressorkit.risk.models.shrinkage import shrunk_log_ratios
from stressorkit.risk.records import Rows
from stressorkit.risk.simulation.lives import LEAVES_SOONER
from stressorkit.stats.two_by_two import odds_ratio
from tests.risk.pages import interval_of, rows_of

PAPERS_FORM = [(f"{name} = true", f"{name} = false") for name in ("match_controls", "group_diagnoses", "shrink_scores")]


def test_rare_codes_cost_little_and_ruin_the_papers_form(study_file, tmp_path):
    def auroc(rare_codes, *replacements):
        stressorkit.risk_simulate(
            tmp_path / "data", patients=50_000, real_rates=True, rare_codes=rare_codes, notes=False
        )
        options = {"study": study_file("lifetime", *replacements), "models": "naive_bayes"}
        return stressorkit.risk_fit(tmp_path / "data", tmp_path / "model", **options).metrics.filter(metric="auroc")[
            "value"
        ][0]

    among_rare_codes = auroc(15_000)
    assert among_rare_codes > max(auroc(0) - 0.03, 0.6)
    assert auroc(15_000, *PAPERS_FORM) < among_rare_codes - 0.08


@pytest.mark.parametrize("codes", [("311", "F329"), ("30183", "F603"), ("30400", "F1120"), ("30390", "F1020")])
def test_a_planted_risk_factor_scores_above_zero_in_both_eras(fit, codes):
    results = fit("lifetime")
    model = results.fitted.models[0].predictor
    columns = dict(zip(results.records.events.codes, model.facts.columns(results.records), strict=True))
    old, new = columns[f"dx/ICD9/{codes[0]}"], columns[f"dx/ICD10/{codes[1]}"]
    assert old == new
    assert (model.partial_scores[:, old] > 0).all()


def test_without_signal_few_odds_ratios_exclude_one(fit, simulated):
    fit("lifetime", "noise")
    rows = rows_of(simulated["noise"] / "lifetime/report.html")
    first = next(at for at, row in enumerate(rows) if "Odds ratio (95% CI)" in row)
    last = next(at for at, row in enumerate(rows) if row[0] == "true risk") - 1
    intervals = [interval_of(row[3]) for row in rows[first:last] if row[0]]
    assert len(intervals) > 25
    assert np.mean([low > 1 or high < 1 for _, low, high in intervals]) < 0.2


def test_leaving_sooner_is_not_protective(simulated, open_source, study_file):
    def ratio(*replacements):
        source = open_source(simulated["noise"] / "data", study_file("lifetime", *replacements))
        design = Design.for_fitting(source.cohort(), source.records, source.study)
        rows = Rows.union(list(design.splits[None].parts.values()))
        leaves = (source.records.column("race", rows) == LEAVES_SOONER).to_numpy()
        return odds_ratio(np.bincount(2 * leaves + design.cohort.labels(rows, None)).reshape(2, 2))

    _, low, high = ratio()
    assert low < 1 < high
    assert ratio(*PAPERS_FORM)[2] < 0.7


def test_matched_records_are_as_long_and_as_late_as_the_cases(fit):
    (evaluation, *_) = fit("lifetime", "noise").evaluations
    rows = evaluation.rows
    is_case = evaluation.scored.outcome
    for days in (rows.day, rows.day - rows.start):
        assert abs(days[is_case].mean() - days[~is_case].mean()) < 60


def test_only_naive_bayes_may_do_without_matching(study_file):
    study = study_file("lifetime", *PAPERS_FORM, ('learner = "naive_bayes"', 'learner = "forest"'))
    with pytest.raises(InputError, match="any learner but naive_bayes"):
        stressorkit.risk_fit("data", study=study, check=True)


def test_shrunk_ratios_lie_nearer_the_truth_than_raw_ones():
    rng = np.random.default_rng(0)
    prevalence = 0.3 / np.arange(1, 5001)
    truth = np.where(rng.random(5000) < 0.05, rng.normal(0, 0.7, 5000), 0)
    in_cases = rng.binomial(1000, (prevalence * np.exp(truth)).clip(max=1))
    in_controls = rng.binomial(80_000, prevalence)
    shrunk = shrunk_log_ratios(in_cases, in_controls, 1000, 80_000)
    raw = np.log((in_cases + 0.5) / 1000 / ((in_controls + 0.5) / 80_000))
    assert np.mean((shrunk - truth) ** 2) < min(np.mean(truth**2), np.mean((raw - truth) ** 2) / 20)
    assert np.abs(shrunk[in_cases + in_controls == 1]).max() < 0.5


@pytest.mark.parametrize(
    ("code", "group"),
    [("ICD10/F32A", 657), ("ICD10/F1090", 660), ("ICD10/F03A0", 653), ("ICD10/T40412A", 662), ("ICD9/29620", 657)],
)
def test_groups(code, group):
    assert ccs_group(f"dx/{code}") == group


def test_every_mental_disorder_has_a_group():
    assert [code for code in known_diagnoses() if code.startswith("dx/ICD10/F") and not ccs_group(code)] == []
