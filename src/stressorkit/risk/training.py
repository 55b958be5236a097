"""Fitting a study's models. Nothing here is given the test rows."""

import importlib.util
from dataclasses import dataclass, field, replace

import numpy as np
from scipy.special import logit

from stressorkit.compiled import Array
from stressorkit.errors import InputError
from stressorkit.progress import Progress
from stressorkit.risk.cohort import Cohort
from stressorkit.risk.features.block import Block, lookback
from stressorkit.risk.features.catalogue import fit_blocks, lack_of
from stressorkit.risk.features.concepts import ConceptPeriods, concepts_in
from stressorkit.risk.fitted import Fitted, FittedModel
from stressorkit.risk.models.calibration import Calibration, log_odds
from stressorkit.risk.models.explain import Explanation, explain, impurity_importances
from stressorkit.risk.models.fitting import Fitter, stacking_weights
from stressorkit.risk.models.lstm import Sequence
from stressorkit.risk.models.naive_bayes import Facts, NaiveBayes
from stressorkit.risk.records import Records, Rows
from stressorkit.risk.split import Sample, sample_of
from stressorkit.risk.study import ModelRules, Study

_SELECTED_SHARE = 0.8


@dataclass(frozen=True)
class HeldOut:
    """The scores that a model was calibrated on: the development set's, or else out-of-fold ones."""

    sample: Sample
    log_odds: Array
    per_learner: Array | None = None
    size: int | None = None


@dataclass
class Trainer:
    records: Records
    cohort: Cohort
    study: Study
    tune: bool
    progress: Progress
    blocks: dict[str, Block] = field(default_factory=dict)
    models: list[FittedModel] = field(default_factory=list)
    held_out: dict[tuple[str, int | None], HeldOut] = field(default_factory=dict)
    explanations: dict[tuple[str, int | None], Explanation] = field(default_factory=dict)
    cui_importances: dict[int | None, tuple[list[str], Array]] = field(default_factory=dict)
    remarks: list[str] = field(default_factory=list)

    def fit(self, names: list[str], parts: dict[int | None, tuple[Rows, Rows]]) -> Fitted:
        """``parts`` has the training and the development rows of each horizon."""
        study, shortest = self.study, next(iter(parts))
        wanted = dict.fromkeys(block for name in names for block in study.models[name].features if block != "history")
        lacking = {block: lack for block in wanted if (lack := lack_of(block, self.records, study))}
        self.progress("Fitting the features")
        rows = sample_of(self.cohort, parts[shortest][0], shortest, study).rows
        self.blocks = fit_blocks((block for block in wanted if block not in lacking), self.records, rows, study)
        lacking |= {
            block: "anything that 11 patients share" for block in wanted if block not in {*self.blocks, *lacking}
        }
        usable = self._usable(names, lacking)
        for horizon, (train, development) in parts.items():
            self._fit_horizon(usable, horizon, train, development)
        return Fitted(self.blocks, self.models)

    def _usable(self, names: list[str], lacking: dict[str, str]) -> dict[str, ModelRules]:
        """The models, less the blocks that the data lacks. One that thereby repeats another is left out."""
        self.remarks += [
            f"The features '{block}' were left out: the data lacks {lack}." for block, lack in lacking.items()
        ]
        usable: dict[str, ModelRules] = {}
        for name in names:
            rules = self.study.models[name]
            features = [block for block in rules.features if block not in lacking]
            reduced = replace(rules, features=features, select_from=[one for one in rules.select_from if one in usable])
            lacks_sequence = any(
                block in lacking for block in rules.features if block in ("totals", "windows", "epochs")
            )
            if rules.learner == "lstm" and not importlib.util.find_spec("torch"):
                self.remarks.append(f"The model '{name}' was left out: it needs the torch extra.")
            elif not features or lacks_sequence or (features != rules.features and reduced in usable.values()):
                self.remarks.append(f"The model '{name}' was left out for lack of its features.")
            else:
                usable[name] = reduced
        if not usable:
            raise InputError(f"No model can be fitted. {' '.join(self.remarks)}")
        return usable

    def _fit_horizon(self, usable: dict[str, ModelRules], horizon: int | None, train: Rows, development: Rows) -> None:
        sample = sample_of(self.cohort, train, horizon, self.study)
        matrices = {name: block.transform(self.records, sample.rows) for name, block in self.blocks.items()}
        models = []
        for done, (name, rules) in enumerate(usable.items()):
            self.progress(f"Fitting the models{f' for {horizon} days' if horizon else ''}", done, len(usable))
            if rules.learner == "naive_bayes":
                models.append(self._fit_bayes(name, rules, horizon, train, has_development=len(development) > 0))
            else:
                is_source = any(name in other.select_from for other in usable.values())
                rules = replace(rules, explain=rules.explain or is_source)
                models.append(self._fit_matrix(name, rules, horizon, sample, matrices, len(development) > 0))
        if len(development):
            whole = sample_of(self.cohort, development, horizon, self.study, whole=True)
            scores = Fitted(self.blocks, models).log_odds(self.records, whole.rows, models)
            for model, score in zip(models, scores, strict=True):
                earlier = self.held_out[model.name, horizon]
                self.held_out[model.name, horizon] = HeldOut(whole, score, size=earlier.size)
        for model in models:
            held = self.held_out[model.name, horizon]
            calibration = Calibration.fit(held.log_odds, held.sample.labels, held.sample.weights)
            self.models.append(replace(model, calibration=calibration))
        periods = next((block for block in self.blocks.values() if isinstance(block, ConceptPeriods)), None)
        if periods and self.study.report.cui_importance:
            events = concepts_in(self.records)
            weighted = periods.space.weighted(events, *lookback(events, sample.rows, periods.days))
            self.cui_importances[horizon] = (
                periods.space.cuis,
                impurity_importances(weighted, sample, self.study.training.seed),
            )

    def _fit_matrix(
        self,
        name: str,
        rules: ModelRules,
        horizon: int | None,
        sample: Sample,
        matrices: dict[str, Array],
        has_development: bool,
    ) -> FittedModel:
        seed, features = self.study.training.seed, np.hstack([matrices[block] for block in rules.features])
        names = [column for block in rules.features for column in self.blocks[block].names]
        classes = [block for block in rules.features for _ in self.blocks[block].names]
        fitter = Fitter(features, sample, rules.learner, seed, rules.size, rules.screen, self._sequence(rules, classes))
        if rules.select_from:
            sources = [self.explanations[source, horizon] for source in rules.select_from]
            selected = np.flatnonzero(
                np.isin(names, [n for one in sources for n in one.main_predictors(_SELECTED_SHARE)])
            )
            is_new = ~np.isin(
                classes, [block for source in rules.select_from for block in self.study.models[source].features]
            )
            fitter = replace(fitter, candidates=np.flatnonzero(is_new), selected=selected)
        fitter = fitter.tuned() if self.tune else fitter

        weights, per_learner, scores = None, None, np.empty(0)
        offset = float(np.log(sample.weights[sample.labels][0] / sample.weights[~sample.labels][0]))
        if rules.learner == "super_learner" or not has_development:
            per_learner = fitter.out_of_fold()
            weights = stacking_weights(per_learner, sample.labels)
            scores = log_odds(per_learner @ weights) + offset
        self.held_out[name, horizon] = HeldOut(sample, scores, per_learner, fitter.size)
        stack = fitter.fit(weights)
        if rules.explain:
            self.explanations[name, horizon] = explain(stack, features, names, classes, seed)
        return FittedModel(name, horizon, rules.features, stack, offset)

    def _sequence(self, rules: ModelRules, classes: list[str]) -> Sequence | None:
        if rules.learner != "lstm":
            return None
        columns = np.flatnonzero(np.isin(classes, ["windows", "epochs"]))
        return Sequence(int(columns[0]), int(columns[-1]) + 1, self.study.features.periods)

    def _fit_bayes(
        self, name: str, rules: ModelRules, horizon: int | None, train: Rows, *, has_development: bool
    ) -> FittedModel:
        sample = sample_of(self.cohort, train, horizon, self.study, whole=True)
        facts = Facts.of(self.records, sample.rows, list(rules.groups), rules.by_age_band)
        flags, strata = facts.flags(self.records, sample.rows), facts.strata(self.records, sample.rows)
        offset, scores = float(logit(sample.labels.mean())), np.zeros(len(sample.rows))

        def fit(chosen: Array) -> NaiveBayes:
            return NaiveBayes.fit(facts, flags[chosen], strata.filter(chosen), sample.labels[chosen], horizon is None)

        # A rare code's partial score remembers its patients, so thresholds and calibration need out-of-fold scores.
        for fold in () if has_development else np.unique(sample.folds):
            is_in = sample.folds == fold
            scores[is_in] = fit(~is_in).score(self.records, sample.rows[is_in])
        self.held_out[name, horizon] = HeldOut(sample, scores + offset)
        return FittedModel(name, horizon, [], fit(np.ones(len(scores), np.bool_)), offset)
