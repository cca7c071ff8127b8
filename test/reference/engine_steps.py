"""What transformers and autograd give where the engine's tests call its commands."""

from collections.abc import Callable
from typing import Any

import papers
import torch
from networks import Network, Sequence, packed, serve
from torch import Tensor

Loss = Callable[[int, Tensor], Tensor]


def logits(model: dict[str, Any], sequences: list[Sequence]) -> list[float]:
    return torch.cat(Network(**model).outputs(sequences)).flatten().tolist()


def binary_loss(logits: Tensor, targets: Tensor, known: Tensor) -> Tensor:
    """The mean over the labels that are known, or 0 if none is."""
    losses = torch.nn.functional.binary_cross_entropy_with_logits(logits, targets, reduction="none")
    return losses[known].sum() / max(1, int(known.sum()))


def make_independent_loss(
    term: dict[str, Any], student: Network, teacher: Network, sequences: list[Sequence]
) -> Loss:
    """As make_loss, where each label holds or not by itself."""
    tau = term.get("temperature", 1)
    if term["kind"] == "teacher":
        return lambda i, own: binary_loss(
            own / tau, (teacher.outputs([sequences[i]])[0] / tau).sigmoid(), own.isfinite()
        )
    if term["kind"] == "classes":
        classes = torch.tensor(term["classes"]).view(-1, len(student.tags))
        targets, known = (classes == 0).double(), classes >= 0
    else:
        targets = (torch.cat(student.outputs(sequences)) / tau).sigmoid()
        if term.get("sharpen"):
            holds, absent = (p**2 / p.sum(0) for p in (targets, 1 - targets))
            targets = holds / (holds + absent)
        known = torch.maximum(targets, 1 - targets) > term.get("threshold", 0)
        targets = targets.round() if term.get("hard") else targets
    counts = [len(each["units"]) for each in sequences]
    return lambda i, own: binary_loss(own / tau, targets.split(counts)[i], known.split(counts)[i])


def make_loss(term: dict[str, Any], student: Network, teacher: Network, sequences: list[Sequence]) -> Loss:
    """A function of a sequence's index and the student's logits on it."""
    tau = term.get("temperature", 1)
    if term["kind"] == "teacher":
        return lambda i, own: papers.cross_entropy(
            own / tau, (teacher.outputs([sequences[i]])[0] / tau).softmax(1)
        )
    if term["kind"] == "classes":
        classes = torch.tensor(term["classes"]).split([len(each["units"]) for each in sequences])
        return lambda i, own: papers.cross_entropy(own / tau, classes[i], classes[i] >= 0)
    outputs = student.outputs(sequences)
    if term["kind"] == "soft":
        settings = term.get("sharpen", False), term.get("hard", False), term.get("threshold", 0)
        labels = papers.soft_labels([each / tau for each in outputs], *settings)
        return lambda i, own: papers.cross_entropy(own / tau, *labels[i])

    def scores(index: int, own: Tensor) -> tuple[Tensor, Tensor]:
        return papers.bio_scores(student, own, tau, sequences[index].get("continues", False))

    charts = [papers.chart(*scores(index, own), term["threshold"]) for index, own in enumerate(outputs)]
    return lambda i, own: papers.chart_loss(*scores(i, own), charts[i])


def steps(model: dict[str, Any], plan: dict[str, Any]) -> dict[str, Any]:
    student, teacher = Network(**model), Network(**model)
    sequences, terms = plan["sequences"], plan["terms"]
    make = make_independent_loss if plan.get("independent") else make_loss
    losses = [(term.get("weight", 1), make(term, student, teacher, sequences)) for term in terms]
    optimizer = student.optimizer(
        plan["frozenDepth"], plan["learningRate"], plan["epsilon"], plan["weightDecay"]
    )
    result: dict[str, Any] = {"losses": [], "norms": []}
    for batch in plan["batches"]:
        optimizer.zero_grad(set_to_none=False)
        outputs = [(index, student.logits(sequences[index])) for index in batch]
        mean = sum(weight * loss(*output) for output in outputs for weight, loss in losses) / len(batch)
        mean.backward()
        result["losses"].append(mean.item())
        result.setdefault("gradients", packed(student.gradients()))
        result["norms"].append(
            torch.nn.utils.clip_grad_norm_(student.trained(), plan["clipNorm"] or torch.inf).item()
        )
        optimizer.step()
        for term in terms:
            if term["kind"] == "teacher":
                papers.follow(teacher, student, term["smoothing"])
    return {**result, "weights": packed(student.parameters), "teacher": packed(teacher.parameters)}


if __name__ == "__main__":
    serve(logits, steps)
