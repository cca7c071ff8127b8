#include "matmul/x86/avx2.h"

#include "matmul/blocks.h"

namespace acclimate::matmul {

const Kernel kAvx2 = kernel_of<Fp32<Avx2>>("avx2");

}  // namespace acclimate::matmul
