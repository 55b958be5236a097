import subprocess
import sys

import pytest

from stressorkit import InputError
from stressorkit.formats import codes
from stressorkit.risk.study_file import PRESETS, study_text
from stressorkit.risk.study_parser import parse_study

IS_EVENT = codes.event_rule(["self-harm"])


@pytest.mark.parametrize(
    "code",
    ["T14.91", "t1491xa", "X71.0XXA", "X82.0XXA", "T39.92XA", "T50.Z12A", "T71.162A", "T40.4X2A", "E950.0", "E9588"],
)
def test_events(code):
    assert IS_EVENT(codes.canonical(code))


@pytest.mark.parametrize(
    "code",
    "T40.2X4A T43.221A T39.91XA T63.021A T71.21XA T14.90XA Y38.811A R45.851 Z91.51 T14.91XD X78.1XXS E959".split(),
)
def test_not_events(code):
    assert not IS_EVENT(codes.canonical(code))


@pytest.mark.parametrize(
    ("raw", "is_early", "code"),
    [
        ("DIAGNOSIS//ICD//10//F329", False, "dx/ICD10/F329"),
        ("ICD9CM/V62.84", False, "dx/ICD9/V6284"),
        ("ICD10CM:T14.91XA", False, "dx/ICD10/T1491XA"),
        ("VISIT//PSYCHIATRIC", False, "visit/psychiatric"),
        ("V70.0", True, "dx/ICD9/V700"),
        ("V70.0", False, "dx/ICD10/V700"),
        ("SNOMED/96500", True, "dx/96500"),
        ("Visit/ER", False, "visit/emergency"),
        ("HOSPITAL_ADMISSION//URGENT//EMERGENCY ROOM", False, "visit/inpatient"),
        ("visit/psychiatric", False, "visit/psychiatric"),
        ("RxNorm/123", False, "drug/123"),
    ],
)
def test_sources_spellings(raw, is_early, code):
    assert codes.canonical(raw, before_icd10=is_early) == code


def test_a_list_of_diagnoses_holds_no_drug():
    assert [codes.code_list(["D5*"])(code) for code in ("dx/ICD10/D509", "drug/d5w")] == [True, False]


def test_a_numeric_prefix_does_not_reach_snomed():
    is_listed = codes.code_list(["965.*", "965003"])
    assert [is_listed(code) for code in ("dx/ICD9/96501", "dx/965003", "dx/9650031", "drug/965")] == [
        True,
        True,
        False,
        False,
    ]


def test_the_text_of_a_study_needs_no_learner():
    code = "import sys, stressorkit; stressorkit.study_text('visit'); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert {"stressorkit.risk.models", "sklearn", "scipy", "numba"} & set(loaded) == set()


@pytest.mark.parametrize("name", PRESETS)
def test_presets_are_valid(name):
    assert parse_study(study_text(name), name).name == name


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("gap_days = 3\n", "gap_day = 3\n", "'cohort.gap_day' is not a setting. Did you mean 'gap_days'?"),
        ('learner = "lstm"', 'learner = "ltsm"', "Did you mean 'lstm'?"),
        ('"totals"', '"total"', "Did you mean 'totals'?"),
        ('"self-harm"', '"self_harm"', "Did you mean 'self-harm'?"),
        ("held_out = 0.2", "held_out = 20", "'split.held_out' must be at most 0.99"),
        ("min_age = 18", 'min_age = "18"', "must be a whole number"),
        ("[split]", "[split", "line"),
        (
            'learner = "lstm"',
            'lerner = "lstm"',
            "'models.lstm_epochs.lerner' is not a setting. Did you mean 'learner'?",
        ),
        ('"time"', '"tme"', "Did you mean 'time'?"),
        ('unit = "visit"', "", "'cohort.unit' is missing"),
    ],
)
def test_a_bad_study_is_explained(old, new, message):
    with pytest.raises(InputError, match=r"^own\.toml: ") as error:
        parse_study(study_text("visit").replace(old, new), "own.toml")
    assert message in str(error.value)
