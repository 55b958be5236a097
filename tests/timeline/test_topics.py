import re
from dataclasses import replace

import pytest

from stressorkit.schema import Category, MentionType, bundled_schema
from stressorkit.timeline.coded import answer_of_code
from stressorkit.timeline.topics import topics_of


def test_a_sites_types_get_names_that_sql_r_and_stata_take():
    own = ["Notes", "ATTEMPT", "attempt_score", "9/11", "food, or water", "Group", "x" * 50, "x" * 51, "été", "住房"]
    schema = bundled_schema()
    schema = replace(schema, categories=schema.categories | {"own": Category(types=dict.fromkeys(own, MentionType()))})
    columns = [topic.name + suffix for topic in topics_of(schema) for suffix in ("", "_score", "_first", "_flagged")]
    assert all(re.fullmatch(r"[A-Za-z]\w{0,31}", name, re.ASCII) for name in columns)
    assert len({name.lower() for name in [*columns, "notes", "group"]}) == len(columns) + 2


@pytest.mark.parametrize(
    ("code", "answer"),
    [
        ("T39.92XA", "attempt"),
        ("t1491xd", "attempt"),
        ("E950.4", "attempt"),
        ("Z91.51", "attempt"),
        ("T43.221A", None),
        ("Z91.5", None),
        ("R45.850", None),
        ("V62.84", "ideation"),
        ("ICD10CM:R45.851", "ideation"),
        ("Z91.52", "self_harm"),
        ("Z59.00", "Homeless"),
        ("Z59.86", "Financial"),
        ("Z59.9", "Other"),
        ("Z57.0", None),
    ],
)
def test_codes(code, answer):
    assert answer_of_code(code) == answer
