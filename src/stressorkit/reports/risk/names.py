"""Predictors and codes under names that a clinician can read."""

import functools
import re

from stressorkit.formats import codes
from stressorkit.formats.rules import parse_rules
from stressorkit.risk.diagnoses import title_of
from stressorkit.risk.records import Records
from stressorkit.training.sources import bundled_rules

_SYSTEMS = {"ICD9": "ICD-9", "ICD10": "ICD-10", "CCS": "CCS"}
_KINDS = {
    codes.DRUG: "Drug",
    codes.PROCEDURE: "Procedure",
    codes.LAB: "Test",
    codes.VISIT: "Visits",
    codes.STRESSOR: "Stressor",
}


def named(predictor: str, records: Records | None = None) -> str:
    """
    >>> named("dx/ICD10/F32A"), named("dx/CCS/657"), named("lab/ggt/high")
    ('Depression, unspecified (ICD-10 F32.A)', 'Mood disorders (CCS 657)', 'Test: ggt, high')
    """
    kind, _, rest = predictor.partition("/")
    if kind == codes.DIAGNOSIS:
        return _diagnosis(predictor)
    if kind == codes.CUI:
        return f"{_cui_names().get(rest, 'concept')} ({rest})"
    if kind in _KINDS:
        code, result = re.fullmatch(r"(.*?)(?:/(low|normal|high))?", rest, re.DOTALL).groups()  # type: ignore[union-attr]
        title = records.titles.get(f"{kind}/{code}") if records else None
        name = f"{title} ({code})" if title else code
        return f"{_KINDS[kind]}: {name}, {result}" if result else f"{_KINDS[kind]}: {name}"
    if period := re.match(r"(window|epoch|total)s (\d+)(.*)", predictor):
        when = "all notes" if period[1] == "total" else f"the notes of {period[1]} {period[2]}"
        return f"Concepts in {when}{period[3]}"
    return predictor[:1].upper() + predictor[1:]


def _diagnosis(predictor: str) -> str:
    *_, system, code = predictor.split("/")
    if system not in _SYSTEMS:
        return f"Diagnosis: {code}"
    dot = 4 if system == "ICD9" and code.startswith("E") else 3
    dotted = f"{code[:dot]}.{code[dot:]}" if system != "CCS" and len(code) > dot else code
    title = title_of(predictor)
    return f"{title} ({_SYSTEMS[system]} {dotted})" if title else f"{_SYSTEMS[system]} {dotted}"


@functools.cache
def _cui_names() -> dict[str, str]:
    rules = reversed(parse_rules(bundled_rules()).rules)
    return {rule.cui: rule.phrases[0] for rule in rules if rule.cui and rule.phrases[0].isascii()}
