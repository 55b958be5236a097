"""Find psychosocial stressors and suicide mentions in clinical notes, offline.

Each name is imported on first use, so that starting up costs only what the job needs.
"""

import importlib
from typing import TYPE_CHECKING, Any

from stressorkit.version import __version__

if TYPE_CHECKING:
    from stressorkit.annotator import Annotator, load
    from stressorkit.engines.spark import annotate_spark
    from stressorkit.errors import InputError, JobError
    from stressorkit.mention import Mention, Screen
    from stressorkit.risk.study_file import study_text
    from stressorkit.settings import Settings
    from stressorkit.workflows.adjudicate import adjudicate
    from stressorkit.workflows.annotate import annotate
    from stressorkit.workflows.associate import associate
    from stressorkit.workflows.embed import embed
    from stressorkit.workflows.evaluate import ablate, evaluate
    from stressorkit.workflows.export import export
    from stressorkit.workflows.phenotype import phenotype
    from stressorkit.workflows.review import review
    from stressorkit.workflows.risk_evaluate import risk_evaluate
    from stressorkit.workflows.risk_fit import risk_fit
    from stressorkit.workflows.risk_score import risk_score
    from stressorkit.workflows.risk_simulate import risk_simulate
    from stressorkit.workflows.risk_validate import risk_validate
    from stressorkit.workflows.train import train

__all__ = [
    "Annotator",
    "InputError",
    "JobError",
    "Mention",
    "Screen",
    "Settings",
    "__version__",
    "ablate",
    "adjudicate",
    "annotate",
    "annotate_spark",
    "associate",
    "embed",
    "evaluate",
    "export",
    "load",
    "phenotype",
    "review",
    "risk_evaluate",
    "risk_fit",
    "risk_score",
    "risk_simulate",
    "risk_validate",
    "study_text",
    "train",
]

# Any other name is that of its own module in workflows/.
_MODULES = {
    "Annotator": "annotator",
    "load": "annotator",
    "annotate_spark": "engines.spark",
    "InputError": "errors",
    "JobError": "errors",
    "Mention": "mention",
    "Screen": "mention",
    "Settings": "settings",
    "ablate": "workflows.evaluate",
    "study_text": "risk.study_file",
}


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module 'stressorkit' has no attribute '{name}'")
    return getattr(importlib.import_module(f"stressorkit.{_MODULES.get(name, f'workflows.{name}')}"), name)


def __dir__() -> list[str]:
    return __all__
