"""What transformers, PEFT and sentencepiece make of model folders: their weights, and the ids of texts."""

import base64
import json
import sys
from pathlib import Path
from typing import Any

import peft
import sentencepiece
import torch
import transformers

HEADS = {
    "tagging": transformers.AutoModelForTokenClassification,
    "classification": transformers.AutoModelForSequenceClassification,
}


def merged_adapter(folder: Path, task: str, labels: int) -> Any:
    base = folder / peft.PeftConfig.from_pretrained(str(folder)).base_model_name_or_path
    model = HEADS[task].from_pretrained(base, num_labels=labels)
    return peft.PeftModel.from_pretrained(model, folder).merge_and_unload()


def describe_model(folder: str, task: str, labels: int) -> dict[str, Any]:
    if (Path(folder) / "adapter_config.json").exists():
        model, loading = merged_adapter(Path(folder), task, labels), {}
    else:
        model, loading = HEADS[task].from_pretrained(folder, dtype=torch.float32, output_loading_info=True)
    return {
        "className": type(model).__name__,
        "labels": [model.config.id2label[index] for index in range(labels)],
        "missing": sorted(loading.get("missing_keys", [])),
        "unexpected": sorted(loading.get("unexpected_keys", [])),
        "logits": model.eval()(torch.arange(4, 24)[None]).logits.flatten().tolist(),
        "weights": {
            name: base64.b64encode(tensor.float().numpy().tobytes()).decode()
            for name, tensor in model.state_dict().items()
        },
    }


def main() -> None:
    request = json.load(sys.stdin)
    torch.set_num_threads(1)
    transformers.logging.disable_progress_bar()
    models = [describe_model(**model) for model in request.get("models", [])]
    tokenizers = [
        transformers.AutoTokenizer.from_pretrained(folder) for folder in request.get("tokenizers", [])
    ]
    ids = [
        tokenizer(request["texts"], is_split_into_words="split" in request)["input_ids"]
        for tokenizer in tokenizers
    ]
    processors = [sentencepiece.SentencePieceProcessor(file) for file in request.get("sentencepiece", [])]
    pieces = [processor.encode(request["texts"]) for processor in processors]
    json.dump({"models": models, "ids": ids, "pieces": pieces}, sys.stdout)


if __name__ == "__main__":
    main()
