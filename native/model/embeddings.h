// hidden [tokens, hidden] = dropout(LayerNorm(word[id] + type[0] + position[place]))
#pragma once

#include "core/workspace.h"
#include "model/batch.h"
#include "ops/norm.h"

namespace acclimate {

// What it returns lives in `workspace`, for the backward pass.
ops::NormTape embed(const Weights& weights, const Batch& batch, const at::Tensor& hidden,
                    Workspace& workspace);

// Overwrites `gradient`, which is that of `hidden`, and adds to `gradients`.
void embed_backward(const Weights& weights, const Batch& batch, const ops::NormTape& tape,
                    const at::Tensor& gradient, const Weights& gradients);

}  // namespace acclimate
