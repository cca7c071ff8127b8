// Matrix products on the engine's threads, with the kernels that this processor can run.
#pragma once

#include "matmul/kernels.h"

namespace acclimate::matmul {

// Null where the processor has none. The choice depends on its instruction sets alone.
struct Kernels {
  const Kernel* fp32 = nullptr;
  const Kernel* bf16 = nullptr;
};
const Kernels& kernels();

void multiply(const Kernel& kernel, const Product& product);

}  // namespace acclimate::matmul
