"""Fine-tunes a tagger in plain transformers, as its own example does. own-types.js drives it."""

import json
import math
import sys
from typing import Any

import torch
import transformers

EPOCHS, BATCH_SIZE, LEARNING_RATE, IGNORED = 15, 8, 5e-5, -100


def main() -> None:
    request: dict[str, Any] = json.load(sys.stdin)
    rows = request["train"]
    types = sorted({span["label"] for row in rows for span in row["spans"]})
    tags = ["O", *(f"{prefix}-{name}" for name in types for prefix in "BI")]
    torch.manual_seed(0)
    torch.set_num_threads(request["threads"])
    tokenizer = transformers.AutoTokenizer.from_pretrained(request["model"])
    model = transformers.AutoModelForTokenClassification.from_pretrained(
        request["model"],
        id2label=dict(enumerate(tags)),
        label2id={tag: index for index, tag in enumerate(tags)},
        ignore_mismatched_sizes=True,
    )

    def tag_at(row: dict[str, Any], start: int) -> int:
        for span in row["spans"]:
            if span["start"] <= start < span["end"]:
                return tags.index(("B-" if start == span["start"] else "I-") + span["label"])
        return 0

    steps = EPOCHS * math.ceil(len(rows) / BATCH_SIZE)
    optimiser = torch.optim.AdamW(model.parameters(), lr=LEARNING_RATE, fused=True)
    schedule = transformers.get_linear_schedule_with_warmup(optimiser, steps // 10, steps)
    model.train()
    for _ in range(EPOCHS):
        for indices in torch.randperm(len(rows)).split(BATCH_SIZE):
            batch = [rows[index] for index in indices]
            inputs = tokenizer([row["text"] for row in batch], padding=True, return_tensors="pt")
            labels = torch.full_like(inputs["input_ids"], IGNORED)
            for place, row in enumerate(batch):
                for word in set(inputs.word_ids(place)) - {None}:
                    start = inputs.word_to_chars(place, word).start
                    labels[place, inputs.word_to_tokens(place, word).start] = tag_at(row, start)
            optimiser.zero_grad()
            with torch.autocast("cpu", enabled=request["precision"] == "bf16"):
                loss = model(**inputs, labels=labels).loss
            loss.backward()
            torch.nn.utils.clip_grad_norm_(model.parameters(), 1)
            optimiser.step()
            schedule.step()
    model.save_pretrained(request["folder"])
    tokenizer.save_pretrained(request["folder"])
    json.dump({}, sys.stdout)


if __name__ == "__main__":
    main()
