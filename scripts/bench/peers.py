"""PTST in PyTorch, as peers to time acclimate against. ptst.js drives it.

    python peers.py paper|careful|floor < request.json

paper    transformers, torch-struct's CRF, shuffled padded batches, plain Adam
careful  batches sorted by length, a sequential CRF on scaled probabilities, fused Adam
floor    no training: the time that the encoder's matrix products alone need at this machine's best rate

Times leave out imports and loading the model. Shapes: B sentences, L units, T tags.
"""

import json
import math
import random
import re
import resource
import statistics
import sys
import time
import warnings
from dataclasses import dataclass
from importlib.metadata import version
from typing import Protocol, TypedDict

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence
from torch_struct import LinearChainCRF
from transformers import AutoConfig, AutoModelForTokenClassification

# Finite, since torch-struct's gradients are NaN at minus infinity.
FORBIDDEN = -1e4


class Request(TypedDict):
    model: str
    sentences: list[list[int]]  # token ids, with the two special tokens
    unitRows: list[list[int]]  # where each sentence's units are among its tokens
    threads: int
    seed: int
    temperature: float
    threshold: float
    learningRate: float
    batchSize: int
    epochs: int
    frozenLayers: int


@dataclass
class Chain:
    """A batch's scores. Move i enters unit i, and move 0 comes from the one open row of `first`.

    So a sentence has as many moves as units, and one of a single unit needs no special case in a CRF.
    """

    emissions: Tensor  # [B, L, T]
    first: Tensor  # [T, T], from and to
    later: Tensor  # [T, T]
    lengths: Tensor  # [B]

    def moves(self) -> list[Tensor]:
        return [self.first] + [self.later] * (self.emissions.shape[1] - 1)


class Crf(Protocol):
    """Marginals, best paths and charts are all [B, L, T, T]: move, from, to."""

    def log_partition(self, chain: Chain, charts: Tensor | None = None) -> Tensor: ...
    def marginals(self, chain: Chain) -> Tensor: ...
    def best_paths(self, chain: Chain) -> Tensor: ...


class TorchStructCrf:
    """A parallel scan over T x T matrices, cubic in the number of tags."""

    def distribution(self, chain: Chain, charts: Tensor | None = None) -> LinearChainCRF:
        potentials = torch.stack(chain.moves()) + chain.emissions[:, :, None, :]
        if charts is not None:
            potentials = potentials.masked_fill(~charts, FORBIDDEN)
        # torch-struct's order is to, from.
        return LinearChainCRF(potentials.transpose(2, 3).contiguous(), chain.lengths + 1)

    def log_partition(self, chain: Chain, charts: Tensor | None = None) -> Tensor:
        return self.distribution(chain, charts).partition

    def marginals(self, chain: Chain) -> Tensor:
        return self.distribution(chain).marginals.detach().transpose(2, 3)

    def best_paths(self, chain: Chain) -> Tensor:
        return self.distribution(chain).argmax.transpose(2, 3) > 0


class SequentialCrf:
    """The forward algorithm on scaled probabilities, so that a step is one small matrix product."""

    def log_partition(self, chain: Chain, charts: Tensor | None = None) -> Tensor:
        batch, length, tags = chain.emissions.shape
        peaks = chain.emissions.detach().amax(2)
        emitted = (chain.emissions - peaks[:, :, None]).exp().unbind(1)
        first, later = chain.first.exp(), chain.later.exp()
        allowed = None if charts is None else charts.unbind(1)
        forward = chain.emissions.new_ones(batch, 1, tags)
        scales = []
        for unit in range(length):
            move = later if unit else first
            forward = (forward @ (move if allowed is None else move * allowed[unit])) * emitted[unit][:, None]
            scales.append(forward.sum(2, keepdim=True))
            forward = forward / scales[-1]
        real = torch.arange(length) < chain.lengths[:, None]
        return ((torch.cat(scales, 1).squeeze(2).log() + peaks) * real).sum(1)

    def marginals(self, chain: Chain) -> Tensor:
        # The derivative of log Z by a factor of 1 on a pair is that pair's marginal.
        factors = torch.ones(*chain.emissions.shape[:2], *chain.later.shape, requires_grad=True)
        return torch.autograd.grad(self.log_partition(chain, factors).sum(), factors)[0]

    def best_paths(self, chain: Chain) -> Tensor:
        batch, length, tags = chain.emissions.shape
        best = torch.zeros(batch, tags)
        sources = []
        for unit, move in enumerate(chain.moves()):
            scores, source = (best[:, :, None] + move).max(1)
            real = (unit < chain.lengths)[:, None]
            best = torch.where(real, scores + chain.emissions[:, unit], best)
            sources.append(torch.where(real, source, torch.arange(tags)))
        paths = torch.zeros(batch, length, tags, tags, dtype=torch.bool)
        sentences, tag = torch.arange(batch), best.argmax(1)
        for unit in reversed(range(length)):
            previous = sources[unit][sentences, tag]
            paths[sentences, unit, previous, tag] = True
            tag = previous
        return paths


class Tagger:
    """A transformers model under a BIO chain whose start and transition scores are learned from 0."""

    def __init__(self, request: Request) -> None:
        self.model = AutoModelForTokenClassification.from_pretrained(request["model"], dtype=torch.float32)
        self.temperature = request["temperature"]
        self.sentences = [torch.tensor(ids) for ids in request["sentences"]]
        self.unit_rows = [torch.tensor(rows) for rows in request["unitRows"]]

        for name, weight in self.model.base_model.named_parameters():
            layer = re.search(r"layers?\.(\d+)\.", name)
            trains = int(layer[1]) >= request["frozenLayers"] if layer else name.startswith("final_norm")
            weight.requires_grad_(trains)

        labels = [label for _, label in sorted(self.model.config.id2label.items())]
        self.start = torch.zeros(len(labels), requires_grad=True)
        self.transitions = torch.zeros(len(labels), len(labels), requires_grad=True)
        self.first_allowed = torch.zeros(len(labels), len(labels), dtype=torch.bool)
        self.first_allowed[0] = torch.tensor([may_follow("O", label) for label in labels])
        self.later_allowed = torch.tensor(
            [[may_follow(before, label) for label in labels] for before in labels]
        )

    def trainable(self) -> list[Tensor]:
        return [weight for weight in self.model.parameters() if weight.requires_grad] + [
            self.start,
            self.transitions,
        ]

    def chain(self, batch: list[int]) -> Chain:
        sentences = [self.sentences[index] for index in batch]
        ids = pad_sequence(sentences, batch_first=True, padding_value=self.model.config.pad_token_id)
        mask = pad_sequence([torch.ones_like(sentence) for sentence in sentences], batch_first=True)
        rows = pad_sequence([self.unit_rows[index] for index in batch], batch_first=True)
        logits = self.model(input_ids=ids, attention_mask=mask).logits
        return Chain(
            emissions=logits.take_along_dim(rows[:, :, None], 1) / self.temperature,
            first=torch.where(self.first_allowed, self.start, FORBIDDEN),
            later=torch.where(self.later_allowed, self.transitions, FORBIDDEN),
            lengths=torch.tensor([len(self.unit_rows[index]) for index in batch]),
        )


def may_follow(before: str, label: str) -> bool:
    return not label.startswith("I-") or before in (label, "B-" + label[2:])


def likeliest_pairs(marginals: Tensor, threshold: float) -> Tensor:
    """[moves, T, T]: each move's pairs by falling marginal, through the one that carries the sum past σ."""
    flat = marginals.flatten(1)
    count = 16
    while True:
        # Far quicker than sorting all T² pairs.
        top, pairs = flat.topk(min(count, flat.shape[1]))
        sums = top.cumsum(1)
        if count >= flat.shape[1] or (sums[:, -1] > threshold).all():
            break
        count *= 8
    kept = (sums - top <= threshold) & (top > 0)
    return torch.zeros_like(flat, dtype=torch.bool).scatter(1, pairs, kept).view(marginals.shape)


def build_charts(tagger: Tagger, crf: Crf, batches: list[list[int]], threshold: float) -> dict[int, Tensor]:
    """Each sentence's allowed pairs, [units, T, T], from the source model without dropout."""
    tagger.model.eval()
    charts = {}
    for batch in batches:
        with torch.no_grad():
            chain = tagger.chain(batch)
        marginals, best = crf.marginals(chain), crf.best_paths(chain)
        for row, (index, units) in enumerate(zip(batch, chain.lengths.tolist(), strict=True)):
            charts[index] = likeliest_pairs(marginals[row, :units], threshold) | best[row, :units]
            # The rule is on tags only where there are no pairs.
            if units > 1:
                charts[index][0] = tagger.first_allowed
    return charts


def log10_paths(chart: Tensor) -> float:
    counts = torch.ones(chart.shape[1], dtype=torch.float64)
    total = 0.0
    for move in chart:
        counts = counts @ move.double()
        total += math.log10(counts.sum())
        counts /= counts.sum()
    return total


def make_batches(request: Request, by_length: bool, shuffler: random.Random) -> list[list[int]]:
    order = list(range(len(request["sentences"])))
    shuffler.shuffle(order)
    if by_length:
        order.sort(key=lambda index: len(request["sentences"][index]))
    size = request["batchSize"]
    batches = [order[start : start + size] for start in range(0, len(order), size)]
    shuffler.shuffle(batches)
    return batches


def adapt(request: Request, careful: bool) -> dict[str, object]:
    tagger = Tagger(request)
    crf: Crf = SequentialCrf() if careful else TorchStructCrf()
    optimiser = torch.optim.Adam(tagger.trainable(), lr=request["learningRate"], fused=careful)
    shuffler = random.Random(request["seed"])

    started = time.perf_counter()
    charts = build_charts(tagger, crf, make_batches(request, careful, shuffler), request["threshold"])
    charted = time.perf_counter()
    tagger.model.train()
    losses = []
    for _ in range(request["epochs"]):
        total = 0.0
        for batch in make_batches(request, careful, shuffler):
            chain = tagger.chain(batch)
            allowed = pad_sequence([charts[index] for index in batch], batch_first=True, padding_value=True)
            loss = (crf.log_partition(chain) - crf.log_partition(chain, allowed)).mean()
            optimiser.zero_grad()
            loss.backward()
            optimiser.step()
            total += loss.item() * len(batch)
        losses.append(total / len(charts))
    ended = time.perf_counter()

    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return {
        "seconds": ended - started,
        "chartSeconds": charted - started,
        "trainSeconds": ended - charted,
        "losses": losses,
        "medianLog10Paths": statistics.median(log10_paths(chart) for chart in charts.values()),
        "peakMegabytes": peak / (2**20 if sys.platform == "darwin" else 2**10),
        "versions": {name: version(name) for name in ("torch", "transformers", "torch-struct")},
    }


def best_flops_per_second(hidden: int, inner: int) -> float:
    """The best fp32 rate over the encoder's shapes and torch's two matrix libraries, MKL and oneDNN."""
    best = 0.0
    for rows in (512, 2048):
        for depth, columns in ((hidden, inner), (inner, hidden)):
            left, right = torch.randn(rows, depth), torch.randn(columns, depth)
            operands = [(left, right)]
            if torch.backends.mkldnn.is_available():
                operands.append((left.to_mkldnn(), right.to_mkldnn()))
            for pair in operands:
                times = []
                for _ in range(9):
                    started = time.perf_counter()
                    torch.nn.functional.linear(*pair)
                    times.append(time.perf_counter() - started)
                best = max(best, 2 * rows * depth * columns / min(times))
    return best


def floor(request: Request) -> dict[str, object]:
    config = AutoConfig.from_pretrained(request["model"])
    hidden, layers = config.hidden_size, config.num_hidden_layers
    inner = config.intermediate_size if hasattr(config, "intermediate_size") else config.hidden_dim
    lengths = [len(ids) for ids in request["sentences"]]
    # Q, K, V and the output; the two feed-forward products; attention's scores and its weighted sum.
    layer = sum(2 * n * (4 * hidden**2 + 2 * hidden * inner) + 4 * n**2 * hidden for n in lengths)
    # Each forward product has two in the backward pass.
    epoch = 3 * layer * max(0, layers - request["frozenLayers"])
    rate = best_flops_per_second(hidden, inner)
    return {"seconds": (layers * layer + request["epochs"] * epoch) / rate, "gflops": rate / 1e9}


def main() -> None:
    if sys.argv[1:] not in (["paper"], ["careful"], ["floor"]):
        sys.exit(__doc__)
    peer = sys.argv[1]
    request: Request = json.load(sys.stdin)
    # torch-struct predates this attribute of torch's distributions.
    warnings.filterwarnings("ignore", message=".*arg_constraints")
    torch.set_num_threads(request["threads"])
    torch.manual_seed(request["seed"])
    json.dump(floor(request) if peer == "floor" else adapt(request, careful=peer == "careful"), sys.stdout)


if __name__ == "__main__":
    main()
