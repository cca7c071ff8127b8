#pragma once

#include <ATen/core/Tensor.h>

#include <cmath>

#include "core/failure.h"

namespace acclimate {

inline Failure not_finite() {
  return {"NOT_FINITE",
          "The model gave NaN or infinite scores. If it was training, lower the learning rate; "
          "otherwise its weights are damaged."};
}

// A contiguous copy on the host, or the tensor itself if it is there. Throws NOT_FINITE on NaN or infinity.
inline at::Tensor finite_on_host(const at::Tensor& values) {
  at::Tensor host = values.cpu().contiguous();
  if (std::isfinite(host.sum().item<float>())) return host;
  throw not_finite();
}

}  // namespace acclimate
