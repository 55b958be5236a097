import shutil
from xml.etree import ElementTree

import numpy as np
import pytest

import stressorkit
from stressorkit import InputError
from stressorkit.reports.risk.content import Report
from stressorkit.reports.risk.curves import _Curves
from stressorkit.reports.risk.tripod import tripod_section
from stressorkit.risk.study_file import PRESETS
from tests.risk.pages import rows_of, words_of


@pytest.mark.parametrize("name", PRESETS)
def test_the_checklist_points_to_what_the_report_has(fit, model_of, name):
    words = words_of(model_of(name) / "report.html")
    places = [place for row in tripod_section(Report(fit(name))).items[1].rows for place in row[2].split("; ")]
    for section, _, headings in (place.partition(": ") for place in places):
        if section and not section.startswith(("Only for", "The model's")):
            assert f"\n  {section}\n" in words or f"\n{section}\n" in words
            assert all(f"{heading}. " in words for heading in headings.split(", ") if heading)
    assert "not a medical device" in words


@pytest.mark.parametrize("name", PRESETS)
def test_every_figure_is_also_a_file(model_of, name):
    files = list(model_of(name).glob("figures/*.svg"))
    assert len(files) == (model_of(name) / "report.html").read_text("utf-8").count("<img") >= 4
    assert all(ElementTree.parse(file).getroot().tag.endswith("svg") for file in files)


def test_every_model_has_its_subgroups_and_the_baselines_stand_beside_them(fit, model_of):
    rows = rows_of(model_of("visit") / "report.html")
    assert sum("False-positive rate" in row for row in rows) == len(fit("visit").fitted.models)
    assert {"Prior attempt", "PHQ-9 item 9", "C-SSRS", "Ethnicity: hispanic"} <= {row[0] for row in rows}


def test_the_flow_gives_the_rows_that_the_models_saw(model_of):
    rows = rows_of(model_of("visit") / "report.html")
    assert next(row[1] for row in rows if row[0] == "of which seen by the models") == "12,000"


def test_table_one_adds_up_to_the_split(fit, model_of):
    sizes = next(row[1:] for row in rows_of(model_of("visit") / "report.html") if row[0] == "Rows")
    parts = fit("visit").design.splits[90].parts.values()
    assert sum(int(size.replace(",", "")) for size in sizes) == sum(map(len, parts))
    assert len(sizes) == 6


def test_codes_have_their_names(model_of):
    assert "Mood disorders (CCS 657)" in words_of(model_of("lifetime") / "report.html")


@pytest.mark.parametrize("name", PRESETS)
def test_race_is_no_predictor(model_of, name):
    assert '"race' not in (model_of(name) / "models.json").read_text().split('"ledger"')[1].split('"models"')[1]


def test_race_can_be_asked_for(simulated, study_file, tmp_path):
    study = study_file("lifetime", ("[features]", "[features]\nrace = true"))
    folder = simulated["signal"]
    result = stressorkit.risk_fit(
        folder / "data", tmp_path / "model", study=study, notes=folder / "run", models="naive_bayes"
    )
    assert "race: white" in result.results.fitted.models[0].predictor.facts.names


def test_a_file_among_the_figures_is_not_lost(model_of, simulated, tmp_path):
    folder = shutil.copytree(model_of("lifetime"), tmp_path / "model")
    (folder / "figures/mine.png").touch()
    with pytest.raises(InputError, match="holds more than the figures"):
        stressorkit.risk_fit(simulated["signal"] / "data", folder, study="lifetime")


def test_one_small_count_takes_another_with_it():
    assert Report(None, suppress=11).hidden_rows([[500], [3], [40], [0]]).tolist() == [False, True, True, False]


def test_no_step_of_a_suppressed_curve_shows_a_small_count(fit):
    evaluation = fit("discharge").of_main_model()[0]
    curve = _Curves(Report(fit("discharge"), suppress=11), evaluation, [0.1])
    caught = curve.along("sensitivity", curve.cutoffs)[:, 0] * evaluation.scored.outcome.sum()
    assert set(np.diff(caught.round(), prepend=0)).isdisjoint(range(1, 11)) and len(caught) > 1


def test_a_small_year_cannot_be_worked_out_and_a_refusal_hides_its_counts(write, tmp_path):
    years = [2016] * 5 + [2017] * 20 + [2018] * 30
    write("data/patients.csv", "patient_id,birth_year,sex\n" + "".join(f"{n},1980,F\n" for n in range(55)))
    events = "".join(f"{n},{year}-01-01,visit/outpatient\n{n},{year}-01-20,T14.91XA\n" for n, year in enumerate(years))
    data = write("data/events.csv", f"patient_id,date,code\n{events}0,2019-06-01,visit/outpatient\n").parent
    by_year = stressorkit.risk_fit(data, check=True, suppress=11).flow[-1]
    assert [count for _, count in by_year.rows] == ["hidden", "hidden", "30"]
    with pytest.raises(InputError, match="has under 11 in"):
        stressorkit.risk_fit(data, tmp_path / "model", suppress=11)
