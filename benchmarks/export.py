"""The encoder's hand-built ONNX graph against PyTorch's exporter with ONNX Runtime's quantizer."""

import numpy as np
import torch

import stressorkit
from benchmarks.measure import print_table, seconds_of
from stressorkit.components.encoder.component import start_session
from stressorkit.components.encoder.passages import passage_of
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


def against_standard_export(folder, size):
    model = stressorkit.load().model
    encoder = model.encoder
    our_session = start_session(encoder.network)  # first, so that the runtime is imported without its telemetry
    tagger = from_encoder(encoder).eval()
    module = WordStates(tagger.backbone).eval()
    batch = model.language.read([note.text for note in sources.bundled_notes("calibration")])
    pieces = [tagger.splitter(passage_of(batch, sentence)) for sentence in range(round(1500 * size))]
    inputs = [{"ids": np.array([one.ids]), "words": np.array(one.word_starts)} for one in pieces]
    tensors = [tuple(map(torch.from_numpy, one.values())) for one in inputs]
    with torch.no_grad():
        exact = np.vstack([module(*one)[0].numpy() for one in tensors])

    def measure(session, more_inputs):
        def run():
            return np.vstack([session.run(["hidden"], one | more_inputs)[0][0] for one in inputs])

        error = np.abs((run() - exact) @ encoder.head_weights[:-1]).mean()
        return min(seconds_of(run) for _ in range(3)), error

    ours, our_error = measure(our_session, {"weights": encoder.head_weights[:-1], "bias": encoder.head_weights[-1]})
    rows = [("Ours", "1", f"{our_error:.3f}", f"{len(encoder.network) / 1e6:.1f}")]
    for name, graph in standard_graphs(module, tensors[0], folder):
        seconds, error = measure(start_session(graph), {})
        rows.append((name, f"{seconds / ours:.2f}", f"{error:.3f}", f"{len(graph) / 1e6:.1f}"))
    print_table("The encoder's graph", ("Graph", "Time", "Mean error of a logit", "MB"), rows)
