// One encoder layer, and its backward pass written out:
//   middle = LayerNorm(dropout(attention(input) · Wₒᵀ + bₒ) + input)
//   output = LayerNorm(dropout(f(middle · W₁ᵀ + b₁) · W₂ᵀ + b₂) + middle)
// input is [tokens, hidden]. After attention, the last layer keeps only the rows of the units.
#pragma once

#include "core/workspace.h"
#include "model/batch.h"
#include "ops/attention.h"
#include "ops/norm.h"

namespace acclimate {

struct LayerTape {
  at::Tensor input;
  ops::AttentionTape attention;
  at::Tensor context;
  ops::NormTape attention_norm;
  at::Tensor middle;
  at::Tensor expanded;  // [rows, intermediate], after f
  at::Tensor slope;     // f′, if the pass learns
  ops::NormTape output_norm;
};

// `stage` is the layer's index plus 1. Unless the pass `learns`, `output` may be the first rows of `input`.
LayerTape run_layer(const Weights& weights, int stage, const Batch& batch, const at::Tensor& input,
                    const at::Tensor& output, Workspace& workspace, bool learns);

// `gradient` is [tokens, hidden]. Its first rows hold the output's gradient on entry; if `input_learns`, it
// holds the input's on return. Adds to `gradients`.
void layer_backward(const Weights& weights, int stage, const Batch& batch, const LayerTape& tape,
                    const at::Tensor& gradient, const Weights& gradients, bool input_learns);

}  // namespace acclimate
