"""Prediction in transformers, onnxruntime and OpenVINO, on batches sorted by length. predict.js drives it.

    python predict_peers.py < request.json

Only the encoder is timed: the sentences come tokenised, and each repeated one runs once. Each peer gets
whichever batch size is quickest for it.
"""

import json
import sys
import time
from collections.abc import Callable
from contextlib import redirect_stdout
from importlib.metadata import version
from pathlib import Path
from statistics import median
from typing import Any, TypedDict

import onnxruntime
import torch
from fused_onnx import save_fused_graph
from onnx import TensorProto
from onnxruntime.quantization import quantize_dynamic
from openvino_peer import compiled, converted, quantised
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence
from transformers import AutoModelForSequenceClassification, AutoModelForTokenClassification

# In padded tokens.
BATCH_SIZES = (256, 512, 1024)
CALIBRATION_BATCHES = 8
SHORT_REPEATS = 50

Sentence = tuple[int, ...]
# From ids and their mask, [sentences, tokens], to logits.
Encoder = Callable[[Tensor, Tensor], Tensor]


class Request(TypedDict):
    model: str
    scratch: str
    sentences: list[list[int]]
    unitRows: list[list[int]]
    threads: int
    repeats: int
    short: list[int]  # a sentence that is also timed alone
    classifies: bool
    peers: list[str]  # fused_onnx.py knows only BERT's layers


def sorted_batches(sentences: list[list[int]], size: int) -> list[list[Sentence]]:
    batches: list[list[Sentence]] = []
    for sentence in sorted({tuple(ids) for ids in sentences}, key=len, reverse=True):
        if not batches or (len(batches[-1]) + 1) * len(batches[-1][0]) > size:
            batches.append([])
        batches[-1].append(sentence)
    return batches


def padded(batch: list[Sentence], padding: int) -> tuple[Tensor, Tensor]:
    rows = [torch.tensor(sentence) for sentence in batch]
    ids = pad_sequence(rows, batch_first=True, padding_value=padding)
    return ids, pad_sequence([torch.ones_like(row) for row in rows], batch_first=True)


def tag(
    encoder: Encoder, batches: list[list[Sentence]], padding: int
) -> tuple[float, dict[Sentence, Tensor]]:
    """A classifier's class is its first token's tag."""
    started = time.perf_counter()
    tags: dict[Sentence, Tensor] = {}
    for batch in batches:
        best = encoder(*padded(batch, padding)).argmax(-1)
        tags.update(zip(batch, best.reshape(len(batch), -1), strict=True))
    return time.perf_counter() - started, tags


def measure(encoder: Encoder, request: Request, padding: int) -> dict[str, object]:
    choices = {size: sorted_batches(request["sentences"], size) for size in BATCH_SIZES}
    tag(encoder, choices[BATCH_SIZES[-1]][:1], padding)
    tried = {size: tag(encoder, batches, padding) for size, batches in choices.items()}
    best = min(tried, key=lambda size: tried[size][0])
    first, tags = tried[best]
    later = [tag(encoder, choices[best], padding)[0] for _ in range(request["repeats"] - 1)]
    pairs = zip(request["sentences"], request["unitRows"], strict=True)
    units = torch.cat([tags[tuple(ids)][rows] for ids, rows in pairs])
    alone = median(tag(encoder, [[tuple(request["short"])]], padding)[0] for _ in range(SHORT_REPEATS))
    return {"seconds": [first, *later], "shortSeconds": alone, "batchTokens": best, "tags": units.tolist()}


def onnx_encoder(file: Path, threads: int) -> Encoder:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    session = onnxruntime.InferenceSession(file, options, providers=["CPUExecutionProvider"])
    return lambda ids, mask: torch.from_numpy(
        session.run(None, {"ids": ids.numpy(), "lengths": mask.sum(1).int().numpy()})[0]
    )


def measure_onnx(model: Any, request: Request, padding: int) -> dict[str, dict[str, object]]:
    files = {precision: Path(request["scratch"], f"{precision}.onnx") for precision in ("fp32", "int8")}
    save_fused_graph(model, files["fp32"])
    quantize_dynamic(
        files["fp32"],
        files["int8"],
        op_types_to_quantize=["MatMul", "Attention"],
        per_channel=True,
        extra_options={"DefaultTensorType": TensorProto.FLOAT},
    )
    return {
        f"onnxruntime {precision}": measure(onnx_encoder(file, request["threads"]), request, padding)
        for precision, file in files.items()
    }


def measure_openvino(model: Any, request: Request, padding: int) -> dict[str, dict[str, object]]:
    batches = [padded(batch, padding) for batch in sorted_batches(request["sentences"], BATCH_SIZES[0])]
    graph, threads, results = converted(model, batches[-1]), request["threads"], {}
    if "OpenVINO fp32" in request["peers"]:
        results["OpenVINO fp32"] = measure(compiled(graph, threads, True), request, padding)
    graph = quantised(graph, batches[:: 1 + len(batches) // CALIBRATION_BATCHES])
    tried: list[Any] = [measure(compiled(graph, threads, each), request, padding) for each in (True, False)]
    results["OpenVINO int8"] = min(tried, key=lambda run: median(run["seconds"]))
    return results


def measure_all(request: Request) -> dict[str, dict[str, object]]:
    torch.set_num_threads(request["threads"])
    kind = AutoModelForSequenceClassification if request["classifies"] else AutoModelForTokenClassification
    model = kind.from_pretrained(request["model"], dtype=torch.float32).eval()
    padding, peers = model.config.pad_token_id, {}
    if "transformers" in request["peers"]:
        with torch.inference_mode():
            peers["transformers"] = measure(lambda ids, mask: model(ids, mask).logits, request, padding)
    # Its idle threads would spin beside the others'.
    torch.set_num_threads(1)
    if "onnxruntime" in request["peers"]:
        peers |= measure_onnx(model, request, padding)
    if "OpenVINO int8" in request["peers"]:
        peers |= measure_openvino(model, request, padding)
    return peers


def main() -> None:
    with redirect_stdout(sys.stderr):
        peers = measure_all(json.load(sys.stdin))
    versions = {name: version(name) for name in ("torch", "transformers", "onnxruntime", "openvino", "nncf")}
    json.dump({"peers": peers, "versions": versions}, sys.stdout)


if __name__ == "__main__":
    main()
