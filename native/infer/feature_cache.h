#pragma once

#include <vector>

#include "model/batch.h"

namespace acclimate {

// The output of a model's frozen stages on one corpus, computed without dropout when first asked for. What
// does not fit in the budget is computed again each time. It serves every model that shares those stages.
// On a GPU it takes at most half of the memory that is free when it is first used.
class FeatureCache {
 public:
  FeatureCache(int depth, int64_t budget_bytes, std::optional<ops::Precision> precision)
      : depth_(depth), bytes_left_(budget_bytes), precision_(precision) {}

  int depth() const { return depth_; }
  // Sets `states` as run_stages(weights, batch, states, 0, depth()) would.
  void fill(const Weights& weights, const Batch& batch, const at::Tensor& states);
  void stop_growing() { bytes_left_ = 0; }

 private:
  int depth_;
  int64_t bytes_left_;
  std::optional<ops::Precision> precision_;
  std::vector<at::Tensor> kept_;  // by sequence: [rows, hidden], or undefined
};

}  // namespace acclimate
