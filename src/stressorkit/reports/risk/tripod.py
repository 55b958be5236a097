"""Where a report answers each item of TRIPOD+AI (Collins and colleagues, BMJ 2024, doi:10.1136/bmj-2023-078378)."""

from typing import NamedTuple

from stressorkit.reports.risk import calibration, flow, held_out, methods, participants, performance, subgroups, summary
from stressorkit.reports.risk.content import Report, Section, Table

_DEVELOPMENT = "development"
_EVALUATION = "evaluation"


class _Item(NamedTuple):
    number: str
    topic: str
    where: str = ""  # in the report
    to_add: str = ""  # by the authors
    only_for: str = ""


def _methods(*headings: str) -> str:
    return f"{methods.TITLE}: {', '.join(headings)}"


_ITEMS = (
    _Item("1", "Title", summary.TITLE, "A title that names the population and the outcome"),
    _Item("2", "Abstract", summary.TITLE, "The context, and your conclusion"),
    _Item("3a to 3c", "Background", to_add="The need, the intended use, and known inequalities"),
    _Item("4", "Objectives", summary.TITLE),
    _Item("5a", "Sources of data", "What was read", "Whose records they are, and whom they represent"),
    _Item("5b", "Dates", _methods("Participants", "Follow-up")),
    _Item("6a", "Setting", to_add="The kind, number and place of the centres"),
    _Item("6b", "Eligibility", _methods("Participants")),
    _Item("6c", "Treatments", _methods("Predictors"), "Any programme of prevention in that time"),
    _Item("7", "Preparation of the data", f"{flow.TITLE}; What was read"),
    _Item("8a", "Outcome", _methods("Outcome"), "Why this one, and how well your site codes it"),
    _Item("8b, 8c", "Assessors of the outcome, and blinding", _methods("Outcome")),
    _Item("9a", "Choice of predictors", _methods("Predictors", "Models"), only_for=_DEVELOPMENT),
    _Item(
        "9b, 9c",
        "Definition and assessment of predictors",
        _methods("Predictors"),
        "Any chart review of the notes' findings",
    ),
    _Item("10", "Sample size", flow.TITLE, "Why it is enough"),
    _Item("11", "Missing data", f"{_methods('Missing data')}; {flow.TITLE}"),
    _Item("12a", "Use of the data", _methods("Split"), only_for=_DEVELOPMENT),
    _Item("12b", "Handling of predictors", _methods("Predictors"), only_for=_DEVELOPMENT),
    _Item("12c", "Building the models", f"{_methods('Models', 'Sampling')}; {held_out.TITLE}", only_for=_DEVELOPMENT),
    _Item("12d, 23b", "Differences between centres", to_add="Not examined; validate at each centre to show them"),
    _Item("12e", "Measures of performance", _methods("Analysis")),
    _Item("12f, 24", "Updating the model", calibration.UPDATING, only_for=_EVALUATION),
    _Item("12g", "How the predictions were made", _methods("Split", "Models"), only_for=_EVALUATION),
    _Item("13", "Class imbalance", _methods("Sampling", "Calibration and thresholds")),
    _Item("14", "Fairness", _methods("Predictors", "Analysis")),
    _Item("15", "Output and thresholds", _methods("Calibration and thresholds"), only_for=_DEVELOPMENT),
    _Item("16, 20c", "Training against evaluation data", participants.TITLE, "Any difference in setting"),
    _Item("17", "Ethical approval", to_add="The committee, and consent or its waiver"),
    _Item(
        "18a to 18f", "Open science", to_add="Funding, interests, protocol, registration, data, and the study's file"
    ),
    _Item("19", "Involvement of patients and the public", to_add="How they took part, or that they did not"),
    _Item("20a", "Flow of participants", flow.TITLE),
    _Item("20b", "Characteristics", participants.TITLE),
    _Item("21", "Numbers in each analysis", flow.TITLE),
    _Item("22", "The full model", "The model's folder", "Who may have it", only_for=_DEVELOPMENT),
    _Item(
        "23a",
        "Performance, also by subgroup",
        f"{performance.PERFORMANCE}; {calibration.CALIBRATION}; {subgroups.TITLE}",
    ),
    _Item("25, 26", "Interpretation and limitations", performance.BASELINES, "Your discussion"),
    _Item("27a to 27c", "Use in care, and next steps", to_add="Your discussion"),
)


def tripod_section(report: Report) -> Section:
    """The checklist, with where the report answers each item and what the authors must add."""
    results = report.results
    kind = _DEVELOPMENT if results.training else _EVALUATION
    rows = []
    for item in _ITEMS:
        if item.only_for not in ("", kind):
            rows.append((item.number, item.topic, f"Only for a study of {item.only_for}", ""))
        elif item.where == calibration.UPDATING and not results.recalibrated:
            rows.append((item.number, item.topic, "The model was not updated", ""))
        else:
            where = item.where if results.training else item.where.replace("Sampling, ", "")
            rows.append((item.number, item.topic, where, item.to_add))
    text = (
        "Journals ask for this checklist (Collins and colleagues, BMJ 2024, doi:10.1136/bmj-2023-078378). The last "
        "column has what only the authors can say."
    )
    return Section("TRIPOD+AI", [text, Table("", ("Item", "Topic", "In this report", "To add"), rows, word_columns=4)])
