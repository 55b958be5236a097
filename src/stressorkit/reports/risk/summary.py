"""What a reader needs first."""

from collections.abc import Iterator

import numpy as np

from stressorkit.reports.numbers import count, counted, listed
from stressorkit.reports.risk.content import (
    AUROC,
    OBSERVED_OVER_EXPECTED,
    SLOPE,
    Passage,
    Report,
    Section,
    percent,
    shown,
    within,
)
from stressorkit.reports.risk.methods import dates_of, outcome_in_words
from stressorkit.risk.assessment import Evaluation
from stressorkit.risk.baselines import PRIOR_ATTEMPT

TITLE = "Summary"


def summary_section(report: Report) -> Section:
    """The study's aim, and the main model's findings in sentences."""
    results = report.results
    study = results.study
    outcome = outcome_in_words(study, results.design.cohort.outcomes.is_self_harm)
    model_count = len({model.name for model in results.fitted.models})
    done = "develops and tests" if results.training else "validates"
    after = {
        "visit": " after a visit",
        "stay": " after a psychiatric stay",
        "patient": " from a patient's whole record",
    }
    chosen = " It was chosen before the test set was looked at." if results.fitted.leader and model_count > 1 else ""
    aim = (
        f"This study {done} {counted(model_count, 'model')} for predicting {outcome}{after[study.cohort.unit]}. "
        f"The figures here are those of '{results.fitted.main_model}' on {report.judged_set}.{chosen}"
    )
    return Section(
        TITLE,
        [
            aim,
            *(
                Passage(within(evaluation.horizon), " ".join(_findings(report, evaluation)))
                for evaluation in results.of_main_model()
            ),
        ],
    )


def _in_a_sentence(name: str) -> str:
    return f"a {name.lower()}" if name == PRIOR_ATTEMPT else f"the {name}"


def _findings(report: Report, evaluation: Evaluation) -> Iterator[str]:
    scored = evaluation.scored
    metrics = evaluation.metrics
    patients = "" if report.noun == "patients" else f" of {count(len(np.unique(evaluation.rows.patient)))} patients"
    yield (
        f"Of {count(len(evaluation.rows))} {report.noun}{patients} from {dates_of(evaluation.rows)}, "
        f"{count(int(scored.outcome.sum()))} had the outcome ({percent(scored.outcome.mean())})."
    )
    baselines = report.results.baselines_at(evaluation.horizon)
    against = (
        listed(f"{baseline.metrics[AUROC][0]:.2f} for {_in_a_sentence(baseline.name)}" for baseline in baselines)
        if baselines
        else ""
    )
    yield f"The AUROC was {shown(metrics[AUROC], 2)}{f', against {against}' if against else ''}."
    yield (
        f"Observed over expected outcomes were {shown(metrics[OBSERVED_OVER_EXPECTED], 2)}, and the calibration slope "
        f"was {shown(metrics[SLOPE], 2) if np.isfinite(metrics[SLOPE][0]) else 'undefined'}."
    )
    for cutoff in list(evaluation.cutoffs.values())[-1:]:
        if metrics["sensitivity", cutoff][0] > 0 and not report.gives_away(scored, cutoff):
            yield (
                f"An alert at a risk of {percent(cutoff)} would be raised for "
                f"{metrics['alerts_per_1000', cutoff][0]:.0f} in 1,000, and catch "
                f"{metrics['sensitivity', cutoff][0]:.0%} of the outcomes. That is one outcome in "
                f"{metrics['number_needed_to_screen', cutoff][0]:.1f} alerts."
            )
