"""The encoder's recipe at toy size, with the bundled encoder as the teacher."""

import random

import numpy as np
import pytest

pytest.importorskip("transformers")

from stressorkit.progress import quiet
from stressorkit.training.encoder import distil, onnx, tagger, variations
from stressorkit.training.encoder.targets import lessons_of
from stressorkit.training.examples import examples_of


@pytest.fixture(scope="module")
def lessons(language, calibration_notes):
    return lessons_of(examples_of(calibration_notes[:3], language))[:100]


def test_the_onnx_graph_computes_what_pytorch_does(default, lessons):
    encoder, passages = default.model.encoder, [passage for passage, _ in lessons]
    theirs = np.vstack(onnx.from_encoder(encoder).read(passages))
    ours = np.vstack([encoder.hidden_states(passage) for passage in passages]) @ encoder.heads[:-1] + encoder.heads[-1]
    assert np.corrcoef(ours.ravel(), theirs.ravel())[0, 1] > 0.995


def test_a_student_moves_towards_its_teacher(default, lessons):
    teacher, student = (onnx.from_encoder(default.model.encoder) for _ in range(2))
    student.backbone.encoder.layer = student.backbone.encoder.layer[:1]
    passages = variations.recombine(lessons, [("job", "loss")], 64, random.Random(0))
    wanted = teacher.read(passages)

    def loss():
        logits = (tagger.torch.from_numpy(np.vstack(side)).float() for side in (student.read(passages), wanted))
        return tagger.imitation_loss(*logits)

    before = loss()
    distil.distilled(student, list(zip(passages, wanted, strict=True)), 6, 0, quiet)
    assert loss() < before
    assert onnx.to_encoder(student, "").hidden_states(passages[0]).shape == (len(passages[0].words), 384)
