import contextlib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from stressorkit import InputError
from stressorkit.formats.phrases import expand, literal
from stressorkit.formats.rules import ANSWER, CUE, PATTERN, SECTION, RuleFile, parse_rules, read_rule_files
from stressorkit.schema import bundled_schema

HEADER = "term\ttype\tcounts\tcui\n"


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("patterns/stressors.txt", "# note\nlist after: (upset", "line 2: a round bracket"),
        ("patterns/stressors.txt", "list afer: upset", "Did you mean 'list after'"),
        ("patterns/cues.txt", "\n\nstop: <kinn>", "line 3: <kinn> is not a word class"),
        ("patterns/cues.txt", "stop: (but)?", "no words at all"),
        ("patterns/cues.txt", "stop: " + "(a|b|c) " * 20, "more than 20000"),
        ("lexicons/stressors.tsv", HEADER + "debt\tFinance\talways", "line 2: 'Finance' is not a known type"),
        ("lexicons/stressors.tsv", HEADER + "debt\tFinancial\talways\t123", "a CUI is"),
        ("lexicons/stressors.tsv", "term,type,counts\n", "Use tabs"),
    ],
)
def test_a_bad_line_is_reported_with_its_file_and_number(name, text, message):
    with pytest.raises(InputError, match=f"^{name}, ") as error:
        parse_rules([RuleFile(name, text)])
    assert message in str(error.value)


def test_a_lexicon_as_a_spreadsheet_saves_it(write):
    path = write("own/Stressors.tsv", '\ufeffType\tTerm\tCounts\r\n\t\t\r\nfinancial\t"rent, unpaid"\tAlways\r\n')
    (rule,) = parse_rules(read_rule_files(path.parent, "lexicons")).rules
    assert (rule.phrases, rule.type, rule.kind) == (["rent, unpaid"], "Financial", "always")


def test_a_misnamed_file_is_not_ignored(write):
    with pytest.raises(InputError, match=r"stressors\.tsv"):
        read_rule_files(write("own/stresors.tsv", HEADER).parent, "lexicons")


@given(
    st.sampled_from(["patterns/cues.txt", "lexicons/stressors.tsv", "lexicons/classes.txt", "lexicons/words/a.txt"]),
    st.lists(st.sampled_from([*'()|?<>\\.\t\n\r":# ', "...", "stop", "word", "Abuse", "always", HEADER])).map("".join),
)
def test_any_text_gives_rules_or_a_clear_error(name, text):
    with contextlib.suppress(InputError):
        assert all(all(rule.phrases) for rule in parse_rules([RuleFile(name, text)]).rules)


@given(st.text(min_size=1).filter(str.split))
def test_a_literal_stands_for_itself(text):
    assert expand(literal(text), ()) == [" ".join(text.split())]


def test_the_bundled_lexicons_are_as_large_as_the_papers(language):
    entries = [rule for rule in language.rules.rules if rule.layer not in (CUE, ANSWER, SECTION, PATTERN)]
    assert len(entries) >= 4310
    assert {rule.type for rule in entries if rule.layer == "stressor"} == {*bundled_schema().types_of("stressor"), None}
