#include "train/soft_labels.h"

#include <ATen/ops/tensor.h>
#include <ATen/ops/zeros.h>

#include "core/failure.h"

namespace acclimate {
namespace {

// [the corpus's units, labels], with zeros where the teacher has not looked.
at::Tensor probabilities_of(const std::vector<std::shared_ptr<Logits>>& parts, double temperature) {
  require(!parts.empty(), "a teacher's logits");
  const Corpus& corpus = *parts[0]->corpus;
  at::Tensor all = at::zeros({corpus.first_unit(corpus.size()), parts[0]->values.size(1)}, at::kFloat);
  for (const std::shared_ptr<Logits>& part : parts) {
    const at::Tensor probabilities = part->values.div(temperature).softmax(1);
    for (size_t i = 0; i < part->sequences.size(); ++i) {
      const at::Tensor own = probabilities.slice(0, part->offsets[i], part->offsets[i + 1]);
      all.narrow(0, corpus.first_unit(part->sequences[i]), own.size(0)).copy_(own);
    }
  }
  return all;
}

}  // namespace

SoftLabels::SoftLabels(const std::vector<std::shared_ptr<Logits>>& teacher, const Teaching& teaching,
                       at::Device device)
    : temperature_(teaching.temperature) {
  constexpr double kTiny = 1e-30;
  const at::Tensor targets = probabilities_of(teacher, teaching.temperature);
  if (teaching.sharpen) {
    const at::Tensor frequencies = targets.sum(0).clamp_min_(kTiny);
    targets.square_().div_(frequencies);
    targets.div_(targets.sum(1, true).clamp_min_(kTiny));
  }
  const auto [highest, likeliest] = targets.max(1, true);
  if (teaching.hard) targets.zero_().scatter_(1, likeliest, 1);
  store(*teacher[0]->corpus, targets.mul_(highest.gt(teaching.threshold)), device);
}

SoftLabels::SoftLabels(const Corpus& corpus, const std::vector<int32_t>& classes, int64_t labels,
                       double temperature, at::Device device)
    : temperature_(temperature) {
  const int64_t units = corpus.first_unit(corpus.size());
  require(static_cast<int64_t>(classes.size()) == units, "a class for every unit");
  const at::Tensor column = at::tensor(classes, at::kInt).to(at::kLong).unsqueeze(1);
  const at::Tensor targets = at::zeros({units, labels}, at::kFloat);
  store(corpus, targets.scatter_(1, column.clamp_min(0), 1).mul_(column.ge(0)), device);
}

void SoftLabels::store(const Corpus& corpus, const at::Tensor& targets, at::Device device) {
  const at::Tensor taught = targets.sum(1, true).gt(0).to(at::kFloat);
  auto* shares = taught.data_ptr<float>();
  for (int32_t sequence = 0; sequence < corpus.size(); ++sequence) {
    const std::span own(shares + corpus.first_unit(sequence), shares + corpus.first_unit(sequence + 1));
    const auto count = std::ranges::count(own, 1.0F);
    for (float& share : own) share /= static_cast<float>(std::max<int64_t>(count, 1));
    taught_units_ += count;
  }
  targets_ = targets.mul_(taught).to(device);
}

void SoftLabels::add(const Weights&, const Batch& batch, const at::Tensor& logits, double weight,
                     const LossSums& sums) const {
  add_cross_entropy(batch, logits, targets_.index_select(0, batch.unit_ids), temperature_, weight, sums);
}

void SoftLabels::stage(const Weights&, const Batch& batch, at::Tensor&) {
  // An index out of range would cost the process its GPU.
  require(batch.corpus.first_unit(std::ranges::max(batch.sequences) + 1) <= targets_.size(0),
          "labels for every sequence");
}

void SoftLabels::add_staged(const Weights&, const Batch& batch, const at::Tensor& logits,
                            const Staged& staged, const LossSums& sums) const {
  const at::Tensor weights = batch.unit_shares.sign().mul_(staged.weight).unsqueeze(1);
  add_cross_entropy(batch, logits, targets_.index_select(0, batch.unit_ids).mul_(weights), temperature_, 1,
                    sums);
}

void add_cross_entropy(const Batch& batch, const at::Tensor& logits, const at::Tensor& targets,
                       double temperature, double weight, const LossSums& sums) {
  const at::Tensor logarithms = logits.div(temperature).log_softmax(1);
  sums.losses.index_add_(0, batch.unit_owners, logarithms.mul(targets).sum(1), -weight);
  sums.logit_gradient.add_(logarithms.exp().mul_(targets.sum(1, true)).sub_(targets), weight / temperature);
}

}  // namespace acclimate
