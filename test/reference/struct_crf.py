"""A chain's log partition, pair marginals and best path, by torch-struct."""

import json
import sys
import warnings
from typing import Any

import torch
import torch_struct

NEVER = -1e4


def describe(chain: dict[str, Any]) -> dict[str, Any]:
    tags = chain["tags"]

    def given(name: str) -> Any:
        return torch.tensor(chain[name], dtype=torch.float64).view(-1, len(tags))

    opens = torch.tensor([not tag.startswith("I-") for tag in tags])
    follows = opens | torch.tensor([[before[2:] == after[2:] for after in tags] for before in tags])
    emissions = given("logits") / chain["temperature"]
    pairs = given("transitions").masked_fill(~follows, NEVER) + emissions[1:, None, :]
    pairs[0] += (given("start")[0].masked_fill(~opens, NEVER) + emissions[0])[:, None]
    # torch-struct's potentials are [batch, position, to, from].
    crf = torch_struct.LinearChainCRF(pairs.transpose(1, 2)[None].contiguous())
    return {
        "logPartition": crf.partition.item(),
        "pairs": crf.marginals[0].transpose(1, 2).flatten().tolist(),
        "path": torch_struct.LinearChain.from_parts(crf.argmax)[0][0].tolist(),
    }


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    torch.set_num_threads(1)
    json.dump([describe(chain) for chain in json.load(sys.stdin)], sys.stdout)
