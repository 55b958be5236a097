"""Drawing a sample, and the figures that its reviewed part gives."""

import json
import re

import numpy as np
import polars as pl
import pytest
from scipy.stats import chisquare
from sklearn.metrics import cohen_kappa_score, precision_score, recall_score

import stressorkit
from stressorkit import InputError
from stressorkit.stats.samples import draw


def items_of(run, folder, **options):
    stressorkit.review(run, folder / "page.html", **options)
    data = re.search(r'id="data">(.*?)</script>', (folder / "page.html").read_text("utf-8"))[1]
    return json.loads(data)["items"]


def has_stressor(mentions):
    return any(one["category"] == "stressor" and one["assertion"] == "positive" for one in mentions)


def reviewed(items, erring_every):
    """Lines as the page saves them, from a reviewer who now and then deletes all mentions, or adds one."""
    added = [{"start": 0, "end": 1, "category": "stressor", "type": "War", "assertion": "positive"}]
    for index, item in enumerate(items):
        mentions = [{name: one[name] for name in added[0]} for one in item["start"]["mentions"]]
        if index % erring_every == 0:
            mentions = [] if has_stressor(mentions) else added
        note = {"note_id": item["id"], "patient_id": item["patient"], "text": item["notes"][0]["text"]}
        yield note | {"mentions": mentions, "done": True, "stratum": item["stratum"]}


def in_format_1(lines):
    for line in lines:
        stratum = line["stratum"]
        size = stratum["flagged" if stratum["is_flagged"] else "unflagged"]
        weight = size / sum(other["stratum"] == stratum for other in lines)
        yield {name: value for name, value in line.items() if name != "stratum"} | {"weight": weight}


@pytest.fixture
def items(sample_run, tmp_path):
    return items_of(sample_run, tmp_path, sample=60)


def test_draws_are_even_nested_and_shuffled():
    ids = pl.Series([str(number) for number in range(200)])
    is_flagged = pl.Series(np.arange(200) < 40)
    samples = [draw(ids, is_flagged, [], 20, seed) for seed in range(400)]
    times = np.bincount([int(one) for sample in samples for one in sample], minlength=200)
    assert min(chisquare(times[:40]).pvalue, chisquare(times[40:]).pvalue) > 0.01
    assert 170 < sum(next(iter(sample.values())).is_flagged for sample in samples) < 230
    larger = draw(ids.reverse(), is_flagged.reverse(), [], 90, 0)
    assert samples[0].items() < larger.items()
    assert sum(stratum.is_flagged for stratum in larger.values()) == 40


@pytest.mark.parametrize("unit", ["note", "patient"])
def test_half_of_a_sample_has_the_type_asked_for(sample_run, tmp_path, unit):
    def has_attempt(item):
        if unit == "patient":
            return item["ours"]["attempt"] == "yes"
        return any((one["type"], one["assertion"]) == ("attempt", "positive") for one in item["start"]["mentions"])

    assert sum(map(has_attempt, items_of(sample_run, tmp_path, unit=unit, sample=12, type="Attempt"))) == 6
    with pytest.raises(InputError, match="Did you mean 'attempt'"):
        items_of(sample_run, tmp_path, unit=unit, type="atempt")


@pytest.mark.parametrize("saved_as", [list, in_format_1])
@pytest.mark.parametrize("cut", [1, 6])
def test_parts_of_a_review_give_scikit_learns_figures(sample_run, items, write, saved_as, cut):
    lines = list(reviewed(items[:46], 5))
    parts = [write(f"{at}.jsonl", list(saved_as(part))) for at, part in enumerate((lines[:cut], lines[cut:]))]
    result = stressorkit.evaluate(parts, predictions=sample_run)
    true = [has_stressor(line["mentions"]) for line in lines]
    found = [has_stressor(item["start"]["mentions"]) for item in items[:46]]
    weights = [line["weight"] for line in in_format_1(lines)]
    expected = [measure(true, found, sample_weight=weights) for measure in (precision_score, recall_score)]
    assert [result.score(name, match="positive") for name in ("ppv", "sensitivity")] == pytest.approx(expected)


@pytest.mark.parametrize("saved_as", [list, in_format_1])
def test_kappa_is_the_same_both_ways(items, write, saved_as):
    lines = [list(reviewed(items[:50], 4)), list(reviewed(items[:23], 5))]
    paths = [write(f"{at}.jsonl", list(saved_as(part))) for at, part in enumerate(lines)]
    one, other = (stressorkit.evaluate(a, predictions=b).scores.filter(metric="kappa") for a, b in (paths, paths[::-1]))
    assert one.select("value", "ci_low", "ci_high").to_numpy() == pytest.approx(
        other.select("value", "ci_low", "ci_high").to_numpy(), nan_ok=True
    )
    expected = cohen_kappa_score(*([has_stressor(line["mentions"]) for line in part[:23]] for part in lines))
    assert one.filter(category="stressor")["value"].item() == pytest.approx(expected)
    with pytest.raises(InputError, match="twice, with other labels"):
        stressorkit.evaluate(paths)


@pytest.mark.parametrize("saved_as", [list, in_format_1])
def test_flagged_notes_alone_give_no_sensitivity(sample_run, items, write, cli, saved_as):
    lines = [line for line in reviewed(items, 5) if line["stratum"]["is_flagged"]]
    result = cli("evaluate", write("a.jsonl", list(saved_as(lines))), "--predictions", sample_run)
    given = {row["metric"] for row in result.rows() if row["level"] == "note" and row["value"] is not None}
    assert (given, "no sensitivity" in result.err) == ({"ppv"}, True)


def test_answers_of_flagged_patients_give_only_the_ppv_that_they_were_drawn_for(sample_run, tmp_path, write):
    items = items_of(sample_run, tmp_path, unit="patient", sample=12, type="attempt")
    answers = {"attempt": "yes", "Financial": "yes"}
    lines = [{"patient_id": item["id"], "answers": answers, "stratum": item["stratum"]} for item in items]
    saved = write("answers.jsonl", [line for line in lines if line["stratum"]["is_flagged"]])
    result = stressorkit.evaluate(saved, predictions=sample_run)
    assert result.scores.select("ppv", "sensitivity").rows() == [(1, None), (None, None)]
    assert "unflagged patients was reviewed" in result.remarks[0]


def test_two_reviewers_answers_agree_as_scikit_learn_says(write):
    rng = np.random.default_rng(0)
    first, second = (rng.choice(["yes", "no", "unstated", "?"], size) for size in (60, 45))
    paths = [
        write(f"{at}.csv", "patient_id,attempt\n" + "".join(f"p{row},{one}\n" for row, one in enumerate(answers)))
        for at, answers in enumerate((first, second))
    ]
    judged = (first[:45] != "?") & (second != "?")
    expected = cohen_kappa_score(first[:45][judged] == "yes", second[judged] == "yes")
    kappas = [stressorkit.evaluate(a, predictions=b).scores["kappa"].item() for a, b in (paths, paths[::-1])]
    assert kappas == pytest.approx([expected, expected])


def test_agreement_on_a_list_is_the_share_of_equal_lists(write):
    first = write("a.csv", "patient_id,methods\na,cutting;hanging\nb,cutting\nc,none\nd,none\ne,?\n")
    second = write("b.csv", "patient_id,methods\na,hanging;cutting\nb,cutting;hanging\nc,none\nd,firearm\ne,none\n")
    for one, other in ((first, second), (second, first)):
        assert stressorkit.evaluate(one, predictions=other).scores.select("n", "accuracy").row(0) == (4, 0.5)


def test_the_command_says_whether_answers_were_weighted(sample_run, write, cli):
    for table, said in (("attempt\np001,yes", "unweighted"), ("attempt,weight\np001,yes,2", "weighted for sampling")):
        told = cli("evaluate", write("a.csv", f"patient_id,{table}\n"), "--predictions", sample_run).err
        assert f"Per patient, {said}," in told


def test_a_file_of_the_wrong_kind_or_none_is_named_as_such(sample_run, items, write, cli, tmp_path):
    notes = write("page-corpus.jsonl", list(reviewed(items[:2], 9)))
    answers = write("charts-answers.jsonl", [{"patient_id": "p001", "answers": {"attempt": "yes"}}])
    for command, reason in (
        (["train", answers, "-o", tmp_path / "model"], "holds answers about a patient"),
        (["evaluate", answers, "--predictions", notes], "holds labelled notes"),
        (["adjudicate", answers, "gone.jsonl", "--run", sample_run, "-o", tmp_path / "a.html"], "no such file"),
    ):
        assert reason in " ".join(cli(*command).err.split())


def test_notes_that_were_trained_on_are_neither_drawn_nor_scored(sample, sample_run, items, write, tmp_path):
    model = tmp_path / "model"
    stressorkit.train(write("first.jsonl", list(reviewed(items[:40], 99))), model, from_scratch=True)
    stressorkit.annotate(sample, tmp_path / "second-run", model=model)
    for run, options in ((tmp_path / "second-run", {}), (sample_run, {"model": model})):
        for unit, field in (("note", "id"), ("patient", "patient")):
            drawn = {item["id"] for item in items_of(run, tmp_path, unit=unit, sample=5000, **options)}
            assert drawn and drawn.isdisjoint(item[field] for item in items[:40])
    for scored in ({"model": model}, {"predictions": tmp_path / "second-run"}):
        result = stressorkit.evaluate(write("all.jsonl", list(reviewed(items, 99))), **scored)
        assert (result.note_count, "Left out 40 notes" in result.remarks[0]) == (20, True)
        with pytest.raises(InputError, match="trained on all 40"):
            stressorkit.evaluate(tmp_path / "first.jsonl", **scored)


@pytest.mark.parametrize("stratum", [{"design": "a"}, {"flagged": -1}, {"is_flagged": True, "flagged": 0}])
def test_a_damaged_design_is_refused(items, write, stratum):
    (line,) = reviewed(items[:1], 99)
    damaged = stratum if "design" in stratum else line["stratum"] | stratum
    with pytest.raises(InputError, match="line 1: its 'stratum' is damaged"):
        stressorkit.evaluate(write("a.jsonl", [line | {"stratum": damaged}]), fast=True)
