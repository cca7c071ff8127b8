#include "train/prototypes.h"

#include <ATen/ops/cat.h>
#include <ATen/ops/full.h>
#include <ATen/ops/tensor.h>
#include <ATen/ops/zeros.h>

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
    const Batch batch(weights, corpus, run, Precision::kFp32);
    at::Tensor states;
    cache.fill(weights, batch, states);
    const at::Tensor features = states.to(at::kCPU, at::kFloat);
    parts.push_back(features.div(features.norm(2, 1, true).clamp_min_(1e-12)));
  }
  return at::cat(parts);
}

struct Candidate {
  double entropy;
  int32_t sequence;
  int32_t predicted;

  auto operator<=>(const Candidate&) const = default;
};

// Leaves the `most` of lowest entropy in each class, in order.
void keep_surest(std::vector<Candidate>& candidates, int64_t classes, int64_t most) {
  std::sort(candidates.begin(), candidates.end());
  std::vector<int64_t> counts(classes);
  std::erase_if(candidates, [&](const Candidate& each) { return ++counts[each.predicted] > most; });
}

// For each class, the sequences in its memory.
std::vector<std::vector<int32_t>> choose_prototypes(const Outputs& outputs,
                                                    std::span<const int32_t> sequences,
                                                    const MemorySettings& settings, const Team& team) {
  const int64_t classes = outputs.labels();
  const at::Tensor counts = at::zeros({classes}, at::kDouble);
  std::vector<Candidate> candidates;
  for (const std::span<const int32_t> run : outputs.corpus().split(sequences, settings.most_tokens)) {
    allow_interrupt();
    // In double, since a confident model's entropies differ only far below a float's precision.
    const at::Tensor logarithms = outputs.fetch(run).values.to(at::kDouble).log_softmax(1);
    const at::Tensor entropies = logarithms.exp().mul_(logarithms).sum(1).neg_();
    const at::Tensor likeliest = logarithms.argmax(1);
    for (size_t row = 0; row < run.size(); ++row) {
      const auto predicted = static_cast<int32_t>(likeliest.const_data_ptr<int64_t>()[row]);
      candidates.push_back({entropies.const_data_ptr<double>()[row], run[row], predicted});
      ++counts.data_ptr<double>()[predicted];
    }
    if (std::ssize(candidates) > 2 * classes * settings.most) keep_surest(candidates, classes, settings.most);
  }
  team.sum(counts);
  candidates = team.concatenate(candidates);
  keep_surest(candidates, classes, settings.most);

  std::vector<std::vector<int32_t>> memory(classes);
  for (const auto& [entropy, sequence, predicted] : candidates) {
    const int64_t share = std::llround(settings.share * counts.const_data_ptr<double>()[predicted]);
    if (std::ssize(memory[predicted]) < std::max<int64_t>(share, 1)) memory[predicted].push_back(sequence);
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

PseudoLabels label_by_prototypes(const Weights& weights, FeatureCache& cache, const Outputs& outputs,
                                 std::span<const int32_t> sequences, const MemorySettings& settings,
                                 const Team& team) {
  require(cache.depth() == weights.architecture->encoder_depth(), "a classifier's cached features");
  const Corpus& corpus = outputs.corpus();
  corpus.check(sequences);
  const int64_t most_tokens = settings.most_tokens;
  // Each rank fills the rows whose features it has.
  const auto features_of = [&](const std::vector<int32_t>& memory) {
    std::vector<int32_t> own;
    std::vector<int64_t> rows;
    for (int64_t row = 0; row < std::ssize(memory); ++row) {
      if (!std::ranges::binary_search(sequences, memory[row])) continue;
      own.push_back(memory[row]);
      rows.push_back(row);
    }
    at::Tensor features = at::zeros({std::ssize(memory), weights.architecture->hidden}, at::kFloat);
    if (!own.empty()) {
      features.index_copy_(0, at::tensor(rows, at::kLong),
                           directions(weights, cache, corpus, own, most_tokens));
    }
    team.sum(features);
    return features;
  };
  PseudoLabels labels;
  std::vector<at::Tensor> prototypes;
  for (const std::vector<int32_t>& memory : choose_prototypes(outputs, sequences, settings, team)) {
    labels.sizes.push_back(static_cast<int32_t>(memory.size()));
    prototypes.push_back(memory.empty() ? at::Tensor() : features_of(memory));
  }
  for (const std::span<const int32_t> run : corpus.split(sequences, most_tokens)) {
    allow_interrupt();
    const at::Tensor classes =
        nearest_classes(directions(weights, cache, corpus, run, most_tokens), prototypes, settings.filter);
    const auto* first = classes.const_data_ptr<int32_t>();
    labels.classes.insert(labels.classes.end(), first, first + classes.numel());
  }
  return labels;
}

}  // namespace acclimate
