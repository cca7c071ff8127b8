#include "gpu/stepper.h"

#include <c10/util/ScopeExit.h>

#include "core/interrupt.h"
#include "gpu/cuda.h"
#include "gpu/device.h"
#include "model/encoder.h"

namespace acclimate::gpu {
namespace {

// Enough to keep the device busy, and few enough that a stop or a prediction is not kept waiting.
constexpr size_t kMostStepsAhead = 4;

}  // namespace

Stepper::Stepper(Weights student, const AdamW& adam, const Parts& parts)
    : parts_(parts),
      student_(std::move(student)),
      type_(activation_type(student_.device, parts.settings.precision)),
      optimizer_(adam, type_) {
  optimizer_.lend_halves(student_);
}

void Stepper::step(std::span<const int32_t> sequences, double share, const std::vector<WeightedTerm>& terms,
                   double learning_rate, std::optional<Noise> noise) {
  optimizer_.collect(kMostStepsAhead, parts_.history);
  // A graph holds the addresses of its terms' tensors.
  const auto stale = [](const auto& entry) {
    return std::ranges::any_of(entry.second.terms, [](const auto& term) { return term.expired(); });
  };
  if (std::ranges::any_of(buckets_, stale)) forget_buckets();

  const auto find_gradients = [&] {
    parts_.flat_gradients.zero_();
    optimizer_.scaled_loss().zero_();
    for (const std::span<const int32_t> part : parts_.corpus.split(sequences, parts_.history.most_tokens)) {
      allow_interrupt();
      Bucket& bucket = bucket_for(part, terms);
      const Batch batch(student_, parts_.corpus, part, parts_.settings.precision, noise, &bucket.columns);
      stage(bucket, batch, terms, share);
      if (noise)
        seed_generator(student_.device, uint64_t{ops::fold(noise->seed, part[0])} << 32U | noise->step);
      run(bucket, [&] { accumulate(bucket, batch, terms); });
    }
  };
  within_memory(parts_.history.most_tokens, parts_.corpus, sequences, find_gradients, [&] {
    forget_buckets();
    if (parts_.cache != nullptr) parts_.cache->stop_growing();
  });
  parts_.sum.end_step(optimizer_.scaled_loss(), !sequences.empty());
  optimizer_.step(parts_.flat_gradients, learning_rate);
  // So that there is always a latest loss.
  if (!std::exchange(has_stepped_, true)) finish();
}

void Stepper::finish() { optimizer_.collect(0, parts_.history); }

Stepper::Bucket& Stepper::bucket_for(std::span<const int32_t> sequences,
                                     const std::vector<WeightedTerm>& terms) {
  const Shape shape = bucket_of(shape_of(parts_.corpus, sequences));
  std::pair<Shape, std::vector<const LossTerm*>> key(shape, {});
  for (const WeightedTerm& each : terms) key.second.push_back(each.term.get());
  if (const auto found = buckets_.find(key); found != buckets_.end()) return found->second;

  Bucket bucket;
  bucket.columns = make_columns(student_.device, shape);
  if (parts_.cache != nullptr && parts_.cache->depth() > 0) {
    bucket.states = scratch(student_.device, {shape.tokens, student_.architecture.hidden}, type_);
  }
  for (const WeightedTerm& each : terms) {
    bucket.terms.push_back(each.term);
    bucket.staged.push_back({{}, scratch(student_.device, {})});
  }
  return buckets_[key] = std::move(bucket);
}

void Stepper::stage(Bucket& bucket, const Batch& batch, const std::vector<WeightedTerm>& terms,
                    double share) {
  if (bucket.states.defined()) parts_.cache->fill(student_, batch, bucket.states);
  for (size_t i = 0; i < terms.size(); ++i) {
    terms[i].term->stage(student_, batch, bucket.staged[i].data);
    bucket.staged[i].weight.copy_(optimizer_.loss_scale()).mul_(terms[i].weight * share);
  }
}

void Stepper::run(Bucket& bucket, const std::function<void()>& work) {
  if (bucket.graph) {
    graphs_->replay(*bucket.graph);
    ++parts_.history.replays;
    return;
  }
  // An urgent prediction between the layers would become part of the graph.
  std::function<void()> handler = std::exchange(interrupt_handler, nullptr);
  const auto resume = c10::make_scope_exit([&] { interrupt_handler = std::move(handler); });
  if (!bucket.has_run || emulation.eager) {
    work();
    bucket.has_run = true;
    return;
  }
  if (!graphs_) graphs_ = student_.device.is_cuda() ? cuda::graphs(student_.device) : emulated_graphs();
  try {
    bucket.graph = graphs_->capture(work);
  } catch (...) {
    forget_buckets();
    throw;
  }
  ++parts_.history.captures;
}

void Stepper::accumulate(const Bucket& bucket, const Batch& batch,
                         const std::vector<WeightedTerm>& terms) const {
  const int depth = parts_.settings.frozen_depth;
  at::Tensor states = bucket.states;
  if (!states.defined()) {
    states = scratch(student_.device, {batch.tokens(), student_.architecture.hidden}, type_);
    run_stages(student_, batch, states, 0, depth);
  }
  TapedPass pass(student_, batch, states, depth);
  pass.after_layer = [this](int stage) { parts_.sum.passed(stage); };
  const at::Tensor& logits = pass.logits();
  const LossSums sums{logits.new_zeros({batch.plan.size(1)}), logits.new_zeros(logits.sizes()),
                      parts_.gradients};
  for (size_t i = 0; i < terms.size(); ++i) {
    terms[i].term->add_staged(student_, batch, logits, bucket.staged[i], sums);
  }
  // A logit that is not finite makes the loss NaN, even if no path or target reads it.
  optimizer_.scaled_loss().add_(sums.losses.sum()).add_(logits.sum().mul_(0));
  pass.backward(sums.logit_gradient, parts_.gradients);
}

void Stepper::forget_buckets() {
  graphs_.reset();
  buckets_.clear();
}

}  // namespace acclimate::gpu
