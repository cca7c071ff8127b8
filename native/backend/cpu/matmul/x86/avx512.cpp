#include "backend/cpu/matmul/x86/avx512.h"

#include "backend/cpu/matmul/blocks.h"

namespace acclimate::matmul {

const Kernel kAvx512 = kernel_of<Fp32<Avx512>>("avx512");

}  // namespace acclimate::matmul
