"""A study: the settings of each step of the pipeline. docs/risk-settings.md describes every one."""

from datetime import date
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field

from stressorkit.errors import InputError, choices
from stressorkit.formats.codes import SELF_HARM

Horizon = int | None  # in days; None stands for the rest of the record

_Count = Annotated[int, Field(ge=1, le=10**8)]
_Days = Annotated[int, Field(ge=0, le=50_000)]
_Share = Annotated[float, Field(ge=0, le=0.99)]


class Rules(BaseModel):
    """A table of the study file."""

    model_config = ConfigDict(frozen=True, strict=True, extra="forbid")


class CohortRules(Rules):
    """What a row is, and who is eligible."""

    unit: Literal["visit", "stay", "patient"]
    min_age: _Days = 18
    max_age: _Days = 120
    gap_days: _Days = 3
    longest_stay_days: _Days = 365
    stay_diagnoses: list[str] = []
    min_visits: _Days = 3
    min_span_days: _Days = 30
    match_controls: bool = True


class OutcomeRules(Rules):
    """What counts as an outcome, within how many days, and when outcomes were recorded."""

    event: Literal["attempt", "death", "either"] = "attempt"
    codes: list[str] = [SELF_HARM]
    table: str | None = None
    horizons: list[Annotated[int, Field(ge=1, le=50_000)]] = []
    train_once: bool = False
    is_self_harm: bool | None = None
    new_event_gap_days: _Days | None = None
    outcomes_complete_from: date | None = None
    outcomes_complete_through: date | None = None
    use_observation_periods: bool | None = None


class SplitRules(Rules):
    """How rows are held out for calibration and testing."""

    method: Literal["time", "random"] = "time"
    held_out: Annotated[float, Field(ge=0.01, le=0.99)] = 0.2
    development: _Share = 0.0


class FeatureRules(Rules):
    """How far back the features look, and how many of them are kept."""

    lookback_days: _Days = 1826
    most_codes: _Count = 2000
    group_diagnoses: bool = True
    race: bool = False
    listed_drugs: list[str] = []
    scaling: Literal["largest", "standard"] = "largest"
    components: _Count = 100
    periods: Annotated[int, Field(ge=1, le=200)] = 21
    window_days: _Count = 90
    epoch_gap_days: _Days = 30
    text_lookback_days: _Days = 365
    most_terms: _Count = 2000
    topics: Annotated[int, Field(ge=2, le=1000)] = 150


class TableRules(Rules):
    """How an extra table joins the patients, and how long its values take to be known."""

    key: str
    lag_days: _Days = 30


class ModelRules(Rules):
    """One model's learner, and the features that it reads."""

    learner: str
    features: list[str]
    size: _Count | None = None
    screen: bool = False
    select_from: list[str] = []
    explain: bool = False
    by_age_band: bool = False
    groups: list[Literal["mood", "substance", "mental"]] = []


class TrainingRules(Rules):
    """How all models are sampled, cross-validated and calibrated."""

    rows: _Count | None = None
    folds: Annotated[int, Field(ge=3, le=20)] = 10
    calibration: Literal["logistic", "isotonic"] = "logistic"
    shrink_scores: bool = True
    least_outcomes: _Count = 10
    seed: Annotated[int, Field(ge=0, le=2**31 - 1)] = 0


class ReportRules(Rules):
    """The bootstraps, specificities and thresholds by which models are judged."""

    bootstraps: Annotated[int, Field(ge=10, le=100_000)] = 1000
    specificities: list[_Share] = [0.95]
    thresholds: list[Annotated[float, Field(ge=1e-9, le=0.99)]] = []
    cui_importance: bool = False


class Study(Rules):
    """Every setting of a study file, with the defaults filled in."""

    name: str
    cohort: CohortRules
    models: dict[str, ModelRules]
    outcome: OutcomeRules = OutcomeRules()
    split: SplitRules = SplitRules()
    features: FeatureRules = FeatureRules()
    tables: dict[str, TableRules] = {}
    training: TrainingRules = TrainingRules()
    report: ReportRules = ReportRules()

    @property
    def horizons(self) -> list[Horizon]:
        """In rising order."""
        return [*sorted(set(self.outcome.horizons))] or [None]

    @property
    def trained_horizons(self) -> list[Horizon]:
        """Those that get models of their own: all, or with ``train_once`` only the longest."""
        return list(dict.fromkeys(map(self.trained_at, self.horizons)))

    @property
    def is_matched(self) -> bool:
        """Whether controls are cut at index dates like the cases'."""
        return self.cohort.unit == "patient" and self.cohort.match_controls

    def trained_at(self, horizon: Horizon) -> Horizon:
        """The horizon whose models serve this one."""
        return self.horizons[-1] if self.outcome.train_once else horizon

    def with_dependencies(self, names: list[str]) -> list[str]:
        """The named models and those that they select their predictors from, in the study's order."""
        if unknown := [name for name in names if name not in self.models]:
            raise InputError(f"The study has no model '{unknown[0]}'. {choices(unknown[0], self.models)}")
        wanted = set(names)
        for name in reversed(self.models):
            if name in wanted:
                wanted.update(self.models[name].select_from)
        return [name for name in self.models if name in wanted]

    def changed(self, **tables: dict[str, object]) -> "Study":
        """With other settings, as in ``study.changed(split={"method": "random"})``."""
        return self.model_copy(
            update={name: getattr(self, name).model_copy(update=settings) for name, settings in tables.items()}
        )
