// Matrix products on the engine's threads, with the kernels that this processor can run.
#pragma once

#include "backend/cpu/matmul/kernels.h"

namespace acclimate::matmul {

// Null where the processor has none. The choice depends on its instruction sets alone.
struct Kernels {
  const Kernel* fp32 = nullptr;
  const Kernel* bf16 = nullptr;
  const Int8Kernel* int8 = nullptr;
  // In fp32, for attention's matrices, which are too small to be worth a call to libtorch.
  const Kernel* small = &kPortable;
  // bf16 goes to oneDNN, which has kernels for Intel's matrix unit.
  bool amx = false;
};
const Kernels& kernels();

void multiply(const Kernel& kernel, const Product& product);

// How many words `panels` needs for a weight [columns, depth].
int64_t prepared_size(const Int8Kernel& kernel, int64_t columns, int64_t depth);
void prepare(const Int8Kernel& kernel, const float* weight, int64_t columns, int64_t depth, float* panels);
void multiply(const Int8Kernel& kernel, const Product& product, const float* panels);

}  // namespace acclimate::matmul
