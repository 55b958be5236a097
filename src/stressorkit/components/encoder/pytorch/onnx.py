"""A BERT tagger as an int8 ONNX graph, and back again for further fine-tuning offline.

The graph is built by hand, as PyTorch's exporter with ONNX Runtime's quantizer gives a slower one: their attention is
not fused. ``python -m benchmarks export`` compares the two.
"""

import json
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import onnx
import torch
from onnx import TensorProto, helper, numpy_helper

from stressorkit.compiled import Array
from stressorkit.components.encoder.component import Encoder
from stressorkit.components.encoder.network import Network
from stressorkit.components.encoder.passages import Passage
from stressorkit.components.encoder.pytorch.scales import InputScale, input_scales
from stressorkit.components.encoder.pytorch.tagger import Tagger
from stressorkit.components.logits import Heads

_RUNTIME = "com.microsoft"
# With 8-bit weights, sums overflow on processors without VNNI, and results would differ between machines.
_WEIGHT_RANGE = 63
_EMBEDDING_RANGE = 127
_CONFIG = ("vocab_size", "hidden_size", "num_attention_heads", "intermediate_size", "layer_norm_eps", "pad_token_id")


class _Rounded(NamedTuple):
    """The names of some 8-bit values, and of the scale and zero point that give back their size."""

    values: str
    scale: str
    zero_point: str


class _Graph:
    """Nodes and weights. A weight keeps its name from the PyTorch model, with ``.scale`` beside a quantized one."""

    def __init__(self, backbone: Any, scales: dict[str, InputScale]) -> None:
        self.config = backbone.config
        self.state = {name: value.detach().cpu().numpy() for name, value in backbone.state_dict().items()}
        self.scales = scales
        self.nodes: list[Any] = []
        self.weights: list[Any] = []

    def node(self, kind: str, *inputs: str, domain: str = "", **attributes: Any) -> str:
        output = f"{kind}_{len(self.nodes)}"
        self.nodes.append(helper.make_node(kind, inputs, [output], domain=domain, **attributes))
        return output

    def constant(self, name: str, array: Array | None = None) -> str:
        self.weights.append(numpy_helper.from_array(self.state[name] if array is None else array, name))
        return name

    def quantized(self, name: str, limit: int) -> tuple[Array, Array]:
        scale = np.maximum(np.abs(self.state[name]).max(axis=1), 1e-8) / limit
        return np.round(self.state[name] / scale[:, None]).astype(np.int8), scale

    def embedding(self, module: str, indices: str) -> str:
        name = f"{module}.weight"
        table, scale = self.quantized(name, _EMBEDDING_RANGE)
        rows = self.node("Cast", self.node("Gather", self.constant(name, table), indices), to=TensorProto.FLOAT)
        return self.node("Mul", rows, self.node("Gather", self.constant(f"{name}.scale", scale[:, None]), indices))

    def rounded(self, module: str, values: str) -> _Rounded:
        """A linear layer's input in 8 bits."""
        step, zero_level = self.scales[module]
        scale = self.constant(f"{module}.input.scale", np.array(step, np.float32))
        zero_point = self.constant(f"{module}.input.zero_point", np.array(zero_level, np.uint8))
        return _Rounded(self.node("QuantizeLinear", values, scale, zero_point), scale, zero_point)

    def linear(self, module: str, values: str | _Rounded) -> str:
        rounded = self.rounded(module, values) if isinstance(values, str) else values
        name = f"{module}.weight"
        matrix, scale = self.quantized(name, _WEIGHT_RANGE)
        factors = rounded.values, self.constant(name, matrix.T)
        scales = rounded.scale, self.constant(f"{name}.scale", scale)
        bias = self.constant(f"{module}.bias")
        return self.node("MatMulIntegerToFloat", *factors, *scales, rounded.zero_point, "", bias, domain=_RUNTIME)

    def normalized_sum(self, module: str, first: str, second: str) -> str:
        weights = self.constant(f"{module}.weight"), self.constant(f"{module}.bias")
        total = self.node("Add", first, second)
        return self.node("LayerNormalization", total, *weights, epsilon=self.config.layer_norm_eps)

    def embedded_pieces(self) -> str:
        zero = self.constant("zero", np.array(0))
        one = self.constant("one", np.array(1))
        length = self.node("Gather", self.node("Shape", "ids"), one)
        segment = self.node("Gather", self.constant("embeddings.token_type_embeddings.weight"), zero)
        places = self.embedding("embeddings.position_embeddings", self.node("Range", zero, length, one))
        pieces = self.embedding("embeddings.word_embeddings", "ids")
        return self.normalized_sum("embeddings.LayerNorm", pieces, self.node("Add", places, segment))

    def attention(self, layer: str, hidden: str) -> str:
        rounded = self.rounded(f"{layer}.attention.self.query", hidden)
        parts = [self.linear(f"{layer}.attention.self.{part}", rounded) for part in ("query", "key", "value")]
        return self.node("MultiHeadAttention", *parts, domain=_RUNTIME, num_heads=self.config.num_attention_heads)

    def feed_forward(self, layer: str, hidden: str, attended: str) -> str:
        """All that follows attention in a layer, in which each piece stands alone."""
        attended = self.linear(f"{layer}.attention.output.dense", attended)
        hidden = self.normalized_sum(f"{layer}.attention.output.LayerNorm", hidden, attended)
        expanded = self.node("Gelu", self.linear(f"{layer}.intermediate.dense", hidden), domain=_RUNTIME)
        reduced = self.linear(f"{layer}.output.dense", expanded)
        return self.normalized_sum(f"{layer}.output.LayerNorm", hidden, reduced)

    def word_rows(self, values: str) -> str:
        """Only the pieces that start a word, of all sentences in one row."""
        one_row = self.constant(f"{values}.shape", np.array([1, -1, self.config.hidden_size]))
        return self.node("Gather", self.node("Reshape", values, one_row), "words", axis=1)


def to_network(tagger: Tagger, passages: Sequence[Passage]) -> Network:
    """Quantize a tagger for annotation. A sample of the passages sets the scales."""
    config = tagger.backbone.config
    layers = [f"encoder.layer.{index}" for index in range(len(tagger.backbone.encoder.layer))]
    graph = _Graph(tagger.backbone, input_scales(tagger, passages))
    hidden = graph.embedded_pieces()
    for layer in layers[:-1]:
        hidden = graph.feed_forward(layer, hidden, graph.attention(layer, hidden))
    attended = graph.attention(layers[-1], hidden)
    hidden = graph.feed_forward(layers[-1], graph.word_rows(hidden), graph.word_rows(attended))
    graph.nodes.append(helper.make_node("Identity", [hidden], ["hidden"]))
    graph.nodes.append(helper.make_node("Add", [graph.node("MatMul", hidden, "weights"), "bias"], ["logits"]))

    describe = helper.make_tensor_value_info
    inputs = [
        describe("ids", TensorProto.INT64, ["sentences", "pieces"]),
        describe("words", TensorProto.INT64, ["words"]),
        describe("weights", TensorProto.FLOAT, [config.hidden_size, "labels"]),
        describe("bias", TensorProto.FLOAT, ["labels"]),
    ]
    outputs = [
        describe("hidden", TensorProto.FLOAT, [1, "words", config.hidden_size]),
        describe("logits", TensorProto.FLOAT, [1, "words", "labels"]),
    ]
    model = helper.make_model(
        helper.make_graph(graph.nodes, "encoder", inputs, outputs, graph.weights),
        opset_imports=[helper.make_opsetid("", 17), helper.make_opsetid(_RUNTIME, 1)],
        ir_version=8,
        doc_string=json.dumps({**{name: getattr(config, name) for name in _CONFIG}, "num_hidden_layers": len(layers)}),
    )
    head_weights = torch.vstack([tagger.output.weight.T, tagger.output.bias]).contiguous().detach().cpu().numpy()
    return Network(model.SerializeToString(), head_weights)


def from_encoder(encoder: Encoder, heads: Heads | None = None, head_weights: Array | None = None) -> Tagger:
    """The tagger with an encoder's rounded weights, and with its heads unless others are given."""
    from tokenizers import Tokenizer
    from transformers import BertConfig, BertModel

    model = onnx.load_from_string(encoder.network.graph)
    stored = {weight.name: numpy_helper.to_array(weight) for weight in model.graph.initializer}
    backbone = BertModel(BertConfig(**json.loads(model.doc_string)), add_pooling_layer=False)
    state = {}
    for name in backbone.state_dict():
        values = stored[name] * stored.get(f"{name}.scale", 1)
        state[name] = torch.tensor(values.T if name.startswith("encoder") else values)
    backbone.load_state_dict(state)
    tagger = Tagger(backbone, Tokenizer.from_str(encoder.tokenizer), heads or encoder.heads)
    weights = encoder.network.head_weights if head_weights is None else head_weights
    tagger.output.load_state_dict({"weight": torch.tensor(weights[:-1].T), "bias": torch.tensor(weights[-1])})
    return tagger
