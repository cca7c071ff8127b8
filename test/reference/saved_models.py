"""What a user of transformers gets from a folder that we saved."""

from typing import Any

import torch
import transformers
from networks import HEADS, load, serve


def read(folder: str, task: str, texts: list[str]) -> dict[str, Any]:
    model, loading = getattr(transformers, HEADS[task]).from_pretrained(folder, output_loading_info=True)
    ids = transformers.AutoTokenizer.from_pretrained(folder)(texts)["input_ids"]
    with torch.no_grad():
        logits = [model.eval()(torch.tensor([own])).logits.flatten() for own in ids]
    return {
        "faults": sorted(str(key) for keys in loading.values() for key in keys),
        "labels": [label for _, label in sorted(model.config.id2label.items())],
        "ids": ids,
        "logits": torch.cat(logits).tolist(),
    }


def predict(folder: str, tokenizer: str, task: str, labels: int, texts: list[str]) -> list[Any]:
    """The probabilities of each word's first piece, or of each text. The folder may be an adapter."""
    model = load(folder, task, labels).eval()
    encode = transformers.AutoTokenizer.from_pretrained(tokenizer)
    answers = []
    for text in texts:
        encoding = encode(text)
        with torch.no_grad():
            rows = model(torch.tensor([encoding["input_ids"]])).logits.softmax(-1)
        if task == "tagging":
            words = encoding.word_ids()
            rows = rows[0, [words.index(word) for word in sorted(set(words) - {None})]]
        answers.append(rows.tolist())
    return answers


if __name__ == "__main__":
    serve(read, predict)
