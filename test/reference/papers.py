"""The formulas of PTST (section 3) and BLCUFIGHT (section 2), written for reading and not for speed."""

import math

import torch
from networks import Network
from torch import Tensor

NEVER = -1e9


def bio_scores(
    network: Network, logits: Tensor, temperature: float, cut: bool = False
) -> tuple[Tensor, Tensor]:
    """Of the first tag [T], and of each later pair [L − 1, T, T]. After a cut any tag may come first."""
    tags = network.tags
    opens = torch.tensor([not tag.startswith("I-") for tag in tags])
    follows = opens | torch.tensor([[before[2:] == after[2:] for after in tags] for before in tags])
    emissions = logits / temperature
    start = 0 if cut else network.parameters["crf.start"].masked_fill(~opens, NEVER)
    transitions = network.parameters["crf.transitions"].masked_fill(~follows, NEVER)
    return start + emissions[0], transitions + emissions[1:, None, :]


def log_partition(first: Tensor, pairs: Tensor, best: bool = False) -> Tensor:
    total = torch.amax if best else torch.logsumexp
    for scores in pairs:
        first = total(first[:, None] + scores, 0)
    return total(first, 0)


def likeliest(probabilities: Tensor, threshold: float) -> Tensor:
    """Up to and including the one that carries the sum past the threshold."""
    values, order = probabilities.flatten().sort(descending=True)
    kept = torch.zeros_like(order, dtype=torch.bool)
    kept[order] = values.cumsum(0) - values <= threshold
    return kept.view_as(probabilities)


def chart(first: Tensor, pairs: Tensor, threshold: float) -> tuple[Tensor, Tensor]:
    """Masks for both. Marginals are the gradient of log Z, and the best path is that of the maximum."""
    first, pairs = first.detach().requires_grad_(), pairs.detach().requires_grad_()
    chosen = pairs if len(pairs) else first
    marginals = torch.autograd.grad(log_partition(first, pairs), chosen)[0]
    viterbi = torch.autograd.grad(log_partition(first, pairs, best=True), chosen)[0] > 0
    if not len(pairs):
        return likeliest(marginals, threshold) | viterbi, pairs > 0
    return first > -math.inf, torch.stack([likeliest(each, threshold) for each in marginals]) | viterbi


def chart_loss(first: Tensor, pairs: Tensor, masks: tuple[Tensor, Tensor]) -> Tensor:
    inside = log_partition(first.masked_fill(~masks[0], NEVER), pairs.masked_fill(~masks[1], NEVER))
    return log_partition(first, pairs) - inside


def soft_labels(
    outputs: list[Tensor], sharpen: bool, hard: bool, threshold: float
) -> list[tuple[Tensor, Tensor]]:
    """For each sentence: its labels, and which units are confident."""
    labels = [logits.softmax(1) for logits in outputs]
    if sharpen:
        frequencies = torch.cat(labels).sum(0)
        labels = [torch.nn.functional.normalize(p**2 / frequencies, p=1, dim=1) for p in labels]
    return [((s == s.amax(1, keepdim=True)).double() if hard else s, s.amax(1) > threshold) for s in labels]


def cross_entropy(logits: Tensor, labels: Tensor, chosen: Tensor | None = None) -> Tensor:
    """The mean over a sentence's chosen units, or 0 if it has none."""
    losses = torch.nn.functional.cross_entropy(logits, labels, reduction="none", ignore_index=-1)
    return losses.mean() if chosen is None else losses[chosen].sum() / max(1, int(chosen.sum()))


def follow(teacher: Network, student: Network, smoothing: float) -> None:
    for name, parameter in teacher.parameters.items():
        parameter.data = smoothing * parameter.data + (1 - smoothing) * student.parameters[name].data


def prototype_labels(
    logits: Tensor, features: Tensor, share: float, most: int, filtered: bool
) -> tuple[list[int], list[int]]:
    """Each input's pseudo-label or −1, and each class's number of prototypes."""
    classes = logits.shape[1]
    entropies = torch.special.entr(logits.softmax(1)).sum(1) / math.log(classes)
    memory = {}
    for label in range(classes):
        own = [index for index in entropies.argsort().tolist() if logits[index].argmax() == label]
        memory[label] = own[: min(most, max(1, math.floor(share * len(own) + 0.5)))]
    labels = []
    for feature in features:
        cosines = {
            c: torch.cosine_similarity(features[own], feature[None]) for c, own in memory.items() if own
        }
        best, *others = sorted(cosines, key=lambda c: -float(cosines[c].mean()))
        is_clear = not others or cosines[best].min() > cosines[others[0]].max()
        labels.append(best if is_clear or not filtered else -1)
    return labels, [len(own) for own in memory.values()]
