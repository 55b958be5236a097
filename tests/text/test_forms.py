import random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from stressorkit.mention import LabelledNote, Mention
from stressorkit.text.forms.items import Answer
from stressorkit.text.sentences import LONGEST_SENTENCE
from stressorkit.training.augment import changed
from stressorkit.training.layouts import relayout


def read(language, text):
    """The certain answer to the word "homeless", and its sentence."""
    batch = language.read(["Well. Any pain?", text, "No"])
    token = np.searchsorted(batch.tokens.starts, [batch.tokens.note_starts[1] + text.lower().rindex("homeless")])
    answer = Answer(batch.answers.settled[token[0]])
    (sentence,) = batch.tokens.slices(batch.sentences.first_of(token), batch.sentences.stop_of(token))
    return answer.name.lower() if answer else None, sentence


@pytest.mark.parametrize(
    ("text", "answer"),
    [
        ("Homeless: No", "no"),
        ("Homeless:\nYes", "yes"),
        ("Homeless: denies  Employed: yes", "no"),
        ("Employed: yes; Homeless: no; Smokes: yes", "no"),
        ("Are you Homeless at present? No", "no"),
        ("Homeless: [ ] Yes [x] No", "no"),
        ("Homeless? Yes [x] No [ ]", "yes"),
        ("Homeless: [ ] Yes [ ] No", "blank"),
        ("[x] Employed [ ] Homeless", "no"),
        ("Employed [ ] Homeless [x]", "yes"),
        ("☒ Homeless ☐ Employed", "yes"),
        ("Homeless: ***", "blank"),
        ("Homeless: {Yes/No}", "blank"),
        ("Homeless:\nEmployed: yes", "blank"),
        ("Homeless: no longer has a tent", None),
        ("Reports being Homeless, pain: none", None),
        ("[x] Denies being Homeless", None),
        ("Homeless?", None),
        ("Homeless: [ ] Denies [x] Shelter [ ] Street", "yes"),
        ("Homeless: [ ] Yes [ ] No [x] Unknown", "unsure"),
        ("Homeless: unknown", "unsure"),
        ("Homeless: [x] No shelter [ ] Street", None),
        ("Homeless:\n[ ] Denies\n[x] Shelter", "yes"),
        ("Homeless: Yes/No", "blank"),
        ("Housing: [ ] None [x] Homeless [ ] Hotel", "yes"),
        ("Employed [x] Homeless [ ] Other", None),
        ("Complaint: Homeless Allergies: none", None),
        ("Homeless\tNone reported", "no"),
        ("Homeless ........ denied", "no"),
        ("Homeless        Neg Hx", "no"),
        ("| Homeless | Yes |", "yes"),
        ("Felt hungry Several days, Been homeless Not at all, Total 2", "no"),
        ("Homeless [N]  Hungry [Y]", "no"),
        ("Homeless?  ○ Yes ● No", "no"),
        ("● No heat\n● Homeless", None),
        ("Homeless, past or present ☐ Yes ☒ No", "no"),
        ("Hungry Y, homeless N, smoker Y", "no"),
        ("Homeless 0/10.", "no"),
        ("Homeless 0,5 years.", None),
        ("UDS\tNegative\tHomeless", None),
        ("Says he is homeless Mother denies.", None),
        ("Anxiety\t\nHomeless\t\nAsthma\t2001", None),
        ("Complaint\tHomeless\t\nAllergies\tNone", None),
        ("Homeless 0 to 2 times.", None),
        ("Homeless no longer.", None),
        ("Social\tNegative\tEviction and homeless.", "no"),
        ("Homeless: No  Moderate Risk", "no"),
        ("Lives with two dogs and a cat in a rented flat near the docks. Risks: no\nhomeless nights.", None),
        ("NOTE TITLE: HOMELESS OUTREACH REPORT\nSeen.", "blank"),
        ("Homeless\t\nHungry\t\nSmoker\tNo", "blank"),
        ("Homeless\t0\nHungry\t2", "no"),
        ("Homeless?: (!) Yes", "yes"),
        ("Homeless NO; Work NO", "no"),
        ("          Yes  No\nHungry    [x]  [ ]\nHomeless  [ ]  [x]", "no"),
        ("          No  Yes\nHomeless  ( )  (X)", "yes"),
        ("          Yes  No\nHomeless  [ ]  [ ]", "blank"),
        ("Needs\tY\tN\nHomeless\t\tX", "no"),
        ("            Yes    No\nHomeless     X", "yes"),
        ("| Need | Yes | No |\n|---|---|---|\n| Homeless | | x |", "no"),
        ("YES NO\n[ ] [X] Homeless", "no"),
        ("Homeless...........\nHungry.............", "blank"),
        ("In the last year, have you been homeless or\n  slept in a car?\n     Never true", "no"),
        ("Homeless: Low Risk  (1/2/2023)", "no"),
        ("Homeless: At Risk (1/2/2023)", "yes"),
        ("Homeless: High Risk (1/2/2023)\n   • Rent unpaid: Yes", "blank"),
        ("Homeless risk: Low risk", None),
        ("Homeless  Yes __ No X", "no"),
        ("Homeless  _X_ Yes ___ No", "yes"),
        ("Homeless  Yes ___ No ___", "blank"),
        ("Homeless   YES  (NO)", "no"),
        ("Homeless: Yes [ ]  No [x]\nHungry: Yes [x]  No [ ]", "no"),
        ("[ ] Yes [x] No   Homeless", "no"),
        ("Y  Hungry\nN  Homeless\nY  Tired", "no"),
        ("[x]  [ ]  Hungry\n[ ]  [x]  Homeless", None),
        ("[] ask whether he is homeless", None),
        ("(-) hungry (+) homeless (-) tired", "yes"),
        ("hungry (+), homeless (-)", "no"),
        ("+hungry, -homeless", "no"),
        ("Problems:\n-homeless\n-hungry", None),
        ("Homeless: ∅", "no"),
        ("Homeless\t--", "blank"),
        ("Hungry\tNo\nHomeless\t\nTired\tNo", "blank"),
        ("He is now homeless\t\nand cold.", None),
        ("Homeless?\n   Skipped: not needed.", "blank"),
        ("Housing: {housed/homeless:123}", "blank"),
        ("HOMELESS SERVICES ASSESSMENT\nSeen today.", "blank"),
        ("Homeless\n   Since:\tNot on file\n   Where:\tNot on file", "blank"),
        ("Needs a homeless services assessment", None),
        ("Homeless:\n   since Monday", None),
        ("Homeless\n___ year old man", None),
        ("Able to avoid being homeless? No", None),
        ("<table><tr><td><b>Homeless</b></td> <td>No</td></tr><tr><td>Hungry</td><td>Yes</td></tr></table>", "no"),
    ],
)
def test_only_a_clear_answer_is_certain(language, text, answer):
    assert read(language, text)[0] == answer


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "  "])
@pytest.mark.parametrize("separator", [": ", "\t", " ...... ", "?\n   ", ":\n"])
def test_the_sentence_is_the_item_with_its_answer(language, separator, line_end):
    items = [f"Going hungry{separator}Yes", f"Being homeless{separator}None reported", f"Feeling tired{separator}Yes"]
    items = [item.replace("\n", line_end) for item in items]
    assert read(language, line_end.join(items)) == ("no", items[1])


@pytest.mark.parametrize("seed", range(30))
def test_every_layout_of_training_is_read_as_the_original(language, seed):
    note = LabelledNote("a", "Hungry: Yes\nHomeless: No\nTired: Yes", [Mention(12, 20, "Homeless")])
    assert read(language, changed(note, relayout, random.Random(seed)).text)[0] == "no"


PIECES = "homeless|SI|Yes|No|X|[x]|[ ]|(+)|(-)|-|+|_|:|?|.|,|{|}|0|PHQ-9|Screen|n/a|\t|\n|  | | | |<td>|</td>".split(
    "|"
)


@given(st.lists(st.lists(st.sampled_from(PIECES), max_size=25).map("".join), min_size=1, max_size=3))
def test_any_text_is_read_alike_alone_and_in_a_batch(language, texts):
    def verdicts(batch):
        opens = np.isin(np.arange(len(batch.tokens)), batch.sentences.bounds)
        return list(zip(batch.answers.codes.tolist(), opens.tolist(), strict=True))

    assert verdicts(language.read(texts)) == [one for text in texts for one in verdicts(language.read([text]))]


def test_no_run_of_boxes_makes_an_endless_sentence(language):
    batch = language.read(["Homeless: " + "[x] Yes, in a tent by the river " * 200])
    assert np.diff(batch.sentences.bounds).max() <= LONGEST_SENTENCE
