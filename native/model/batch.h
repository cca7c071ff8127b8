#pragma once

#include <optional>
#include <span>
#include <vector>

#include "model/corpus.h"
#include "model/weights.h"
#include "ops/dropout.h"

namespace acclimate {

// Which dropout masks a training step draws.
struct Noise {
  uint32_t seed;
  uint32_t step;
};

enum class Site : uint8_t { kOutput, kAttention, kAttentionOutput, kPooling };

// A batch's tensors, on the model's device.
struct Columns {
  at::Tensor ids;          // [tokens] int64
  at::Tensor positions;    // [tokens] int64
  at::Tensor unit_rows;    // [units] int64
  at::Tensor unit_owners;  // [units] int64: the index in `sequences` of each unit's sequence
  at::Tensor token_keys;   // [tokens] int32, with noise
  at::Tensor unit_keys;    // [units] int32, with noise

  // On a GPU:
  at::Tensor unit_shares;  // [units] 1 / the number of its sequence's units, or 0 for padding
  at::Tensor plan;         // as in gpu/kernels/pack.h
  int64_t longest = 0;     // no sequence has more tokens
};

// Sequences packed end to end, with no padding between them. Hidden states have a row for each token, except
// that the last layer computes only the rows of the units, which are all that the head reads.
struct Batch : Columns {
  // Without `noise`, there is no dropout. On a GPU it can fill a `bucket`, whose further rows are then
  // padding: they stay finite, and their gradients are 0.
  Batch(const Weights& weights, const Corpus& corpus, std::span<const int32_t> sequences,
        std::optional<ops::Precision> precision, std::optional<Noise> noise = std::nullopt,
        const Columns* bucket = nullptr);

  // Both count the padding.
  int64_t tokens() const { return ids.size(0); }
  int64_t units() const { return unit_rows.size(0); }
  // Where each sequence's rows begin, in the hidden states at a depth.
  const std::vector<int64_t>& offsets(int depth) const {
    return depth >= encoder_depth ? unit_offsets : token_offsets;
  }
  int64_t rows(int depth) const { return depth >= encoder_depth ? units() : tokens(); }
  ops::Dropout dropout(int stage, Site site, float rate) const;

  const Corpus& corpus;
  std::span<const int32_t> sequences;
  ops::Precision precision;
  at::ScalarType type = at::kFloat;  // of the hidden states
  std::optional<Noise> noise;
  int encoder_depth;
  std::vector<int64_t> token_offsets = {0};
  std::vector<int64_t> unit_offsets = {0};
};

// Corpus::text(), checked against the model's vocabulary.
std::vector<int32_t> text_for(const Architecture& architecture, const Corpus& corpus, int32_t sequence);

}  // namespace acclimate
