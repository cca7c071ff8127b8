"""Whole runs of each method, with one batch in each epoch, on texts of one sentence each."""

import math
from collections.abc import Callable
from typing import Any

import papers
import torch
import transformers
from networks import Network, Sequence, packed, serve
from torch import Tensor

Settings = dict[str, Any]


def tokenize(model: Settings, texts: list[str]) -> list[Sequence]:
    """A tagger's units are the first pieces of words."""
    tokenizer = transformers.AutoTokenizer.from_pretrained(model["folder"])
    sequences = []
    for encoding in map(tokenizer, texts):
        words = encoding.word_ids()
        units = [row for row, word in enumerate(words) if word is not None and word != words[row - 1]]
        sequences.append({"tokens": encoding["input_ids"], "units": units})
    return sequences


def fit(
    student: Network,
    sequences: list[Sequence],
    settings: Settings,
    loss_at: Callable[[int], Callable[[int, Tensor], Tensor]],
) -> Settings:
    """`loss_at` is called before each step, and gives the loss of a sentence's index and logits."""
    steps, rate = settings["epochs"], settings["learningRate"]
    depth = 1 + settings["frozenLayers"]
    optimizer = student.optimizer(depth, rate, settings["adamEpsilon"], settings.get("weightDecay", 0))
    losses = []
    for step in range(steps):
        if "warmup" in settings:
            rising = math.ceil(settings["warmup"] * steps)
            for group in optimizer.param_groups:
                group["lr"] = rate * min((step + 1) / rising, (steps - step) / (steps - rising))
        loss = loss_at(step)
        optimizer.zero_grad(set_to_none=False)
        mean = torch.stack([loss(i, student.logits(each)) for i, each in enumerate(sequences)]).mean()
        mean.backward()
        torch.nn.utils.clip_grad_norm_(student.trained(), settings.get("clipNorm", math.inf))
        optimizer.step()
        losses.append(mean.item())
    return {"losses": losses, "weights": packed(student.parameters)}


def ptst(model: Settings, texts: list[str], settings: Settings) -> Settings:
    student, sequences = Network(**model), tokenize(model, texts)

    def scores(logits: Tensor) -> tuple[Tensor, Tensor]:
        return papers.bio_scores(student, logits, settings["temperature"])

    source = [scores(logits) for logits in student.outputs(sequences)]
    charts = [papers.chart(*each, settings["threshold"]) for each in source]
    counts = [
        papers.log_partition(
            *(torch.where(mask & (own > papers.NEVER / 2), 0.0, papers.NEVER) for mask, own in pair)
        )
        for pair in (zip(chart, each, strict=True) for chart, each in zip(charts, source, strict=True))
    ]
    median = torch.stack(counts).quantile(0.5).item() / math.log(10)
    result = fit(
        student, sequences, settings, lambda _: lambda i, own: papers.chart_loss(*scores(own), charts[i])
    )
    return {**result, "medianLog10Paths": median}


def teacher_student(model: Settings, texts: list[str], settings: Settings) -> Settings:
    student, average, sequences = Network(**model), Network(**model), tokenize(model, texts)
    labels: list[tuple[Tensor, Tensor]] = []
    shares = []

    def loss_at(step: int) -> Callable[[int, Tensor], Tensor]:
        if step > 0:
            papers.follow(average, student, settings["smoothing"])
        if step % settings["teacherPeriod"] == 0:
            teaching = settings["sharpen"], settings["labels"] == "hard", settings["threshold"]
            labels[:] = papers.soft_labels(student.outputs(sequences), *teaching)
            shares.append(torch.cat([chosen for _, chosen in labels]).double().mean().item())
        targets = [logits.softmax(1) for logits in average.outputs(sequences)]
        progress = min(1, step / (settings["rampUp"] * settings["epochs"]))
        first = settings["labels"] != "none"
        second = settings["meanTeacher"] * settings["meanTeacherWeight"] * math.exp(-5 * (1 - progress) ** 2)
        return lambda i, own: (
            first * papers.cross_entropy(own, *labels[i]) + second * papers.cross_entropy(own, targets[i])
        )

    return {**fit(student, sequences, settings, loss_at), "taughtShare": shares[0]}


def prototypes(model: Settings, texts: list[str], settings: Settings) -> Settings:
    student, sequences = Network(**model), tokenize(model, texts)
    features = student.features(sequences)
    source = torch.cat(student.outputs(sequences)).argmax(1, keepdim=True)
    last: Settings = {}

    def loss_at(step: int) -> Callable[[int, Tensor], Tensor]:
        if step % settings["memoryPeriod"] == 0:
            logits = torch.cat(student.outputs(sequences))
            memory = settings["memoryShare"], settings["memorySize"], settings["filter"]
            classes, last["sizes"] = papers.prototype_labels(logits, features, *memory)
            last["classes"] = classes if settings["memory"] else logits.argmax(1).tolist()
        pseudo = torch.tensor(last["classes"])[:, None]
        a = math.tanh(10 * step / settings["epochs"]) if settings["sourceLoss"] else 1
        return lambda i, own: (
            (1 - a) * papers.cross_entropy(own, source[i]) + a * papers.cross_entropy(own, pseudo[i])
        )

    return {**fit(student, sequences, settings, loss_at), **last}


def supervised(model: Settings, texts: list[str], settings: Settings, gold: list[list[str]]) -> Settings:
    """`gold` has each text's tags, or its one class."""
    student, sequences = Network(**model), tokenize(model, texts)
    paths = [torch.tensor([student.tags.index(tag) for tag in tags]) for tags in gold]

    def loss(index: int, logits: Tensor) -> Tensor:
        path = paths[index]
        if not student.tagging:
            return papers.cross_entropy(logits, path)
        first, pairs = papers.bio_scores(student, logits, 1)
        score = first[path[0]] + pairs[torch.arange(len(pairs)), path[:-1], path[1:]].sum()
        return papers.log_partition(first, pairs) - score

    return fit(student, sequences, settings, lambda _: loss)


if __name__ == "__main__":
    serve(ptst, teacher_student, prototypes, supervised)
