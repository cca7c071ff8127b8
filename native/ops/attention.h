// Self-attention over packed sequences. For each sequence and head, with d the head's size:
//   P = softmax(Q Kᵀ / √d),  context = dropout(P) V
// P is never kept: the backward pass computes it again.
#pragma once

#include <span>

#include "ops/dropout.h"

namespace acclimate::ops {

struct AttentionTape {
  at::Tensor qkv;                    // [tokens, 3 · hidden]: queries, keys, values
  std::span<const int64_t> offsets;  // sequence s is rows offsets[s] … offsets[s + 1] − 1
  int64_t heads = 0;
  Dropout dropout;  // a query's row has heads · length elements

  // On a GPU:
  at::Tensor starts{};  // the offsets, as int32 on the device; a sequence may be empty
  int64_t longest = 0;  // no sequence is longer
  bool learns = true;   // whether a backward pass may follow
  struct {
    at::Tensor output;
    at::Tensor log_sums;
    at::Tensor random_state;
    at::Tensor unused;
  } kept{};  // for it
};

// context is [tokens, hidden].
void attention(AttentionTape& tape, const at::Tensor& context);

void attention_backward(const AttentionTape& tape, const at::Tensor& context_gradient,
                        const at::Tensor& qkv_gradient);

}  // namespace acclimate::ops
