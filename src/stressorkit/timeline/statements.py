"""From the mentions and screens of some notes to what each affirms or denies of the patient."""

from collections.abc import Sequence
from typing import NamedTuple

import polars as pl

from stressorkit.formats.mention_table import AnnotatedNotes
from stressorkit.mention import CONCEPT, MENTION_ID, NEGATED, OTHER_PERSON, PAST, POSITIVE, SUICIDE
from stressorkit.timeline.cues import cue_patterns, methods_named
from stressorkit.timeline.screens import screen_statements
from stressorkit.timeline.topics import ATTEMPT, DEATH, FAMILY_SUICIDE, IDEATION, UNSPECIFIED, Kind, Topic

# What the timeline reads of a mention. A run of format 1, or of a model with other labels, lacks some.
_OPTIONAL_COLUMNS: dict[str, pl.DataType] = {
    **dict.fromkeys(("subject", "method", "level", "when", MENTION_ID, "precipitates"), pl.String()),
    "times": pl.Int64(),
    "age": pl.Int64(),
    "assertion_score": pl.Float64(),
}
_FAMILY_ACTS = (ATTEMPT, DEATH, UNSPECIFIED)
_PHRASE = 25  # characters on each side of a mention
_ORDINALS = {
    word: number
    for number, words in enumerate(["second 2nd", "third 3rd", "fourth 4th", "fifth 5th", "sixth 6th"], 2)
    for word in words.split()
}
_ORDINAL = (
    rf"(?i)({'|'.join(_ORDINALS)}) (?:(?:lifetime|known|serious|suicide|and last) )*(?:attempt|overdose|sa\b|od\b)"
)
_NEARBY = 250  # characters within which a story about someone else is likely to go on

_IS_SUICIDE = pl.col("category") == SUICIDE
_IS_POSITIVE = pl.col("assertion") == POSITIVE


class Statements(NamedTuple):
    """What some notes say. Each table has the number of the ``note``."""

    sentences: pl.DataFrame  # each distinct sentence of a note that holds mentions: wording, mentions, characters
    affirmations: pl.DataFrame  # a row per topic that a mention or screen affirms, with all that is used to weigh it
    others: pl.DataFrame  # the statements on a topic that do not affirm it: topic, wording, start, denies, score
    screens: pl.DataFrame


def statements_of(part: AnnotatedNotes, topics: Sequence[Topic]) -> Statements:
    """``part.notes`` has a number for each ``note``. No text is kept, so that millions of notes fit in memory."""
    numbers = part.notes.select("note_id", "note")
    mentions = _completed(part.mentions.drop("patient_id", "date", "end", "cui", "cue"))
    mentions = mentions.filter(pl.col("category") != CONCEPT).join(numbers, on="note_id").drop("note_id")
    mentions = mentions.sort("note", "start").with_columns(wording=pl.col("sentence").hash())
    lengths = mentions.select("note", "wording", characters=pl.col("sentence").str.len_chars())
    sentences = lengths.group_by("note", "wording").agg(pl.col("characters").first(), mentions=pl.len())
    spoken = _with_topics(_with_surroundings(mentions), topics)
    screens = part.screens.join(numbers, on="note_id", maintain_order="left")
    affirming_screens, denying_screens = screen_statements(screens, spoken.schema["topic"])
    others = spoken.filter(~pl.col("affirms")).select(
        "note",
        "topic",
        "wording",
        pl.col("start").cast(pl.UInt32),
        denies=pl.col("assertion") == NEGATED,
        is_screen=False,
    )
    return Statements(
        sentences,
        pl.concat([_affirmations(spoken.filter("affirms")), affirming_screens], how="diagonal_relaxed"),
        pl.concat([others, denying_screens]),
        screens.drop_nulls("value").select(
            "note", pl.col("instrument", "item").cast(pl.Categorical), "date", pl.col("value").cast(pl.Int16)
        ),
    )


def _completed(mentions: pl.DataFrame) -> pl.DataFrame:
    """With null for each missing detail. A model that gives no assertions finds only positive mentions."""
    missing = {
        name: pl.lit(None, kind) for name, kind in _OPTIONAL_COLUMNS.items() if mentions.schema.get(name) != kind
    }
    return mentions.with_columns(pl.col("assertion").fill_null(POSITIVE), **missing)


def _has_cue(name: str) -> pl.Expr:
    return pl.col("context").str.contains(cue_patterns()[name]).fill_null(False)


def _with_surroundings(mentions: pl.DataFrame) -> pl.DataFrame:
    """Add what the rest of its note says about each mention. The mentions are in order."""
    is_of_another = _IS_SUICIDE & (pl.col("assertion") == OTHER_PERSON)
    latest_story = pl.when(is_of_another).then(pl.struct("note", "start")).forward_fill().struct
    is_near = (latest_story["note"] == pl.col("note")) & (pl.col("start") - latest_story["start"] < _NEARBY)
    own_acts = mentions.filter(_IS_SUICIDE, _IS_POSITIVE)[MENTION_ID].drop_nulls()
    return mentions.with_columns(
        context=pl.when(_IS_SUICIDE | (pl.col("category") == "means")).then(
            pl.concat_str("section", "sentence", separator=": ", ignore_nulls=True)
        ),
        follows_story=is_near.fill_null(False),
        precipitates=pl.col("precipitates").is_in(own_acts.implode()).fill_null(False),
    )


def _with_topics(mentions: pl.DataFrame, topics: Sequence[Topic]) -> pl.DataFrame:
    """A row per mention and topic that it speaks of, and whether it ``affirms`` that."""
    names = pl.Enum([topic.name for topic in topics])
    of_types = [(topic.category, topic.type, topic.name, topic.kind.value) for topic in topics if topic.type]
    of_types.append((SUICIDE, UNSPECIFIED, IDEATION, Kind.IDEATION.value))
    kinds = pl.Enum([kind.value for kind in Kind])
    table = pl.DataFrame(
        of_types, {"category": pl.String, "type": pl.String, "topic": names, "kind": kinds}, orient="row"
    )

    can_be_family = _IS_SUICIDE & pl.col("type").is_in(_FAMILY_ACTS)
    is_family_denial = (
        can_be_family & (pl.col("assertion") == NEGATED) & (_has_cue("family") | (pl.col("type") == DEATH))
    )
    is_family_story = can_be_family & (pl.col("assertion") == OTHER_PERSON)
    mentions = mentions.with_columns(is_family_denial.fill_null(False).alias("is_family_denial"))
    own = mentions.filter(~pl.col("is_family_denial")).join(table, on=["category", "type"])
    family = mentions.filter(pl.col("is_family_denial") | is_family_story).with_columns(
        topic=pl.lit(FAMILY_SUICIDE, names), kind=pl.lit(Kind.FAMILY.value, kinds)
    )
    return pl.concat([own.with_columns(affirms=_IS_POSITIVE), family.with_columns(affirms=is_family_story)])


def _affirmations(affirming: pl.DataFrame) -> pl.DataFrame:
    # A template stays one template whatever dates and numbers it is filled in with.
    gist = pl.col("sentence").str.replace_all(r"[0-9\s]{2,}|[0-9\t\n]", " ").hash()
    # Copied text gets other headings and ends, so a mention is known again by the words around it.
    halves = pl.when(_IS_SUICIDE).then("sentence").str.split(pl.col("text")).list
    phrase = pl.concat_str(
        halves.first().str.tail(_PHRASE), "text", halves.get(1, null_on_oob=True).str.head(_PHRASE), ignore_nulls=True
    )
    of_attempt = pl.when(pl.col("topic") == ATTEMPT)
    ordinal = of_attempt.then(phrase).str.extract(_ORDINAL).str.to_lowercase().replace_strict(_ORDINALS, default=None)
    return affirming.select(
        "note",
        "topic",
        "kind",
        pl.col("start").cast(pl.UInt32),
        pl.col("category", "type", "subject", "method", "level", "when").cast(pl.Categorical),
        pl.col("score", "assertion_score").cast(pl.Float32),
        pl.col("times", "age").clip(0, 200).cast(pl.UInt8),
        "wording",
        "precipitates",
        "follows_story",
        *(_has_cue(name).alias(f"{name} cue") for name in cue_patterns()),
        gist=gist,
        phrase=pl.when(_IS_SUICIDE).then(phrase.hash()).otherwise("wording"),
        ordinal=ordinal.cast(pl.UInt8),
        named_methods=methods_named(of_attempt.then("sentence")),
        own_methods=methods_named(of_attempt.then("text")),
        is_explicit=pl.when(_IS_SUICIDE).then("text").str.contains(cue_patterns()["explicit"]),
        is_past=pl.col("temporality").eq_missing(PAST),
        is_screen=pl.lit(False),
    )
