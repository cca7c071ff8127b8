"""Builds seeded tiny random models, in every family and storage layout, in the requested folder."""

import json
import shutil
import string
import sys
from pathlib import Path
from typing import Any

import peft
import torch
import transformers
from safetensors.torch import load_file, save_file
from tokenizers.pre_tokenizers import ByteLevel

LABELS = {
    "tagger": ["O", "B-PER", "I-PER", "B-Day-Of-Week", "I-Day-Of-Week"],
    "classifier": ["-1", "1"],
}
HEADS = {
    "tagger": transformers.AutoModelForTokenClassification,
    "classifier": transformers.AutoModelForSequenceClassification,
}
WORDS = ["the", "and", "on", "in", "is", "no", "not", "rain", "met", "since", "Mon", "Fri", "Ann", "June"]
SUFFIXES = ["day", "ing", "ed", "er"]
CHARACTERS = string.ascii_letters + string.digits + string.punctuation
MAX_TOKENS = 64


def numbered(pieces: list[str]) -> dict[str, int]:
    return {piece: index for index, piece in enumerate(dict.fromkeys(pieces))}


def byte_level_tokenizer() -> Any:
    words = ["Ġ" + word for word in WORDS] + WORDS + SUFFIXES
    merges = list(dict.fromkeys((word[:end], word[end]) for word in words for end in range(1, len(word))))
    pieces = sorted(ByteLevel.alphabet()) + [left + right for left, right in merges]
    vocab = numbered(["<s>", "<pad>", "</s>", "<unk>", *pieces, "<mask>"])
    return transformers.RobertaTokenizer(vocab=vocab, merges=merges)


def unigram_vocabulary() -> list[tuple[str, float]]:
    structural = [(piece, 0.0) for piece in ["<s>", "<pad>", "</s>", "<unk>"]]
    pieces = ["▁" + word for word in WORDS] + SUFFIXES + ["▁", *CHARACTERS]
    return [*structural, *((piece, -3 - index / 64) for index, piece in enumerate(pieces)), ("<mask>", 0.0)]


def word_piece_vocabulary(lower: bool) -> dict[str, int]:
    pieces = [*CHARACTERS, *WORDS, *("##" + piece for piece in [*CHARACTERS, *SUFFIXES])]
    cased = [piece.lower() if lower else piece for piece in pieces]
    return numbered(["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *cased])


def make_tokenizer(family: str) -> Any:
    if family == "roberta":
        return byte_level_tokenizer()
    if family == "xlm-roberta":
        return transformers.XLMRobertaTokenizer(vocab=unigram_vocabulary())
    if family == "camembert":
        return transformers.CamembertTokenizer(vocab=unigram_vocabulary(), additional_special_tokens=[])
    if family == "bert":
        return transformers.BertTokenizer(vocab=word_piece_vocabulary(False), do_lower_case=False)
    return transformers.DistilBertTokenizer(vocab=word_piece_vocabulary(True), do_lower_case=True)


def make_config(family: str, vocabulary: int, labels: list[str]) -> Any:
    sizes: dict[str, Any] = {"max_position_embeddings": MAX_TOKENS}
    if family == "distilbert":
        sizes |= {"dim": 32, "n_heads": 4, "n_layers": 3, "hidden_dim": 56}
    else:
        sizes |= {
            "hidden_size": 32,
            "num_attention_heads": 4,
            "num_hidden_layers": 3,
            "intermediate_size": 56,
        }
    if family not in ("bert", "distilbert"):
        sizes |= {"max_position_embeddings": MAX_TOKENS + 2, "type_vocab_size": 1, "layer_norm_eps": 1e-5}
    names = {"id2label": dict(enumerate(labels)), "label2id": numbered(labels)}
    return transformers.AutoConfig.for_model(family, vocab_size=vocabulary, **sizes, **names)


def randomise(model: Any) -> Any:
    """Biases and layer norms too: left at 0 and 1, they would hide a loader that skips them."""
    for name, parameter in model.named_parameters():
        if parameter.requires_grad:
            is_gain = "norm" in name.lower() and name.endswith("weight")
            torch.nn.init.normal_(parameter, mean=float(is_gain), std=0.2)
    return model


def make_model(family: str, head: str, tokenizer: Any) -> Any:
    return randomise(HEADS[head].from_config(make_config(family, len(tokenizer), LABELS[head])))


def save(folder: Path, model: Any, tokenizer: Any, **options: Any) -> None:
    model.save_pretrained(folder, **options)
    tokenizer.save_pretrained(folder)


def write_json(file: Path, value: Any) -> None:
    file.write_text(json.dumps(value), encoding="utf-8")


def copy_without_weights(source: Path, folder: Path) -> dict[str, torch.Tensor]:
    shutil.copytree(source, folder, ignore=shutil.ignore_patterns("model.safetensors"))
    return load_file(source / "model.safetensors")


def awkward_state(weights: dict[str, torch.Tensor]) -> Any:
    """A state_dict with shared storage, offsets, strides, a parameter and integer buffers."""
    state = torch.nn.Module().state_dict()
    biases = {name: tensor for name, tensor in weights.items() if name.endswith("bias")}
    views = torch.cat(list(biases.values())).split([len(bias) for bias in biases.values()])
    state["roberta.embeddings.position_ids"] = torch.arange(MAX_TOKENS + 2).expand(1, -1)
    for name, tensor in weights.items():
        state[name] = tensor.t().contiguous().t() if "query" in name else tensor.clone()
    state.update(zip(biases, views, strict=True))
    state["classifier.weight"] = torch.nn.Parameter(state["classifier.weight"].double())
    state["lm_head.decoder.weight"] = state["roberta.embeddings.word_embeddings.weight"]
    return state


def save_storage_variants(root: Path) -> None:
    source = root / "roberta-tagger"
    tokenizer = make_tokenizer("roberta")
    for name, dtype in [("fp16", torch.float16), ("bf16", torch.bfloat16)]:
        save(root / f"roberta-tagger-{name}", HEADS["tagger"].from_pretrained(source, dtype=dtype), tokenizer)
    save(
        root / "roberta-tagger-sharded",
        HEADS["tagger"].from_pretrained(source),
        tokenizer,
        max_shard_size="50KB",
    )

    for name, zipped in [("bin", True), ("legacy-bin", False)]:
        folder = root / f"roberta-tagger-{name}"
        state = awkward_state(copy_without_weights(source, folder))
        torch.save(state, folder / "pytorch_model.bin", _use_new_zipfile_serialization=zipped)

    folder = root / "roberta-tagger-sharded-bin"
    weights = copy_without_weights(source, folder)
    shards = {name: f"pytorch_model-0000{index % 2 + 1}-of-00002.bin" for index, name in enumerate(weights)}
    for shard in set(shards.values()):
        torch.save({name: weights[name].clone() for name in weights if shards[name] == shard}, folder / shard)
    write_json(folder / "pytorch_model.bin.index.json", {"metadata": {}, "weight_map": shards})

    renamings = {
        "gamma-beta": lambda name: name.replace("Norm.weight", "Norm.gamma").replace(
            "Norm.bias", "Norm.beta"
        ),
        "unprefixed": lambda name: name.removeprefix("bert."),
    }
    for variant, rename in renamings.items():
        folder = root / f"bert-tagger-{variant}"
        weights = copy_without_weights(root / "bert-tagger", folder)
        save_file({rename(name): tensor for name, tensor in weights.items()}, folder / "model.safetensors")


def save_vocab_only(root: Path, family: str) -> None:
    """As in 2020: no tokenizer.json, and markers in added_tokens.json."""
    folder = root / f"{family}-classifier-vocab-only"
    tokenizer = make_tokenizer(family)
    markers = {"<e>": len(tokenizer), "</e>": len(tokenizer) + 1}
    tokenizer.add_tokens(list(markers))
    make_model(family, "classifier", tokenizer).save_pretrained(folder)
    tokenizer.backend_tokenizer.model.save(str(folder))
    write_json(folder / "added_tokens.json", markers)
    write_json(folder / "special_tokens_map.json", {"additional_special_tokens": list(markers)})
    write_json(
        folder / "tokenizer_config.json", {"do_lower_case": False, "name_or_path": "/home/someone/model"}
    )


def save_adapter(folder: Path, base: str, head: str, safe: bool = True, **options: Any) -> Any:
    labels = {"id2label": dict(enumerate(LABELS[head])), "label2id": numbered(LABELS[head])}
    model = HEADS[head].from_pretrained(folder.parent / base, **labels)
    task = "TOKEN_CLS" if head == "tagger" else "SEQ_CLS"
    adapted = randomise(
        peft.get_peft_model(model, peft.LoraConfig(task_type=task, r=4, lora_alpha=6, **options))
    )
    # Relative, because the fixtures are moved once they are built.
    adapted.peft_config["default"].base_model_name_or_path = f"../{base}"
    adapted.save_pretrained(folder, safe_serialization=safe, save_embedding_layers=False)
    return model.config


def save_adapters(root: Path) -> None:
    tokenizer = make_tokenizer("roberta")
    config = make_config("roberta", len(tokenizer), ["LABEL_0", "LABEL_1"])
    save(
        root / "roberta-encoder", randomise(transformers.AutoModelForMaskedLM.from_config(config)), tokenizer
    )

    for head in LABELS:
        folder = root / f"roberta-{head}-lora"
        targets = r".*encoder\.layer\.\d+\..*(query|key|value|dense)"
        save_adapter(folder, "roberta-encoder", head, target_modules=targets).save_pretrained(folder)
    # These have no config.json.
    save_adapter(root / "roberta-tagger-lora-bin", "roberta-encoder", "tagger", safe=False)
    save_adapter(root / "roberta-tagger-dora", "roberta-encoder", "tagger", use_dora=True)
    save_adapter(
        root / "bert-classifier-lora-patterns",
        "bert-classifier",
        "classifier",
        target_modules=["query", "dense", "word_embeddings"],
        use_rslora=True,
        rank_pattern={"query": 2},
        alpha_pattern={r"layer\.1\.output\.dense": 20},
        bias="all",
    )


def main() -> None:
    root = Path(json.load(sys.stdin)["folder"])
    torch.manual_seed(0)
    torch.set_num_threads(1)
    transformers.logging.disable_progress_bar()
    for family in ["roberta", "xlm-roberta", "bert", "distilbert", "camembert"]:
        for head in LABELS:
            tokenizer = make_tokenizer(family)
            save(root / f"{family}-{head}", make_model(family, head, tokenizer), tokenizer)
    save_storage_variants(root)
    save_vocab_only(root, "roberta")
    save_vocab_only(root, "bert")
    save_adapters(root)
    json.dump(sorted(folder.name for folder in root.iterdir()), sys.stdout)


if __name__ == "__main__":
    main()
