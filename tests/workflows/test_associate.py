"""From text to result, on simulated cohorts."""

import numpy as np
import polars as pl
import pytest

import stressorkit
from stressorkit import InputError

STRESSORS = {
    "Homeless": "He is homeless.",
    "Financial": "He is unemployed.",
    "Emotional": "He is divorced.",
    "Abuse": "He was physically abused.",
    "Death": "He is widowed.",
}
OUTCOME, FILLER = "He reports suicidal ideation.", "Sleep is fair. "
CELLS = ["both", "stressor_only", "suicide_only", "neither"]


def cohort(outcome, flags, padding=1):
    return [
        {
            "patient_id": str(index),
            "text": " ".join([OUTCOME * int(case), *(STRESSORS[name] * int(has[index]) for name, has in flags.items())])
            + " "
            + FILLER * int(np.broadcast_to(padding, len(outcome))[index]),
        }
        for index, case in enumerate(outcome)
    ]


def homeless(path, **options):
    return stressorkit.associate(path, fast=True, **options).table.filter(type="Homeless").row(0, named=True)


def test_a_planted_odds_ratio_is_recovered_and_copies_change_no_count(write):
    rng = np.random.default_rng(1)
    exposed = rng.random(1500) < 0.3
    notes = cohort(rng.random(1500) < np.where(exposed, 0.75 / 1.75, 0.2), {"Homeless": exposed})
    once, tenfold = homeless(write("once.jsonl", notes)), homeless(write("ten.jsonl", notes * 10))
    assert 1 < once["ci_low"] < 3 < once["ci_high"]
    assert [once[cell] for cell in CELLS] == [tenfold[cell] for cell in CELLS]


def test_without_an_effect_about_one_test_in_twenty_rejects(write):
    rng = np.random.default_rng(0)
    notes = cohort(rng.random(8000) < 0.4, {name: rng.random(8000) < 0.4 for name in STRESSORS})
    path = write("a.jsonl", [note | {"trial": index % 40} for index, note in enumerate(notes)])
    p_values = stressorkit.associate(path, fast=True, by="trial").table["p"][14:].drop_nulls()
    assert len(p_values) == 200
    assert 0.02 <= (p_values < 0.05).mean() <= 0.09


def test_the_amount_of_text_is_controlled_for(write):
    rng = np.random.default_rng(0)
    size = rng.normal(0, 1, 1500).clip(-2, 2)
    chance = 1 / (1 + np.exp(-1.5 * size))
    notes = cohort(rng.random(1500) < chance, {"Homeless": rng.random(1500) < chance}, 60 * np.exp(size))
    row = homeless(write("a.jsonl", notes))
    assert row["ci_low"] > 1.5
    assert row["adjusted_ci_low"] < 1 < row["adjusted_ci_high"]


def test_only_positive_mentions_count_and_silent_notes_do(write):
    texts = [
        f"{STRESSORS['Homeless']} {OUTCOME}",
        "Denies being homeless. Denies suicidal ideation.",
        "His friend is homeless. His friend attempted suicide.",
        "Call us if he becomes homeless. Return if suicidal thoughts develop.",
        "Possibly homeless. Possible suicide attempt.",
        "",
    ]
    row = homeless(write("a.jsonl", [{"text": text} for text in texts]))
    assert [row[cell] for cell in CELLS] == [1, 0, 0, 5]


def test_a_window_asks_about_order(write):
    stressor = STRESSORS["Homeless"]
    records = {
        "both": [stressor, OUTCOME],
        "late stressor": [FILLER, f"{stressor} {OUTCOME}"],
        "neither": [FILLER, FILLER],
        "early outcome": [f"{stressor} {OUTCOME}", OUTCOME],
        "not followed": [stressor],
    }
    days = ["2020-01-01", "2020-01-31"]
    notes = [
        {"mrn": name, "date": days[at], "text": text}
        for name, texts in records.items()
        for at, text in enumerate(texts)
    ]
    result = stressorkit.associate(write("a.jsonl", notes), fast=True, window=30)
    assert result.table.filter(type="Homeless").select(CELLS).row(0) == (1, 0, 1, 1)
    assert list(result.left_out.values()) == [1, 1]


def test_a_table_of_patients_gives_strata_and_covariates(sample_run, write):
    rows = "".join(f"p{number:03};{'FM'[number % 2]};{20 + number % 50},5\n" for number in range(1, 224))
    result = stressorkit.associate(sample_run, patients=write("p.csv", f"MRN;Sex;Age\n{rows}"), by="sex", adjust="age")
    assert [name for name, _ in result.blocks()] == ["(all strata)", "F", "M"]
    assert result.numeric_covariates == ["age"]


@pytest.mark.parametrize(
    ("notes", "options", "message"),
    [
        ([{"text": "Well."}], {}, "None of the 1 notes"),
        ([{"mrn": "1", "text": OUTCOME}, {"mrn": None, "text": ""}], {}, "1 of 2 notes name no patient"),
        ([{"text": OUTCOME}], {"adjust": ["age"]}, "no 'age' column"),
        ([{"mrn": "1", "text": OUTCOME}], {"window": 30}, "needs dates"),
        ([{"text": OUTCOME * n, "age": age} for n, age in enumerate(["1", "2", "90+"])], {"adjust": "age"}, "1 of its"),
        ([{"text": OUTCOME}], {"outcome": ["atempt"]}, "Did you mean 'attempt'"),
    ],
)
def test_what_cannot_be_analysed_gets_a_message(write, notes, options, message):
    with pytest.raises(InputError, match=message):
        homeless(write("a.jsonl", notes), **options)


@pytest.mark.parametrize(
    ("suffix", "sign"),
    [("png", b"PNG"), ("svg", b"<svg"), ("pdf", b"%PDF"), ("html", b"SciPy 1."), ("csv", b"fisher_p")],
)
def test_outputs(cli, sample_run, tmp_path, suffix, sign):
    result = cli("associate", sample_run, "--suppress", "11", "-o", tmp_path / f"out.{suffix}")
    assert sign in (tmp_path / f"out.{suffix}").read_bytes()
    assert "223 patients" in result.err
    assert "Hidden, as a count under 11" in result.err


def test_the_sample_has_tested_types(cli, sample_run):
    table = pl.DataFrame(cli("associate", sample_run).rows())
    assert table["type"].n_unique() == 14
    assert table["p"].count() >= 5
