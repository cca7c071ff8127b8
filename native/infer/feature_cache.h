#pragma once

#include <unordered_map>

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
  FeatureCache(int depth, int64_t budget_bytes, std::optional<Precision> precision,
               const std::shared_ptr<Store>& store);

  int depth() const { return depth_; }
  // Sets `states`, which it makes if need be, to what run_stages(…, 0, depth()) gives.
  void fill(const Weights& weights, const Batch& batch, at::Tensor& states);
  // On a GPU.
  void stop_growing() { bytes_left_ = 0; }

 private:
  // By sequence: [rows, hidden].
  using Features = std::unordered_map<int32_t, at::Tensor>;

  // Those of the sequences, each once. They are kept if there is room.
  Features compute(const Weights& weights, const Corpus& corpus, const std::vector<int32_t>& sequences);

  int depth_;
  int64_t bytes_left_;
  std::optional<Precision> precision_;
  std::optional<Records<float>> on_host_;
  Features on_device_;
};

}  // namespace acclimate
