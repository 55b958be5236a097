"""The risk studies at the sizes of their papers, on simulated patients. ``size`` scales them; 1 is the full size."""

import shutil

import numpy as np
import polars as pl
from sklearn import metrics

import stressorkit
from benchmarks.measure import COMMAND, cost_of, print_table, seconds_of
from stressorkit.formats.tables import write_table
from stressorkit.risk.simulation.care import INPATIENT
from stressorkit.stats.risk_metrics import bootstrap_metrics
from stressorkit.stats.score_groups import Scored

CONCEPTS = 13_997
CONCEPTS_PER_NOTE = 15
HOSPITALS = 5


def random_cuis(folder, path):
    """CUI counts with the paper's vocabulary, by Zipf's law. They carry no signal: this measures cost alone."""
    rng = np.random.default_rng(0)
    visits = pl.read_parquet(folder / "visit_occurrence.parquet")
    chances = 1 / np.arange(10, CONCEPTS + 10)
    names = pl.Series([f"C{index:07}" for index in range(CONCEPTS)])

    def parts():
        for part in visits.select(patient_id="person_id", date="visit_start_date").iter_slices(200_000):
            rows = part[np.repeat(np.arange(len(part)), CONCEPTS_PER_NOTE)]
            cuis = names.gather(rng.choice(CONCEPTS, len(rows), p=chances / chances.sum()))
            yield rows.with_columns(cui=cuis, count=rng.integers(1, 4, len(rows)))

    write_table(path, parts())
    return path


def inpatients(folder, patients, rate):
    """An extract of the patients who had a psychiatric stay, from several simulated hospitals."""
    whole = folder.with_name("hospital")
    for hospital in range(HOSPITALS):
        stressorkit.risk_simulate(whole, patients=patients // HOSPITALS, seed=hospital, real_rates=True, rate=rate)
        stays = pl.read_parquet(whole / "visit_occurrence.parquet").filter(visit_concept_id=INPATIENT)
        for path in whole.iterdir():
            table = pl.read_parquet(path)
            if "person_id" in table.columns:
                ids = pl.col({"person_id", "note_id"} & set(table.columns))
                table = table.join(stays, on="person_id", how="semi").with_columns(ids * HOSPITALS + hospital)
            elif hospital:
                continue
            (folder / path.stem).mkdir(parents=True, exist_ok=True)
            table.write_parquet(folder / path.stem / f"{hospital}.parquet")


def fit(folder, study, *options):
    cost = cost_of(*COMMAND, "risk", "fit", folder, "--study", study, "-o", folder.with_name("model"), *options)
    checked = stressorkit.risk_fit(folder, study=study, check=True)
    events = sum(account.used for account in checked.ledger.accounts)
    patients = next(account.used for account in checked.ledger.accounts if account.name == "person")
    shutil.rmtree(folder)
    rows = dict(checked.flow[0].rows)["In the cohort"]
    return f"`{study}`", f"{patients:,}", f"{events:,}", rows, cost


def studies(folder, size):
    data = folder / "data"
    rate = min(20, 1 / size)

    def rows():
        stressorkit.risk_simulate(data, patients=round(450_000 * size), real_rates=True, rate=rate, notes=False)
        yield fit(data, "visit", "--notes", random_cuis(data, folder / "cuis.parquet"), "--models", "forest_windows")
        stressorkit.risk_simulate(data, patients=round(1_700_000 * size), real_rates=True, rate=rate, notes=False)
        yield fit(data, "lifetime")
        inpatients(data, round(1_900_000 * size), rate)
        yield fit(data, "discharge")

    print_table("Risk studies at full size", ("Study", "Patients", "Rows of tables", "In the cohort", "Cost"), rows())


def bootstrap(size):
    rng, count = np.random.default_rng(0), round(470_000 * size)
    score = rng.beta(1, 300, count)
    scored = Scored(rng.random(count) < score, score, rng.integers(0, count // 2, count))
    ours = seconds_of(lambda: bootstrap_metrics(scored, thresholds=[0.01]))

    def replicate():
        weight = np.bincount(rng.integers(0, count // 2, count // 2), minlength=count // 2)[scored.patient]
        metrics.roc_auc_score(scored.outcome, score, sample_weight=weight)
        metrics.average_precision_score(scored.outcome, score, sample_weight=weight)
        metrics.confusion_matrix(scored.outcome, score >= 0.01, sample_weight=weight)

    theirs = 50 * seconds_of(lambda: [replicate() for _ in range(20)])
    row = (f"{count:,}", f"{ours:.1f} s", f"{theirs:.0f} s", f"{theirs / ours:.0f}x")
    print_table(
        "1,000 bootstraps", ("Rows", "All our metrics", "scikit-learn loop, from 20 replicates", "Ratio"), [row]
    )
