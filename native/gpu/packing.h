// A batch's columns on a GPU. The host sends a few numbers for each sequence, and a kernel spreads the
// sequences' tokens, which are on the device already.
#pragma once

#include <compare>

#include "model/batch.h"

namespace acclimate::gpu {

// The sizes that a graph is captured for.
struct Shape {
  int64_t tokens = 0;
  int64_t units = 0;
  int64_t slots = 0;    // for sequences
  int64_t longest = 0;  // no sequence has more tokens

  auto operator<=>(const Shape&) const = default;
};

Shape shape_of(const Corpus& corpus, std::span<const int32_t> sequences);
// The smallest of a few shapes that holds it. Above 256 tokens, less than a fifth of them are padding.
Shape bucket_of(const Shape& shape);

// With any contents.
Columns make_columns(at::Device device, const Shape& shape);
// Fills the batch's columns. `step_key` chooses the dropout masks.
void pack(const Architecture& architecture, const Batch& batch, uint32_t step_key);

// [slots + 1] int32 each
at::Tensor token_starts(const Columns& columns);
at::Tensor unit_starts(const Columns& columns);
// kCutBefore and kCutAfter of kernels/chain.h
at::Tensor cuts(const Columns& columns);

// As within_memory() of device.h, for work on these sequences.
void within_memory(int64_t& most_tokens, const Corpus& corpus, std::span<const int32_t> sequences,
                   const std::function<void()>& work, const std::function<void()>& shed);

}  // namespace acclimate::gpu
