#include "infer/feature_cache.h"

#include "model/encoder.h"

namespace acclimate {

FeatureCache::FeatureCache(int depth, int64_t budget_bytes, std::optional<ops::Precision> precision,
                           const std::shared_ptr<Store>& store)
    : depth_(depth), bytes_left_(budget_bytes), precision_(precision) {
  // The embeddings alone are a look-up, which no disk can beat.
  if (budget_bytes > 0) on_host_.emplace(store, Keeping{Kind::kFeatures, budget_bytes, depth > 1});
}

void FeatureCache::fill(const Weights& weights, const Batch& batch, const at::Tensor& states) {
  require(depth_ >= 0 && depth_ <= batch.encoder_depth, "a depth within the encoder");
  if (depth_ == 0) return;
  if (ops::on_gpu(weights.device)) {
    fill_on_gpu(weights, batch, states);
  } else {
    fill_on_host(weights, batch, states);
  }
}

void FeatureCache::fill_on_host(const Weights& weights, const Batch& batch, const at::Tensor& states) {
  const std::vector<int64_t>& offsets = batch.offsets(depth_);
  const int64_t hidden = states.size(1);
  std::vector<size_t> places;
  std::vector<int32_t> missing;
  for (size_t i = 0; i < batch.sequences.size(); ++i) {
    const int32_t copy = batch.corpus.first_copy(batch.sequences[i]);
    const std::span rows(ops::floats(states) + offsets[i] * hidden, (offsets[i + 1] - offsets[i]) * hidden);
    if (on_host_ && on_host_->read(copy, rows)) continue;
    places.push_back(i);
    missing.push_back(copy);
  }
  Workspace workspace(weights.device);
  const Features fresh = compute(weights, batch.corpus, missing, workspace);
  for (size_t i = 0; i < missing.size(); ++i) {
    const at::Tensor& own = fresh.at(missing[i]);
    std::copy_n(ops::floats(own), own.numel(), ops::floats(states) + offsets[places[i]] * hidden);
  }
  if (!on_host_) return;
  for (const auto& [copy, own] : fresh) on_host_->put(copy, std::span(ops::floats(own), own.numel()));
}

void FeatureCache::fill_on_gpu(const Weights& weights, const Batch& batch, const at::Tensor& states) {
  if (on_gpu_.empty()) bytes_left_ = std::min(bytes_left_, gpu::free_bytes(weights.device) / 2);
  std::vector<int32_t> copies;
  copies.reserve(batch.sequences.size());
  for (const int32_t sequence : batch.sequences) copies.push_back(batch.corpus.first_copy(sequence));
  std::vector<int32_t> missing = copies;
  std::erase_if(missing, [&](int32_t copy) { return on_gpu_.contains(copy); });
  Workspace workspace(weights.device);
  const Features fresh = compute(weights, batch.corpus, missing, workspace);
  std::vector<at::Tensor> pieces;
  pieces.reserve(copies.size());
  for (const int32_t copy : copies) pieces.push_back((fresh.contains(copy) ? fresh : on_gpu_).at(copy));
  gpu::concatenate(pieces, states);
  states.slice(0, batch.offsets(depth_).back(), batch.rows(depth_)).zero_();
}

FeatureCache::Features FeatureCache::compute(const Weights& weights, const Corpus& corpus,
                                             const std::vector<int32_t>& sequences, Workspace& workspace) {
  Features fresh;
  std::vector<int32_t> distinct;
  for (const int32_t sequence : sequences) {
    if (fresh.try_emplace(sequence).second) distinct.push_back(sequence);
  }
  if (distinct.empty()) return fresh;
  const Batch quiet(weights, corpus, distinct, precision_);
  const at::Tensor computed = workspace.take(quiet.tokens(), weights.architecture.hidden, quiet.type);
  run_stages(weights, quiet, computed, 0, depth_);
  at::Tensor block = computed.narrow(0, 0, quiet.rows(depth_));
  const bool stays = ops::on_gpu(weights.device) && static_cast<int64_t>(block.nbytes()) <= bytes_left_;
  if (stays) {
    block = block.clone();
    bytes_left_ -= static_cast<int64_t>(block.nbytes());
  }
  const std::vector<int64_t>& offsets = quiet.offsets(depth_);
  for (size_t i = 0; i < distinct.size(); ++i)
    fresh[distinct[i]] = block.slice(0, offsets[i], offsets[i + 1]);
  if (stays) on_gpu_.insert(fresh.begin(), fresh.end());
  return fresh;
}

}  // namespace acclimate
