import polars as pl
import pytest

import stressorkit
from stressorkit.text.dates import DATE_OR_TIME, PLACEHOLDER

DATES = [
    "3/4/23",
    "03/04/2023 9:05 AM",
    "2023-11-30T14:05:00",
    "30.11.2023",
    "04-MAR-2023",
    "4 March 2023 at 14:05",
    "Tue, Jan 5th, 2024",
    "Sept 2021",
    "11/2021",
]


@pytest.mark.parametrize("listed", ["12/31/2020", PLACEHOLDER])
def test_one_line_ignores_a_sentence_with_any_date(write, listed):
    annotator = stressorkit.load(fast=True, ignore=write("skip.txt", f"Homeless per registration on {listed}."))
    assert [date for date in DATES if annotator(f"Homeless per registration on {date}.")] == []
    assert annotator("Homeless per registration on arrival.")


@pytest.mark.parametrize("item", ["Suicide attempts: {}", "SI {}/10", "SI item 9:1{}", "Suicidal ideation: 1{}"])
def test_another_number_is_another_answer(write, item):
    annotator = stressorkit.load(fast=True, ignore=write("skip.txt", item.format(0)))
    assert (bool(annotator(item.format(0))), bool(annotator(item.format(2)))) == (False, True)


def test_every_sentence_can_be_ignored_as_the_overview_shows_it(sample, write):
    shown = pl.col("sentence").str.replace_all(r"\s+", " ").str.replace_all(DATE_OR_TIME, PLACEHOLDER)
    sentences = stressorkit.annotate(sample, fast=True).mentions.select(shown)["sentence"]
    left = stressorkit.annotate(sample, fast=True, ignore=write("skip.txt", "\n".join(sentences))).mentions
    assert (len(sentences) > 500, left["sentence"].to_list()) == (True, [])
