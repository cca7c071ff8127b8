#include "infer/logits.h"

#include <cmath>
#include <unordered_map>

#include "core/failure.h"
#include "gpu/packing.h"
#include "model/encoder.h"

namespace acclimate {

crf::Chain Logits::chain(size_t begin, size_t end, double temperature) const {
  return {.logits = values.const_data_ptr<float>() + offsets[begin] * values.size(1),
          .length = static_cast<int>(offsets[end] - offsets[begin]),
          .inverse_temperature = 1 / temperature,
          .cut_before = corpus->cut_before(sequences[begin]),
          .cut_after = corpus->cut_after(sequences[end - 1])};
}

Failure not_finite() {
  return {"NOT_FINITE",
          "The model gave NaN or infinite scores. If it was training, lower the learning rate; "
          "otherwise its weights are damaged."};
}

at::Tensor finite_on_host(const at::Tensor& logits) {
  at::Tensor host = logits.cpu().contiguous();
  if (std::isfinite(host.sum().item<float>())) return host;
  throw not_finite();
}

crf::Moves moves_of(const Weights& weights, const crf::Scheme& scheme) {
  require(scheme.tags == weights.architecture.labels, "a scheme with the model's tags");
  if (!weights.transitions.defined()) return {scheme, nullptr, nullptr};
  const at::Tensor transitions = finite_on_host(weights.transitions);
  const at::Tensor start = finite_on_host(weights.start);
  return {scheme, transitions.const_data_ptr<float>(), start.const_data_ptr<float>()};
}

crf::Moves mean_moves(const std::vector<std::shared_ptr<Weights>>& models, const crf::Scheme& scheme) {
  require(!models.empty(), "models to average");
  Weights mean = *models[0];
  for (size_t i = 1; i < models.size() && mean.transitions.defined(); ++i) {
    const double share = 1.0 / static_cast<double>(i + 1);
    mean.transitions = mean.transitions.lerp(models[i]->transitions, share);
    mean.start = mean.start.lerp(models[i]->start, share);
  }
  return moves_of(mean, scheme);
}

at::Tensor batch_logits(const Weights& weights, const Batch& batch, FeatureCache* cache,
                        Workspace& workspace) {
  const at::Tensor states = workspace.take(batch.tokens(), weights.architecture.hidden, batch.type);
  if (cache != nullptr) cache->fill(weights, batch, states);
  return logits_from(weights, batch, states, cache != nullptr ? cache->depth() : 0, workspace);
}

at::Tensor logits_from(const Weights& weights, const Batch& batch, const at::Tensor& states, int depth,
                       Workspace& workspace) {
  run_stages(weights, batch, states, depth, batch.encoder_depth);
  return run_head(weights, batch, states.narrow(0, 0, batch.units()), workspace).logits;
}

Logits mean_logits(const std::vector<std::shared_ptr<Logits>>& all) {
  require(!all.empty(), "logits to average");
  Logits mean = *all[0];
  if (all.size() == 1) return mean;
  mean.values = mean.values.clone();
  for (size_t i = 1; i < all.size(); ++i) mean.values.add_(all[i]->values);
  mean.values.div_(static_cast<double>(all.size()));
  return mean;
}

Logits compute_logits(const Weights& weights, std::shared_ptr<const Corpus> corpus,
                      std::vector<int32_t> sequences, FeatureCache* cache, int64_t most_tokens,
                      std::optional<ops::Precision> precision) {
  corpus->check(sequences);
  std::vector<int64_t> offsets = {0};
  std::vector<int32_t> distinct;
  std::unordered_map<int32_t, std::vector<int64_t>> destinations;
  for (const int32_t sequence : sequences) {
    std::vector<int64_t>& rows = destinations[corpus->first_copy(sequence)];
    if (rows.empty()) distinct.push_back(corpus->first_copy(sequence));
    rows.push_back(offsets.back());
    offsets.push_back(offsets.back() + corpus->units(sequence));
  }

  const at::Tensor values = at::empty({offsets.back(), weights.architecture.labels}, at::kFloat);
  const auto deliver = [&](std::span<const int32_t> run, const at::Tensor& on_device) {
    const at::Tensor logits = finite_on_host(on_device);
    const int64_t labels = values.size(1);
    const auto* own = logits.const_data_ptr<float>();
    for (const int32_t sequence : run) {
      const int64_t size = corpus->units(sequence) * labels;
      for (const int64_t row : destinations[sequence])
        std::copy_n(own, size, ops::floats(values) + row * labels);
      own += size;
    }
  };
  const bool on_gpu = ops::on_gpu(weights.device);
  const auto encode = [&] {
    // Reading waits for a GPU, so all of its runs are started first.
    std::vector<std::pair<std::span<const int32_t>, at::Tensor>> started;
    for (const std::span<const int32_t> run : corpus->split(distinct, most_tokens)) {
      const Batch batch(weights, *corpus, run, precision);
      Workspace workspace(weights.device);
      const at::Tensor logits = batch_logits(weights, batch, cache, workspace);
      if (on_gpu) {
        started.emplace_back(run, logits);
      } else {
        deliver(run, logits);
      }
    }
    for (const auto& [run, logits] : started) deliver(run, logits);
  };
  if (on_gpu) {
    gpu::within_memory(most_tokens, *corpus, distinct, encode, [cache] {
      if (cache != nullptr) cache->stop_growing();
    });
  } else {
    encode();
  }
  return {std::move(corpus), std::move(sequences), std::move(offsets), values};
}

}  // namespace acclimate
