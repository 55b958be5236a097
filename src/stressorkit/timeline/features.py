"""What speaks for and against a statement, a note's answer and a chart's answer.

``python -m stressorkit.training.chart_weights`` fits the weights of these models, in the order of this file.
"""

import polars as pl

from stressorkit.timeline.logistic import INTERCEPT, Logistic, either, logit, lowers, raises
from stressorkit.timeline.topics import UNSPECIFIED, Kind

NEW_WITHIN_DAYS = 30
AFTERMATH_DAYS = 200  # in which news of a further attempt is often a stale telling of the last
EPISODE_DAYS = 14  # ideation that is dated earlier than this before its note is not of the present episode
_USUAL_SCORE = 0.9  # for a term that has none
_MOST_DOUBTS = 20
_CLEAR_SCORE = 0.97
CLEAR_CREDIBILITY = 0.9  # the least for a clear statement, and for its chart; more than that of them prove true


def _cue(name: str) -> pl.Expr:
    return pl.col(f"{name} cue")


def _is(kind: Kind) -> pl.Expr:
    return pl.col("kind") == kind.value


def _days_before_note(column: str) -> pl.Expr:
    return (pl.col("date") - pl.col(column)).dt.total_days()


_IS_MENTION = ~pl.col("is_screen")
_READING = {
    **INTERCEPT,
    "span": raises(pl.when(_IS_MENTION).then(logit(pl.col("score").fill_null(_USUAL_SCORE))), 0.5),
    "assertion": raises(logit(pl.col("assertion_score")), 0.5),
}
_HAS_TIME = pl.any_horizontal(pl.col("when", "age", "times").is_not_null())
_FOLLOWS_STORY = pl.col("follows_story") & ~_cue("patient")
# "No active SI" leaves a wish to be dead standing.
_IS_PASSIVE = (pl.col("level") == "passive").fill_null(False)
_IS_DENIED_IN_NOTE = pl.col("is_denied_in_note") & ~_IS_PASSIVE
_NAMES_SOMEONE = _cue("relative") | _cue("acquaintance")

# A sentence that is read surely and leaves no doubt of its sense. No form's "No" beside it can outweigh it.
IS_CLEAR = (
    pl.col("kind").is_in([Kind.ATTEMPT.value, Kind.IDEATION.value])
    & (pl.col("score") >= _CLEAR_SCORE)
    & (pl.col("assertion_score").fill_null(1) >= _CLEAR_SCORE)
    & pl.col("is_explicit")
    & ~(_FOLLOWS_STORY | _NAMES_SOMEONE | _cue("family") | _cue("advice") | _cue("accident") | _cue("no_intent"))
).fill_null(False)

# Whether one statement is true of the patient.
_OF_THE_PATIENT = {
    **_READING,
    "other sentences of its note agree": raises(pl.col("agreeing").log1p()),
    "follows a story about another": lowers(_FOLLOWS_STORY, -1),
    "its note tells of another's": lowers(pl.col("is_beside_story")),
    "names someone else": lowers(_NAMES_SOMEONE),
    "family history": lowers(_cue("family")),
    "advice": lowers(_cue("advice")),
    "template": lowers(pl.col("is_template") & _IS_MENTION),
    "its note denies it": lowers(_IS_DENIED_IN_NOTE),
}
_ATTEMPT = Logistic(
    "attempt",
    {
        **_OF_THE_PATIENT,
        "screen": raises(pl.col("is_screen"), 3),
        "has a time or count": raises(_HAS_TIME),
        "intent": raises(_cue("intent")),
        "accident or no intent": lowers(_cue("accident") | _cue("no_intent"), -2),
        "names neither intent nor a method": lowers(_IS_MENTION & ~_cue("intent") & (pl.col("named_methods") == 0), -1),
        "only thought of": lowers(_cue("thought")),
        "perhaps only a preparation": lowers(_cue("preparation") & ~_cue("attempt"), -2),
    },
)
_IDEATION = Logistic(
    "ideation",
    {
        **_OF_THE_PATIENT,
        "screen": raises(pl.col("is_screen"), 3),
        "speaks of harm, but not of dying": lowers(_cue("harm") & ~_cue("intent"), -1),
        "unspecified": lowers(pl.col("type") == UNSPECIFIED, -1),
        "its note tells of an attempt": raises(pl.col("is_beside_attempt")),
    },
)
_SELF_HARM = Logistic(
    "self-harm",
    {**_OF_THE_PATIENT, "its note tells of an attempt": lowers(pl.col("is_beside_attempt"))},
)
_NAMES_RELATIVE = _cue("relative") | _cue("family")
_FAMILY = Logistic(
    "family",
    {
        **_READING,
        "subject is a relative": raises(pl.col("subject") == "relative", 1),
        "subject is no relative": lowers(pl.col("subject").is_in(["partner", "other"]), -1),
        "names a relative": raises(_NAMES_RELATIVE, 1),
        "may go on with a story about no relative": lowers(pl.col("is_beside_non_relative") & ~_NAMES_RELATIVE, -1),
        "may be the patient's own": lowers(pl.col("is_beside_attempt") & ~_NAMES_RELATIVE, -1),
        "names an acquaintance": lowers(_cue("acquaintance"), -1),
        "advice": lowers(_cue("advice")),
    },
)
_FIREARM = Logistic("firearm", {**_READING, "removal": lowers(_cue("removal")), "advice": lowers(_cue("advice"))})
_CIRCUMSTANCE = Logistic("circumstance", {**_READING, "precipitates": raises(pl.col("precipitates"))})
CREDIBILITY = {
    Kind.ATTEMPT: _ATTEMPT,
    Kind.IDEATION: _IDEATION,
    Kind.SELF_HARM: _SELF_HARM,
    Kind.FAMILY: _FAMILY,
    Kind.FIREARM: _FIREARM,
    Kind.CIRCUMSTANCE: _CIRCUMSTANCE,
}

# Whether one statement tells of the present: ideation in this episode, or an act within the last 30 days.
_TIMING = {
    **INTERCEPT,
    # However sure a statement about the past is, that does not bring it into the present.
    "credibility": raises(logit(pl.col("credibility")) * ~pl.col("is_past"), 0.5),
    "past": lowers(pl.col("is_past"), -2),
    "has an age": lowers(pl.col("age").is_not_null(), -2),
    "history": lowers(_cue("history")),
}
_PRESENT_IDEATION = Logistic(
    "present ideation",
    {
        **_TIMING,
        "screen": raises(pl.col("is_screen")),
        "dated earlier": lowers(_days_before_note("latest") > EPISODE_DAYS, -3),
        "resolved": lowers(_cue("resolved") & ~_cue("still")),
        "copied": lowers(_IS_MENTION & (_days_before_note("first_told") > 0)),
        "a screen of its day denies it": lowers(pl.col("is_denied_by_screen")),
        "its note denies it": lowers(_IS_DENIED_IN_NOTE),
        "its note tells of a current attempt": raises(pl.col("is_beside_current_attempt")),
        "its note has other current sentences on it": raises(pl.col("agreeing_current").log1p()),
    },
)
_IS_DATED_LATELY = (_days_before_note("earliest") <= NEW_WITHIN_DAYS).fill_null(False)
_DAYS_SINCE_ACT = _days_before_note("last_reported")
_NEW_ACT = Logistic(
    "new act",
    {
        **_TIMING,
        "past": lowers(pl.col("is_past") & ~_IS_DATED_LATELY, -2),
        "dated within 30 days": raises(_IS_DATED_LATELY, 2),
        "dated perhaps within 30 days": raises(~_IS_DATED_LATELY & (_days_before_note("latest") <= NEW_WITHIN_DAYS)),
        "dated earlier": lowers(_days_before_note("latest") > NEW_WITHIN_DAYS, -5),
        "just now": raises(_cue("just_now") & pl.col("when").is_null()),
        "an earlier one": lowers(_cue("earlier")),
        "counted": lowers(pl.col("times").is_not_null()),
        "copied from long ago": lowers(_days_before_note("first_told") > NEW_WITHIN_DAYS, -3),
        "known long ago": lowers(_days_before_note("first_known") > NEW_WITHIN_DAYS),
        "an act was reported lately": raises(_DAYS_SINCE_ACT <= NEW_WITHIN_DAYS),
        # Summaries repeat "overdosed last night" for months, and each time it reads like news.
        "an act was reported months ago": lowers(_DAYS_SINCE_ACT.is_between(NEW_WITHIN_DAYS + 1, AFTERMATH_DAYS)),
        "its note has other current sentences on it": raises(pl.col("agreeing_current").log1p()),
        "its note tells of ideation": raises(pl.col("is_beside_ideation")),
    },
)
PRESENCE = {Kind.IDEATION: _PRESENT_IDEATION, Kind.ATTEMPT: _NEW_ACT, Kind.SELF_HARM: _NEW_ACT}


def _chart(name: str) -> Logistic:
    """There is no intercept, so that a chart of one statement is as credible as that statement."""
    return Logistic(
        name,
        {
            "best statement": raises(logit(pl.col("best")), 1),
            "further statements": raises(pl.col("support").log1p(), 1),
            "other sentences on the topic": lowers(pl.col("doubts").clip(0, _MOST_DOUBTS).log1p()),
        },
    )


# Whether a chart's answer is yes, from all its statements so far.
CHART: dict[Kind, Logistic] = {kind: _chart(f"chart: {kind}") for kind in Kind if kind != Kind.FIREARM}
# The same for a chart in which nothing affirms it.
SILENCE = Logistic(
    "silence",
    {**INTERCEPT, "denied": either(pl.col("is_denied")), "circumstance": either(_is(Kind.CIRCUMSTANCE))},
)
