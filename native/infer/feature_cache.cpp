#include "infer/feature_cache.h"

#include <ATen/ops/cat.h>

#include "model/encoder.h"

namespace acclimate {

FeatureCache::FeatureCache(int depth, int64_t budget_bytes, std::optional<Precision> precision,
                           const std::shared_ptr<Store>& store)
    : depth_(depth), bytes_left_(budget_bytes), precision_(precision) {
  // The embeddings alone are a look-up, which no disk can beat.
  if (budget_bytes > 0) on_host_.emplace(store, Keeping{Kind::kFeatures, budget_bytes, depth > 1});
}

void FeatureCache::fill(const Weights& weights, const Batch& batch, at::Tensor& states) {
  require(depth_ >= 0 && depth_ <= batch.encoder_depth, "a depth within the encoder");
  if (depth_ == 0) return;
  const int64_t hidden = weights.architecture->hidden;
  const auto make_room = [&](at::ScalarType type) {
    const int64_t rows = depth_ == batch.encoder_depth ? batch.shape.units : batch.shape.tokens;
    if (!states.defined()) states = batch.backend.scratch({rows, hidden}, type);
  };
  const bool on_host = batch.backend.waits();
  if (on_host) make_room(at::kFloat);
  const std::vector<int64_t>& offsets = batch.offsets(depth_);
  const auto rows_of = [&](size_t i) {
    return std::span(states.data_ptr<float>() + offsets[i] * hidden, (offsets[i + 1] - offsets[i]) * hidden);
  };
  std::vector<size_t> places;
  std::vector<int32_t> missing;
  for (size_t i = 0; i < batch.sequences.size(); ++i) {
    const int32_t copy = batch.corpus.first_copy(batch.sequences[i]);
    if (on_host ? on_host_ && on_host_->read(copy, rows_of(i)) : on_device_.contains(copy)) continue;
    places.push_back(i);
    missing.push_back(copy);
  }
  const Features fresh = compute(weights, batch.corpus, missing);
  if (on_host) {
    for (size_t i = 0; i < missing.size(); ++i)
      std::copy_n(fresh.at(missing[i]).const_data_ptr<float>(), rows_of(places[i]).size(),
                  rows_of(places[i]).begin());
    return;
  }
  std::vector<at::Tensor> pieces;
  for (const int32_t sequence : batch.sequences) {
    const int32_t copy = batch.corpus.first_copy(sequence);
    pieces.push_back((fresh.contains(copy) ? fresh : on_device_).at(copy));
  }
  make_room(pieces.front().scalar_type());
  at::Tensor filled = states.slice(0, 0, offsets.back());
  at::cat_out(filled, pieces);
  states.slice(0, offsets.back()).zero_();
}

FeatureCache::Features FeatureCache::compute(const Weights& weights, const Corpus& corpus,
                                             const std::vector<int32_t>& sequences) {
  Features fresh;
  std::vector<int32_t> distinct;
  for (const int32_t sequence : sequences) {
    if (fresh.try_emplace(sequence).second) distinct.push_back(sequence);
  }
  if (distinct.empty()) return fresh;
  const Batch quiet(weights, corpus, distinct, precision_);
  const at::Tensor block = run_stages(weights, quiet, {}, 0, depth_);
  const std::vector<int64_t>& offsets = quiet.offsets(depth_);
  for (size_t i = 0; i < distinct.size(); ++i) {
    const at::Tensor& own = fresh[distinct[i]] = block.slice(0, offsets[i], offsets[i + 1]);
    if (quiet.backend.waits() && on_host_)
      on_host_->put(distinct[i], std::span(own.const_data_ptr<float>(), own.numel()));
  }
  if (quiet.backend.waits()) return fresh;
  if (on_device_.empty()) bytes_left_ = std::min(bytes_left_, quiet.backend.free_bytes() / 2);
  if (const auto bytes = static_cast<int64_t>(block.nbytes()); bytes <= bytes_left_) {
    bytes_left_ -= bytes;
    on_device_.insert(fresh.begin(), fresh.end());
  }
  return fresh;
}

}  // namespace acclimate
