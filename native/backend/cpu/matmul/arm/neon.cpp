#include "backend/cpu/matmul/arm/neon.h"

#include "backend/cpu/matmul/blocks.h"

namespace acclimate::matmul {

const Kernel kNeon = kernel_of<Fp32<Neon>>("neon");

}  // namespace acclimate::matmul
