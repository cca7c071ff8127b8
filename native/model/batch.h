#pragma once

#include "model/corpus.h"
#include "model/weights.h"

namespace acclimate {

// Which dropout masks a training step draws.
struct Noise {
  uint32_t seed;
  uint32_t step;
};

// The memory behind a batch's columns. Later batches of the same shape may fill it again, so that a graph
// finds them at the same addresses.
struct BatchMemory {
  Shape shape;
  at::Tensor integers{};
  at::Tensor words{};
};

// Sequences packed end to end, with no padding between them. Hidden states have a row for each token, but for
// the end of the last layer and the head, which have one for each unit.
struct Batch : Packed {
  // Without `noise`, there is no dropout. Without `memory`, the batch is as large as its sequences.
  Batch(const Weights& weights, const Corpus& corpus, std::span<const int32_t> sequences,
        std::optional<Precision> precision, std::optional<Noise> noise = std::nullopt,
        BatchMemory* memory = nullptr);

  // Where each sequence's rows begin, in the hidden states at a depth.
  const std::vector<int64_t>& offsets(int depth) const {
    return depth >= encoder_depth ? unit_offsets : token_offsets;
  }

  const Backend& backend;
  const Corpus& corpus;
  std::span<const int32_t> sequences;
  Precision precision;
  at::ScalarType type;  // of the products' operands
  std::optional<Noise> noise;
  int encoder_depth;

  // int64, on the model's device. An owner is an index in `sequences`.
  at::Tensor ids;
  at::Tensor positions;
  at::Tensor token_owners;
  at::Tensor unit_rows;
  at::Tensor unit_owners;
  at::Tensor distance_rows;  // as Attention has them, counted from first_distance_row
  // fp32, for each token or unit: how many its sequence has, or infinity for padding.
  at::Tensor token_counts;
  at::Tensor unit_counts;
  std::array<at::Tensor, 3> keys;  // int32, by Rows
  int64_t first_distance_row = 0;
};

Shape shape_of(const Corpus& corpus, std::span<const int32_t> sequences);

}  // namespace acclimate
