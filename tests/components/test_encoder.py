"""The encoder's export against PyTorch, and its recipe at toy size."""

import random
from dataclasses import replace

import numpy as np
import pytest

pytest.importorskip("transformers")

import torch
from tokenizers import Tokenizer
from transformers import BertConfig, BertModel, PreTrainedTokenizerFast

from stressorkit.components.analysis import Analysis
from stressorkit.components.encoder.examples import SentenceExample, sentence_examples
from stressorkit.components.encoder.nomination import nominate
from stressorkit.components.encoder.passages import Passage, passages_of
from stressorkit.components.encoder.pytorch import adviser, continued, distil, onnx, scout, tagger, variations
from stressorkit.components.examples import examples_of
from stressorkit.components.logits import Head, Heads
from stressorkit.mention import LabelledNote, Mention
from stressorkit.progress import quiet


@pytest.fixture(scope="module")
def example(language, calibration_notes):
    return next(examples_of(calibration_notes[:3], language))


@pytest.fixture(scope="module")
def sentences(default, example):
    return sentence_examples([example], default.model.encoder.heads)[0]


def exported(tagger, encoder, sentences):
    network = onnx.to_network(tagger, [sentence.passage for sentence in sentences])
    return replace(encoder, network=network, heads=tagger.heads)


def logits_of(encoder, example):
    return encoder.read(example.batch, np.ones(len(example.batch.sentences), bool)).values[:-1]


@pytest.mark.parametrize("seed", range(2))
def test_an_exported_tagger_computes_what_pytorch_does(default, example, sentences, monkeypatch, seed):
    """Every weight is random, so that a missing bias, position or normalisation would show."""
    monkeypatch.setattr(tagger, "half_precision", torch.no_grad)
    torch.manual_seed(seed)
    tokenizer = Tokenizer.from_str(default.model.encoder.tokenizer)
    sizes = {"hidden_size": 32, "intermediate_size": 48, "num_attention_heads": 4, "num_hidden_layers": 2}
    backbone = BertModel(BertConfig(vocab_size=tokenizer.get_vocab_size(), **sizes), add_pooling_layer=False)
    original = tagger.Tagger(backbone, tokenizer, Heads([Head("stressor", "tag", ("O", "B", "I"))]))
    for weights in original.parameters():
        weights.data += torch.randn_like(weights) / 6
    expected = np.vstack(original.predict([sentence.passage for sentence in sentences]))
    found = logits_of(exported(original, default.model.encoder, sentences), example)
    assert np.abs(found - expected).mean() < 0.03 * expected.std()


def test_the_bundled_graph_computes_what_pytorch_does_with_its_weights(default, example, sentences):
    encoder = default.model.encoder
    expected = np.vstack(onnx.from_encoder(encoder).predict([sentence.passage for sentence in sentences]))
    assert np.corrcoef(logits_of(encoder, example).ravel(), expected.ravel())[0, 1] > 0.995


def test_a_sentences_logits_are_the_same_to_the_last_bit_in_any_batch(default, sentences):
    encoder = default.model.encoder
    lone_word = Passage((), ("suicidal",))
    pieces = encoder.pieces_of([lone_word, lone_word, *(sentence.passage for sentence in sentences)])
    for network in (encoder.network, encoder.scout.network):
        alone = [network.logits([one])[0] for one in pieces]
        assert np.array_equal(np.vstack(network.logits(pieces)), np.vstack(alone))


def test_the_scout_spares_the_encoder_most_faint_sentences_and_costs_few_mentions(default, calibration_notes):
    encoder = default.model.encoder
    texts = [note.text for note in calibration_notes]
    unscouted = type(default)(replace(default.model, encoder=replace(encoder, scout=None)))
    found, all_found = (
        {(index, m.start, m.category) for index, mentions in enumerate(one.pipe(texts)) for m in mentions}
        for one in (default, unscouted)
    )
    assert len(found & all_found) >= 0.99 * len(all_found)

    analysis = Analysis(default.model.language.read(texts), default.model.settings)
    default.model.crf(analysis)
    nominated = nominate(analysis, encoder.scout)
    faint = passages_of(analysis.batch, nominated.sentences[nominated.is_faint])
    assert np.mean(encoder.scout.is_worth_reading(encoder.pieces_of(faint))) < 0.5


def test_a_scout_learns_where_its_encoder_finds_mentions(default, sentences, tmp_path):
    encoder = default.model.encoder
    sizes = {"hidden_size": 32, "intermediate_size": 48, "num_attention_heads": 2, "num_hidden_layers": 1}
    torch.manual_seed(0)
    BertModel(BertConfig(**sizes)).save_pretrained(tmp_path)
    examples = scout.scout_examples(encoder, sentences[:20], [], 0, 0, quiet)
    trained = scout.train_scout(encoder, examples, str(tmp_path), 100, 0, quiet)
    pieces = encoder.pieces_of([example.passage for example in examples])
    said, wanted = np.vstack(trained.network.logits(pieces)), np.vstack([example.targets for example in examples])
    assert trained.categories == ["stressor", "suicide", "means"]
    assert np.corrcoef(said[:, 1] - said[:, 0], wanted[:, 1] - wanted[:, 0])[0, 1] > 0.8


def test_a_student_moves_towards_its_teacher(default, sentences):
    teacher, student = (onnx.from_encoder(default.model.encoder) for _ in range(2))
    student.backbone.encoder.layer = student.backbone.encoder.layer[:1]
    passages = variations.recombine(sentences, teacher.heads, [("job", "loss")], 64, random.Random(0))
    wanted = teacher.predict(passages)

    def loss():
        logits = (torch.from_numpy(np.vstack(side)).float() for side in (student.predict(passages), wanted))
        return tagger.imitation_loss(teacher.heads, *logits)

    before = loss()
    distil.distil(student, list(map(SentenceExample, passages, wanted)), 6, 0, quiet)
    assert loss() < before


def test_training_on_mends_a_label_and_keeps_the_rest(default, language, sentences, example):
    encoder = default.model.encoder
    note = LabelledNote("a", "He is on the teal list.", [Mention(13, 22, "teal list", "stressor", "Homeless")])
    (new,) = sentence_examples(list(examples_of([note], language)), encoder.heads)[0]
    student = continued.student_of(encoder, encoder.heads)
    options = {"adviser": onnx.from_encoder(encoder), "epochs": 2, "variations": 20, "seed": 0, "progress": quiet}
    continued.train_on(student, encoder, [*sentences, *[new] * 100], [("job", "loss")], **options)
    tags = encoder.heads.columns(encoder.heads.find("stressor", "tag"))
    assert student.predict([new.passage])[0][4, tags].argmax() == 1
    trained = exported(student, encoder, sentences)
    before, after = (logits_of(one, example)[:, tags].argmax(axis=1) for one in (encoder, trained))
    assert np.mean(before == after) > 0.97


def test_an_adviser_is_asked_where_doubt_is_greatest_and_gets_half_the_say_on_stressors(default):
    heads = default.model.encoder.heads
    tags = heads.columns(heads.find("stressor", "tag"))
    logits = [np.zeros((2, heads.width), np.float32) for _ in range(3)]
    for rows, of_outside in zip(logits, ([9, -9], [9, 1], [4, 9]), strict=True):
        rows[:, tags.start] = of_outside
    assert adviser.most_doubtful(heads, logits, 2) == [1, 2]

    advised = np.zeros((1, heads.width), np.float32)
    adviser.take_advice(advised, heads, np.full_like(advised, 2), heads)
    moved = {head.category: set(advised[0, heads.columns(head)].tolist()) for head in heads}
    assert moved == {"stressor": {1}, "suicide": {0}, "means": {0}}


def test_an_adviser_learns_from_the_corpus(default, sentences, tmp_path):
    encoder = default.model.encoder
    PreTrainedTokenizerFast(tokenizer_object=Tokenizer.from_str(encoder.tokenizer)).save_pretrained(tmp_path)
    BertModel(BertConfig(hidden_size=32, num_attention_heads=2, num_hidden_layers=1)).save_pretrained(tmp_path)
    trained = adviser.train_adviser(str(tmp_path), encoder.heads, sentences * 30, 0, quiet)
    logits = np.vstack(adviser.advice_on(trained, [sentence.passage for sentence in sentences]))
    assert np.mean(logits[:, encoder.heads.columns(encoder.heads.find("stressor", "tag"))].argmax(axis=1) == 0) > 0.9


def test_heads_are_known_by_their_labels_and_not_by_their_order(default, calibration_notes):
    encoder = default.model.encoder
    heads = [head if head.name == "tag" else head._replace(labels=tuple(sorted(head.labels))) for head in encoder.heads]
    columns = [
        encoder.heads.columns(old).start + old.labels.index(label)
        for old, new in zip(encoder.heads, heads, strict=True)
        for label in new.labels
    ]
    network = replace(encoder.network, head_weights=np.ascontiguousarray(encoder.network.head_weights[:, columns]))
    reordered = type(default)(replace(default.model, encoder=replace(encoder, heads=Heads(heads), network=network)))
    texts = [note.text for note in calibration_notes[:10]]
    assert [[m.type for m in found] for found in reordered.pipe(texts)] == [
        [m.type for m in found] for found in default.pipe(texts)
    ]
