"""What a user of transformers gets from a folder that we saved."""

from typing import Any

import torch
import transformers
from networks import HEADS, serve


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


if __name__ == "__main__":
    serve(read)
