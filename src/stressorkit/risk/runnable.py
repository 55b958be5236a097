"""Which of a study's models can run on this machine and this data."""

import importlib.util
from collections.abc import Collection
from dataclasses import dataclass

from stressorkit.errors import InputError
from stressorkit.risk.features.catalogue import FROM_CUIS
from stressorkit.risk.models.registry import LEARNERS
from stressorkit.risk.study import ModelRules, Study


@dataclass(frozen=True)
class Runnable:
    """The models that can be fitted, and remarks on what was left out."""

    models: dict[str, ModelRules]  # less the blocks that the data lacks
    remarks: list[str]


def blocks_of(study: Study, names: Collection[str]) -> list[str]:
    """Those that the named models want as a matrix."""
    models = [study.models[name] for name in names]
    return list(dict.fromkeys(block for rules in models for block in LEARNERS[rules.learner].blocks(rules)))


def runnable_models(study: Study, named: list[str], lacking: dict[str, str]) -> Runnable:
    """``lacking`` says what the data lacks for each block that cannot be had.

    Of a whole study, a model that cannot run is left out with a remark. One that was asked for by name is an error.
    """
    wanted = study.with_dependencies(named or list(study.models))
    remarks = [f"The features '{block}' were left out: the data lacks {lack}." for block, lack in lacking.items()]
    reduced: dict[str, ModelRules] = {}
    for name, rules in study.models.items():
        features = [block for block in rules.features if block not in lacking]
        sources = [source for source in rules.select_from if source in reduced]
        smaller = rules.model_copy(update={"features": features, "select_from": sources})
        obstacle = _obstacle(rules, smaller, lacking, reduced.values())
        if name in named and not obstacle:
            # The study's extra tables are optional, but a model that is named for its notes is not that model without.
            needed = [block for block in rules.features if block in lacking and block not in study.tables]
            obstacle = f"the data lacks {lacking[needed[0]]}" if needed else None
        if obstacle and name in named:
            raise InputError(f"The model '{name}' cannot run: {obstacle}. Provide that, or name other models.")
        if not obstacle:
            reduced[name] = smaller
        elif name in wanted:
            remarks.append(f"The model '{name}' was left out: {obstacle}.")
    models = {name: rules for name, rules in reduced.items() if name in wanted}
    if not models:
        raise InputError(f"No model can be fitted. {' '.join(remarks)}")
    return Runnable(models, remarks)


def _obstacle(
    rules: ModelRules, smaller: ModelRules, lacking: dict[str, str], earlier: Collection[ModelRules]
) -> str | None:
    lacks = [block for block in rules.features if block in lacking]
    is_pointless = not smaller.features or not set(lacks).isdisjoint(FROM_CUIS) or smaller in earlier
    if lacks and is_pointless:
        return f"the data lacks {lacking[lacks[-1]]}"
    extra = LEARNERS[rules.learner].extra
    return f"it needs the {extra} extra" if extra and not importlib.util.find_spec(extra) else None
