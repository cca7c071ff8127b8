#pragma once

#include "backend/backend.h"

namespace acclimate {

// Dropout's factors, 0 or 1 / (1 − rate), for row keys and elements that broadcast against each other.
at::Tensor dropout_factors(const Dropout& dropout, const at::Tensor& row_keys, const at::Tensor& elements);

}  // namespace acclimate
