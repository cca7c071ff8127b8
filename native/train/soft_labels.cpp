#include "train/soft_labels.h"

#include <ATen/ops/constant_pad_nd.h>
#include <ATen/ops/zeros.h>

#include "core/interrupt.h"

namespace acclimate {
namespace {

constexpr int64_t kTokensAtATime = 1 << 13;
constexpr double kTiny = 1e-30;

// visit(logits, p) for runs of the sequences, where p is [units, choices, classes].
template <typename Visit>
void in_runs(const Outputs& teacher, std::span<const int32_t> sequences, double temperature,
             const Visit& visit) {
  teacher.corpus().check(sequences);
  for (const std::span<const int32_t> run : teacher.corpus().split(sequences, kTokensAtATime)) {
    allow_interrupt();
    const Logits logits = teacher.fetch(run);
    visit(logits, choice_scores(teacher.model(), logits.values, temperature).softmax(2));
  }
}

}  // namespace

at::Tensor choice_scores(const Architecture& model, const at::Tensor& logits, double temperature) {
  const at::Tensor scores = logits.div(temperature);
  return model.independent ? at::constant_pad_nd(scores.unsqueeze(2), {0, 1}) : scores.unsqueeze(1);
}

SoftLabels::SoftLabels(const Architecture& model, const Corpus& corpus, double temperature)
    : temperature_(temperature),
      choices_(model.independent ? model.labels : 1),
      classes_(model.independent ? 2 : model.labels),
      targets_(corpus.store()) {}

SoftLabels::SoftLabels(const Outputs& teacher, std::span<const int32_t> sequences, const Teaching& teaching,
                       const Team& team)
    : SoftLabels(teacher.model(), teacher.corpus(), teaching.temperature) {
  at::Tensor frequencies = at::zeros({choices_, classes_}, at::kDouble);
  if (teaching.sharpen) {
    in_runs(teacher, sequences, temperature_,
            [&](const Logits&, const at::Tensor& p) { frequencies.add_(p.sum(0, false, at::kDouble)); });
    team.sum(frequencies);
    frequencies = frequencies.to(at::kFloat).clamp_min_(kTiny);
  }
  in_runs(teacher, sequences, temperature_, [&](const Logits& logits, const at::Tensor& targets) {
    if (teaching.sharpen) {
      targets.square_().div_(frequencies);
      targets.div_(targets.sum(2, true).clamp_min_(kTiny));
    }
    const auto [highest, likeliest] = targets.max(2, true);
    if (teaching.hard) targets.zero_().scatter_(2, likeliest, 1);
    auto* values = targets.mul_(highest.gt(teaching.threshold)).data_ptr<float>();
    const int64_t width = choices_ * classes_;
    for (size_t i = 0; i < logits.sequences.size(); ++i)
      keep(logits.sequences[i], {values + logits.offsets[i] * width, values + logits.offsets[i + 1] * width});
  });
}

SoftLabels::SoftLabels(const Architecture& model, const Corpus& corpus, std::span<const int32_t> classes,
                       double temperature)
    : SoftLabels(model, corpus, temperature) {
  require(std::ssize(classes) == corpus.first_unit(corpus.size()) * choices_, "a class for every choice");
  for (int32_t sequence = 0; sequence < corpus.size(); ++sequence) {
    if (sequence % kTokensAtATime == 0) allow_interrupt();
    const auto own =
        classes.subspan(corpus.first_unit(sequence) * choices_, corpus.units(sequence) * choices_);
    std::vector<float> targets(own.size() * classes_);
    for (size_t choice = 0; choice < own.size(); ++choice) {
      require(own[choice] < classes_, "classes that the model has");
      if (own[choice] >= 0) targets[choice * classes_ + own[choice]] = 1;
    }
    keep(sequence, targets);
  }
}

void SoftLabels::keep(int32_t sequence, std::span<float> targets) {
  int64_t taught = 0;
  for (int64_t first = 0; first < std::ssize(targets); first += classes_) {
    taught += std::ranges::any_of(targets.subspan(first, classes_), [](float p) { return p > 0; }) ? 1 : 0;
  }
  if (taught == 0) return;
  for (float& target : targets) target *= 1 / static_cast<float>(taught);
  targets_.put(sequence, targets);
  taught_choices_ += taught;
}

void SoftLabels::stage(const Weights&, const Batch& batch, at::Tensor& staged) {
  if (!staged.defined()) staged = batch.backend.scratch({batch.shape.units, choices_, classes_}, at::kFloat);
  std::vector<float> targets(staged.numel());
  const int64_t width = choices_ * classes_;
  for (size_t i = 0; i < batch.sequences.size(); ++i)
    targets_.read(
        batch.sequences[i],
        std::span(targets).first(batch.unit_offsets[i + 1] * width).subspan(batch.unit_offsets[i] * width));
  batch.backend.upload(std::as_bytes(std::span(targets)), staged);
}

void SoftLabels::add(const LossInputs& inputs) const {
  add_cross_entropy(inputs, inputs.staged, temperature_);
}

void add_cross_entropy(const LossInputs& inputs, const at::Tensor& targets, double temperature) {
  const Architecture& model = *inputs.weights.architecture;
  const at::Tensor logarithms = choice_scores(model, inputs.logits, temperature).log_softmax(2);
  inputs.losses.index_add_(0, inputs.batch.unit_owners,
                           logarithms.mul(targets).flatten(1).sum(1).mul_(inputs.weight), -1);
  const at::Tensor gradient = logarithms.exp().mul_(targets.sum(2, true)).sub_(targets);
  inputs.batch.backend.add_scaled(inputs.logit_gradient, gradient.select(model.independent ? 2 : 1, 0),
                                  inputs.weight.div(temperature));
}

}  // namespace acclimate
