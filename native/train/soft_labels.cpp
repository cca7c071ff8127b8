#include "train/soft_labels.h"

#include <ATen/ops/from_blob.h>
#include <ATen/ops/zeros.h>

#include "core/interrupt.h"

namespace acclimate {
namespace {

constexpr int64_t kTokensAtATime = 1 << 13;
constexpr double kTiny = 1e-30;

// visit(logits, p) for runs of the sequences, where p is [units, labels].
template <typename Visit>
void in_runs(const Outputs& teacher, std::span<const int32_t> sequences, double temperature,
             const Visit& visit) {
  teacher.corpus().check(sequences);
  for (const std::span<const int32_t> run : teacher.corpus().split(sequences, kTokensAtATime)) {
    allow_interrupt();
    const Logits logits = teacher.fetch(run);
    visit(logits, logits.values.div(temperature).softmax(1));
  }
}

}  // namespace

SoftLabels::SoftLabels(const Outputs& teacher, std::span<const int32_t> sequences, const Teaching& teaching,
                       const Team& team)
    : temperature_(teaching.temperature), labels_(teacher.labels()), targets_(teacher.corpus().store()) {
  at::Tensor frequencies = at::zeros({labels_}, at::kDouble);
  if (teaching.sharpen) {
    in_runs(teacher, sequences, temperature_,
            [&](const Logits&, const at::Tensor& p) { frequencies.add_(p.sum(0, false, at::kDouble)); });
    team.sum(frequencies);
    frequencies = frequencies.to(at::kFloat).clamp_min_(kTiny);
  }
  in_runs(teacher, sequences, temperature_, [&](const Logits& logits, const at::Tensor& targets) {
    if (teaching.sharpen) {
      targets.square_().div_(frequencies);
      targets.div_(targets.sum(1, true).clamp_min_(kTiny));
    }
    const auto [highest, likeliest] = targets.max(1, true);
    if (teaching.hard) targets.zero_().scatter_(1, likeliest, 1);
    float* values = ops::floats(targets.mul_(highest.gt(teaching.threshold)));
    for (size_t i = 0; i < logits.sequences.size(); ++i) {
      keep(logits.sequences[i],
           {values + logits.offsets[i] * labels_, values + logits.offsets[i + 1] * labels_});
    }
  });
}

SoftLabels::SoftLabels(const Corpus& corpus, std::span<const int32_t> classes, int64_t labels,
                       double temperature)
    : temperature_(temperature), labels_(labels), targets_(corpus.store()) {
  require(std::ssize(classes) == corpus.first_unit(corpus.size()), "a class for every unit");
  for (int32_t sequence = 0; sequence < corpus.size(); ++sequence) {
    if (sequence % kTokensAtATime == 0) allow_interrupt();
    std::vector<float> targets(corpus.units(sequence) * labels);
    for (int64_t unit = 0; unit < corpus.units(sequence); ++unit) {
      const int32_t own = classes[corpus.first_unit(sequence) + unit];
      require(own < labels, "classes that the model has");
      if (own >= 0) targets[unit * labels + own] = 1;
    }
    keep(sequence, targets);
  }
}

void SoftLabels::keep(int32_t sequence, std::span<float> targets) {
  int64_t taught = 0;
  for (int64_t first = 0; first < std::ssize(targets); first += labels_) {
    taught += std::ranges::any_of(targets.subspan(first, labels_), [](float p) { return p > 0; }) ? 1 : 0;
  }
  if (taught == 0) return;
  for (float& target : targets) target *= 1 / static_cast<float>(taught);
  targets_.put(sequence, targets);
  taught_units_ += taught;
}

std::vector<float> SoftLabels::targets_of(const Batch& batch) const {
  std::vector<float> targets(batch.units() * labels_);
  for (size_t i = 0; i < batch.sequences.size(); ++i) {
    const int64_t units = batch.unit_offsets[i + 1] - batch.unit_offsets[i];
    targets_.read(batch.sequences[i],
                  std::span(targets).subspan(batch.unit_offsets[i] * labels_, units * labels_));
  }
  return targets;
}

void SoftLabels::add(const Weights&, const Batch& batch, const at::Tensor& logits, double weight,
                     const LossSums& sums) const {
  std::vector<float> targets = targets_of(batch);
  add_cross_entropy(batch, logits, at::from_blob(targets.data(), {batch.units(), labels_}), temperature_,
                    weight, sums);
}

void SoftLabels::stage(const Weights& weights, const Batch& batch, at::Tensor& data) {
  if (!data.defined()) data = gpu::scratch(weights.device, {batch.units(), labels_});
  const std::vector<float> targets = targets_of(batch);
  gpu::upload(std::as_bytes(std::span(targets)), data);
}

void SoftLabels::add_staged(const Weights&, const Batch& batch, const at::Tensor& logits,
                            const Staged& staged, const LossSums& sums) const {
  add_cross_entropy(batch, logits, staged.data.mul(staged.weight), temperature_, 1, sums);
}

void add_cross_entropy(const Batch& batch, const at::Tensor& logits, const at::Tensor& targets,
                       double temperature, double weight, const LossSums& sums) {
  const at::Tensor logarithms = logits.div(temperature).log_softmax(1);
  sums.losses.index_add_(0, batch.unit_owners, logarithms.mul(targets).sum(1), -weight);
  sums.logit_gradient.add_(logarithms.exp().mul_(targets.sum(1, true)).sub_(targets), weight / temperature);
}

}  // namespace acclimate
