from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from gensim.matutils import Sparse2Corpus
from gensim.models import LdaModel
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import minimize
from scipy.sparse import csr_array
from scipy.special import softmax
from sklearn.feature_extraction.text import TfidfTransformer

from stressorkit.risk.features.catalogue import BLOCKS, fit_blocks
from stressorkit.risk.features.concepts import ConceptPeriods, ConceptSpace
from stressorkit.risk.features.tables import ExtraTable
from stressorkit.risk.features.text import _fold_in
from stressorkit.risk.models.facts import Facts
from stressorkit.risk.models.naive_bayes import NaiveBayes
from stressorkit.risk.records import Events, Records, Rows, days_of, patient_days
from stressorkit.risk.study import ModelRules, TableRules


def events_of(*events):
    """Each is a patient, a day and a code."""
    names = sorted({code for *_, code in events})
    patients, days, codes = zip(*events, strict=True)
    numbers = np.array(list(map(names.index, codes)), np.int32)
    return Events.of(patient_days(np.array(patients), np.array(days)), numbers, np.ones(len(days), "f4"), names)


def rows_of(patients, day):
    return Rows(np.array(patients), np.full(len(patients), day), np.full(len(patients), day))


@pytest.fixture(scope="module")
def fitted(open_source, simulated):
    source = open_source(simulated["signal"] / "data", "discharge")
    rows = source.cohort().rows[:400]
    study = source.study.changed(features={"topics": 5})
    records = source.with_notes(BLOCKS, rows, [simulated["signal"] / "run"])
    blocks = fit_blocks([*BLOCKS, *study.tables], records, rows, study)
    facts = Facts.of(records, rows, ModelRules(learner="naive_bayes", features=[], by_age_band=True), study.features)
    bayes = NaiveBayes.fit(
        facts,
        facts.flags(records, rows),
        facts.strata(records, rows),
        rows.day % 2 == 0,
        uses_highest=True,
        shrinks=True,
    )
    assert len(blocks) == 12
    return records, rows, [*(block.transform for block in blocks.values()), bayes.log_odds]


@settings(max_examples=15)
@given(index=st.integers(0, 399), seed=st.integers(0, 99))
def test_nothing_after_a_rows_day_changes_its_features(fitted, index, seed):
    records, rows, transforms = fitted
    row, rng = rows[index : index + 1], np.random.default_rng(seed)

    def disturbed(events):
        is_later = days_of(events.patient_day) > row.day[0]
        codes = np.where(is_later, rng.permutation(events.code), events.code)
        changed = Events(events.patient_day, codes, events.value + 9 * is_later.astype("f4"), events.codes)
        return changed[~is_later | (rng.random(len(codes)) < 0.5)]

    later_text = (
        pl.when(days_of(records.texts["patient_day"].to_numpy()) > row.day[0])
        .then(pl.lit("hopeless"))
        .otherwise("text")
    )
    altered = replace(
        records,
        patients=records.patients.with_columns(death=pl.lit(row.day[0] + 1)),
        events=disturbed(records.events),
        concepts=disturbed(records.concepts),
        answers=disturbed(records.answers),
        texts=records.texts.with_columns(text=later_text),
        tables={name: table.filter(pl.col("from_day") <= row.day[0]) for name, table in records.tables.items()},
    )
    for transform in transforms:
        np.testing.assert_array_equal(transform(altered, row), transform(records, row))
        np.testing.assert_allclose(transform(records, rows[index::-1][:3])[:1], transform(records, row), atol=1e-6)


@pytest.mark.parametrize(
    ("kind", "days", "counts"),
    [("windows", 90, [[1, 1], [2, 0], [0, 1]]), ("epochs", 30, [[1, 0], [1, 1], [1, 0]]), ("totals", 200, [[3, 2]])],
)
def test_periods(kind, days, counts):
    noted = {1001: "a", 1000: "a", 911: "b", 910: "a", 879: "a", 801: "b", 800: "b"}
    records = Records(pl.DataFrame(), None, events_of(*((0, day, f"cui/{cui}") for day, cui in noted.items())))
    weighting = TfidfTransformer().fit([[1, 1], [1, 0]])
    space = ConceptSpace(["cui/a", "cui/b"], weighting.idf_.astype("f4"), np.eye(2, dtype="f4"))
    features = ConceptPeriods(space, kind, len(counts), days, 200).transform(records, rows_of([0], 1000))
    np.testing.assert_allclose(features[0], weighting.transform(counts).toarray().ravel(), atol=1e-6)


def test_a_missing_indicator_takes_the_earlier_value_or_else_the_median():
    table = [("a", 0, "1"), ("a", 50, None), ("a", 71, "9"), ("b", 70, "2"), ("c", 0, "6")]
    tables = {"debt": pl.DataFrame(table, ["key", "from_day", "column size"], orient="row")}
    records, rows = Records(pl.DataFrame({"patient_id": list("abcd")}), None, tables=tables), rows_of([0, 1, 2, 3], 100)
    block = ExtraTable.fit(records, rows, "debt", TableRules(key="patient_id", lag_days=30))
    assert block.transform(records, rows).ravel().tolist() == [1, 2, 6, 2]


def test_partial_scores_equal_a_worked_example():
    """Two cases and three controls. dx/a is in both cases and one control, dx/b in two controls."""
    events = events_of((0, 1, "dx/a"), (1, 1, "dx/a"), (2, 1, "dx/a"), (2, 2, "dx/a"), (2, 3, "dx/b"), (3, 1, "dx/b"))
    records = Records(pl.DataFrame({"sex": ["female"] * 5}), events)
    rows, facts = rows_of(range(5), 10), Facts(["dx/a", "dx/b"], [], [], by_age_band=False)
    model = NaiveBayes.fit(
        facts,
        facts.flags(records, rows),
        facts.strata(records, rows),
        np.arange(5) < 2,
        uses_highest=True,
        shrinks=False,
    )
    a, b = np.log((2.5 / 3) / (1.5 / 4)), np.log((0.5 / 3) / (2.5 / 4))
    assert model.partial_scores[0] == pytest.approx([a, b])
    assert [value[0] for value in model.follow(records, rows[2:3], 0.5)] == pytest.approx([a + b, a, 1])


@pytest.mark.parametrize("seed", range(3))
def test_topic_shares_are_those_of_greatest_likelihood_and_near_gensims(seed):
    rng = np.random.default_rng(seed)
    topics = rng.dirichlet(np.full(60, 0.1), 4)
    counts = csr_array([rng.multinomial(400, shares @ topics) for shares in rng.dirichlet(np.ones(4), 5)], dtype="f4")
    ours = _fold_in(counts.indptr, counts.indices, counts.data, np.ascontiguousarray(topics.T, np.float32))

    for row, shares in zip(counts.toarray(), ours, strict=True):
        best = minimize(lambda logits, row=row: -row @ np.log(softmax(logits) @ topics + 1e-30), np.zeros(4))
        np.testing.assert_allclose(shares, softmax(best.x), atol=0.005)
    model = LdaModel(num_topics=4, id2word=dict(enumerate(map(str, range(60)))), random_state=0, dtype=np.float64)
    model.expElogbeta = topics
    theirs, _ = model.inference(list(Sparse2Corpus(counts.T)))
    np.testing.assert_allclose(ours, theirs / theirs.sum(axis=1, keepdims=True), atol=0.02)
