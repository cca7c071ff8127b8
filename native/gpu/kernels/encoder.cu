#include "gpu/kernels/activation.h"
#include "gpu/kernels/adamw.h"
#include "gpu/kernels/attention.h"
#include "gpu/kernels/launch.cuh"
#include "gpu/kernels/norm.h"
#include "gpu/kernels/pack.h"

namespace acclimate::gpu {

ACCLIMATE_LAUNCHER(Pack);
ACCLIMATE_LAUNCHER(Drop);
ACCLIMATE_LAUNCHER(Join);
ACCLIMATE_LAUNCHER(AddRows);
ACCLIMATE_LAUNCHER(BiasActivation);
ACCLIMATE_LAUNCHER(ActivationBackward);
ACCLIMATE_LAUNCHER(ResidualNorm);
ACCLIMATE_LAUNCHER(ResidualNormBackward);
ACCLIMATE_LAUNCHER(Attend);
ACCLIMATE_LAUNCHER(AttendBackward);
ACCLIMATE_LAUNCHER(SumSquares);
ACCLIMATE_LAUNCHER(JudgeStep);
ACCLIMATE_LAUNCHER(UpdateWeights);

}  // namespace acclimate::gpu
