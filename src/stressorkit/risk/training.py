"""Fitting a study's models. Nothing here is given the test rows."""

from dataclasses import dataclass, field, replace

import numpy as np

from stressorkit.compiled import Array
from stressorkit.progress import Progress
from stressorkit.risk.cohort import Cohort
from stressorkit.risk.features.block import LEAST_PATIENTS, Block
from stressorkit.risk.features.catalogue import fit_blocks, lack_of
from stressorkit.risk.features.concepts import ConceptPeriods
from stressorkit.risk.fitted import FittedModel, FittedStudy, Key
from stressorkit.risk.models.calibration import Calibration
from stressorkit.risk.models.importance import CuiImportances, cui_importances
from stressorkit.risk.models.learner import Fold, Matrix, Selection, Task, Trained
from stressorkit.risk.models.matrix import Stack
from stressorkit.risk.models.registry import LEARNERS
from stressorkit.risk.models.shapley import Explanation, explain
from stressorkit.risk.records import Records, Rows
from stressorkit.risk.runnable import blocks_of, runnable_models
from stressorkit.risk.sample import Sample
from stressorkit.risk.split import DEVELOPMENT, TRAINING, Split
from stressorkit.risk.study import Horizon, ModelRules, Study
from stressorkit.stats.risk_metrics import Metrics, bootstrap_metrics, cutoff_at
from stressorkit.stats.score_groups import Scored

SELECTED_SHARE = 0.8
_TO_REPORT = {"rows": 1000, "others": 10}
_TO_SELECT = {"rows": 400, "others": 2}  # a ranking needs fewer, and is repeated in every fold


@dataclass(frozen=True)
class HeldOut:
    """The scores that a model is calibrated on: the development set's, or else out-of-fold ones."""

    sample: Sample
    log_odds: Array
    is_out_of_fold: bool = False

    def ranking(self, replicates: int, seed: int = 0) -> Metrics:
        """The metrics that need no calibration.

        Each fold is scored by a model that learned from the others, which a bootstrap of the scores cannot see. So
        their replicates are spread by the factor of Nadeau and Bengio (Machine Learning 2003).
        """
        metrics = bootstrap_metrics(self.scored(self.log_odds), calibration=False, replicates=replicates, seed=seed)
        if not self.is_out_of_fold:
            return metrics
        folds = len(np.unique(self.sample.folds))
        factor = np.sqrt(1 + folds / (folds - 1))
        return {metric: (values[0] + factor * (values - values[0])).clip(0) for metric, values in metrics.items()}

    def scored(self, scores: Array) -> Scored:
        """These scores with the sample's outcomes, patients and weights, ready for metrics."""
        return Scored(self.sample.labels, scores, self.sample.rows.patient, self.sample.weights)


@dataclass(frozen=True)
class Training:
    """The fitted models, and what a report tells of their fitting."""

    fitted: FittedStudy
    rules: dict[str, ModelRules]  # as they ran
    trained: dict[Key, Trained]
    held_out: dict[Key, HeldOut]
    explanations: dict[Key, Explanation]
    cui_importances: dict[Horizon, CuiImportances]
    remarks: list[str]
    is_tuned: bool


@dataclass(frozen=True)
class TrainingRows:
    """Per trained horizon. They are chosen before any note is read, so that only their notes need to be."""

    whole: dict[Horizon, Rows]
    samples: dict[Horizon, Sample]
    development: dict[Horizon, Rows]

    @classmethod
    def of(cls, cohort: Cohort, splits: dict[Horizon, Split], study: Study) -> "TrainingRows":
        """Take the training and development rows of each split, and draw the sample to fit on."""
        whole = {horizon: split.parts[TRAINING] for horizon, split in splits.items()}
        samples = {at: Sample.draw(rows, cohort.labels(rows, at), study.training) for at, rows in whole.items()}
        development = {at: split.parts[DEVELOPMENT] for at, split in splits.items() if DEVELOPMENT in split.parts}
        return cls(whole, samples, development)


def train(
    records: Records, cohort: Cohort, study: Study, rows: TrainingRows, named: list[str], tune: bool, progress: Progress
) -> Training:
    """The named models or, if none is named, all that can run."""
    progress("Fitting the features")
    wanted = blocks_of(study, study.with_dependencies(named or list(study.models)))
    lacking = {block: lack for block in wanted if (lack := lack_of(block, records, study))}
    shortest = next(iter(rows.samples.values()))
    blocks = fit_blocks((block for block in wanted if block not in lacking), records, shortest.rows, study)
    for block in set(wanted) - set(blocks) - set(lacking):
        lacking[block] = f"anything for '{block}' that {LEAST_PATIENTS} patients share"
    runnable = runnable_models(study, named, lacking)

    trainer = _Trainer(records, cohort, study, rows, blocks, runnable.models, tune)
    for horizon in rows.samples:
        trainer.fit_horizon(horizon, progress)
    uncalibrated = FittedStudy(blocks, trainer.models)
    held_out = trainer.on_development(uncalibrated) if rows.development else trainer.out_of_fold
    models = [calibrated(model, held_out[model.key], study) for model in trainer.models]
    return Training(
        FittedStudy(blocks, models, _leader(held_out)),
        runnable.models,
        trainer.trained,
        held_out,
        trainer.explanations,
        trainer.cui_importances,
        runnable.remarks,
        tune,
    )


def calibrated(model: FittedModel, held_out: HeldOut, study: Study) -> FittedModel:
    """With its calibration, and the cutoffs for the study's specificities."""
    sample = held_out.sample
    model = replace(model, calibration=Calibration.fit(held_out.log_odds, sample.labels, sample.weights))
    of_controls = model.calibrated(held_out.log_odds[~sample.labels], study)
    return replace(model, cutoffs=[cutoff_at(level, of_controls) for level in study.report.specificities])


def _leader(held_out: dict[Key, HeldOut]) -> str:
    """The model with the best AUPRC over the outcome's rate, summed over the horizons in logs."""
    totals: dict[str, float] = {}
    for key, held in held_out.items():
        metrics = held.ranking(replicates=0)
        totals[key.name] = totals.get(key.name, 0) + np.log(metrics["auprc_over_rate", None][0])
    return max(totals, key=totals.__getitem__)


@dataclass
class _Trainer:
    records: Records
    cohort: Cohort
    study: Study
    rows: TrainingRows
    blocks: dict[str, Block]
    rules: dict[str, ModelRules]
    tune: bool
    models: list[FittedModel] = field(default_factory=list)
    trained: dict[Key, Trained] = field(default_factory=dict)
    out_of_fold: dict[Key, HeldOut] = field(default_factory=dict)
    explanations: dict[Key, Explanation] = field(default_factory=dict)
    cui_importances: dict[Horizon, CuiImportances] = field(default_factory=dict)

    def fit_horizon(self, horizon: Horizon, progress: Progress) -> None:
        sample = self.rows.samples[horizon]
        matrix = Matrix.of(self.blocks, self.records, sample.rows)
        step = f"Fitting the models for {horizon} days" if horizon else "Fitting the models"
        for done, name in enumerate(self.rules):
            progress(step, done, len(self.rules))
            self._fit_model(Key(name, horizon), matrix)
        periods = next((block for block in self.blocks.values() if isinstance(block, ConceptPeriods)), None)
        if periods and self.study.report.cui_importance:
            self.cui_importances[horizon] = cui_importances(periods, self.records, sample, self.study.training.seed)

    def _fit_model(self, key: Key, all_blocks: Matrix) -> None:
        rules = self.rules[key.name]
        learner = LEARNERS[rules.learner]
        blocks = learner.blocks(rules)
        matrix = all_blocks.of_blocks(blocks)
        sample = self.rows.samples[key.horizon]
        if learner.takes_every_row:
            sample = self._whole(self.rows.whole[key.horizon], key.horizon)
        is_source = any(key.name in other.select_from for other in self.rules.values())
        task = Task(
            self.study,
            rules,
            key.horizon,
            self.records,
            sample,
            matrix,
            cross_validate=is_source or not self.rows.development,
            tune=self.tune,
            selection=self._selection(key, all_blocks, matrix) if rules.select_from else None,
        )
        trained = self.trained[key] = learner.train(task)
        self.models.append(FittedModel(key.name, key.horizon, blocks, trained.predictor, trained.offset))
        if trained.out_of_fold is not None:
            self.out_of_fold[key] = HeldOut(sample, trained.out_of_fold, is_out_of_fold=True)
        if rules.explain and isinstance(trained.predictor, Stack):
            every_row = np.ones(len(sample.rows), np.bool_)
            seed = self.study.training.seed
            self.explanations[key] = explain(trained.predictor, matrix, every_row, **_TO_REPORT, seed=seed)

    def _whole(self, rows: Rows, horizon: Horizon) -> Sample:
        return Sample.draw(rows, self.cohort.labels(rows, horizon), self.study.training, whole=True)

    def _selection(self, key: Key, all_blocks: Matrix, matrix: Matrix) -> Selection:
        """A fold's predictors are chosen by the models that never saw it, or its own figures would flatter them."""
        folds = self.rows.samples[key.horizon].folds
        sources = self.rules[key.name].select_from
        important: dict[Fold, set[str]] = {}
        for source in sources:
            trained = self.trained[Key(source, key.horizon)]
            own = all_blocks.of_blocks(self.rules[source].features)
            for fold, stack in [(None, trained.predictor), *trained.fold_predictors.items()]:
                assert isinstance(stack, Stack)
                explanation = explain(stack, own, folds != fold, **_TO_SELECT, seed=self.study.training.seed)
                important.setdefault(fold, set()).update(explanation.main_predictors(SELECTED_SHARE))
        of_sources = [block for source in sources for block in self.rules[source].features]
        return Selection(
            {fold: np.flatnonzero(np.isin(matrix.names, list(names))) for fold, names in important.items()},
            np.flatnonzero(~np.isin(matrix.blocks, of_sources)),
        )

    def on_development(self, fitted: FittedStudy) -> dict[Key, HeldOut]:
        samples = {horizon: self._whole(rows, horizon) for horizon, rows in self.rows.development.items()}
        rows = Rows.union([sample.rows for sample in samples.values()])
        return {
            key: HeldOut(samples[key.horizon], log_odds[samples[key.horizon].rows.places_in(rows)])
            for key, log_odds in fitted.log_odds(self.records, rows).items()
        }
