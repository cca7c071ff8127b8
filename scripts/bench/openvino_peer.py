"""A model in OpenVINO: in fp32, and in int8 as NNCF quantises a transformer."""

import sys
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

# Both send telemetry through this package, and do without it if it cannot be imported.
sys.modules["openvino_telemetry"] = None  # type: ignore[assignment]

import nncf  # noqa: E402
import openvino  # noqa: E402

nncf.disable_logging()


class Logits(torch.nn.Module):  # type: ignore[misc]
    def __init__(self, model: Any) -> None:
        super().__init__()
        self.model = model

    def forward(self, ids: Tensor, mask: Tensor) -> Any:
        # A mask that is given whole is traced whole.
        return self.model(ids, (mask[:, None, None, :] - 1) * 1e4).logits


def converted(model: Any, example: tuple[Tensor, Tensor]) -> Any:
    return openvino.convert_model(Logits(model).eval(), example_input=example, input=[[-1, -1], [-1, -1]])


def quantised(graph: Any, batches: list[tuple[Tensor, Tensor]]) -> Any:
    samples = nncf.Dataset([tuple(part.numpy() for part in batch) for batch in batches])
    return nncf.quantize(graph, samples, model_type=nncf.ModelType.TRANSFORMER, subset_size=len(batches))


def compiled(graph: Any, threads: int, is_fp32: bool) -> Callable[[Tensor, Tensor], Tensor]:
    """Left to itself, OpenVINO computes in bf16 where the processor can."""
    settings = {"INFERENCE_NUM_THREADS": threads, **({"INFERENCE_PRECISION_HINT": "f32"} if is_fp32 else {})}
    request = openvino.Core().compile_model(graph, "CPU", settings).create_infer_request()
    return lambda ids, mask: torch.from_numpy(request.infer([ids.numpy(), mask.numpy()])[0])
