"""Fine-tunes a multi-label classifier in transformers, with `train`'s defaults. emotions.js drives it."""

import json
import math
import re
import sys
import time
from typing import Any

import torch
import transformers

EPOCHS, BATCH_SIZE, LEARNING_RATE = 5, 16, 1e-4


def main() -> None:
    request: dict[str, Any] = json.load(sys.stdin)
    names, rows = request["names"], request["train"]
    torch.manual_seed(request["seed"])
    tokenizer = transformers.AutoTokenizer.from_pretrained(request["model"])
    model = transformers.AutoModelForSequenceClassification.from_pretrained(
        request["model"], id2label=dict(enumerate(names)), problem_type="multi_label_classification"
    )
    for name, weight in model.named_parameters():
        layer = re.search(r"layers?\.(\d+)\.", name)
        half = model.config.num_hidden_layers // 2
        weight.requires_grad_(int(layer[1]) >= half if layer else "embeddings" not in name)

    steps = EPOCHS * math.ceil(len(rows) / BATCH_SIZE)
    optimiser = torch.optim.AdamW(model.parameters(), lr=LEARNING_RATE, weight_decay=0.01, fused=True)
    schedule = transformers.get_linear_schedule_with_warmup(optimiser, steps // 10, steps)
    started = time.perf_counter()
    model.train()
    for _ in range(EPOCHS):
        for indices in torch.randperm(len(rows)).split(BATCH_SIZE):
            batch = [rows[index] for index in indices]
            inputs = tokenizer(
                [row["text"] for row in batch], padding=True, truncation=True, return_tensors="pt"
            )
            labels = torch.tensor([[float(name in row["labels"]) for name in names] for row in batch])
            optimiser.zero_grad()
            model(**inputs, labels=labels).loss.backward()
            torch.nn.utils.clip_grad_norm_(model.parameters(), 1)
            optimiser.step()
            schedule.step()
    seconds = time.perf_counter() - started
    model.save_pretrained(request["folder"])
    tokenizer.save_pretrained(request["folder"])
    json.dump({"seconds": seconds}, sys.stdout)


if __name__ == "__main__":
    main()
