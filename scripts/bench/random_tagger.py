"""Saves a tagger of a published shape, with random weights and another's tokenizer. families.js drives it."""

import json
import sys
from typing import Any

import torch
from transformers import AutoConfig, AutoModelForTokenClassification, AutoTokenizer


def main() -> None:
    request: dict[str, Any] = json.load(sys.stdin)
    torch.manual_seed(0)
    tokenizer = AutoTokenizer.from_pretrained(request["tagger"])
    labels = AutoConfig.from_pretrained(request["tagger"]).id2label
    own = {"id2label": labels, "pad_token_id": tokenizer.pad_token_id, "vocab_size": len(tokenizer)}
    model = AutoModelForTokenClassification.from_config(AutoConfig.for_model(**request["config"] | own))
    # Logits that deviate by about 8 give charts as sparse as a trained model's.
    torch.nn.init.normal_(model.classifier.weight, std=8 / model.config.hidden_size**0.5)
    model.save_pretrained(request["folder"])
    tokenizer.save_pretrained(request["folder"])
    json.dump({}, sys.stdout)


if __name__ == "__main__":
    main()
