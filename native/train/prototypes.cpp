#include "train/prototypes.h"

#include <ATen/ops/cat.h>
#include <ATen/ops/full.h>

#include <cmath>

#include "core/failure.h"
#include "core/interrupt.h"

namespace acclimate {
namespace {

// [sequences, hidden] on the host, each row of length 1.
at::Tensor directions(const Weights& weights, FeatureCache& cache, const Corpus& corpus,
                      std::span<const int32_t> sequences, int64_t most_tokens) {
  std::vector<at::Tensor> parts;
  for (const std::span<const int32_t> run : corpus.split(sequences, most_tokens)) {
    const Batch batch(weights, corpus, run, ops::Precision::kFp32);
    Workspace workspace(weights.device);
    const at::Tensor states = workspace.take(batch.tokens(), weights.architecture.hidden);
    cache.fill(weights, batch, states);
    const at::Tensor features = states.narrow(0, 0, batch.units()).cpu();
    parts.push_back(features.div(features.norm(2, 1, true).clamp_min_(1e-12)));
  }
  return at::cat(parts);
}

// For each class, the sequences in its memory.
std::vector<std::vector<int32_t>> choose_prototypes(const Logits& logits, const MemorySettings& settings) {
  // In double, since a confident model's entropies differ only far below a float's precision.
  const at::Tensor logarithms = logits.values.to(at::kDouble).log_softmax(1);
  const at::Tensor entropies = logarithms.exp().mul_(logarithms).sum(1).neg_();
  const at::Tensor order = entropies.argsort(true, 0, false);
  const at::Tensor predicted = logarithms.argmax(1);
  std::vector<std::vector<int32_t>> memory(logits.values.size(1));
  for (const int64_t row : std::span(order.const_data_ptr<int64_t>(), order.numel())) {
    memory[predicted.const_data_ptr<int64_t>()[row]].push_back(logits.sequences[row]);
  }
  for (std::vector<int32_t>& own : memory) {
    const int64_t share =
        std::max<int64_t>(std::llround(settings.share * static_cast<double>(own.size())), 1);
    own.resize(std::min({share, settings.most, static_cast<int64_t>(own.size())}));
  }
  return memory;
}

// features is [rows, hidden], and each class's prototypes [size, hidden] or undefined.
at::Tensor nearest_classes(const at::Tensor& features, const std::vector<at::Tensor>& prototypes,
                           bool filter) {
  constexpr double kBelowAnyCosine = -2;
  const auto classes = static_cast<int64_t>(prototypes.size());
  const at::Tensor mean = at::full({features.size(0), classes}, kBelowAnyCosine, at::kFloat);
  const at::Tensor farthest = mean.clone();
  const at::Tensor nearest = mean.clone();
  for (int64_t c = 0; c < classes; ++c) {
    if (!prototypes[c].defined()) continue;
    const at::Tensor cosines = features.mm(prototypes[c].t());
    mean.select(1, c).copy_(cosines.mean(1));
    farthest.select(1, c).copy_(cosines.amin(1));
    nearest.select(1, c).copy_(cosines.amax(1));
  }
  const at::Tensor ranks = mean.argsort(true, 1, true);
  const at::Tensor best = ranks.narrow(1, 0, 1);
  if (filter) best.masked_fill_(farthest.gather(1, best).le(nearest.gather(1, ranks.narrow(1, 1, 1))), -1);
  return best.squeeze(1).to(at::kInt).contiguous();
}

}  // namespace

PseudoLabels label_by_prototypes(const Weights& weights, FeatureCache& cache, const Logits& logits,
                                 const MemorySettings& settings, int64_t most_tokens) {
  require(weights.architecture.pooling && cache.depth() == weights.architecture.encoder_depth(),
          "a classifier's cached features");
  const Corpus& corpus = *logits.corpus;
  PseudoLabels labels;
  std::vector<at::Tensor> prototypes;
  for (const std::vector<int32_t>& own : choose_prototypes(logits, settings)) {
    labels.sizes.push_back(static_cast<int32_t>(own.size()));
    prototypes.push_back(own.empty() ? at::Tensor() : directions(weights, cache, corpus, own, most_tokens));
  }
  for (const std::span<const int32_t> run : corpus.split(logits.sequences, most_tokens)) {
    allow_interrupt();
    const at::Tensor classes =
        nearest_classes(directions(weights, cache, corpus, run, most_tokens), prototypes, settings.filter);
    const auto* first = classes.const_data_ptr<int32_t>();
    labels.classes.insert(labels.classes.end(), first, first + classes.numel());
  }
  return labels;
}

}  // namespace acclimate
