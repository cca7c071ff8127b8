#include "infer/logits.h"

#include <ATen/ops/empty.h>

#include <unordered_map>

#include "core/finite.h"
#include "infer/memory.h"
#include "model/encoder.h"

namespace acclimate {

crf::Chain Logits::chain(size_t begin, size_t end, double temperature) const {
  return {.logits = values.const_data_ptr<float>() + offsets[begin] * values.size(1),
          .length = static_cast<int>(offsets[end] - offsets[begin]),
          .inverse_temperature = 1 / temperature,
          .cut_before = corpus->cut_before(sequences[begin]),
          .cut_after = corpus->cut_after(sequences[end - 1])};
}

crf::Moves mean_moves(const std::vector<std::shared_ptr<Weights>>& models, const crf::Scheme& scheme) {
  require(!models.empty() && scheme.tags == models[0]->architecture->labels, "models with the scheme's tags");
  const auto mean_of = [&](const char* name) {
    at::Tensor mean = models[0]->named(name);
    for (size_t i = 1; i < models.size(); ++i)
      mean = mean.lerp(models[i]->named(name), 1.0 / static_cast<double>(i + 1));
    return finite_on_host(mean);
  };
  return {scheme, mean_of("crf.transitions").const_data_ptr<float>(),
          mean_of("crf.start").const_data_ptr<float>()};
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
                      std::optional<Precision> precision) {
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

  const int64_t labels = weights.architecture->labels;
  const at::Tensor values = at::empty({offsets.back(), labels}, at::kFloat);
  const auto encode = [&] {
    // Reading waits for a GPU, so all of its runs are started first.
    std::vector<std::pair<std::span<const int32_t>, at::Tensor>> started;
    for (const std::span<const int32_t> run : corpus->split(distinct, most_tokens)) {
      const Batch batch(weights, *corpus, run, precision);
      at::Tensor states;
      if (cache != nullptr) cache->fill(weights, batch, states);
      started.emplace_back(run, run_stages(weights, batch, std::move(states),
                                           cache != nullptr ? cache->depth() : 0, batch.encoder_depth + 1));
    }
    for (const auto& [run, on_device] : started) {
      const at::Tensor logits = finite_on_host(on_device);
      const auto* own = logits.const_data_ptr<float>();
      for (const int32_t sequence : run) {
        const int64_t size = corpus->units(sequence) * labels;
        for (const int64_t row : destinations[sequence])
          std::copy_n(own, size, values.data_ptr<float>() + row * labels);
        own += size;
      }
    }
  };
  within_memory(most_tokens, shape_of(*corpus, distinct), encode, [cache] {
    if (cache != nullptr) cache->stop_growing();
  });
  return {std::move(corpus), std::move(sequences), std::move(offsets), values};
}

}  // namespace acclimate
