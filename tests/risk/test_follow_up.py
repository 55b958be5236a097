"""Time that was not observed is no time without an outcome."""

import shutil
from datetime import date, timedelta

import numpy as np
import polars as pl
import pytest

import stressorkit
from stressorkit import InputError
from stressorkit.risk.completeness import end_of_causes, end_of_pace
from stressorkit.risk.records import EARLIEST, to_date
from stressorkit.risk.split import observed

LAST_DAY = date(2020, 12, 31)


@pytest.mark.parametrize("per_day", [1, 50])
@pytest.mark.parametrize("strays", [[1030], [9000], range(1001, 1400, 20)], ids=["near", "far", "planned"])
def test_stray_dates_do_not_move_the_end(per_day, strays):
    days = np.append(np.random.default_rng(0).integers(0, 1001, 1000 * per_day), strays)
    assert 995 <= end_of_pace(days, days.max()) <= 1002


@pytest.mark.parametrize("seed", range(20))
def test_a_steady_or_growing_source_is_complete(seed):
    rng = np.random.default_rng(seed)
    days = np.sort((1000 * rng.random(300) ** rng.choice([1, 0.5])).astype(int))
    assert end_of_pace(days, 1000) == 1000
    assert end_of_causes(days, rng.random(300) < rng.choice([0.1, 0.7, 1]), 1000) == 1000


def test_late_causes_end_the_follow_up_of_deaths_but_not_of_attempts(simulated, open_source):
    ends = {
        name: to_date(open_source(simulated["signal"] / "data", name).cohort().follow_up.complete_through)
        for name in ("visit", "discharge")
    }
    assert ends["visit"] == LAST_DAY
    assert LAST_DAY - timedelta(580) < ends["discharge"] < LAST_DAY - timedelta(480)


def test_the_test_rows_have_their_true_rate_of_outcomes(fit):
    for name, horizon in (("visit", 90), ("discharge", 365)):
        results = fit(name, "noise")
        outcome = results.of_main_model()[0].scored.outcome
        expected = results.true_risks[horizon].sum()
        assert abs(outcome.sum() - expected) < 0.15 * expected + 2 * expected**0.5


@pytest.fixture
def leavers(write):
    """Five patients with a visit on one day, of whom the first leaves, and the second dies."""
    patients = "".join(f"{n},1980-01-01,F,{'2019-01-20' * (n == 2)}\n" for n in range(1, 6))
    write("data/patients.csv", f"patient_id,birth_date,sex,death_date\n{patients}")
    visits = "".join(f"{n},2019-01-01,visit/outpatient\n" for n in range(1, 6))
    write("data/events.csv", f"patient_id,date,code\n{visits}1,2019-01-10,T14.91XA\n5,2020-06-01,visit/inpatient\n")
    periods = "1,2018-01-01,2019-01-20\n2,2018-01-01,2019-01-20\n3,2018-01-01,2019-01-10\n3,2019-01-11,\n"
    periods += "4,2018-01-01,2019-01-10\n4,2019-06-01,2020-06-01\n"
    return write("data/OBSERVATION_PERIOD.csv", f"patient_id,start_date,end_date\n{periods}").parent


def test_a_patient_who_leaves_is_censored_whatever_the_outcome_and_one_who_dies_is_not(leavers, open_source):
    source = open_source(leavers)
    kept = observed(source.cohort(), 30)
    assert source.records.column("patient_id", kept.rows).to_list() == ["2", "3", "5"]
    assert kept.excluded["patient left within the horizon"] == 2


def test_periods_that_end_at_the_last_record_censor_no_deaths(simulated, tmp_path):
    data = shutil.copytree(simulated["noise"] / "data", tmp_path / "data")
    day = pl.col("visit_start_date")
    visits = pl.read_parquet(data / "visit_occurrence.parquet")
    visits.group_by("person_id").agg(start_date=day.min(), end_date=day.max()).write_parquet(
        data / "observation_period.parquet"
    )
    assert "only end at each patient's last record" in " ".join(
        stressorkit.risk_fit(data, study="discharge", check=True).remarks
    )


def test_a_registry_of_deaths_follows_those_who_left_and_a_hospital_does_not(simulated, open_source, tmp_path):
    data = shutil.copytree(simulated["noise"] / "data", tmp_path / "data")
    assert open_source(data, "discharge").cohort().follow_up.periods is None
    deaths = pl.read_parquet(data / "death.parquet")
    in_care = deaths.join(pl.read_parquet(data / "observation_period.parquet"), on="person_id")
    in_care.filter(pl.col("death_date") <= pl.col("observation_period_end_date")).select(deaths.columns).write_parquet(
        data / "death.parquet"
    )
    assert open_source(data, "discharge").cohort().follow_up.periods is not None


def test_shifted_dates_cannot_be_split_by_time(write, study_file):
    write("data/patients.csv", "patient_id,birth_year,sex\n1,2110,F\n")
    data = write("data/events.csv", "patient_id,date,code\n1,2150-01-01,visit/outpatient\n").parent
    with pytest.raises(InputError, match=r'shifted.*method = "random"'):
        stressorkit.risk_fit(data, check=True)
    assert stressorkit.risk_fit(data, study=study_file("visit", ('"time"', '"random"')), check=True).flow


@pytest.fixture
def changed(simulated, tmp_path):
    """The cohort without signal, with one of its tables changed."""

    def changed(name, change):
        data = shutil.copytree(simulated["noise"] / "data", tmp_path / "data")
        change(pl.read_parquet(data / f"{name}.parquet")).write_parquet(data / f"{name}.parquet")
        return data

    return changed


IS_ATTEMPT = pl.col("condition_source_value").is_in(["E950.0", "T39.1X2A"])


@pytest.mark.parametrize("study", ["visit", "discharge"])
def test_rows_before_the_outcome_was_recorded_are_left_out(changed, open_source, study):
    start = date(2015, 10, 1)
    if study == "visit":
        data = changed(
            "condition_occurrence", lambda rows: rows.filter(~IS_ATTEMPT | (pl.col("condition_start_date") >= start))
        )
    else:
        data = changed(
            "death", lambda rows: rows.with_columns(pl.when(pl.col("death_date") >= start).then("cause_source_value"))
        )
    first_row = to_date(observed(open_source(data, study).cohort(), 365).rows.day.min())
    assert abs(first_row - start) < timedelta(20)


def test_a_rush_of_first_visits_is_no_late_start_of_outcomes(simulated, open_source):
    assert open_source(simulated["signal"] / "data").cohort().follow_up.complete_from == EARLIEST


def test_a_partial_fall_of_outcomes_is_remarked_on(changed, simulated):
    is_lost = IS_ATTEMPT & (pl.col("condition_start_date").dt.year() >= 2019) & (pl.col("person_id") % 2 == 0)
    data = changed("condition_occurrence", lambda rows: rows.filter(~is_lost))
    assert "as many outcomes per visit" in " ".join(stressorkit.risk_fit(data, check=True).remarks)
    assert "per visit" not in " ".join(stressorkit.risk_fit(simulated["noise"] / "data", check=True).remarks)


def test_deaths_without_a_cause_are_remarked_on(changed):
    data = changed(
        "death", lambda rows: rows.with_columns(pl.when(pl.col("person_id") % 5 > 1).then("cause_source_value"))
    )
    assert "40% of the deaths" in " ".join(stressorkit.risk_fit(data, study="discharge", check=True).remarks)


def test_periods_need_their_column_of_ends(leavers, write):
    write("data/OBSERVATION_PERIOD.csv", "patient_id,start_date,disenrolled\n1,2018-01-01,2019-01-20\n")
    with pytest.raises(InputError, match="end_date"):
        stressorkit.risk_fit(leavers, check=True)
