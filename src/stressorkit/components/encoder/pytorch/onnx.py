"""A BERT tagger as an int8 ONNX graph, and back again for further fine-tuning offline.

The graph is built by hand, as PyTorch's exporter with ONNX Runtime's quantizer gives a slower one: their attention is
not fused. ``python -m benchmarks export`` compares the two.
"""

import json
from typing import Any

import numpy as np
import onnx
import torch
from onnx import TensorProto, helper, numpy_helper

from stressorkit.compiled import Array
from stressorkit.components.encoder.component import Encoder
from stressorkit.components.encoder.pytorch.tagger import Tagger
from stressorkit.components.logits import Heads

_RUNTIME = "com.microsoft"
# With 8-bit weights, sums overflow on processors without VNNI, and results would differ between machines.
_WEIGHT_RANGE = 63
_EMBEDDING_RANGE = 127
_CONFIG = ("vocab_size", "hidden_size", "num_attention_heads", "intermediate_size", "layer_norm_eps", "pad_token_id")


class _Graph:
    """Nodes and weights. A weight keeps its name from the PyTorch model, with ``.scale`` beside a quantized one."""

    def __init__(self, state: dict[str, Array]) -> None:
        self.state = state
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

    def linear(self, module: str, values: str) -> str:
        name = f"{module}.weight"
        matrix, scale = self.quantized(name, _WEIGHT_RANGE)
        weights = self.constant(name, matrix.T), self.constant(f"{name}.scale", scale)
        return self.node(
            "DynamicQuantizeMatMul", values, *weights, "", self.constant(f"{module}.bias"), domain=_RUNTIME
        )

    def normalized_sum(self, module: str, first: str, second: str, epsilon: float) -> str:
        weights = self.constant(f"{module}.weight"), self.constant(f"{module}.bias")
        return self.node("LayerNormalization", self.node("Add", first, second), *weights, epsilon=epsilon)


def to_encoder(tagger: Tagger, learned_from: str) -> Encoder:
    """Quantize a tagger for annotation."""
    config = tagger.backbone.config
    layer_count = len(tagger.backbone.encoder.layer)
    graph = _Graph({name: value.detach().cpu().numpy() for name, value in tagger.backbone.state_dict().items()})
    zero = graph.constant("zero", np.array(0))
    one = graph.constant("one", np.array(1))
    positions = graph.node("Range", zero, graph.node("Size", "ids"), one)
    segment = graph.node("Gather", graph.constant("embeddings.token_type_embeddings.weight"), zero)
    words = graph.node("Add", graph.embedding("embeddings.word_embeddings", "ids"), segment)
    places = graph.embedding("embeddings.position_embeddings", positions)
    hidden = graph.normalized_sum("embeddings.LayerNorm", words, places, config.layer_norm_eps)
    for layer in (f"encoder.layer.{index}" for index in range(layer_count)):
        parts = [graph.linear(f"{layer}.attention.self.{part}", hidden) for part in ("query", "key", "value")]
        attended = graph.node("MultiHeadAttention", *parts, domain=_RUNTIME, num_heads=config.num_attention_heads)
        attended = graph.linear(f"{layer}.attention.output.dense", attended)
        hidden = graph.normalized_sum(f"{layer}.attention.output.LayerNorm", hidden, attended, config.layer_norm_eps)
        expanded = graph.node("Gelu", graph.linear(f"{layer}.intermediate.dense", hidden), domain=_RUNTIME)
        reduced = graph.linear(f"{layer}.output.dense", expanded)
        hidden = graph.normalized_sum(f"{layer}.output.LayerNorm", hidden, reduced, config.layer_norm_eps)

    # The heads are inputs, so that training can refit and add to them without rewriting the graph.
    graph.nodes.append(helper.make_node("Gather", [hidden, "words"], ["hidden"], axis=1))
    graph.nodes.append(helper.make_node("Add", [graph.node("MatMul", "hidden", "weights"), "bias"], ["logits"]))
    size = config.hidden_size
    describe = helper.make_tensor_value_info
    inputs = [describe("ids", TensorProto.INT64, [1, "pieces"]), describe("words", TensorProto.INT64, ["words"])]
    inputs += [
        describe("weights", TensorProto.FLOAT, [size, "labels"]),
        describe("bias", TensorProto.FLOAT, ["labels"]),
    ]
    outputs = [
        describe(name, TensorProto.FLOAT, [1, "words", n]) for name, n in (("hidden", size), ("logits", "labels"))
    ]
    network = helper.make_model(
        helper.make_graph(graph.nodes, "encoder", inputs, outputs, graph.weights),
        opset_imports=[helper.make_opsetid("", 17), helper.make_opsetid(_RUNTIME, 1)],
        ir_version=8,
        doc_string=json.dumps({**{name: getattr(config, name) for name in _CONFIG}, "num_hidden_layers": layer_count}),
    )
    head_weights = torch.vstack([tagger.output.weight.T, tagger.output.bias]).contiguous().detach().cpu().numpy()
    return Encoder(network.SerializeToString(), tagger.tokenizer.to_str(), tagger.heads, head_weights, learned_from)


def from_encoder(encoder: Encoder, heads: Heads | None = None, head_weights: Array | None = None) -> Tagger:
    """The tagger with an encoder's rounded weights, and with its heads unless others are given."""
    from tokenizers import Tokenizer
    from transformers import BertConfig, BertModel

    network = onnx.load_from_string(encoder.network)
    stored = {weight.name: numpy_helper.to_array(weight) for weight in network.graph.initializer}
    backbone = BertModel(BertConfig(**json.loads(network.doc_string)), add_pooling_layer=False)
    state = {}
    for name in backbone.state_dict():
        values = stored[name] * stored.get(f"{name}.scale", 1)
        state[name] = torch.tensor(values.T if name.startswith("encoder") else values)
    backbone.load_state_dict(state)
    tagger = Tagger(backbone, Tokenizer.from_str(encoder.tokenizer), heads or encoder.heads)
    weights = encoder.head_weights if head_weights is None else head_weights
    tagger.output.load_state_dict({"weight": torch.tensor(weights[:-1].T), "bias": torch.tensor(weights[-1])})
    return tagger
