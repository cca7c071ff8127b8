#include "train/charts.h"

#include <ATen/Parallel.h>
#include <ATen/ops/tensor.h>
#include <ATen/ops/zeros.h>

#include "core/failure.h"
#include "crf/chart.h"

namespace acclimate {
namespace {

// A sequence's chain, with no scores.
crf::Chain shape_of(const Corpus& corpus, int32_t sequence) {
  return {.logits = nullptr,
          .length = static_cast<int>(corpus.unit_rows(sequence).size()),
          .inverse_temperature = 0,
          .cut_before = corpus.cut_before(sequence),
          .cut_after = corpus.cut_after(sequence)};
}

}  // namespace

ChartSizes Charts::build(const Weights& weights, const Logits& logits, double threshold) {
  const crf::Moves moves = moves_of(weights, *scheme_);
  const crf::Moves unscored(*scheme_, nullptr, nullptr);
  require(logits.values.size(1) == moves.tags(), "logits for the scheme's tags");
  const size_t count = logits.sequences.size();
  std::vector<crf::Chart> built(count);
  ChartSizes sizes{std::vector<double>(count), std::vector<int32_t>(count)};
  at::parallel_for(0, static_cast<int64_t>(count), 1, [&](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i) {
      const crf::Chain chain = logits.chain(i, i + 1, temperature_);
      built[i] = crf::build_chart(moves, chain, threshold);
      sizes.log_paths[i] = crf::log_path_count(unscored, chain, built[i]);
      sizes.pairs[i] = static_cast<int32_t>(built[i].edges.size() - built[i].into(0).size());
    }
  });
  charts_.resize(std::max<size_t>(charts_.size(), logits.corpus->size()));
  for (size_t i = 0; i < count; ++i) charts_[logits.sequences[i]] = std::move(built[i]);
  return sizes;
}

void Charts::constrain(const Corpus& corpus, std::span<const int32_t> sequences,
                       const crf::Constraints& rules) {
  corpus.check(sequences);
  const crf::Moves unscored(*scheme_, nullptr, nullptr);
  charts_.resize(std::max<size_t>(charts_.size(), corpus.size()));
  size_t first = 0;
  for (const int32_t sequence : sequences) {
    const crf::Chain chain = shape_of(corpus, sequence);
    charts_[sequence] = crf::constrained_chart(unscored, chain, rules, first);
    first += chain.length;
  }
}

std::vector<uint8_t> Charts::meets(const Charts& other, const Corpus& corpus,
                                   std::span<const int32_t> sequences) const {
  corpus.check(sequences);
  std::vector<uint8_t> shared;
  for (const int32_t sequence : sequences) {
    shared.push_back(
        crf::share_a_path(*scheme_, shape_of(corpus, sequence), of(sequence), other.of(sequence)));
  }
  return shared;
}

const crf::Chart& Charts::of(int32_t sequence) const {
  require(static_cast<size_t>(sequence) < charts_.size(), "a chart for every sequence");
  return charts_[sequence];
}

void Charts::add(const Weights& weights, const Batch& batch, const at::Tensor& logits, double weight,
                 const LossSums& sums) const {
  const crf::Moves moves = moves_of(weights, *scheme_);
  const int64_t tags = moves.tags();
  const auto count = static_cast<int64_t>(batch.sequences.size());
  const int64_t parts = std::min<int64_t>(count, at::get_num_threads());
  const at::Tensor scores = finite_on_host(logits);
  const at::Tensor score_gradient = at::zeros(scores.sizes(), at::kFloat);
  const at::Tensor move_gradients = at::zeros({parts, moves.states(), tags}, at::kDouble);
  const auto* all_scores = scores.const_data_ptr<float>();
  auto* all_gradients = score_gradient.data_ptr<float>();
  auto* all_moves = move_gradients.data_ptr<double>();
  std::vector<double> losses(count);

  // Each part has its own sum and a fixed share of the sequences, so one thread count gives one result.
  at::parallel_for(0, parts, 1, [&](int64_t begin, int64_t end) {
    for (int64_t part = begin; part < end; ++part) {
      for (int64_t i = part; i < count; i += parts) {
        const int32_t sequence = batch.sequences[i];
        const int64_t first = batch.unit_offsets[i];
        crf::Chain chain = shape_of(batch.corpus, sequence);
        chain.logits = all_scores + first * tags;
        chain.inverse_temperature = 1 / temperature_;
        losses[i] = crf::chart_loss(moves, chain, of(sequence), weight, all_gradients + first * tags,
                                    all_moves + part * moves.states() * tags);
      }
    }
  });

  sums.losses.add_(at::tensor(losses, at::kDouble).to(weights.device, at::kFloat), weight);
  sums.logit_gradient.add_(score_gradient.to(weights.device));
  if (sums.gradients.transitions.defined()) {
    const at::Tensor move_gradient = move_gradients.sum(0).to(weights.device, at::kFloat);
    sums.gradients.transitions.add_(move_gradient.narrow(0, 0, tags));
    sums.gradients.start.add_(move_gradient[tags]);
  }
}

}  // namespace acclimate
