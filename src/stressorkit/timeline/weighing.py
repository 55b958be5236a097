"""Weighing all of a chart's statements on a topic into one answer."""

import polars as pl

from stressorkit.timeline.features import CHART, SILENCE
from stressorkit.timeline.logistic import LIKELY
from stressorkit.timeline.timeline import Timeline, by_kind
from stressorkit.timeline.topics import FIREARM_ACCESS, NO, UNSTATED, YES, Topic

ANSWERS = pl.Enum([YES, NO, UNSTATED])
_OF_CHART = ("patient", "topic")


def evidence_so_far(timeline: Timeline) -> pl.DataFrame:
    """A row for each note that says something new on a topic, with all that its chart has said up to then.

    ``best`` is the credibility of the best statement, ``support`` sums the others, and ``doubts`` counts the sentences
    that do not affirm it. A repeated sentence counts once, as do a note's statements together, and all templates.
    """
    is_first_note = pl.col("note") == pl.col("note").first().over(*_OF_CHART, "gist")
    credibility = pl.col("credibility")
    affirming = (
        timeline.affirmations.filter(is_first_note)
        .group_by(*_OF_CHART, "note")
        .agg(best=credibility.max(), own=(credibility * ~pl.col("is_template")).max())
    )
    doubting = (
        timeline.others.group_by(*_OF_CHART, "wording")
        .agg(pl.col("note").min(), pl.col("denies").any())
        .group_by(*_OF_CHART, "note")
        .agg(doubts=pl.len(), is_denied=pl.col("denies").any())
    )
    steps = affirming.join(doubting, on=[*_OF_CHART, "note"], how="full", coalesce=True).sort(*_OF_CHART, "note")
    best = pl.col("best").fill_null(0)
    own = pl.col("own").fill_null(0)
    # Squaring lets confident statements add up, while any number of weak ones amounts to little.
    total = (own**2).cum_sum() + (best**2 - own**2).cum_max()
    so_far = steps.with_columns(
        best=best.cum_max().over(_OF_CHART),
        support=(total - best.cum_max() ** 2).clip(0).over(_OF_CHART),
        doubts=pl.col("doubts").fill_null(0).cum_sum().over(_OF_CHART),
        is_denied=pl.col("is_denied").fill_null(False).cum_max().over(_OF_CHART),
    )
    kinds = {topic.name: topic.kind.value for topic in timeline.topics}
    return so_far.drop("own").with_columns(
        kind=pl.col("topic").replace_strict(kinds, return_dtype=timeline.affirmations.schema["kind"])
    )


def answers_so_far(timeline: Timeline) -> pl.DataFrame:
    """The ``answer`` and ``score`` of each patient and topic, after each note that changes them."""
    weights = timeline.weights
    score = pl.when(pl.col("best") > 0).then(by_kind(CHART, weights)).otherwise(SILENCE.probability(weights))
    answer = pl.when(pl.col("score") >= LIKELY).then(pl.lit(YES)).when("is_denied").then(pl.lit(NO))
    weighed = evidence_so_far(timeline).with_columns(score=score)
    lasting = weighed.select(*_OF_CHART, "note", "score", answer=answer.otherwise(pl.lit(UNSTATED)).cast(ANSWERS))
    return pl.concat([lasting.filter(pl.col("topic") != FIREARM_ACCESS), _firearm_answers(timeline)])


def _firearm_answers(timeline: Timeline) -> pl.DataFrame:
    """Access comes and goes, so each note that speaks of it has the last word, and within it the last statement."""
    of_topic = pl.col("topic") == FIREARM_ACCESS
    affirming = timeline.affirmations.filter(of_topic, pl.col("credibility") >= LIKELY)
    denying = timeline.others.filter(of_topic, "denies")
    keys = (*_OF_CHART, "note", "start")
    statements = pl.concat(
        [
            affirming.select(*keys, score="credibility", answer=pl.lit(YES, ANSWERS)),
            denying.select(*keys, score=pl.lit(0, pl.Float32), answer=pl.lit(NO, ANSWERS)),
        ]
    )
    return statements.sort("note", "start").unique("note", keep="last", maintain_order=True).drop("start")


def final_answers(timeline: Timeline) -> pl.DataFrame:
    """The answer, the score, and the ``first`` day, of each patient and topic that the chart says anything about."""
    answers = answers_so_far(timeline).unique(_OF_CHART, keep="last").drop("note")
    firsts = credible_affirmations(timeline, answers).group_by(_OF_CHART).agg(first=pl.col("date").min())
    return answers.join(firsts, on=_OF_CHART, how="left")


def credible_affirmations(timeline: Timeline, answers: pl.DataFrame) -> pl.DataFrame:
    """The statements behind each yes: those that are likely true, or else the best."""
    affirmed = timeline.affirmations.join(answers.filter(answer=YES), on=_OF_CHART, how="semi", maintain_order="left")
    return affirmed.filter(pl.col("credibility") >= pl.col("credibility").max().over(_OF_CHART).clip(0, LIKELY))


def score_of_silence(timeline: Timeline, topic: Topic) -> float:
    """The chance of a yes where a chart says nothing that was found."""
    row = pl.DataFrame({"is_denied": False, "kind": topic.kind.value}, {"is_denied": pl.Boolean, "kind": pl.String})
    return row.select(SILENCE.probability(timeline.weights)).item()
