// logits [units, labels] from hidden [units, hidden]. A classifier has one unit, its sequence's first token.
//   token head:     logits = dropout(hidden) · Wᵀ + b
//   sequence head:  logits = dropout(f(dropout(hidden) · Dᵀ + d)) · Wᵀ + b
#pragma once

#include "core/workspace.h"
#include "model/batch.h"

namespace acclimate {

struct HeadTape {
  at::Tensor hidden;    // after dropout
  at::Tensor features;  // what the last linear layer reads
  at::Tensor slope;
  at::Tensor logits;
};

// May overwrite `states`. The head is fp32, whatever the type of the hidden states.
HeadTape run_head(const Weights& weights, const Batch& batch, const at::Tensor& states, Workspace& workspace);

// Sets hidden_gradient [units, hidden] and adds to `gradients`.
void head_backward(const Weights& weights, const Batch& batch, const HeadTape& tape,
                   const at::Tensor& logit_gradient, const at::Tensor& hidden_gradient,
                   const Weights& gradients);

}  // namespace acclimate
