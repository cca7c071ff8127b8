"""Builds seeded tiny random models, in every family and storage layout, in the requested folder."""

import io
import json
import shutil
import string
import sys
from pathlib import Path
from typing import Any

import peft
import sentencepiece
import torch
import transformers
from safetensors.torch import load_file, save_file
from tokenizers import Tokenizer
from tokenizers.normalizers import NFC
from tokenizers.pre_tokenizers import ByteLevel
from tokenizers.processors import TemplateProcessing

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
# Each differs from its family's defaults in ways that a loader could miss.
VARIANTS: dict[str, tuple[str, dict[str, Any]]] = {
    "electra": ("electra", {"embedding_size": 24}),
    "modernbert": ("modernbert", {"local_attention": 8, "global_attn_every_n_layers": 2}),
    "modernbert-biased": (
        "modernbert",
        {"local_attention": 6, "classifier_pooling": "mean", "hidden_activation": "gelu_new"}
        | dict.fromkeys(["norm_bias", "attention_bias", "mlp_bias", "classifier_bias"], True),
    ),
    "deberta-v3": (
        "deberta-v2",
        {"position_buckets": 16, "share_att_key": True, "norm_rel_ebd": "layer_norm"}
        | {"relative_attention": True, "pos_att_type": ["p2c", "c2p"], "position_biased_input": False},
    ),
    "deberta-v2": (
        "deberta-v2",
        {"conv_kernel_size": 3, "conv_act": "gelu", "max_relative_positions": 10, "embedding_size": 24}
        | {"relative_attention": True, "pos_att_type": ["c2p", "p2c"], "type_vocab_size": 2},
    ),
}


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


def modernbert_tokenizer() -> Any:
    """As the published one: byte-level pieces, runs of spaces as added tokens, and BERT's special tokens."""
    backend = Tokenizer(byte_level_tokenizer().backend_tokenizer.model)
    backend.normalizer = NFC()
    backend.pre_tokenizer = ByteLevel(add_prefix_space=False)
    backend.add_tokens(["   ", "  ", "|||EMAIL_ADDRESS|||"])
    names = {f"{name}_token": f"[{name.upper()}]" for name in ["unk", "cls", "sep", "pad", "mask"]}
    backend.add_special_tokens(list(names.values()))
    ends = [(token, backend.token_to_id(token)) for token in ["[CLS]", "[SEP]"]]
    backend.post_processor = TemplateProcessing(single="[CLS] $A [SEP]", special_tokens=ends)
    inputs = ["input_ids", "attention_mask"]
    return transformers.PreTrainedTokenizerFast(tokenizer_object=backend, model_input_names=inputs, **names)


def make_tokenizer(family: str) -> Any:
    if family == "roberta":
        return byte_level_tokenizer()
    if family == "xlm-roberta":
        return transformers.XLMRobertaTokenizer(vocab=unigram_vocabulary())
    if family == "camembert":
        return transformers.CamembertTokenizer(vocab=unigram_vocabulary(), additional_special_tokens=[])
    if family == "deberta-v2":
        structural = [(piece, 0.0) for piece in ["[PAD]", "[CLS]", "[SEP]", "[UNK]"]]
        return transformers.DebertaV2Tokenizer(vocab=structural + unigram_vocabulary()[4:-1])
    if family == "modernbert":
        return modernbert_tokenizer()
    if family in ("bert", "electra"):
        return transformers.BertTokenizer(vocab=word_piece_vocabulary(False), do_lower_case=False)
    return transformers.DistilBertTokenizer(vocab=word_piece_vocabulary(True), do_lower_case=True)


def make_config(family: str, vocabulary: int, labels: list[str], **more: Any) -> Any:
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
    if family in ("roberta", "xlm-roberta", "camembert"):
        sizes |= {"max_position_embeddings": MAX_TOKENS + 2, "type_vocab_size": 1, "layer_norm_eps": 1e-5}
    names = {"id2label": dict(enumerate(labels)), "label2id": numbered(labels)}
    return transformers.AutoConfig.for_model(family, vocab_size=vocabulary, **sizes, **names, **more)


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


def variant_config(name: str, tokenizer: Any, labels: list[str], spare: int = 0, **changes: Any) -> Any:
    family, settings = VARIANTS[name]
    more = settings | {"pad_token_id": tokenizer.pad_token_id} | changes
    if family == "deberta-v2":
        more |= {"pooler_hidden_size": 32}
    if family == "modernbert":
        more |= dict.fromkeys(["bos_token_id", "cls_token_id"], tokenizer.cls_token_id)
        more |= dict.fromkeys(["eos_token_id", "sep_token_id"], tokenizer.sep_token_id)
    return make_config(family, len(tokenizer) + spare, labels, **more)


def save_variants(root: Path) -> None:
    for name, (family, _) in VARIANTS.items():
        tokenizer = make_tokenizer(family)
        for head, labels in LABELS.items():
            config = variant_config(name, tokenizer, labels)
            save(root / f"{name}-{head}", randomise(HEADS[head].from_config(config)), tokenizer)

    tokenizer = make_tokenizer("bert")
    labels = ["rain", "name", "day"]
    config = make_config("bert", len(tokenizer), labels, problem_type="multi_label_classification")
    save(root / "bert-multi-label", randomise(HEADS["classifier"].from_config(config)), tokenizer)


def save_sentencepiece(file: Path, **options: Any) -> None:
    words = [*WORDS, "Monday", "Friday"]
    lines = [f"{left} {right}, {right} {left}." for left in words for right in words]
    model = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter([*lines, " ".join(CHARACTERS + "éï")]),
        model_writer=model,
        **{"vocab_size": 400, "hard_vocab_limit": False, "character_coverage": 1.0},
        **{"num_threads": 1, "minloglevel": 2, **options},
    )
    file.parent.mkdir()
    file.write_bytes(model.getvalue())


def save_sentencepiece_only(root: Path) -> None:
    for family in ["xlm-roberta", "camembert"]:
        folder = root / f"{family}-tagger-spm"
        save_sentencepiece(folder / "sentencepiece.bpe.model")
        named = (
            transformers.XLMRobertaTokenizer if family == "xlm-roberta" else transformers.CamembertTokenizer
        )
        make_model(family, "tagger", named.from_pretrained(folder)).save_pretrained(folder)


def save_as_published(folder: Path, model: Any, extra: dict[str, list[int]], **changes: Any) -> None:
    """A .bin with weights that transformers has no place for, and a config in which None removes a key."""
    state = model.state_dict() | {name: torch.randn(shape) for name, shape in extra.items()}
    folder.mkdir(exist_ok=True)
    torch.save(state, folder / "pytorch_model.bin")
    config = model.config.to_diff_dict() | {"id2label": None, "label2id": None} | changes
    write_json(folder / "config.json", {key: value for key, value in config.items() if value is not None})


def save_encoders(root: Path) -> None:
    """Bare, and with the files, keys and names of Google's, Answer.AI's and Microsoft's."""
    labels = ["LABEL_0", "LABEL_1"]
    folder, tokenizer = root / "electra-encoder", make_tokenizer("electra")
    config = variant_config("electra", tokenizer, labels, embedding_size=32)
    extra = {"electra.embeddings_project.weight": [32, 32], "electra.embeddings_project.bias": [32]}
    model = randomise(transformers.ElectraForPreTraining(config))
    save_as_published(folder, model, extra, architectures=["ElectraForPreTraining"])
    tokenizer.backend_tokenizer.model.save(str(folder))
    write_json(folder / "tokenizer_config.json", {"do_lower_case": False})

    folder, tokenizer = root / "modernbert-encoder", make_tokenizer("modernbert")
    model = randomise(transformers.ModernBertForMaskedLM(variant_config("modernbert", tokenizer, labels)))
    older = {"layer_types": None, "rope_parameters": None, "global_attn_every_n_layers": 2}
    older |= {"global_rope_theta": 5000, "local_rope_theta": 300, "position_embedding_type": "absolute"}
    save_as_published(folder, model, {}, architectures=["ModernBertForMaskedLM"], **older)
    tokenizer.save_pretrained(folder)

    folder = root / "deberta-v3-encoder"
    ids = {"pad_id": 0, "bos_id": 1, "eos_id": 2, "unk_id": 3}
    pieces = {"pad_piece": "[PAD]", "bos_piece": "[CLS]", "eos_piece": "[SEP]", "unk_piece": "[UNK]"}
    symbols = {"user_defined_symbols": ["[X]", "<br>"], "control_symbols": ["<ctl>"]}
    save_sentencepiece(folder / "spm.model", byte_fallback=True, **ids, **pieces, **symbols)
    write_json(folder / "tokenizer_config.json", {"do_lower_case": False, "vocab_type": "spm"})
    tokenizer = transformers.DebertaV2Tokenizer.from_pretrained(folder)
    config = variant_config("deberta-v3", tokenizer, labels, spare=9)
    model = randomise(HEADS["tagger"].from_config(config))
    del model.classifier
    extra = {
        "deberta.embeddings.word_embeddings._weight": [config.vocab_size, 32],
        "deberta.embeddings.position_embeddings._weight": [MAX_TOKENS, 32],
        "deberta.embeddings.position_embeddings.weight": [MAX_TOKENS, 32],
        "deberta.encoder.layer.0.attention.self.pos_key_proj.weight": [32, 32],
        "lm_predictions.lm_head.dense.weight": [32, 32],
        "mask_predictions.classifier.weight": [1, 32],
    }
    save_as_published(folder, model, extra, architectures=None, pos_att_type="p2c|c2p")

    targets = {
        "electra": ["query", "value", "intermediate.dense"],
        "modernbert": ["Wqkv", "Wo", "Wi", "head.dense"],
        "deberta-v3": ["query_proj", "key_proj", "output.dense"],
    }
    for name, modules in targets.items():
        for head in LABELS:
            folder = root / f"{name}-{head}-lora"
            # PEFT does not save DeBERTa's pooler unless it is told to.
            kept = ["pooler"] if (name, head) == ("deberta-v3", "classifier") else None
            options = {"target_modules": modules, "modules_to_save": kept}
            save_adapter(folder, f"{name}-encoder", head, **options).save_pretrained(folder)
    save_adapter(root / "deberta-v3-classifier-lora-no-pooler", "deberta-v3-encoder", "classifier")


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
    save_variants(root)
    save_sentencepiece_only(root)
    save_encoders(root)
    json.dump(sorted(folder.name for folder in root.iterdir()), sys.stdout)


if __name__ == "__main__":
    main()
