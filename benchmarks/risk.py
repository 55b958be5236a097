"""The risk studies at the sizes of their papers, on simulated patients. ``size`` scales them; 1 is the full size."""

import numpy as np
import polars as pl
from sklearn import metrics

import stressorkit
from benchmarks.measure import COMMAND, cost_of, print_table, seconds_of
from stressorkit.formats.tables import write_table
from stressorkit.stats.risk_metrics import Scored, bootstrap_metrics

CONCEPTS, CONCEPTS_PER_NOTE = 13_997, 15


def thinned(folder, share):
    """Keep a share of the visits, with their codes and every attempt, for a cohort of sparser records."""
    for path in folder.glob("*.parquet"):
        table = pl.read_parquet(path)
        if "visit_occurrence_id" in table.columns:
            table.filter(pl.col("visit_occurrence_id").hash(0) % 1000 < share * 1000).write_parquet(path)


def random_cuis(folder, path):
    """CUI counts with the paper's vocabulary, by Zipf's law. They carry no signal: this measures cost alone."""
    rng, visits = np.random.default_rng(0), pl.read_parquet(folder / "visit_occurrence.parquet")
    chances, names = 1 / np.arange(10, CONCEPTS + 10), pl.Series([f"C{index:07}" for index in range(CONCEPTS)])

    def parts():
        for part in visits.select(patient_id="person_id", date="visit_start_date").iter_slices(200_000):
            rows = part[np.repeat(np.arange(len(part)), CONCEPTS_PER_NOTE)]
            cuis = names.gather(rng.choice(CONCEPTS, len(rows), p=chances / chances.sum()))
            yield rows.with_columns(cui=cuis, count=rng.integers(1, 4, len(rows)))

    write_table(path, parts())
    return path


def fit(folder, study, *options):
    cost = cost_of(*COMMAND, "risk", "fit", folder, "--study", study, "-o", folder.with_name("model"), *options)
    flow = dict(stressorkit.risk_fit(folder, study=study, check=True).flow[0].rows)
    return f"`{study}`", f"{pl.read_parquet(folder / 'person.parquet').height:,}", flow["In the cohort"], cost


def studies(folder, size):
    data = folder / "data"

    def rows():
        stressorkit.risk_simulate(data, patients=round(1_300_000 * size), rate=min(20, 0.5 / size**0.5), notes=False)
        thinned(data, 0.27)
        yield fit(data, "visit", "--notes", random_cuis(data, folder / "cuis.parquet"), "--models", "forest_windows")
        stressorkit.risk_simulate(data, patients=round(1_700_000 * size), rate=min(20, 0.05 / size), notes=False)
        yield fit(data, "lifetime")
        stressorkit.risk_simulate(data, patients=round(1_400_000 * size), rate=min(20, 0.06 / size))
        yield fit(data, "discharge")

    print_table("Risk studies at full size", ("Study", "Patients", "Rows", "Cost"), rows())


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
