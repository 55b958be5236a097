"""A study: the TOML file that sets each step of the pipeline. docs/risk.md describes every setting."""

import tomllib
import types
import typing
from dataclasses import MISSING, dataclass, field, fields, is_dataclass
from datetime import date
from importlib.resources import files
from pathlib import Path
from typing import Annotated, Any, Literal

from stressorkit.errors import InputError, choices
from stressorkit.formats.codes import SELF_HARM, code_list
from stressorkit.formats.files import read_text

PRESETS = ("visit", "discharge", "lifetime")
BLOCKS = ("structured", "totals", "windows", "epochs", "terms", "topics", "stressors", "answers", "history")
Count = Annotated[int, 1, 10**8]
Days = Annotated[int, 0, 50_000]
Share = Annotated[float, 0, 0.99]


@dataclass(frozen=True, kw_only=True)
class CohortRules:
    unit: Literal["visit", "stay", "patient"]
    min_age: Days = 18
    max_age: Days = 120
    gap_days: Days = 3
    longest_stay_days: Days = 365
    stay_diagnoses: list[str] = field(default_factory=list)
    min_visits: Days = 3
    min_span_days: Days = 30


@dataclass(frozen=True, kw_only=True)
class OutcomeRules:
    event: Literal["attempt", "death", "either"] = "attempt"
    codes: list[str] = field(default_factory=lambda: [SELF_HARM])
    table: str | None = None
    horizons: list[Annotated[int, 1, 50_000]] = field(default_factory=list)
    train_once: bool = False
    new_event_gap_days: Days = 30
    outcomes_complete_through: date | None = None


@dataclass(frozen=True, kw_only=True)
class SplitRules:
    method: Literal["time", "random"] = "time"
    held_out: Annotated[float, 0.01, 0.99] = 0.2
    development: Share = 0.0


@dataclass(frozen=True, kw_only=True)
class FeatureRules:
    lookback_days: Days = 1826
    most_codes: Count = 2000
    listed_drugs: list[str] = field(default_factory=list)
    scaling: Literal["largest", "standard"] = "largest"
    components: Count = 100
    periods: Annotated[int, 1, 200] = 21
    window_days: Count = 90
    epoch_gap_days: Days = 30
    text_lookback_days: Days = 365
    most_terms: Count = 2000
    topics: Annotated[int, 2, 1000] = 150


@dataclass(frozen=True, kw_only=True)
class TableRules:
    key: str
    lag_days: Days = 30


@dataclass(frozen=True, kw_only=True)
class ModelRules:
    learner: Literal["forest", "lightgbm", "lasso", "elastic_net", "super_learner", "lstm", "naive_bayes"]
    features: list[str]
    size: Count | None = None
    screen: bool = False
    select_from: list[str] = field(default_factory=list)
    explain: bool = False
    by_age_band: bool = False
    groups: list[Literal["mood", "substance", "mental"]] = field(default_factory=list)


@dataclass(frozen=True, kw_only=True)
class TrainingRules:
    rows: Count | None = None
    folds: Annotated[int, 3, 20] = 10
    calibration: Literal["logistic", "isotonic"] = "logistic"
    least_outcomes: Count = 10
    seed: Annotated[int, 0, 2**31 - 1] = 0


@dataclass(frozen=True, kw_only=True)
class ReportRules:
    bootstraps: Annotated[int, 10, 100_000] = 1000
    specificities: list[Share] = field(default_factory=lambda: [0.95])
    thresholds: list[Annotated[float, 1e-9, 0.99]] = field(default_factory=list)
    cui_importance: bool = False


@dataclass(frozen=True, kw_only=True)
class Study:
    name: str
    cohort: CohortRules
    models: dict[str, ModelRules]
    outcome: OutcomeRules = OutcomeRules()
    split: SplitRules = SplitRules()
    features: FeatureRules = FeatureRules()
    tables: dict[str, TableRules] = field(default_factory=dict)
    training: TrainingRules = TrainingRules()
    report: ReportRules = ReportRules()

    @property
    def horizons(self) -> list[int | None]:
        """In rising order; None stands for the rest of the record."""
        return [*sorted(set(self.outcome.horizons))] or [None]

    def trained_at(self, horizon: int | None) -> int | None:
        return self.horizons[-1] if self.outcome.train_once else horizon

    def with_dependencies(self, names: list[str]) -> list[str]:
        """The named models and those that they select their predictors from, in the study's order."""
        if unknown := [name for name in names if name not in self.models]:
            raise InputError(f"The study has no model '{unknown[0]}'. {choices(unknown[0], self.models)}")
        wanted = set(names)
        for name in reversed(self.models):
            wanted.update(self.models[name].select_from if name in wanted else ())
        return [name for name in self.models if name in wanted]


def study_text(name: str) -> str:
    """The TOML of a preset or of a file."""
    if name in PRESETS:
        return files("stressorkit.risk").joinpath(f"studies/{name}.toml").read_text("utf-8")
    if not name.lower().endswith(".toml"):
        raise InputError(f"'{name}' is neither a study nor a .toml file. {choices(name, PRESETS)}")
    return read_text(Path(name))


def parse_study(text: str, source: str) -> Study:
    try:
        study = _convert(tomllib.loads(text), Study, "")
        _check(study)
    except (tomllib.TOMLDecodeError, InputError) as error:
        raise InputError(f"{source}: {error}") from None
    return study


def _convert(value: Any, kind: Any, key: str) -> Any:
    origin, arguments = typing.get_origin(kind), typing.get_args(kind)
    if origin in (types.UnionType, typing.Union):  # TOML has no null, so it is the other type
        return _convert(value, arguments[0], key)
    if origin is Annotated:
        if not arguments[1] <= _convert(value, arguments[0], key) <= arguments[2]:
            raise InputError(f"'{key}' must be between {arguments[1]:,} and {arguments[2]:,}.")
        return value
    if origin is Literal:
        if value not in arguments:
            raise InputError(f"'{key}' cannot be '{value}'. {choices(str(value), arguments)}")
        return value
    expected = dict if is_dataclass(kind) else origin or kind
    found: Any = type(value)
    if found is not expected and (expected, found) != (float, int):
        words = {dict: "a table", list: "a list", str: "text", int: "a whole number", float: "a number"}
        raise InputError(f"'{key}' must be {words.get(expected, 'true or false' if expected is bool else 'a date')}.")
    if origin is list:
        return [_convert(item, arguments[0], key) for item in value]
    if origin is dict:
        return {name: _convert(item, arguments[1], f"{key}.{name}") for name, item in value.items()}
    return _convert_table(value, kind, f"{key}." if key else "") if is_dataclass(kind) else value


def _convert_table(table: dict[str, Any], kind: Any, prefix: str) -> Any:
    known = {one.name: one for one in fields(kind)}
    if unknown := [name for name in table if name not in known]:
        raise InputError(f"'{prefix}{unknown[0]}' is not a setting. {choices(unknown[0], known)}")
    for name, one in known.items():
        if name not in table and one.default is MISSING and one.default_factory is MISSING:
            raise InputError(f"'{prefix}{name}' is missing.")
    return kind(**{name: _convert(value, known[name].type, prefix + name) for name, value in table.items()})


def _check(study: Study) -> None:
    is_lifetime = study.cohort.unit == "patient"
    for entries in (study.outcome.codes, study.cohort.stay_diagnoses, study.features.listed_drugs):
        code_list(entries)
    if is_lifetime == bool(study.outcome.horizons):
        raise InputError("'outcome.horizons' is needed for the units visit and stay, and has no meaning for patient.")
    if is_lifetime and study.split.method != "random":
        raise InputError("the unit patient has no one date, so 'split.method' must be 'random'.")
    if not study.models or set(study.tables) & (set(BLOCKS) - {"answers"}):  # stored studies may have such a table
        raise InputError("a study needs a model, and its tables cannot be named like a block of features.")
    for index, (name, model) in enumerate(study.models.items()):
        known = [*BLOCKS, *study.tables]
        if unknown := [block for block in model.features or [""] if block not in known]:
            raise InputError(f"'models.{name}.features' has '{unknown[0]}'. {choices(unknown[0], known)}")
        is_bayes, sequences = model.learner == "naive_bayes", {"windows", "epochs"} & set(model.features)
        if is_bayes != ("history" in model.features) or (is_bayes and len(model.features) > 1):
            raise InputError(f"'models.{name}': naive_bayes takes the features ['history'], and no other learner does.")
        if is_lifetime and not is_bayes:
            raise InputError(f"'models.{name}': a case's record ends at its event, which only naive_bayes allows for.")
        if model.learner == "lstm" and (len(sequences) != 1 or model.screen or model.select_from):
            raise InputError(f"'models.{name}': an lstm needs either windows or epochs, unscreened.")
        earlier = [other for other, rules in list(study.models.items())[:index] if rules.learner != "naive_bayes"]
        if not set(model.select_from) <= set(earlier):
            raise InputError(f"'models.{name}.select_from' must name models that stand above it.")
