#include "gpu/kernels/charts.h"
#include "gpu/kernels/launch.cuh"
#include "gpu/kernels/scans.h"

namespace acclimate::gpu {

ACCLIMATE_LAUNCHER(ScoreMoves);
ACCLIMATE_LAUNCHER(Marginals);
ACCLIMATE_LAUNCHER(Viterbi);
ACCLIMATE_LAUNCHER(WeighEntities);
ACCLIMATE_LAUNCHER(ChoosePairs);
ACCLIMATE_LAUNCHER(AddChartLoss);
ACCLIMATE_LAUNCHER(CountMoves);

}  // namespace acclimate::gpu
