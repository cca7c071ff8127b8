// Sequences end to end, as kernels see them.
#pragma once

#include <ATen/core/Tensor.h>

#include <compare>
#include <vector>

namespace acclimate {

// The sizes of a batch's tensors. What its sequences do not fill is padding, which stays finite and gets no
// gradient.
struct Shape {
  int64_t tokens = 0;
  int64_t units = 0;
  int64_t slots = 0;    // for sequences
  int64_t longest = 0;  // no sequence has more tokens

  auto operator<=>(const Shape&) const = default;
};

struct Packed {
  Shape shape;
  // On the host, for each sequence and one more: where its rows begin.
  std::vector<int64_t> token_offsets = {0};
  std::vector<int64_t> unit_offsets = {0};
  // On the device, int32 [slots + 1]. An empty slot starts where the next does.
  at::Tensor token_starts;
  at::Tensor unit_starts;
  at::Tensor cuts;  // crf::kCutBefore and kCutAfter
};

}  // namespace acclimate
