"""``associate`` on whole charts: templated notes, unequal numbers of them, and text that is copied forward."""

import numpy as np
import polars as pl
import pytest

import stressorkit
from stressorkit import InputError

TEMPLATE = (
    "Visit {visit}. BP {pressure}/80. {story}\n\n"
    "Suicidal ideation\tNone reported\nPast suicide attempt: [ ] Yes [x] No\n"
    "Homeless: ***\nCall 988 if you have thoughts of suicide.\n"
)
STRESSORS = {"Homeless": "He is homeless.", "Financial": "He lost his job.", "Emotional": "His wife left him."}


@pytest.fixture(scope="module")
def cohort(tmp_path_factory):
    """Homelessness triples the odds, and divorce does nothing. Job loss and the outcome both grow with the notes."""
    rng = np.random.default_rng(0)
    notes = []
    for patient in range(2500):
        count = int(np.exp(rng.uniform(0, 2.8)))
        chance_in_notes = 1 - 0.88**count
        has = {
            "Homeless": rng.random() < 0.3,
            "Financial": rng.random() < chance_in_notes,
            "Emotional": rng.random() < 0.3,
        }
        odds = 0.5 * chance_in_notes / (1 - chance_in_notes) * 3 ** has["Homeless"]
        stories = [STRESSORS[name] for name in has if has[name]]
        stories += ["He attempted suicide by overdose in 2015."] * (rng.random() < odds / (1 + odds))
        stories += ["A brother has bipolar disorder. He attempted suicide twice."] * (rng.random() < 0.2)
        told_at = rng.integers(count, size=len(stories))
        for visit in range(count):
            story = "\n\n".join(story for story, at in zip(stories, told_at, strict=True) if at == visit)
            text = TEMPLATE.format(visit=visit, pressure=rng.integers(100, 160), story=story)
            notes.append({"patient_id": patient, "text": text})
    folder = tmp_path_factory.mktemp("cohort")
    pl.DataFrame(notes).write_parquet(folder / "notes.parquet")
    stressorkit.annotate(folder / "notes.parquet", folder / "run")
    return folder / "run"


@pytest.fixture(scope="module")
def rows(cohort):
    return stressorkit.associate(cohort).table.rows_by_key("type", named=True, unique=True)


@pytest.mark.parametrize(("name", "ratio"), [("Homeless", 3), ("Financial", 1), ("Emotional", 1)])
def test_intervals_cover_the_planted_ratios(rows, name, ratio):
    assert rows[name]["adjusted_ci_low"] < ratio < rows[name]["adjusted_ci_high"]
    assert (rows[name]["adjusted_q"] < 0.05) == (ratio > 1)


def test_the_crude_ratio_is_misled_by_the_number_of_notes(rows):
    assert rows["Financial"]["ci_low"] > 1.5


def test_the_counts_are_those_of_phenotype(sample_run):
    patients = stressorkit.phenotype(sample_run).table
    has_outcome = (pl.col("attempt") == "yes") | (pl.col("ideation") == "yes")
    for row in stressorkit.associate(sample_run).table.to_dicts():
        assert row["both"] == len(patients.filter(has_outcome, pl.col(row["type"]) == "yes"))
        assert row["precipitant"] == patients["precipitants"].str.split(";").list.contains(row["type"]).sum()


def test_only_a_new_event_is_an_outcome_after_the_window(write):
    later_notes = {
        "old": "He attempted suicide in 1998.",
        "old thoughts": "He had suicidal thoughts as a teenager.",
        "new": "He attempted suicide yesterday.",
    }
    notes = [
        {"mrn": name, "date": day, "text": text}
        for name, later in later_notes.items()
        for day, text in (("2020-01-01", "He is homeless."), ("2021-01-01", later))
    ]
    table = stressorkit.associate(write("a.jsonl", notes), window=30).table
    assert table.filter(type="Homeless").select("both", "stressor_only").row(0) == (1, 2)


def test_a_sites_own_outcome(sample_run, write, tmp_path):
    lines = "".join(f"p{number:03},{['Yes', '0', ''][number % 3]}\n" for number in range(1, 211))
    patients = write("patients.csv", f"patient_id,Readmitted\n{lines}")
    result = stressorkit.associate(sample_run, tmp_path / "report.html", patients=patients, outcome="readmitted")
    assert result.characteristics.row(0) == ("Patients", "70", "70", "140")
    assert "83 patients with no value of readmitted" in (tmp_path / "report.html").read_text()
    with pytest.raises(InputError, match="needs the outcome's date"):
        stressorkit.associate(sample_run, patients=patients, outcome="readmitted", window=30)


def test_the_methods_name_all_that_changed_the_result(sample, write, tmp_path):
    options = {
        "terms": write("terms.csv", "term,type\nwildfire,Disaster\n"),
        "ignore": write("ignore.txt", "Denies SI."),
    }
    stressorkit.annotate(sample, tmp_path / "run", fast=True, **options)
    stressorkit.associate(tmp_path / "run", tmp_path / "report.html", temporality="current")
    methods = (tmp_path / "report.html").read_text().partition("<h2>Methods")[2]
    assert all(words in methods for words in ("--terms", "--ignore", "fast tier", "Only current stressors", "splines"))


def test_suppression_hides_a_rare_stratums_name_and_case_makes_no_stratum(sample_run, write, tmp_path):
    lines = "".join(f"p{number:03},{'Rare' if number == 1 else 'FfMm'[number % 4]}\n" for number in range(1, 224))
    patients = write("patients.csv", f"patient_id,sex\n{lines}")
    result = stressorkit.associate(sample_run, tmp_path / "report.html", patients=patients, by="sex", suppress=11)
    assert [name.lower() for name, _ in result.blocks()] == ["(all strata)", "(small strata)", "f", "m"]
    assert ">Rare" not in (tmp_path / "report.html").read_text().replace(" ", ">")
