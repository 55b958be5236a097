"""The encoder's hand-built ONNX graph against PyTorch's exporter with ONNX Runtime's quantizer."""

import numpy as np
import torch
from onnx import TensorProto, helper, numpy_helper

import stressorkit
from benchmarks.measure import print_table, seconds_of
from stressorkit.components.encoder.network import start_session
from stressorkit.components.encoder.passages import passages_of
from stressorkit.components.encoder.pytorch.onnx import from_encoder
from stressorkit.training import sources


class WordStates(torch.nn.Module):
    """The part of the encoder that the graph computes before its heads."""

    def __init__(self, backbone):
        super().__init__()
        self.backbone = backbone

    def forward(self, ids, words):
        return self.backbone(input_ids=ids).last_hidden_state[:, words]


def standard_graphs(module, example, folder):
    """As exported, and after ONNX Runtime's optimizer for transformers."""
    from onnxruntime.quantization import quantize_dynamic
    from onnxruntime.transformers.optimizer import optimize_model

    plain, optimized, quantized = (str(folder / f"{name}.onnx") for name in ("plain", "optimized", "quantized"))
    axes = {"ids": {1: "pieces"}, "words": {0: "words"}}
    names = {"input_names": list(axes), "output_names": ["hidden"]}
    torch.onnx.export(module, example, plain, dynamic_axes=axes, dynamo=False, **names)
    config = module.backbone.config
    optimize_model(plain, "bert", config.num_attention_heads, config.hidden_size).save_model_to_file(optimized)
    for name, path in (("Standard", plain), ("Standard, optimized", optimized)):
        quantize_dynamic(path, quantized, per_channel=True, reduce_range=True, extra_options={"DefaultTensorType": 1})
        yield name, (folder / "quantized.onnx").read_bytes()


def peak_products_per_second():
    """The most 8-bit multiplications that the runtime gets from one core: one product that fits the cache."""
    rows, size = 960, 384
    weights = numpy_helper.from_array(np.ones((size, size), np.int8), "weights")
    node = helper.make_node("MatMulInteger", ["input", "weights"], ["output"])
    describe = helper.make_tensor_value_info
    ends = [describe("input", TensorProto.UINT8, None)], [describe("output", TensorProto.INT32, None)]
    graph = helper.make_graph([node], "product", *ends, [weights])
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)
    session = start_session(model.SerializeToString())
    inputs = {"input": np.ones((rows, size), np.uint8)}
    return rows * size * size / min(seconds_of(lambda: session.run(None, inputs)) for _ in range(200))


def against_standard_export(folder, size):
    model = stressorkit.load().model
    encoder = model.encoder
    peak = peak_products_per_second()  # first, so that the runtime is imported without its telemetry
    module = WordStates(from_encoder(encoder).backbone).eval()
    batch = model.language.read([note.text for note in sources.bundled_notes("calibration")])
    pieces = encoder.pieces_of(passages_of(batch, np.arange(round(1500 * size))))
    inputs = [{"ids": np.array([one.ids]), "words": np.array(one.word_starts)} for one in pieces]
    tensors = [tuple(map(torch.from_numpy, one.values())) for one in inputs]
    with torch.no_grad():
        exact = np.vstack([module(*one)[0].numpy() for one in tensors])
    products_per_piece = sum(one.weight.numel() for one in module.modules() if isinstance(one, torch.nn.Linear))
    piece_count = sum(len(one.ids) for one in pieces)

    def row(name, hidden_states):
        error = np.abs((np.vstack(hidden_states()) - exact) @ encoder.network.head_weights[:-1]).mean()
        per_piece = min(seconds_of(hidden_states) for _ in range(3)) / piece_count
        return name, f"{per_piece * 1e6:.0f}", f"{products_per_piece / per_piece / peak:.0%}", f"{error:.3f}"

    rows = [
        row("Ours, in batches", lambda: encoder.network.hidden_states(pieces)),
        row("Ours, a sentence at a time", lambda: [encoder.network.hidden_states([one])[0] for one in pieces]),
    ]
    for name, graph in standard_graphs(module, tensors[0], folder):
        session = start_session(graph)
        rows.append(row(name, lambda session=session: [session.run(["hidden"], one)[0][0] for one in inputs]))
    headings = ("Graph", "Microseconds per word piece", "Share of the peak", "Mean error of a logit")
    print_table(f"The encoder's graph; the peak is {peak / 1e9:.0f} billion 8-bit products a second", headings, rows)
