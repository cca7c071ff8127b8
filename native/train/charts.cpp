#include "train/charts.h"

#include <ATen/Parallel.h>
#include <ATen/ops/tensor.h>
#include <ATen/ops/zeros.h>

#include <bit>

#include "core/failure.h"
#include "crf/chart.h"
#include "gpu/packing.h"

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

ChartSizes Charts::build(const Weights& weights, const Logits& logits, double threshold) {
  const crf::Moves moves = moves_of(weights, *scheme_);
  const crf::Moves unscored(*scheme_, nullptr, nullptr);
  require(logits.values.size(1) == moves.tags(), "logits for the scheme's tags");
  const size_t count = logits.sequences.size();
  std::vector<crf::Chain> chains;
  chains.reserve(count);
  for (size_t i = 0; i < count; ++i) chains.push_back(logits.chain(i, i + 1, temperature_));
  std::vector<gpu::BuiltChart> built(count);
  resident_.forget(logits.sequences);
  if (ops::on_gpu(weights.device)) {
    built = gpu::build_charts(crf_on(weights.device), moves, chains, threshold, logits.sequences, resident_);
  } else {
    at::parallel_for(0, static_cast<int64_t>(count), 1, [&](int64_t begin, int64_t end) {
      for (int64_t i = begin; i < end; ++i) {
        built[i].chart = crf::build_chart(moves, chains[i], threshold);
        built[i].log_paths = crf::log_path_count(unscored, chains[i], built[i].chart);
      }
    });
  }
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
  resident_.forget(sequences);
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
  std::vector<crf::Chart> charts;
  charts.reserve(count);
  for (const int32_t sequence : batch.sequences) charts.push_back(of(batch.corpus, sequence));

  // Each part has its own sum and a fixed share of the sequences, so one thread count gives one result.
  at::parallel_for(0, parts, 1, [&](int64_t begin, int64_t end) {
    for (int64_t part = begin; part < end; ++part) {
      for (int64_t i = part; i < count; i += parts) {
        const int32_t sequence = batch.sequences[i];
        const int64_t first = batch.unit_offsets[i];
        crf::Chain chain = shape_of(batch.corpus, sequence);
        chain.logits = all_scores + first * tags;
        chain.inverse_temperature = 1 / temperature_;
        losses[i] = crf::chart_loss(moves, chain, charts[i], weight, all_gradients + first * tags,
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

const gpu::Crf& Charts::crf_on(at::Device device) {
  return crfs_.try_emplace(device.index(), *scheme_, device).first->second;
}

void Charts::stage(const Weights& weights, const Batch& batch, at::Tensor& data) {
  require(scheme_->tags == weights.architecture.labels, "a scheme with the model's tags");
  const int64_t words = crf_on(weights.device).words();
  if (!data.defined()) data = gpu::scratch(weights.device, {batch.units() * words}, at::kInt);
  const auto write = [&](int32_t sequence, std::vector<int32_t>& out) {
    gpu::write_chart(of(batch.corpus, sequence), scheme_->tags, out);
  };
  resident_.gather(batch.sequences, write, data);
}

void Charts::add_staged(const Weights& weights, const Batch& batch, const at::Tensor& logits,
                        const Staged& staged, const LossSums& sums) const {
  const gpu::Crf& crf = crfs_.at(weights.device.index());
  crf.add_chart_loss(crf.score(weights.transitions, weights.start),
                     {gpu::unit_starts(batch), gpu::cuts(batch), logits, 1 / temperature_}, staged.data,
                     staged.weight,
                     {sums.losses, sums.logit_gradient, sums.gradients.transitions, sums.gradients.start});
}

}  // namespace acclimate
