#include "train/charts.h"

#include <bit>

#include "core/failure.h"

namespace acclimate {
namespace {

// A sequence's chain, with no scores.
crf::Chain shape_of(const Corpus& corpus, int32_t sequence) {
  return {.logits = nullptr,
          .length = static_cast<int>(corpus.units(sequence)),
          .inverse_temperature = 0,
          .cut_before = corpus.cut_before(sequence),
          .cut_after = corpus.cut_after(sequence)};
}

}  // namespace

ChartSizes Charts::build(const std::shared_ptr<Weights>& weights, const Logits& logits, double threshold) {
  const crf::Moves moves = mean_moves({weights}, *scheme_);
  require(logits.values.size(1) == moves.tags(), "logits for the scheme's tags");
  const size_t count = logits.sequences.size();
  std::vector<crf::Chain> chains;
  chains.reserve(count);
  for (size_t i = 0; i < count; ++i) chains.push_back(logits.chain(i, i + 1, temperature_));
  for (const auto& [backend, kernels] : kernels_) kernels->forget(logits.sequences);
  const auto built = kernels_of(weights->backend()).build(moves, chains, threshold, logits.sequences);
  ChartSizes sizes;
  for (size_t i = 0; i < count; ++i) {
    const crf::Chart& chart = built[i].chart;
    keep(logits.sequences[i], chart);
    sizes.log_paths.push_back(built[i].log_paths);
    sizes.pairs.push_back(static_cast<int32_t>(chart.edges.size() - chart.into(0).size()));
  }
  return sizes;
}

void Charts::constrain(const Corpus& corpus, std::span<const int32_t> sequences,
                       const crf::Constraints& rules) {
  corpus.check(sequences);
  const crf::Moves unscored(*scheme_, nullptr, nullptr);
  for (const auto& [backend, kernels] : kernels_) kernels->forget(sequences);
  size_t first = 0;
  for (const int32_t sequence : sequences) {
    const crf::Chain chain = shape_of(corpus, sequence);
    keep(sequence, crf::constrained_chart(unscored, chain, rules, first));
    first += chain.length;
  }
}

std::vector<uint8_t> Charts::meets(const Charts& other, const Corpus& corpus,
                                   std::span<const int32_t> sequences) const {
  corpus.check(sequences);
  std::vector<uint8_t> shared;
  for (const int32_t sequence : sequences) {
    shared.push_back(crf::share_a_path(*scheme_, shape_of(corpus, sequence), of(corpus, sequence),
                                       other.of(corpus, sequence)));
  }
  return shared;
}

void Charts::keep(int32_t sequence, const crf::Chart& chart) {
  std::vector<uint32_t> words = {static_cast<uint32_t>(chart.offsets.size())};
  words.insert(words.end(), chart.offsets.begin(), chart.offsets.end());
  for (const crf::Edge edge : chart.edges) words.push_back(std::bit_cast<uint32_t>(edge));
  charts_.put(sequence, words);
}

crf::Chart Charts::of(const Corpus& corpus, int32_t sequence) const {
  const std::vector<uint32_t> words = charts_.get(sequence);
  require(words[0] == corpus.units(sequence) + 1, "a chart as long as its sentence");
  const auto edges = words.begin() + 1 + words[0];
  crf::Chart chart{{words.begin() + 1, edges}, std::vector<crf::Edge>(words.end() - edges)};
  std::transform(edges, words.end(), chart.edges.begin(),
                 [](uint32_t word) { return std::bit_cast<crf::Edge>(word); });
  return chart;
}

ChainKernels& Charts::kernels_of(const Backend& backend) {
  std::unique_ptr<ChainKernels>& kernels = kernels_[&backend];
  if (!kernels) kernels = backend.chains(*scheme_);
  return *kernels;
}

void Charts::stage(const Weights& weights, const Batch& batch, at::Tensor& staged) {
  require(scheme_->tags == weights.architecture->labels, "a scheme with the model's tags");
  kernels_of(batch.backend)
      .stage(batch, batch.sequences, [&](int32_t sequence) { return of(batch.corpus, sequence); }, staged);
}

void Charts::add(const LossInputs& in) const {
  kernels_.at(&in.batch.backend)
      ->add_loss({in.batch, in.logits, in.weights.named("crf.transitions"), in.weights.named("crf.start"),
                  temperature_, in.staged, in.weight, in.losses, in.logit_gradient,
                  in.gradients.named("crf.transitions"), in.gradients.named("crf.start")});
}

}  // namespace acclimate
