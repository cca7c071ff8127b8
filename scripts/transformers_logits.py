"""A model's logits in transformers, and those of the copy that acclimate saved. check-encoder.js drives it.

python transformers_logits.py < request.json
"""

import json
import sys
from pathlib import Path
from typing import TypedDict

import torch
from peft import PeftConfig, PeftModel
from torch.nn import Module
from transformers import AutoConfig, AutoModelForSequenceClassification, AutoModelForTokenClassification


class Case(TypedDict):
    model: str
    saved: str
    tagger: bool
    sentences: list[list[int]]
    unitRows: list[list[int]]


def logits_of(model: Module, case: Case) -> list[list[float]]:
    rows = []
    for ids, units in zip(case["sentences"], case["unitRows"], strict=True):
        logits = model.eval()(input_ids=torch.tensor([ids])).logits
        rows.append(logits[0, units] if case["tagger"] else logits)
    result: list[list[float]] = torch.cat(rows).tolist()
    return result


def answer(case: Case) -> dict[str, object]:
    kind = AutoModelForTokenClassification if case["tagger"] else AutoModelForSequenceClassification
    name = case["model"]
    if Path(name, "adapter_config.json").exists():
        base = PeftConfig.from_pretrained(name).base_model_name_or_path
        source = PeftModel.from_pretrained(
            kind.from_pretrained(base, config=AutoConfig.from_pretrained(name)), name
        )
    else:
        source = kind.from_pretrained(name, dtype=torch.float32)
    saved, loading = kind.from_pretrained(case["saved"], output_loading_info=True)
    faults = [
        str(key) for fault in ("missing", "unexpected", "mismatched") for key in loading[f"{fault}_keys"]
    ]
    return {"source": logits_of(source, case), "saved": logits_of(saved, case), "faults": faults}


if __name__ == "__main__":
    torch.set_grad_enabled(False)
    json.dump([answer(case) for case in json.load(sys.stdin)], sys.stdout)
