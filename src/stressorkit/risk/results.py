"""Everything that a report is made from."""

from dataclasses import dataclass, field

import polars as pl

from stressorkit.compiled import Array
from stressorkit.progress import Progress
from stressorkit.risk.assessment import BaselineEvaluation, Evaluation, assess, assess_baselines
from stressorkit.risk.design import Design
from stressorkit.risk.fitted import FittedStudy
from stressorkit.risk.records import Records
from stressorkit.risk.study import Horizon, Study
from stressorkit.risk.training import Training
from stressorkit.stats.risk_metrics import metric_table


@dataclass(frozen=True)
class Results:
    """Of fitting a study, or of validating its models on other data."""

    study: Study
    records: Records
    design: Design
    fitted: FittedStudy
    evaluations: list[Evaluation]
    baselines: list[BaselineEvaluation]
    training: Training | None = None  # a validation has none
    recalibrated: list[Evaluation] = field(default_factory=list)  # cross-validated
    remarks: list[str] = field(default_factory=list)
    true_risks: dict[Horizon, Array] = field(default_factory=dict)  # of the judged rows, if the patients are simulated

    @classmethod
    def judged(
        cls, fitted: FittedStudy, records: Records, design: Design, study: Study, progress: Progress
    ) -> "Results":
        """The models and the baselines, judged on the design's rows."""
        evaluations = assess(fitted, records, design.cohort, design.splits, study, progress)
        return cls(
            study, records, design, fitted, evaluations, assess_baselines(records, design.cohort, design.splits, study)
        )

    def metrics(self) -> pl.DataFrame:
        """The table that ``metrics.csv`` holds, of every model at every horizon."""
        return metric_table(
            {(evaluation.model.name, evaluation.horizon): evaluation.metrics for evaluation in self.evaluations}
        )

    def all_remarks(self) -> list[str]:
        """The remarks, the doubts about follow-up, and the horizons with too few cases to judge."""
        unjudged = dict.fromkeys(
            evaluation.horizon for evaluation in self.evaluations if not evaluation.has_enough_cases
        )
        too_few = [f"Too few patients have the outcome within {horizon} days to judge a model." for horizon in unjudged]
        return [*self.remarks, *self.design.cohort.follow_up.doubts, *too_few]

    def by_horizon(self, *, own_only: bool = False) -> dict[Horizon, list[Evaluation]]:
        """With ``own_only``, without the horizons at which the scores only rank."""
        groups: dict[Horizon, list[Evaluation]] = {}
        for evaluation in self.evaluations:
            if evaluation.is_own_horizon or not own_only:
                groups.setdefault(evaluation.horizon, []).append(evaluation)
        return groups

    def baselines_at(self, horizon: Horizon) -> list[BaselineEvaluation]:
        return [baseline for baseline in self.baselines if baseline.horizon == horizon]

    def is_main(self, evaluation: Evaluation) -> bool:
        """Whether it judges the model that a report leads with."""
        return evaluation.model.name == self.fitted.main_model

    def of_main_model(self) -> list[Evaluation]:
        """At each horizon that it was trained for."""
        return [evaluation for evaluation in self.evaluations if evaluation.is_own_horizon and self.is_main(evaluation)]
