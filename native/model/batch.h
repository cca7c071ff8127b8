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

// Sequences packed end to end, with no padding. Hidden states have a row for each token, except that the last
// layer computes only the rows of the units, which are all that the head reads.
struct Batch {
  // Without `noise`, there is no dropout.
  Batch(const Weights& weights, const Corpus& corpus, std::span<const int32_t> sequences,
        ops::Precision precision, std::optional<Noise> noise = std::nullopt);

  int64_t tokens() const { return token_offsets.back(); }
  int64_t units() const { return unit_offsets.back(); }
  // Where each sequence's rows begin, in the hidden states at a depth.
  const std::vector<int64_t>& offsets(int depth) const {
    return depth >= encoder_depth ? unit_offsets : token_offsets;
  }
  int64_t rows(int depth) const { return offsets(depth).back(); }
  ops::Dropout dropout(int stage, Site site, float rate) const;

  const Corpus& corpus;
  std::span<const int32_t> sequences;
  ops::Precision precision;
  std::optional<Noise> noise;
  int encoder_depth;
  std::vector<int64_t> token_offsets = {0};
  std::vector<int64_t> unit_offsets = {0};
  at::Tensor ids;          // [tokens] int64
  at::Tensor positions;    // [tokens] int64
  at::Tensor unit_rows;    // [units] int64
  at::Tensor unit_ids;     // [units] int64: each unit's place among those of the corpus
  at::Tensor unit_owners;  // [units] int64: the index in `sequences` of each unit's sequence
  at::Tensor token_keys;   // [tokens] int32, with noise
  at::Tensor unit_keys;    // [units] int32, with noise
};

}  // namespace acclimate
