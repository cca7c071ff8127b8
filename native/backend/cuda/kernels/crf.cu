#include "backend/cuda/kernels/charts.h"
#include "backend/cuda/kernels/launch.cuh"
#include "backend/cuda/kernels/scans.h"

namespace acclimate::gpu {

ACCLIMATE_LAUNCHER(ScoreMoves);
ACCLIMATE_LAUNCHER(Marginals);
ACCLIMATE_LAUNCHER(Viterbi);
ACCLIMATE_LAUNCHER(WeighEntities);
ACCLIMATE_LAUNCHER(ChoosePairs);
ACCLIMATE_LAUNCHER(AddChartLoss);
ACCLIMATE_LAUNCHER(CountMoves);

}  // namespace acclimate::gpu
