#pragma once

#include <unordered_map>

#include "core/workspace.h"
#include "model/batch.h"
#include "store/records.h"

namespace acclimate {

// The output of a model's frozen stages on one corpus, computed without dropout when first asked for. It
// serves every model that shares those stages, and what it cannot keep it computes again each time.
//
// On a CPU, what exceeds the budget goes to the store's disk: reading a token's features is some hundred
// times quicker than six layers. A GPU computes them faster than a disk reads them, so it spills none. It
// takes at most half of the memory that is free when the cache is first used.
class FeatureCache {
 public:
  FeatureCache(int depth, int64_t budget_bytes, std::optional<ops::Precision> precision,
               const std::shared_ptr<Store>& store);

  int depth() const { return depth_; }
  // Sets `states` as run_stages(weights, batch, states, 0, depth()) would.
  void fill(const Weights& weights, const Batch& batch, const at::Tensor& states);
  // On a GPU.
  void stop_growing() { bytes_left_ = 0; }

 private:
  // By sequence: [rows, hidden].
  using Features = std::unordered_map<int32_t, at::Tensor>;

  void fill_on_host(const Weights& weights, const Batch& batch, const at::Tensor& states);
  void fill_on_gpu(const Weights& weights, const Batch& batch, const at::Tensor& states);
  // Those of the sequences, each once, in `workspace` unless a GPU keeps them.
  Features compute(const Weights& weights, const Corpus& corpus, const std::vector<int32_t>& sequences,
                   Workspace& workspace);

  int depth_;
  int64_t bytes_left_;
  std::optional<ops::Precision> precision_;
  std::optional<Records<float>> on_host_;
  Features on_gpu_;
};

}  // namespace acclimate
