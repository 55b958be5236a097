"""The decoder against crfsuite itself."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from stressorkit.components.analysis import Tagging
from stressorkit.components.crf.features import channels
from stressorkit.components.crf.training import CrfTrainer
from stressorkit.components.examples import examples_of
from stressorkit.components.selection.likely import likely_spans
from stressorkit.components.spans import TAG_NAMES
from stressorkit.settings import STAGES, Settings

WORDS = "He lost his job denies SI/HI divorce stress due to , . : and \n mother died overdose [x] No 2009".split(" ")


@pytest.fixture(scope="module")
def compare(fast, language, training_notes):
    trainer = CrfTrainer(list(examples_of(training_notes[::40], language)), Settings(stages=STAGES, iterations=25))
    fitted = {category: trainer.fit(category) for category in fast.model.crf.categories}
    decoder = trainer.fold(fitted)

    def compare(texts):
        batch = language.read(texts)
        sentences = list(trainer.attributes(batch, np.ones(len(batch.sentences), bool)))
        tagged = 0
        for category, ours in decoder.tag(batch, channels(batch, STAGES)).items():
            crf = fitted[category]
            assert [TAG_NAMES[tag] for tag in ours.tags] == [
                tag for one in sentences for tag in crf.predict_single(one)
            ]
            theirs = [
                [token[tag] for tag in TAG_NAMES] for one in sentences for token in crf.predict_marginals_single(one)
            ]
            np.testing.assert_allclose(ours.probabilities, np.reshape(theirs, (-1, 3)), atol=1e-4)
            tagged += np.count_nonzero(ours.tags)
        return tagged

    return compare


def test_labels_and_marginals_on_unseen_notes(compare, calibration_notes):
    assert compare([note.text for note in calibration_notes]) > 200


@given(st.lists(st.lists(st.sampled_from(WORDS), max_size=30).map(" ".join), min_size=1, max_size=3))
def test_labels_and_marginals_on_random_text(compare, texts):
    compare(texts)


def test_likely_spans_split_at_a_beginning_and_stop_at_weak_tokens():
    probabilities = np.array([[1, 0, 0], [0.1, 0.9, 0], [0.2, 0, 0.8], [0.3, 0.6, 0.1], [0.7, 0, 0.3], [1, 0, 0]], "f4")
    spans = likely_spans(Tagging(np.zeros(6), probabilities), np.zeros(6, np.int32), 0.5, "stressor")
    assert list(zip(spans.first, spans.stop, strict=True)) == [(1, 3), (3, 4)]
