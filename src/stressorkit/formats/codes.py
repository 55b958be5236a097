"""Event codes, such as ``dx/ICD10/F329`` or ``visit/emergency``, and the lists that pick among them."""

import difflib
import re
from collections.abc import Callable, Sequence

from stressorkit.errors import InputError, choices

VISIT, DIAGNOSIS, DRUG, PROCEDURE, LAB, OTHER, CUI, STRESSOR = (
    "visit", "dx", "drug", "procedure", "lab", "other", "cui", "stressor",
)  # fmt: skip
OUTPATIENT, EMERGENCY, INPATIENT, PSYCHIATRIC = VISITS = tuple(
    f"{VISIT}/{setting}" for setting in ("outpatient", "emergency", "inpatient", "psychiatric")
)
BIRTH, DEATH, SEX, RACE, ETHNICITY, NOTE = "birth", "death", "sex", "race", "ethnicity", "note"

# The words with which a code's first part names its kind.
_KINDS = {
    VISIT: "visit|encounter|(hospital_)?admission|ed_registration|outpatient|emergency|inpatient",
    DIAGNOSIS: "dx|diagnosis|condition|icd_?-?(9|10)?(_?-?cm)?|snomed(ct)?",
    DRUG: "drug|medication|rx|rxnorm.*|ndc",
    PROCEDURE: "procedure|px|cpt4?|hcpcs|icd9proc|icd10pcs",
    LAB: "lab|loinc|measurement",
    CUI: "cui",
    BIRTH: "meds_birth",
    DEATH: "meds_death",
    SEX: "gender|sex",
    RACE: "race",
    ETHNICITY: "ethnicity",
    NOTE: ".*notes?",
}
_ICD9, _ICD10 = re.compile(r"\d{3,5}|V\d{2,4}|E\d{3,4}"), re.compile(r"[A-Z]\d[0-9A-Z]{1,5}")
# "B12 deficiency" is no code with its title, so one of three characters needs the name of its system.
_WITH_TITLE = re.compile(
    r"(?i)((?:(?:dx|diagnosis)/+)?(?:[A-Z]\d\w\.\w{1,4}|[A-Z]\d{3}\w{1,3}|E?\d{3}\.\d\d?)"
    r"|(?:[^ ]*/)?icd[^ ]*/[\w.]+)[ :,]\W*[A-Z]"
)
_CONCEPT_ID = "concept "  # before an OMOP concept's id

SELF_HARM = "self-harm"
_SELF_HARM = re.compile(r"ICD10/(?:X7[1-9]|X8[0-3]|T1491|T(?:3[6-9]|[45]\d|6[0-5]|71)(?:\w\w2|\w2X))|ICD9/E95")
# In SNOMED CT and as OMOP concepts: attempted suicide by cutting or stabbing, and by firearm.
_OTHER_SELF_HARM = rf"(?:{DIAGNOSIS}|{OTHER})/(?:287185009|287193009|{_CONCEPT_ID}(?:443279|435148))$"
_NAMED_LISTS = {
    SELF_HARM: _SELF_HARM,
    # WHO's ICD-10, in which causes of death and some hospitals are coded, has X60 to X84.
    "self-harm-who": re.compile(r"ICD10/(?:X[67]\d|X8[0-4])"),
    "undetermined-intent": re.compile(r"ICD10/(?:Y2[1-9]|Y3[0-3]|T(?:3[6-9]|[45]\d|6[0-5]|71)(?:\w\w4|\w4X))|ICD9/E98"),
}
_SUICIDE_DEATH = re.compile(r"ICD10/(?:X[67]\d|X8[0-4]|Y870|U03)|ICD9/E95|/(?:44301001|(?:concept )?440925)$")
_NEVER_AN_EVENT = re.compile(r"ICD10/(?:[S-Y]\w{5}[DS]$|Z915|Y87)|ICD9/(?:E959|E989|V1559)")
# ICD-9 codes an injury or poisoning, and apart from it, with an E, its cause. E849 is only the place where it happened.
_INJURY_WITHOUT_INTENT = re.compile(rf"{DIAGNOSIS}/ICD9/[89]\d\d")
_OTHER_CAUSE_OF_INJURY = re.compile(rf"{DIAGNOSIS}/ICD9/E(?!849|87)(?:8\d|9[0-467])")
_ACCIDENTAL_POISONING = re.compile(rf"{DIAGNOSIS}/(?:ICD9/E8[56]|ICD10/T(?:3[6-9]|[45]\d|6[0-5])(?:\w\w1|\w1X))")
_OMOP_SELF_HARM = rf".*/{_CONCEPT_ID}(?:4219484|4092411)$"  # a suicide attempt, and self-injurious behaviour
_ANY_NAMED_LIST = "|".join(named.pattern for named in _NAMED_LISTS.values())
_ANY_SELF_HARM = re.compile(f"{DIAGNOSIS}/(?:{_ANY_NAMED_LIST})|{_OTHER_SELF_HARM}|{_OMOP_SELF_HARM}")


def canonical(raw: str, *, before_icd10: bool = False) -> str:
    """A source's code, such as ``DIAGNOSIS//ICD//10//F32.9`` or a bare ``F32.9``, in our form."""
    raw = re.sub(r"(?i)^(icd[\w-]*?\d\w*)[: ]+", r"\1/", raw)
    raw = titled[1] if (titled := _WITH_TITLE.match(raw)) else raw
    first, *rest = [part.strip() for part in raw.split("/") if part.strip()] or [""]
    kind = next((kind for kind, words in _KINDS.items() if re.fullmatch(words, first, re.IGNORECASE)), None)
    if kind == VISIT:
        return _visit(raw.lower())
    if (kind == DIAGNOSIS and rest) or (kind is None and not rest and _version(first, "", before_icd10)):
        *system, code = first, *rest
        version = _version(code, "/".join(system), before_icd10)
        return f"{DIAGNOSIS}/{version}/{code.upper().replace('.', '')}" if version else f"{DIAGNOSIS}/{code}"
    if kind is None:
        return "/".join([OTHER, *([] if first.lower() == OTHER else [first]), *rest])
    return "/".join([kind, *rest])


def _visit(words: str) -> str:
    if re.search(r"inpatient|admission|/(ip|erip|icu|9201|262)\b|/psychiatric$", words):
        return PSYCHIATRIC if "psych" in words else INPATIENT
    return EMERGENCY if re.search(r"emergency|ed_registration|/(er|ed|9203)\b", words) else OUTPATIENT


def _version(code: str, system: str, before_icd10: bool) -> str | None:
    """E and V codes are in both versions, so where the source names none, the date decides."""
    code = code.upper().replace(".", "")
    if "snomed" in system.lower():
        return None
    if named := re.search(r"icd\W*_?(9|10)", system, re.IGNORECASE):
        return f"ICD{named[1]}"
    if _ICD9.fullmatch(code) and (before_icd10 or code.startswith("E9") or not _ICD10.fullmatch(code)):
        return "ICD9"
    return "ICD10" if _ICD10.fullmatch(code) else None


def code_list(entries: Sequence[str], kinds: Sequence[str] = (DIAGNOSIS, OTHER)) -> Callable[[str], bool]:
    """Whether a code is in a list of named lists and codes. Case and dots are ignored, and ``*`` ends a prefix.

    An entry is a code of the given kinds, unless it names its own, as in ``procedure/123``.
    """
    patterns = []
    for entry in entries:
        if entry in _NAMED_LISTS:
            patterns.append(f"{DIAGNOSIS}/(?:{_NAMED_LISTS[entry].pattern})")
            patterns += [_OTHER_SELF_HARM] * (entry == SELF_HARM)
        elif difflib.get_close_matches(entry.lower(), _NAMED_LISTS, cutoff=0.75):
            raise InputError(f"'{entry}' is not a named list of codes. {choices(entry, _NAMED_LISTS)}")
        elif (stem := entry.strip().removesuffix("*").replace(".", "")) and "*" not in stem:
            # 965* means ICD-9's poisonings, not every longer SNOMED code that starts so.
            place = (
                f"{DIAGNOSIS}/ICD9/" if stem.isdigit() and entry.endswith("*") else f"(?:{'|'.join(kinds)})/(?:.*/)?"
            )
            place = f"(?:{place})?" if "/" in stem else place
            place += f"(?:{_CONCEPT_ID})?" * stem.isdigit()
            patterns.append(place + re.escape(stem) + ("" if entry.endswith("*") else "$"))
        else:
            raise InputError(f"'{entry}' is not a code, a prefix that ends in *, or one of: {', '.join(_NAMED_LISTS)}.")
    compiled = re.compile("|".join(patterns) or "(?!)", re.IGNORECASE)
    return lambda code: bool(compiled.match(code.replace(".", "")))


def event_rule(entries: Sequence[str]) -> Callable[[str], bool]:
    """Follow-up, late-effect and history codes are never events, whatever the list says."""
    is_listed = code_list(entries)
    return lambda code: is_listed(code) and not _NEVER_AN_EVENT.search(code)


def is_self_harm(code: str) -> bool:
    """Or harm of undetermined intent, which studies add to it."""
    return bool(_ANY_SELF_HARM.match(code))


def is_accidental_poisoning(code: str) -> bool:
    return bool(_ACCIDENTAL_POISONING.match(code))


def is_injury_without_intent(code: str) -> bool:
    return bool(_INJURY_WITHOUT_INTENT.match(code))


def is_other_cause_of_injury(code: str) -> bool:
    """An accident, an adverse effect or an assault."""
    return bool(_OTHER_CAUSE_OF_INJURY.match(code))


def cause_rule(entries: Sequence[str]) -> Callable[[str], bool]:
    """Whether a cause of death is suicide, by its code or its words, or is in the list."""
    is_listed = code_list(entries)

    def is_outcome(cause: str) -> bool:
        code = canonical(cause)
        return bool(re.match("(?i)suicide|intentional self.harm", cause) or _SUICIDE_DEATH.search(code)) or is_listed(
            code
        )

    return is_outcome
