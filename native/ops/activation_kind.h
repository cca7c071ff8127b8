#pragma once

#include <cstdint>

namespace acclimate::ops {

enum class Activation : uint8_t { kGelu, kGeluTanh, kRelu, kTanh };

}  // namespace acclimate::ops
