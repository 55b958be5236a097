"""Parsing a study's TOML, and saying plainly what is wrong with it."""

import re
import tomllib
from typing import Any, get_args

from pydantic import ValidationError

from stressorkit.errors import InputError, at_place, choices
from stressorkit.formats.codes import code_list
from stressorkit.risk.features.catalogue import ANSWERS, BLOCKS
from stressorkit.risk.models.registry import LEARNERS
from stressorkit.risk.study import Study

# By pydantic's name for each kind of error.
_PROBLEMS = {
    "missing": "is missing",
    "model_type": "must be a table",
    "dict_type": "must be a table",
    "list_type": "must be a list",
    "string_type": "must be text",
    "int_type": "must be a whole number",
    "float_type": "must be a number",
    "bool_type": "must be true or false",
    "date_type": "must be a date, written without quotes",
    "greater_than_equal": "must be at least {ge:,}",
    "less_than_equal": "must be at most {le:,}",
}


def parse_study(text: str, source: str) -> Study:
    """A checked study from its TOML; an error names ``source`` and the setting at fault."""
    with at_place(source):
        try:
            study = Study.model_validate(tomllib.loads(text))
        except tomllib.TOMLDecodeError as error:
            raise InputError(str(error)) from None
        except ValidationError as error:
            # A misspelt setting is also a missing one, and the first tells more.
            raise InputError(_explained(min(error.errors(), key=lambda one: one["type"] == "missing"))) from None
        _check_design(study)
        for name in study.models:
            with at_place(f"'models.{name}'"):
                _check_model(study, name)
    return study


def _explained(error: Any) -> str:
    place = [part for part in error["loc"] if isinstance(part, str)]
    key = ".".join(place)
    if error["type"] == "extra_forbidden":
        return f"'{key}' is not a setting. {choices(place[-1], _settings_beside(place))}"
    if error["type"] == "literal_error":
        allowed = re.findall(r"'(\w+)'", error["ctx"]["expected"])
        return f"'{key}' cannot be '{error['input']}'. {choices(str(error['input']), allowed)}"
    return f"'{key}' {_PROBLEMS.get(error['type'], 'is not valid').format_map(error.get('ctx', {}))}."


def _settings_beside(place: list[str]) -> list[str]:
    table: Any = Study.model_fields[place[0]].annotation if len(place) > 1 else Study
    if len(place) > 2:  # one of several named tables, such as [models.control]
        table = get_args(table)[1]
    return list(table.model_fields)


def _check_design(study: Study) -> None:
    for entries in (study.outcome.codes, study.cohort.stay_diagnoses, study.features.listed_drugs):
        code_list(entries)
    is_of_patients = study.cohort.unit == "patient"
    if is_of_patients == bool(study.outcome.horizons):
        raise InputError("'outcome.horizons' is needed for the units visit and stay, and has no meaning for patient.")
    if is_of_patients and study.split.method != "random":
        raise InputError("the unit patient has no one date, so 'split.method' must be 'random'.")
    if not study.models:
        raise InputError("a study needs a model.")
    # A stored study may have a table named "answers", from before that block existed.
    if clashing := set(study.tables) & set(BLOCKS) - {ANSWERS}:
        raise InputError(f"the table '{min(clashing)}' is named like a block of features. Rename it.")


def _check_model(study: Study, name: str) -> None:
    rules = study.models[name]
    if rules.learner not in LEARNERS:
        raise InputError(f"the learner cannot be '{rules.learner}'. {choices(rules.learner, LEARNERS)}")
    known = [*BLOCKS, *study.tables]
    if not rules.features:
        raise InputError(f"it needs features. {choices('', known)}")
    if unknown := [block for block in rules.features if block not in known]:
        raise InputError(f"there are no features '{unknown[0]}'. {choices(unknown[0], known)}")
    LEARNERS[rules.learner].check(rules, study)
    above = list(study.models)[: list(study.models).index(name)]
    with_predictors = [other for other in above if LEARNERS[study.models[other].learner].blocks(study.models[other])]
    if not set(rules.select_from) <= set(with_predictors):
        raise InputError("'select_from' must name models that stand above it, and that are not naive Bayes.")
