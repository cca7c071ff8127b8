#pragma once

#include <cstdint>

namespace acclimate {

enum class Activation : uint8_t { kGelu, kGeluTanh, kRelu, kTanh };

}  // namespace acclimate
