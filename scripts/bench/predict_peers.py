"""Tagging in transformers and in onnxruntime, on batches sorted by length. predict.js drives it.

    python predict_peers.py < request.json

Only the encoder is timed: the sentences come tokenised, and each repeated one runs once. Each peer gets
whichever batch size is quickest for it.
"""

import json
import sys
import time
from collections.abc import Callable
from importlib.metadata import version
from pathlib import Path
from typing import Any, TypedDict

import onnxruntime
import torch
from fused_onnx import save_fused_graph
from onnx import TensorProto
from onnxruntime.quantization import quantize_dynamic
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence
from transformers import AutoModelForTokenClassification

# In padded tokens.
BATCH_SIZES = (256, 512, 1024)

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
    onnx: bool  # fused_onnx.py knows only BERT's layers


def sorted_batches(sentences: list[list[int]], size: int) -> list[list[Sentence]]:
    batches: list[list[Sentence]] = []
    for sentence in sorted({tuple(ids) for ids in sentences}, key=len, reverse=True):
        if not batches or (len(batches[-1]) + 1) * len(batches[-1][0]) > size:
            batches.append([])
        batches[-1].append(sentence)
    return batches


def tag(
    encoder: Encoder, batches: list[list[Sentence]], padding: int
) -> tuple[float, dict[Sentence, Tensor]]:
    started = time.perf_counter()
    tags: dict[Sentence, Tensor] = {}
    for batch in batches:
        rows = [torch.tensor(sentence) for sentence in batch]
        ids = pad_sequence(rows, batch_first=True, padding_value=padding)
        mask = pad_sequence([torch.ones_like(row) for row in rows], batch_first=True)
        tags.update(zip(batch, encoder(ids, mask).argmax(2), strict=True))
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
    return {"seconds": [first, *later], "batchTokens": best, "tags": units.tolist()}


def onnx_encoder(file: Path, threads: int) -> Encoder:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    session = onnxruntime.InferenceSession(file, options, providers=["CPUExecutionProvider"])
    return lambda ids, mask: torch.from_numpy(
        session.run(None, {"ids": ids.numpy(), "lengths": mask.sum(1).int().numpy()})[0]
    )


def measure_onnx(model: Any, request: Request, padding: int) -> dict[str, dict[str, object]]:
    # Its idle threads would spin beside onnxruntime's.
    torch.set_num_threads(1)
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


def main() -> None:
    request: Request = json.load(sys.stdin)
    torch.set_num_threads(request["threads"])
    model = AutoModelForTokenClassification.from_pretrained(request["model"], dtype=torch.float32).eval()
    padding = model.config.pad_token_id
    with torch.inference_mode():
        peers = {"transformers": measure(lambda ids, mask: model(ids, mask).logits, request, padding)}

    if request["onnx"]:
        peers |= measure_onnx(model, request, padding)
    versions = {name: version(name) for name in ("torch", "transformers", "onnxruntime")}
    json.dump({"peers": peers, "versions": versions}, sys.stdout)


if __name__ == "__main__":
    main()
