"""The part of the methods that tells of the predictors, the models and their fitting."""

from collections.abc import Iterable, Iterator

from stressorkit.reports.numbers import count, listed
from stressorkit.reports.risk.content import Report
from stressorkit.risk.features.block import LEAST_PATIENTS
from stressorkit.risk.features.catalogue import FROM_CUIS, HISTORY
from stressorkit.risk.models.matrix import SingleLearner
from stressorkit.risk.models.registry import LEARNERS
from stressorkit.risk.models.screening import FEWEST_CODES, MANY_CODES, MOST_CODES, MOST_PREDICTORS
from stressorkit.risk.study import ModelRules, Study
from stressorkit.risk.training import SELECTED_SHARE


def model_passages(report: Report) -> dict[str, Iterable[str]]:
    """Sentences by their heading."""
    results = report.results
    models = {
        model.name: results.study.models[model.name].model_copy(update={"features": model.blocks or [HISTORY]})
        for model in results.fitted.models
    }
    return {
        "Predictors": _predictors(report, models),
        "Models": _models(report, models),
        "Sampling": _sampling(report),
        "Calibration and thresholds": _calibration(report),
    }


def _block(name: str, study: Study) -> str:
    rules = study.features
    if name in study.tables:
        return f"the indicators of that table, as of {study.tables[name].lag_days} days before care began"
    groups = ", and of the CCS groups of diagnoses" if rules.group_diagnoses else ""
    concepts = f"the notes' positive concepts as TF-IDF, reduced by LSA to at most {rules.components} components"
    of_notes = f"in the notes since {rules.text_lookback_days} days before care began"
    in_groups = " (in the CCS groups that ICD-9 and ICD-10 share)" if rules.group_diagnoses else ""
    return {
        "structured": f"age, sex, the length of care, and counts over {count(rules.lookback_days)} days of the "
        f"{count(rules.most_codes)} commonest diagnoses, drugs, procedures and kinds of visit{groups}",
        HISTORY: f"age, sex, and the diagnoses{in_groups}, drugs and laboratory results of the whole record so far",
        "totals": f"{concepts}, over {count(rules.lookback_days)} days",
        "windows": (
            f"{concepts}, in {rules.periods} windows of {rules.window_days} days, of which the first is the latest"
        ),
        "epochs": f"{concepts}, in the latest {rules.periods} runs of notes at most {rules.epoch_gap_days} days apart",
        "terms": f"up to {count(rules.most_terms)} terms of one to three words {of_notes}",
        "topics": f"{rules.topics} LDA topics {of_notes}",
        "stressors": f"the types of stressor {of_notes}",
        "answers": "the answers about suicidality and stressors that the chart gave so far",
    }[name]


def _predictors(report: Report, models: dict[str, ModelRules]) -> Iterator[str]:
    results = report.results
    study = results.study
    yield "Only what was recorded up to the day of the prediction is used."
    for block in dict.fromkeys(block for rules in models.values() for block in rules.features):
        yield f"The block '{block}' holds {_block(block, study)}."
    if results.fitted.blocks:
        yield f"A code, concept or term needs {LEAST_PATIENTS} training patients to enter a block."
    if set(results.fitted.blocks) - set(FROM_CUIS):
        is_standard = study.features.scaling == "standard"
        yield f"Numbers are {'standardised and cut at ±3' if is_standard else 'divided by their largest value'}."
    yield (
        "Race is a predictor, and ethnicity is not." if study.features.race else "Race and ethnicity are no predictors."
    )


def _models(report: Report, models: dict[str, ModelRules]) -> Iterator[str]:
    """Learner by learner."""
    training = report.results.training
    for name in dict.fromkeys(rules.learner for rules in models.values()):
        learner = LEARNERS[name]
        own = {model: rules for model, rules in models.items() if rules.learner == name}
        description = learner.description
        if isinstance(learner, SingleLearner) and not (training and training.is_tuned):
            sizes = dict.fromkeys(str(rules.size or learner.default_size) for rules in own.values())
            description += f" ({learner.size_means}: {listed(sizes, 'or')})"
        names = listed(f"'{model}'" for model in own)
        yield f"{names} is {description}." if len(own) == 1 else f"Each of {names} is {description}."
        yield from (_inputs(model, rules) for model, rules in own.items())
    if any(rules.screen for rules in models.values()):
        yield f"Screening keeps at most {MOST_PREDICTORS} predictors whose cross-validated AUC alone is above 0.5."
    has_codes = not {"structured", HISTORY}.isdisjoint(report.results.fitted.blocks)
    if has_codes and not all(rules.screen for rules in models.values()) and report.results.fitted.training_origin:
        yield (
            f"Of more than {MANY_CODES} codes, an unscreened model keeps those that are clearly associated with the "
            f"outcome across folds of its training rows, between {FEWEST_CODES} and {MOST_CODES}."
        )


def _inputs(name: str, rules: ModelRules) -> str:
    inputs = f"only {listed(rules.groups)} disorders" if rules.groups else listed(rules.features)
    sentence = f"'{name}' reads {inputs}"
    if rules.by_age_band:
        sentence += ", for each age band apart"
    if rules.screen:
        sentence += ", screened"
    if rules.select_from:
        sentence += (
            f"; of the blocks of {listed(rules.select_from)}, it takes the predictors that hold {SELECTED_SHARE:.0%} "
            "of those models' SHAP importance"
        )
    return f"{sentence}."


def _sampling(report: Report) -> Iterator[str]:
    results = report.results
    training = results.training
    if not training:
        return
    study = results.study
    if results.fitted.blocks:
        yield (
            "For speed, models are fitted on a random sample of the training rows where there are many, and up to a "
            "third of it has the outcome. The flow of participants gives its size. Their predictions are corrected to "
            "the true rate."
        )
    if any(LEARNERS[rules.learner].takes_every_row for rules in training.rules.values()):
        yield "Naive Bayes counts every training patient, once as a case and once as a control at most."
        yield (
            "Its partial scores are shrunk towards zero by their evidence, under a prior that is fitted to them all."
            if study.training.shrink_scores
            else "Half a count is added to each cell."
        )
    if training.is_tuned:
        yield f"Each model's size was tuned for AUPRC in {study.training.folds} folds of the training patients."


def _calibration(report: Report) -> Iterator[str]:
    results = report.results
    study = results.study
    folds = f"the out-of-fold scores of {study.training.folds} folds of training patients"
    source = "the development set" if study.split.development else folds
    yield f"Each model gives a probability. Its {study.training.calibration} calibration was fitted on {source}."
    if not study.split.development and any(rules.screen or rules.select_from for rules in study.models.values()):
        yield "Screening and selection are repeated within each fold."
    if study.report.specificities and results.fitted.training_origin:
        levels = listed(f"{level:.0%}" for level in study.report.specificities)
        yield (
            f"The thresholds for {levels} specificity were set there too, so the specificity that they reach may "
            "differ."
        )
    if results.fitted.leader and len({model.name for model in results.fitted.models}) > 1:
        yield f"The main model, '{results.fitted.leader}', is the one with the best AUPRC there."
    if len(study.trained_horizons) > 1:
        yield (
            "Each horizon has its own model, and a risk is raised to that of a shorter horizon where it would lie "
            "below."
        )
    elif len(study.horizons) > 1:
        yield f"One model is fitted at {study.horizons[-1]} days. At the shorter horizons, only its ranking is judged."
