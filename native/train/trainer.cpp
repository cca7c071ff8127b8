#include "train/trainer.h"

#include <ATen/ops/cat.h>
#include <ATen/ops/from_blob.h>
#include <c10/util/ScopeExit.h>

#include <chrono>

#include "core/finite.h"
#include "core/interrupt.h"
#include "infer/memory.h"
#include "model/encoder.h"

namespace acclimate {
namespace {

using Clock = std::chrono::steady_clock;

double seconds_since(Clock::time_point start) {
  return std::chrono::duration<double>(Clock::now() - start).count();
}

// Enough to keep a GPU busy, and few enough that a stop or a prediction is not kept waiting.
constexpr size_t kMostStepsAhead = 4;

TrainerSettings checked(const TrainerSettings& settings, const Weights& source, const FeatureCache* cache) {
  require(settings.frozen_depth >= 0 && settings.frozen_depth <= source.architecture->encoder_depth(),
          "a depth within the encoder");
  require(cache == nullptr || cache->depth() == settings.frozen_depth, "a cache of the frozen stages");
  return settings;
}

}  // namespace

Trainer::Trainer(const Weights& source, std::shared_ptr<const Corpus> corpus,
                 std::shared_ptr<FeatureCache> cache, const TrainerSettings& settings,
                 std::shared_ptr<const Team> team)
    : settings_(checked(settings, source, cache.get())),
      backend_(source.backend()),
      corpus_(std::move(corpus)),
      cache_(std::move(cache)),
      student_(std::make_shared<Weights>(source)),
      gradients_(source.architecture, source.device),
      flat_gradients_(gradients_.allocate_from(settings.frozen_depth)),
      sum_(std::move(team), gradients_, flat_gradients_, settings.frozen_depth),
      optimizer_(student_->copy_from(settings.frozen_depth), settings.adam,
                 backend_.activation_type(settings.precision)),
      working_(*student_),
      totals_(backend_.scratch({2}, backend_.waits() ? at::kDouble : at::kFloat)),
      graphs_(backend_.graphs()) {
  optimizer_.lend_halves(working_);
  most_tokens_ = history_.most_tokens = settings.most_tokens;
}

std::vector<at::Tensor> Trainer::state() {
  std::vector<at::Tensor> tensors = optimizer_.state();
  tensors.push_back(at::from_blob(&steps_, {1}, at::kInt));
  if (!backend_.waits()) tensors.push_back(optimizer_.scaling());
  return tensors;
}

StepResult Trainer::step(std::span<const int32_t> sequences, int64_t batch_size,
                         const std::vector<WeightedTerm>& terms, double learning_rate) {
  const Clock::time_point start = Clock::now();
  corpus_->check(sequences);
  require(batch_size >= std::max<int64_t>(std::ssize(sequences), 1), "a batch that holds its share");
  require(&student_->backend() == &backend_, "the settings that the trainer was made under");
  const std::optional<Noise> noise =
      settings_.dropout ? std::optional(Noise{settings_.seed, steps_}) : std::nullopt;
  const double share = 1.0 / static_cast<double>(batch_size);
  // A graph holds the addresses of its terms' tensors.
  const auto stale = [](const auto& entry) {
    return std::ranges::any_of(entry.second.terms, &std::weak_ptr<LossTerm>::expired);
  };
  if (std::ranges::any_of(buckets_, stale)) forget_buckets();
  loss_seconds_ = 0;
  sum_.begin_step();

  const auto find_gradients = [&] {
    flat_gradients_.values.zero_();
    totals_.zero_();
    const std::vector<std::span<const int32_t>> parts = corpus_->split(sequences, most_tokens_);
    for (const std::span<const int32_t>& part : parts) {
      allow_interrupt();
      Bucket& bucket = bucket_for(part, terms);
      const Batch batch(working_, *corpus_, part, settings_.precision, noise, &bucket.memory);
      if (cache_) cache_->fill(working_, batch, bucket.states);
      for (size_t i = 0; i < terms.size(); ++i) {
        terms[i].term->stage(working_, batch, bucket.staged[i]);
        bucket.weights[static_cast<int64_t>(i)].copy_(optimizer_.loss_scale()).mul_(terms[i].weight * share);
      }
      if (noise) backend_.seed(uint64_t{fold(noise->seed, part[0])} << 32U | noise->step);
      run(bucket, [&] { accumulate(bucket, batch, terms, share, &part == &parts.back()); });
      if (!graphs_) buckets_.clear();
    }
  };
  if (most_tokens_ < settings_.most_tokens && ++calm_steps_ > patience_) {
    most_tokens_ = std::min(2 * most_tokens_, settings_.most_tokens);
    calm_steps_ = 0;
    patience_ *= 2;
  }
  within_memory(most_tokens_, shape_of(*corpus_, sequences), find_gradients, [&] {
    forget_buckets();
    if (cache_) cache_->stop_growing();
    calm_steps_ = 0;
  });
  history_.most_tokens = std::min(history_.most_tokens, most_tokens_);
  sum_.end_step(totals_, !sequences.empty());
  reports_.push_back(backend_.download(
      at::cat({optimizer_.step(flat_gradients_.values, totals_[0], learning_rate), totals_.slice(0, 1)})));
  // The first is waited for, so that there is always a latest loss.
  collect(latest_ ? kMostStepsAhead : 0);
  for (const WeightedTerm& each : terms) each.term->follow(optimizer_.weights());
  ++steps_;
  return {latest_->loss, seconds_since(start), loss_seconds_, latest_->skipped_tokens};
}

Trainer::Bucket& Trainer::bucket_for(std::span<const int32_t> sequences,
                                     const std::vector<WeightedTerm>& terms) {
  std::pair<Shape, std::vector<const LossTerm*>> key(backend_.bucket_of(shape_of(*corpus_, sequences)), {});
  for (const WeightedTerm& each : terms) key.second.push_back(each.term.get());
  if (const auto found = buckets_.find(key); found != buckets_.end()) return found->second;
  // The graphs' pool cannot join the blocks of smaller buckets, so it would grow by all that a larger one
  // needs.
  if (graphs_ && key.first.tokens > largest_bucket_) {
    largest_bucket_ = key.first.tokens;
    forget_buckets();
  }
  Bucket bucket{.memory = {key.first},
                .weights = backend_.scratch({std::ssize(terms)}, totals_.scalar_type())};
  for (const WeightedTerm& each : terms) bucket.terms.push_back(each.term);
  // Run directly, it would need as much memory again as the graphs hold.
  bucket.warm = std::ranges::any_of(
      buckets_, [&](const auto& other) { return other.second.warm && other.first.second == key.second; });
  bucket.staged.resize(terms.size());
  return buckets_[key] = std::move(bucket);
}

void Trainer::forget_buckets() {
  graphs_ = backend_.graphs();
  buckets_.clear();
}

void Trainer::run(Bucket& bucket, const std::function<void()>& work) {
  if (bucket.graph) {
    graphs_->replay(*bucket.graph);
    ++history_.replays;
  } else if (!bucket.warm) {
    work();
    bucket.warm = true;
  } else {
    // An urgent prediction between the layers would become part of the graph.
    std::function<void()> handler = std::exchange(interrupt_handler, nullptr);
    const auto resume = c10::make_scope_exit([&] { interrupt_handler = std::move(handler); });
    try {
      bucket.graph = graphs_->capture(work);
    } catch (...) {
      forget_buckets();
      throw;
    }
    ++history_.captures;
  }
}

void Trainer::accumulate(const Bucket& bucket, const Batch& batch, const std::vector<WeightedTerm>& terms,
                         double share, bool last) {
  const int depth = settings_.frozen_depth;
  TapedPass pass(working_, gradients_, batch,
                 cache_ ? bucket.states : run_stages(working_, batch, {}, 0, depth), depth);
  const Clock::time_point start = Clock::now();
  const at::Tensor& logits = pass.logits();
  const at::Tensor losses = logits.new_zeros({batch.shape.slots});
  at::Tensor logit_gradient = backend_.scratch(logits.sizes(), at::kFloat).zero_();
  for (size_t i = 0; i < terms.size(); ++i) {
    terms[i].term->add({working_, batch, logits, bucket.staged[i], bucket.weights[static_cast<int64_t>(i)],
                        losses, logit_gradient, gradients_});
  }
  // A logit that is not finite makes the loss NaN, even if no path or target reads it.
  totals_[0].add_(losses.sum(totals_.scalar_type())).add_(logits.sum().mul_(0));
  loss_seconds_ += seconds_since(start);

  const bool skips = settings_.negligible_loss > 0 && backend_.waits();
  std::vector<int32_t> learning;
  for (int32_t i = 0; i < std::ssize(batch.sequences); ++i) {
    if (skips && losses.const_data_ptr<float>()[i] < settings_.negligible_loss * share) {
      totals_[1].add_(batch.token_offsets[i + 1] - batch.token_offsets[i]);
    } else {
      learning.push_back(i);
    }
  }
  if (!learning.empty())
    pass.backward(std::move(logit_gradient), learning, [&](int stage) { sum_.passed(stage, last); });
}

void Trainer::collect(size_t most_running) {
  while (!reports_.empty() && reports_.front().has_arrived(reports_.size() > most_running)) {
    const at::Tensor report = reports_.front().values.to(at::kDouble);
    reports_.pop_front();
    const auto* values = report.const_data_ptr<double>();
    if (values[2] != 0) throw not_finite();
    history_.losses.push_back(values[0]);
    history_.overflows += static_cast<int64_t>(values[1]);
    latest_ = {.loss = values[0], .skipped_tokens = static_cast<int64_t>(values[3])};
  }
}

History Trainer::drain() {
  collect(0);
  History drained = history_;
  history_.losses.clear();
  return drained;
}

}  // namespace acclimate
