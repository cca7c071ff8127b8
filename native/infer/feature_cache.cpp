#include "infer/feature_cache.h"

#include <unordered_map>

#include "core/failure.h"
#include "model/encoder.h"

namespace acclimate {

void FeatureCache::fill(const Weights& weights, const Batch& batch, const at::Tensor& states) {
  require(depth_ >= 0 && depth_ <= batch.encoder_depth, "a depth within the encoder");
  if (depth_ == 0) return;
  const Corpus& corpus = batch.corpus;
  kept_.resize(corpus.size());

  std::vector<int32_t> missing;
  std::unordered_map<int32_t, at::Tensor> fresh;
  for (const int32_t sequence : batch.sequences) {
    const int32_t copy = corpus.first_copy(sequence);
    if (!kept_[copy].defined() && fresh.try_emplace(copy).second) missing.push_back(copy);
  }

  Workspace workspace(weights.device);
  if (!missing.empty()) {
    const Batch quiet(weights, corpus, missing, precision_);
    const at::Tensor computed = workspace.take(quiet.tokens(), states.size(1));
    run_stages(weights, quiet, computed, 0, depth_);
    at::Tensor block = computed.narrow(0, 0, quiet.rows(depth_));
    const bool fits = static_cast<int64_t>(block.nbytes()) <= bytes_left_;
    if (fits) {
      block = block.clone();
      bytes_left_ -= static_cast<int64_t>(block.nbytes());
    }
    const std::vector<int64_t>& offsets = quiet.offsets(depth_);
    for (size_t i = 0; i < missing.size(); ++i) {
      (fits ? kept_[missing[i]] : fresh[missing[i]]) = block.slice(0, offsets[i], offsets[i + 1]);
    }
  }

  const std::vector<int64_t>& offsets = batch.offsets(depth_);
  for (size_t i = 0; i < batch.sequences.size(); ++i) {
    const int32_t copy = corpus.first_copy(batch.sequences[i]);
    states.slice(0, offsets[i], offsets[i + 1]).copy_(kept_[copy].defined() ? kept_[copy] : fresh[copy]);
  }
}

}  // namespace acclimate
