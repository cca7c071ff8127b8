"""The PyTorch side of gpu.js, on an encoder of its own, so that PyTorch is all that it needs.

    python gpu_peers.py TASK request.json

weights   writes random weights, which both sides then load
paper     PTST in fp32 with torch-struct's CRF, shuffled padded batches and plain Adam
careful   PTST with bf16 autocast, SDPA, batches sorted by length, a sequential CRF and fused Adam
compiled  the same, with each layer under torch.compile
crf       torch-struct's chart loss and its gradient
matmul    the rate of one large bf16 product
"""

import json
import math
import random
import statistics
import sys
import time
import warnings
from collections.abc import Callable
from importlib.util import find_spec
from pathlib import Path
from typing import Any
from unittest.mock import Mock

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.utils.rnn import pad_sequence

HAS_TORCH_STRUCT = find_spec("torch_struct") is not None
# peers.py imports both, though its CRFs and charts need no transformers, and only one needs torch-struct.
for absent in ["transformers"] if HAS_TORCH_STRUCT else ["transformers", "torch_struct"]:
    sys.modules[absent] = Mock()

import peers  # noqa: E402

Request = dict[str, Any]
DROPOUT = 0.1


class Layer(nn.Module):  # type: ignore[misc]
    def __init__(self, shape: Request, fused: bool) -> None:
        super().__init__()
        hidden, inner = shape["hidden"], shape["intermediate"]
        self.heads, self.fused = shape["heads"], fused
        self.qkv = nn.Linear(hidden, 3 * hidden)
        self.attention_output = nn.Linear(hidden, hidden)
        self.attention_norm = nn.LayerNorm(hidden)
        self.expand = nn.Linear(hidden, inner)
        self.contract = nn.Linear(inner, hidden)
        self.output_norm = nn.LayerNorm(hidden)
        self.drop = nn.Dropout(DROPOUT)

    def forward(self, states: Tensor, real: Tensor) -> Tensor:
        queries, keys, values = self.qkv(states).unflatten(2, (3, self.heads, -1)).permute(2, 0, 3, 1, 4)
        if self.fused:
            rate = DROPOUT if self.training else 0.0
            context = functional.scaled_dot_product_attention(queries, keys, values, real, rate)
        else:
            scores = (queries @ keys.mT / math.sqrt(keys.shape[3])).masked_fill(~real, -math.inf)
            context = self.drop(scores.softmax(3)) @ values
        attended = self.attention_output(context.transpose(1, 2).flatten(2))
        middle = self.attention_norm(self.drop(attended) + states)
        return self.output_norm(self.drop(self.contract(functional.gelu(self.expand(middle)))) + middle)


class Encoder(nn.Module):  # type: ignore[misc]
    """RoBERTa with a token head. Its parameters have the engine's names."""

    def __init__(self, shape: Request, fused: bool) -> None:
        super().__init__()
        hidden = shape["hidden"]
        self.first_position = shape["firstPosition"]
        self.embeddings = nn.Module()
        for name, rows in ("word", shape["vocabulary"]), ("position", shape["positions"]), ("type", 1):
            self.embeddings.register_parameter(name, nn.Parameter(torch.empty(rows, hidden)))
        self.embeddings.norm = nn.LayerNorm(hidden)
        self.layers = nn.ModuleList(Layer(shape, fused) for _ in range(shape["layers"]))
        self.head = nn.ModuleDict({"output": nn.Linear(hidden, shape["labels"])})
        self.drop = nn.Dropout(DROPOUT)

    def forward(self, ids: Tensor, real: Tensor) -> Tensor:
        tables = self.embeddings
        places = tables.position[self.first_position : self.first_position + ids.shape[1]]
        states = self.drop(tables.norm(tables.word[ids] + places + tables.type))
        for layer in self.layers:
            states = layer(states, real[:, None, None, :])
        return self.head["output"](self.drop(states))


def write_weights(request: Request) -> object:
    sources = []
    with Path(request["weights"]).open("wb") as file:
        for name, weight in Encoder(request["architecture"], fused=False).named_parameters():
            values = torch.randn_like(weight) * 0.02 if weight.dim() == 2 else weight.detach()
            place = {"file": file.name, "offset": file.tell(), "dtype": "f32"}
            sources.append(
                {"name": name, "tensor": place | {"shape": values.shape, "strides": values.stride()}}
            )
            file.write(values.numpy().tobytes())
    return sources


def allowed_moves(request: Request) -> tuple[Tensor, Tensor]:
    """Into the first unit and into later ones, as peers.Chain lays them out."""
    later = torch.tensor(request["follows"]).bool().view(len(request["opens"]), -1)
    first = torch.zeros_like(later)
    first[0] = torch.tensor(request["opens"]).bool()
    return first, later


class Tagger(peers.Tagger):
    """With the whole corpus padded on the device."""

    def __init__(self, request: Request, careful: bool) -> None:
        self.model = Encoder(request["architecture"], fused=careful)
        for module in [self.model.embeddings, *self.model.layers[: request["frozenLayers"]]]:
            module.requires_grad_(False)
        self.halves = careful
        self.temperature = request["temperature"]
        self.first_allowed, self.later_allowed = allowed_moves(request)
        self.start = torch.zeros(len(self.later_allowed), requires_grad=True)
        self.transitions = torch.zeros(self.later_allowed.shape, requires_grad=True)
        self.token_counts = [len(ids) for ids in request["sentences"]]
        self.unit_counts = [len(rows) for rows in request["unitRows"]]
        self.ids = pad_sequence([torch.tensor(ids) for ids in request["sentences"]], True, -1)
        self.rows = pad_sequence([torch.tensor(rows) for rows in request["unitRows"]], True)
        values = torch.from_file(request["weights"], size=self.size(), dtype=torch.float32, device="cpu")
        self.source = values.to(self.ids.device)

    def size(self) -> int:
        return sum(weight.numel() for weight in self.model.parameters())

    def reset(self) -> None:
        weights = list(self.model.parameters())
        with torch.no_grad():
            for weight, values in zip(weights, self.source.split([w.numel() for w in weights]), strict=True):
                weight.copy_(values.view_as(weight))
            self.start.zero_()
            self.transitions.zero_()

    def chain(self, batch: list[int]) -> peers.Chain:
        chosen = torch.tensor(batch)
        ids = self.ids[chosen, : max(self.token_counts[index] for index in batch)]
        rows = self.rows[chosen, : max(self.unit_counts[index] for index in batch)]
        with torch.autocast(ids.device.type, torch.bfloat16, enabled=self.halves):
            logits = self.model(ids.clamp_min(0), ids >= 0)
        return peers.Chain(
            emissions=logits.float().take_along_dim(rows[:, :, None], 1) / self.temperature,
            first=torch.where(self.first_allowed, self.start, peers.FORBIDDEN),
            later=torch.where(self.later_allowed, self.transitions, peers.FORBIDDEN),
            lengths=(rows > 0).sum(1),
        )


def timed(request: Request, work: Callable[[], float]) -> dict[str, object]:
    """After one round to warm up. `work` ends by reading its result, which waits for the device."""
    seconds = []
    for _ in range(request["rounds"] + 1):
        started = time.perf_counter()
        result = work()
        seconds.append(time.perf_counter() - started)
    return {"seconds": statistics.median(seconds[1:]), "rounds": seconds[1:], "loss": result}


def adapt(request: Any, task: str) -> object:
    careful = task != "paper"
    tagger = Tagger(request, careful)
    crf: peers.Crf = peers.SequentialCrf() if careful else peers.TorchStructCrf()
    if task == "compiled":
        for layer in tagger.model.layers:
            layer.compile(dynamic=True)

    def run() -> float:
        tagger.reset()
        optimiser = torch.optim.Adam(tagger.trainable(), lr=request["learningRate"], fused=careful)
        shuffler = random.Random(0)
        batches = peers.make_batches(request, careful, shuffler)
        charts = peers.build_charts(tagger, crf, batches, request["threshold"])
        tagger.model.train()
        total = torch.zeros(())
        for _ in range(request["epochs"]):
            for batch in peers.make_batches(request, careful, shuffler):
                chain = tagger.chain(batch)
                allowed = pad_sequence([charts[index] for index in batch], True, True)
                loss = (crf.log_partition(chain) - crf.log_partition(chain, allowed)).mean()
                optimiser.zero_grad()
                loss.backward()
                optimiser.step()
                total += loss.detach() * len(batch)
        return float(total) / len(charts) / int(request["epochs"])

    return timed(request, run)


def time_crf(request: Request) -> dict[str, object]:
    first, later = (torch.where(allowed, 0, peers.FORBIDDEN).float() for allowed in allowed_moves(request))
    emissions = torch.tensor(request["crfLogits"]).view(-1, request["crfLength"], len(later))
    chain = peers.Chain(emissions, first, later, torch.full((len(emissions),), request["crfLength"]))
    helper, crf = peers.SequentialCrf(), peers.TorchStructCrf()
    likeliest = peers.likeliest_pairs(helper.marginals(chain).flatten(0, 1), request["threshold"])
    charts = likeliest.unflatten(0, emissions.shape[:2]) | helper.best_paths(chain)
    charts[:, 0] = first == 0
    scores = [tensor.requires_grad_() for tensor in (emissions, first, later)]

    def run() -> float:
        loss = (crf.log_partition(chain) - crf.log_partition(chain, charts)).mean()
        torch.autograd.grad(loss, scores)
        return float(loss.detach())

    if not emissions.is_cuda:
        return timed(request, run)
    torch.cuda.reset_peak_memory_stats()
    before = torch.cuda.memory_allocated()
    return timed(request, run) | {"peakBytes": torch.cuda.max_memory_allocated() - before}


def time_matmul(request: Request) -> object:
    size, repeats = request["matmulSize"], 20
    left, right = torch.randn(2, size, size, dtype=torch.bfloat16)
    seconds: Any = timed(request, lambda: float([left @ right for _ in range(repeats)][-1][0, 0]))["seconds"]
    return {"flopsPerSecond": 2 * size**3 * repeats / seconds, "torch": torch.__version__}


def main() -> None:
    task, path = sys.argv[1:]
    request = json.loads(Path(path).read_text())
    warnings.filterwarnings("ignore", message=".*arg_constraints")
    torch.manual_seed(0)
    if task == "weights":
        result = write_weights(request)
    elif task in ("paper", "crf") and not HAS_TORCH_STRUCT:
        result = {"skipped": "torch-struct is not installed"}
    else:
        if request["device"] != "cpu":
            torch.cuda.set_device(request["device"])
            # set_default_device would add a Python hook to every call, and so slow a peer bound by launches.
            torch.set_default_tensor_type(torch.cuda.FloatTensor)
        others = {"crf": time_crf, "matmul": time_matmul}
        result = others[task](request) if task in others else adapt(request, task)
    print(json.dumps(result).replace("NaN", "null").replace("Infinity", "1e999"))


if __name__ == "__main__":
    main()
