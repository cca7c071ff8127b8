#pragma once

#include "ops/dispatch.h"
#include "ops/mask.h"

namespace acclimate::ops {

struct Dropout {
  at::Tensor row_keys;  // [rows] int32; not read when the rate is 0
  uint32_t site = 0;
  float rate = 0;

  // For the fused kernels.
  Mask mask() const;
  // For the twins: [count, width] factors of 0 or 1 / (1 − rate), for rows first … first + count − 1.
  at::Tensor factors(int64_t first, int64_t count, int64_t width) const;
};

// x [rows, width] ← x ∘ mask. It is its own backward pass.
void dropout(const at::Tensor& x, const Dropout& dropout);

}  // namespace acclimate::ops
