"""A BERT or RoBERTa tagger as an ONNX graph of onnxruntime's fused operators, which are its fastest form.

onnxruntime's optimiser makes the same graph from an export only where it knows the exporter's patterns.
"""

from pathlib import Path

import onnx
import torch
from onnx import TensorProto, helper, numpy_helper
from torch import Tensor
from torch.nn import Module

FUSED = {"Attention", "BiasGelu", "SkipLayerNormalization"}


class Graph:
    def __init__(self) -> None:
        self.nodes: list[object] = []
        self.constants: list[object] = []

    def name_of(self, value: str | Tensor) -> str:
        if isinstance(value, str):
            return value
        name = f"constant{len(self.constants)}"
        self.constants.append(numpy_helper.from_array(value.detach().contiguous().numpy(), name))
        return name

    def add(self, operator: str, *inputs: str | Tensor, **attributes: float) -> str:
        name = f"node{len(self.nodes)}"
        domain = "com.microsoft" if operator in FUSED else ""
        names = [self.name_of(value) for value in inputs]
        self.nodes.append(helper.make_node(operator, names, [name], name, domain=domain, **attributes))
        return name

    def project_and_norm(self, states: str, residual: str, module: Module) -> str:
        dense, norm = module.dense, module.LayerNorm
        product = self.add("MatMul", states, dense.weight.T)
        return self.add(
            "SkipLayerNormalization", product, residual, norm.weight, norm.bias, dense.bias, epsilon=norm.eps
        )

    def embed(self, embeddings: Module) -> str:
        # RoBERTa's positions start after its padding index.
        first = getattr(embeddings, "padding_idx", -1) + 1
        places = embeddings.position_embeddings.weight[first:] + embeddings.token_type_embeddings.weight[0]
        positions = self.add("Slice", places, torch.tensor([0]), self.add("Shape", "ids", start=1))
        states = self.add("Add", self.add("Gather", embeddings.word_embeddings.weight, "ids"), positions)
        norm = embeddings.LayerNorm
        return self.add("LayerNormalization", states, norm.weight, norm.bias, epsilon=norm.eps)

    def layer(self, states: str, layer: Module) -> str:
        own = layer.attention.self
        weight = torch.cat([part.weight for part in (own.query, own.key, own.value)]).T
        bias = torch.cat([part.bias for part in (own.query, own.key, own.value)])
        attended = self.add("Attention", states, weight, bias, "lengths", num_heads=own.num_attention_heads)
        states = self.project_and_norm(attended, states, layer.attention.output)
        expand = layer.intermediate.dense
        inner = self.add("BiasGelu", self.add("MatMul", states, expand.weight.T), expand.bias)
        return self.project_and_norm(inner, states, layer.output)


def save_fused_graph(model: Module, file: Path) -> None:
    """Its inputs are `ids`, [sentences, tokens], padded on the right, and `lengths`, [sentences]."""
    graph = Graph()
    states = graph.embed(model.base_model.embeddings)
    for layer in model.base_model.encoder.layer:
        states = graph.layer(states, layer)
    logits = graph.add("Add", graph.add("MatMul", states, model.classifier.weight.T), model.classifier.bias)
    inputs = [
        helper.make_tensor_value_info("ids", TensorProto.INT64, ["sentences", "tokens"]),
        helper.make_tensor_value_info("lengths", TensorProto.INT32, ["sentences"]),
    ]
    outputs = [helper.make_tensor_value_info(logits, TensorProto.FLOAT, ["sentences", "tokens", "tags"])]
    body = helper.make_graph(graph.nodes, "tagger", inputs, outputs, graph.constants)
    opsets = [helper.make_opsetid("", 17), helper.make_opsetid("com.microsoft", 1)]
    onnx.save(helper.make_model(body, opset_imports=opsets, ir_version=8), file)
