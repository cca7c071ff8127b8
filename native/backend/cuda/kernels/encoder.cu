#include "backend/cuda/kernels/activation.h"
#include "backend/cuda/kernels/launch.cuh"
#include "backend/cuda/kernels/norm.h"

namespace acclimate::gpu {

ACCLIMATE_LAUNCHER(Drop);
ACCLIMATE_LAUNCHER(Join);
ACCLIMATE_LAUNCHER(AddRows);
ACCLIMATE_LAUNCHER(BiasActivation);
ACCLIMATE_LAUNCHER(ActivationBackward);
ACCLIMATE_LAUNCHER(ResidualNorm);
ACCLIMATE_LAUNCHER(ResidualNormBackward);

}  // namespace acclimate::gpu
