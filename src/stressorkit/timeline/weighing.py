"""Weighing all of a chart's statements on a topic into one answer."""

import polars as pl

from stressorkit.timeline.features import CHART, CLEAR_CREDIBILITY, IS_CLEAR, SILENCE
from stressorkit.timeline.logistic import LIKELY
from stressorkit.timeline.running import OF_CHART, OPENS_GROUP, running_max, running_sum
from stressorkit.timeline.timeline import Timeline, by_kind
from stressorkit.timeline.topics import FIREARM_ACCESS, NO, UNSTATED, YES, Topic

ANSWERS = pl.Enum([YES, NO, UNSTATED])
_MILLIONTHS = 1_000_000


def evidence_so_far(timeline: Timeline) -> pl.DataFrame:
    """A row for each note that says something new on a topic, with all that its chart has said up to then.

    ``best`` is the credibility of the best statement, ``support`` sums the others, and ``doubts`` counts the sentences
    that do not affirm it. A repeated sentence counts once, as do a note's statements together, and all templates.
    """
    credibility = pl.col("credibility")
    statements = timeline.affirmations.select(
        *OF_CHART, "note", "gist", "credibility", "is_template", is_clear=IS_CLEAR
    )
    firsts = statements.unique([*OF_CHART, "gist"], keep="first").select("note", "topic", "gist")
    affirming = (
        statements.join(firsts, on=["note", "topic", "gist"], how="semi")
        .with_columns(own=credibility * ~pl.col("is_template"))
        .group_by(*OF_CHART, "note")
        .agg(best=credibility.max(), own=pl.col("own").max(), has_clear=pl.col("is_clear").any())
    )
    doubting = (
        timeline.others.group_by(*OF_CHART, "wording")
        .agg(pl.col("note").min(), pl.col("denies").any())
        .group_by(*OF_CHART, "note")
        .agg(doubts=pl.len(), is_denied=pl.col("denies").any())
    )
    steps = affirming.join(doubting, on=[*OF_CHART, "note"], how="full", coalesce=True).sort(*OF_CHART, "note")
    # Squaring lets confident statements add up, while any number of weak ones amounts to little.
    best, own = ((pl.col(name).fill_null(0) ** 2 * _MILLIONTHS).cast(pl.Int64) for name in ("best", "own"))
    so_far = steps.with_columns(
        best=(running_max(best) / _MILLIONTHS).sqrt(),
        support=(running_sum(own) + running_max(best - own) - running_max(best)).clip(0) / _MILLIONTHS,
        has_clear=running_sum(pl.col("has_clear")) > 0,
        doubts=running_sum(pl.col("doubts")),
        is_denied=running_sum(pl.col("is_denied")) > 0,
    )
    kinds = {topic.name: topic.kind.value for topic in timeline.topics}
    return so_far.drop("own").with_columns(
        kind=pl.col("topic").replace_strict(kinds, return_dtype=timeline.affirmations.schema["kind"])
    )


def answers_so_far(timeline: Timeline) -> pl.DataFrame:
    """The ``answer`` and ``score`` of each patient and topic, after each note that changes them."""
    weights = timeline.weights
    affirmed = pl.max_horizontal(by_kind(CHART, weights), pl.col("has_clear") * CLEAR_CREDIBILITY)
    score = pl.when(pl.col("best") > 0).then(affirmed).otherwise(SILENCE.probability(weights))
    answer = pl.when(pl.col("score") >= LIKELY).then(pl.lit(YES)).when("is_denied").then(pl.lit(NO))
    weighed = evidence_so_far(timeline).with_columns(score=score.cast(pl.Float64))
    lasting = weighed.select(*OF_CHART, "note", "score", answer=answer.otherwise(pl.lit(UNSTATED)).cast(ANSWERS))
    return pl.concat([lasting.filter(pl.col("topic") != FIREARM_ACCESS), _firearm_answers(timeline)])


def _firearm_answers(timeline: Timeline) -> pl.DataFrame:
    """Access comes and goes, so each note that speaks of it has the last word, and within it the last statement."""
    of_topic = pl.col("topic") == FIREARM_ACCESS
    affirming = timeline.affirmations.filter(of_topic, pl.col("credibility") >= LIKELY)
    denying = timeline.others.filter(of_topic, "denies")
    keys = (*OF_CHART, "note", "start")
    statements = pl.concat(
        [
            affirming.select(*keys, score=pl.col("credibility").cast(pl.Float64), answer=pl.lit(YES, ANSWERS)),
            denying.select(*keys, score=pl.lit(0.0), answer=pl.lit(NO, ANSWERS)),
        ]
    )
    return statements.sort("note", "start").unique("note", keep="last", maintain_order=True).drop("start")


def final_answers(timeline: Timeline) -> pl.DataFrame:
    """The answer and score of each patient and topic that the chart says anything about."""
    return answers_so_far(timeline).filter(OPENS_GROUP.shift(-1, fill_value=True)).drop("note")


def credible_affirmations(timeline: Timeline, answers: pl.DataFrame) -> pl.DataFrame:
    """The statements behind each yes: those that are likely true, or else the best."""
    affirmed = timeline.affirmations.join(answers.filter(answer=YES), on=OF_CHART, how="semi", maintain_order="left")
    return affirmed.filter(pl.col("credibility") >= pl.col("credibility").max().over(OF_CHART).clip(0, LIKELY))


def score_of_silence(timeline: Timeline, topic: Topic) -> float:
    """The chance of a yes where a chart says nothing that was found."""
    row = pl.DataFrame({"is_denied": False, "kind": topic.kind.value}, {"is_denied": pl.Boolean, "kind": pl.String})
    return row.select(SILENCE.probability(timeline.weights)).item()
