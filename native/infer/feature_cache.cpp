#include "infer/feature_cache.h"

#include <unordered_map>

#include "core/failure.h"
#include "model/encoder.h"

namespace acclimate {

void FeatureCache::fill(const Weights& weights, const Batch& batch, const at::Tensor& states) {
  require(depth_ >= 0 && depth_ <= batch.encoder_depth, "a depth within the encoder");
  if (depth_ == 0) return;
  const Corpus& corpus = batch.corpus;
  const bool on_gpu = ops::on_gpu(weights.device);
  if (on_gpu && kept_.empty()) bytes_left_ = std::min(bytes_left_, gpu::free_bytes(weights.device) / 2);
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
    const at::Tensor computed = workspace.take(quiet.tokens(), states.size(1), quiet.type);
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
  std::vector<at::Tensor> pieces;
  for (const int32_t sequence : batch.sequences) {
    const int32_t copy = corpus.first_copy(sequence);
    pieces.push_back(kept_[copy].defined() ? kept_[copy] : fresh[copy]);
  }
  if (on_gpu) {
    gpu::concatenate(pieces, states);
    states.slice(0, offsets.back(), batch.rows(depth_)).zero_();
  } else {
    for (size_t i = 0; i < pieces.size(); ++i) states.slice(0, offsets[i], offsets[i + 1]).copy_(pieces[i]);
  }
}

}  // namespace acclimate
