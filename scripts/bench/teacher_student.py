"""Teacher-student in careful PyTorch: batches sorted by length, fused Adam. blcufight.js drives it.

    python teacher_student.py < request.json

The time leaves out imports and loading the model. Shapes: B sentences, L units, T tags.
"""

import copy
import json
import math
import random
import sys
import time

import torch
from peers import Request, Tagger, make_batches
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence


class TeachingRequest(Request):
    smoothing: float
    rampUp: float
    adamEpsilon: float


def per_sentence(targets: Tensor) -> Tensor:
    """[..., L, T]: divides a sentence's targets by its number of units that have one."""
    return targets / (targets.sum(-1) > 0).sum(-1).clamp_min(1)[..., None, None]


def soft_labels(tagger: Tagger, batches: list[list[int]], threshold: float) -> dict[int, Tensor]:
    """Each sentence's sharpened probabilities, [L, T], with zeros where they are not confident."""
    tagger.model.eval()
    probabilities = {}
    for batch in batches:
        with torch.no_grad():
            chain = tagger.chain(batch)
        for index, scores, units in zip(batch, chain.emissions, chain.lengths.tolist(), strict=True):
            probabilities[index] = scores[:units].softmax(1)
    frequencies = torch.cat(list(probabilities.values())).sum(0)
    labels = {}
    for index, own in probabilities.items():
        sharp = torch.nn.functional.normalize(own.square() / frequencies, p=1, dim=1)
        labels[index] = sharp * (sharp.amax(1, keepdim=True) > threshold)
    return labels


def adapt(request: TeachingRequest) -> dict[str, object]:
    student = Tagger(request)
    teacher = copy.deepcopy(student)
    teacher.model.eval()
    trained = student.trainable()
    optimiser = torch.optim.Adam(trained, lr=request["learningRate"], eps=request["adamEpsilon"], fused=True)
    shuffler = random.Random(request["seed"])
    rising = request["rampUp"] * request["epochs"] * math.ceil(len(student.sentences) / request["batchSize"])

    started = time.perf_counter()
    losses, taught, step = [], [], 0
    for _ in range(request["epochs"]):
        labels = soft_labels(student, make_batches(request, True, shuffler), request["threshold"])
        taught.append((torch.cat(list(labels.values())).sum(1) > 0).float().mean().item())
        student.model.train()
        total = 0.0
        for batch in make_batches(request, True, shuffler):
            with torch.no_grad():
                averaged = teacher.chain(batch)
                real = torch.arange(averaged.emissions.shape[1]) < averaged.lengths[:, None]
                ramp = math.exp(-5 * max(0.0, 1 - step / rising) ** 2)
                targets = per_sentence(pad_sequence([labels[index] for index in batch], batch_first=True))
                targets += ramp * per_sentence(averaged.emissions.softmax(2) * real[:, :, None])
            loss = -(targets * student.chain(batch).emissions.log_softmax(2)).sum() / len(batch)
            optimiser.zero_grad()
            loss.backward()
            optimiser.step()
            with torch.no_grad():
                torch._foreach_lerp_(teacher.trainable(), trained, 1 - request["smoothing"])
            total += loss.item() * len(batch)
            step += 1
        losses.append(total / len(labels))
    return {"seconds": time.perf_counter() - started, "losses": losses, "taughtShare": taught[0]}


def main() -> None:
    request: TeachingRequest = json.load(sys.stdin)
    torch.set_num_threads(request["threads"])
    torch.manual_seed(request["seed"])
    json.dump(adapt(request), sys.stdout)


if __name__ == "__main__":
    main()
