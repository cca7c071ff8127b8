#include "train/trainer.h"

#include <ATen/ops/from_blob.h>
#include <ATen/ops/tensor.h>

#include <chrono>

#include "core/failure.h"
#include "gpu/stepper.h"
#include "infer/logits.h"
#include "model/encoder.h"

namespace acclimate {
namespace {

using Clock = std::chrono::steady_clock;

double seconds_since(Clock::time_point start) {
  return std::chrono::duration<double>(Clock::now() - start).count();
}

}  // namespace

Trainer::Trainer(const Weights& source, std::shared_ptr<const Corpus> corpus,
                 std::shared_ptr<FeatureCache> cache, const TrainerSettings& settings,
                 std::shared_ptr<const Team> team)
    : settings_(settings),
      corpus_(std::move(corpus)),
      cache_(std::move(cache)),
      student_(std::make_shared<Weights>(source)),
      gradients_(source.architecture, source.device),
      flat_gradients_(gradients_.allocate_from(settings.frozen_depth)),
      sum_(std::move(team), gradients_, flat_gradients_, settings.frozen_depth),
      optimizer_(student_->copy_from(settings.frozen_depth), settings.adam) {
  require(settings.frozen_depth >= 0 && settings.frozen_depth <= source.architecture.encoder_depth(),
          "a depth within the encoder");
  require(!cache_ || cache_->depth() == settings.frozen_depth, "a cache of the frozen stages");
  history_.most_tokens = settings.most_tokens;
  if (ops::on_gpu(source.device)) {
    stepper_ =
        std::make_unique<gpu::Stepper>(*student_, optimizer_,
                                       gpu::Stepper::Parts{settings_, *corpus_, cache_.get(), gradients_,
                                                           flat_gradients_.values, sum_, history_});
  }
}

Trainer::~Trainer() = default;

History Trainer::drain() {
  if (stepper_) stepper_->finish();
  History drained = history_;
  history_.losses.clear();
  return drained;
}

std::vector<at::Tensor> Trainer::state() {
  const AdamW::State& adam = optimizer_.state();
  std::vector<at::Tensor> tensors = {optimizer_.weights().values, adam.mean, adam.square, adam.steps,
                                     at::from_blob(&steps_, {1}, at::kInt)};
  if (stepper_) tensors.push_back(stepper_->optimizer().progress());
  return tensors;
}

void Trainer::after_load() {
  if (stepper_) stepper_->optimizer().refresh_halves();
}

StepResult Trainer::step(std::span<const int32_t> sequences, int64_t batch_size,
                         const std::vector<WeightedTerm>& terms, double learning_rate) {
  const Clock::time_point start = Clock::now();
  corpus_->check(sequences);
  const std::optional<Noise> noise =
      settings_.dropout ? std::optional(Noise{settings_.seed, steps_}) : std::nullopt;
  require(batch_size >= std::max<int64_t>(std::ssize(sequences), 1), "a batch that holds its share");
  const double share = 1.0 / static_cast<double>(batch_size);
  StepResult result;
  sum_.begin_step();
  require(ops::on_gpu(student_->device) == (stepper_ != nullptr),
          "the settings that the trainer was made under");
  if (stepper_) {
    stepper_->step(sequences, share, terms, learning_rate, noise);
    result.loss = history_.latest_loss;
  } else {
    flat_gradients_.values.zero_();
    const std::vector<std::span<const int32_t>> runs = corpus_->split(sequences, settings_.most_tokens);
    for (size_t i = 0; i < runs.size(); ++i) {
      const Batch batch(*student_, *corpus_, runs[i], settings_.precision, noise);
      accumulate(batch, terms, share, i + 1 == runs.size(), result);
    }
    const at::Tensor totals =
        at::tensor({result.loss, static_cast<double>(result.skipped_tokens)}, at::kDouble);
    sum_.end_step(totals, !runs.empty());
    result.loss = totals.const_data_ptr<double>()[0];
    result.skipped_tokens = static_cast<int64_t>(totals.const_data_ptr<double>()[1]);
    optimizer_.step(flat_gradients_.values, learning_rate);
    history_.add(result.loss);
  }
  for (const WeightedTerm& each : terms) each.term->follow(optimizer_.weights());
  ++steps_;
  result.seconds = seconds_since(start);
  return result;
}

void Trainer::accumulate(const Batch& batch, const std::vector<WeightedTerm>& terms, double share, bool last,
                         StepResult& result) {
  const Weights& weights = *student_;
  Workspace workspace(weights.device);
  const at::Tensor states = workspace.take(batch.tokens(), weights.architecture.hidden);
  const at::Tensor logit_gradient = workspace.take(batch.units(), weights.architecture.labels).zero_();
  if (cache_) {
    cache_->fill(weights, batch, states);
  } else {
    run_stages(weights, batch, states, 0, settings_.frozen_depth);
  }
  TapedPass pass(weights, batch, states, settings_.frozen_depth);
  if (last) pass.after_layer = [this](int stage) { sum_.passed(stage); };
  const Clock::time_point start = Clock::now();
  const auto count = static_cast<int64_t>(batch.sequences.size());
  const LossSums sums{logit_gradient.new_zeros({count}), logit_gradient, gradients_};
  for (const auto& [term, weight] : terms) term->add(weights, batch, pass.logits(), weight * share, sums);
  const at::Tensor on_host = finite_on_host(sums.losses);
  const std::span losses(on_host.const_data_ptr<float>(), count);
  result.loss_seconds += seconds_since(start);

  std::vector<int32_t> learning;
  for (int32_t i = 0; i < count; ++i) {
    result.loss += losses[i];
    if (settings_.negligible_loss == 0 || losses[i] >= settings_.negligible_loss * share) {
      learning.push_back(i);
    } else {
      result.skipped_tokens += batch.token_offsets[i + 1] - batch.token_offsets[i];
    }
  }
  if (static_cast<int64_t>(learning.size()) == count) {
    pass.backward(logit_gradient, gradients_);
  } else if (!learning.empty()) {
    pass.backward_of(learning, logit_gradient, gradients_);
  }
}

}  // namespace acclimate
