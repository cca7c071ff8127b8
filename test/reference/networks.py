"""A transformers model in double precision and without dropout, with PTST's transition scores beside it."""

import base64
import json
import re
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch
import transformers
from torch import Tensor

HEADS = {
    "tagging": "AutoModelForTokenClassification",
    "classification": "AutoModelForSequenceClassification",
}
Sequence = dict[str, Any]


def load(folder: str, task: str, labels: int, **changes: Any) -> Any:
    head = getattr(transformers, HEADS[task])
    if not (Path(folder) / "adapter_config.json").exists():
        return head.from_pretrained(folder, dtype=torch.float64, attn_implementation="eager", **changes)
    import peft  # Slow to import, and few tests need it.

    base = Path(folder) / peft.PeftConfig.from_pretrained(folder).base_model_name_or_path
    return peft.PeftModel.from_pretrained(head.from_pretrained(base, num_labels=labels), folder).double()


class Network:
    def __init__(self, folder: str, task: str, labels: int, **changes: Any) -> None:
        """`changes` are to its config."""
        self.model = load(folder, task, labels, **changes).eval()
        self.tagging = task == "tagging"
        self.tags = [self.model.config.id2label[index] for index in range(labels)]
        self.parameters: dict[str, Tensor] = dict(self.model.named_parameters())
        if self.tagging:
            for name, shape in [("crf.transitions", (labels, labels)), ("crf.start", (labels,))]:
                self.parameters[name] = torch.zeros(shape, dtype=torch.float64, requires_grad=True)

    def logits(self, sequence: Sequence) -> Tensor:
        """[units, labels]. Each sequence runs alone, so there is no padding."""
        logits = self.model(torch.tensor([sequence["tokens"]])).logits
        return logits[0, sequence["units"]] if self.tagging else logits

    def outputs(self, sequences: list[Sequence]) -> list[Tensor]:
        with torch.no_grad():
            return [self.logits(sequence) for sequence in sequences]

    def features(self, sequences: list[Sequence]) -> Tensor:
        """What a classifier's head reads: the last layer's first token."""
        with torch.no_grad():
            states = [self.model.base_model(torch.tensor([each["tokens"]]))[0][0, 0] for each in sequences]
        return torch.stack(states)

    def stage(self, name: str) -> int:
        """The embeddings, each layer, then the head."""
        layers = int(self.model.config.num_hidden_layers)
        if layer := re.search(r"layers?\.(\d+)\.", name):
            return int(layer[1]) + 1
        # DeBERTa's table of distances has a norm, and its convolution follows the first layer.
        others = {"embeddings": 0, "encoder.LayerNorm": 0, "encoder.conv": 1, "final_norm": layers}
        return next((stage for part, stage in others.items() if part in name), layers + 1)

    def optimizer(self, depth: int, rate: float, epsilon: float, decay: float = 0) -> Any:
        """Freezes `depth` stages. Vectors do not decay."""
        for name, parameter in self.parameters.items():
            stage = self.stage(name)
            parameter.requires_grad_(stage >= depth)
            parameter.grad = torch.zeros_like(parameter) if stage >= depth else None
        groups = [
            {"params": [each for each in self.trained() if each.dim() > 1], "weight_decay": decay},
            {"params": [each for each in self.trained() if each.dim() == 1], "weight_decay": 0},
        ]
        return torch.optim.AdamW(groups, lr=rate, eps=epsilon)

    def trained(self) -> list[Tensor]:
        return [parameter for parameter in self.parameters.values() if parameter.requires_grad]

    def gradients(self) -> dict[str, Tensor]:
        return {name: each.grad for name, each in self.parameters.items() if each.grad is not None}


def packed(tensors: dict[str, Tensor]) -> dict[str, str]:
    return {
        name: base64.b64encode(each.detach().float().numpy().tobytes()).decode()
        for name, each in tensors.items()
    }


def serve(*handlers: Callable[..., Any]) -> None:
    """Answers a list of jobs, each of which is the arguments of the handler that its `job` names."""
    torch.set_num_threads(1)
    transformers.logging.disable_progress_bar()
    by_name = {handler.__name__: handler for handler in handlers}
    json.dump([by_name[job.pop("job")](**job) for job in json.load(sys.stdin)], sys.stdout)
