// Fits a copy of a model, which shares the source's frozen stages.
//
// What differs between micro-batches is first *staged* into tensors: the batch's columns, the cached
// features, and each term's targets and weight. The forward pass, the loss and the backward pass read only
// those. So a backend that has graphs pads each micro-batch to a *bucket*, which keeps its tensors, and
// replays the rest. The first micro-batch of the largest bucket so far runs directly, and later ones are
// captured.
#pragma once

#include <deque>
#include <map>

#include "infer/feature_cache.h"
#include "train/adamw.h"
#include "train/gradient_sum.h"
#include "train/loss_term.h"

namespace acclimate {

struct TrainerSettings {
  int frozen_depth = 0;
  int64_t most_tokens = 0;  // in a micro-batch
  bool dropout = true;
  uint32_t seed = 0;
  std::optional<Precision> precision;
  // A sequence with a lower loss takes no part in the backward pass. A GPU skips none.
  double negligible_loss = 0;
  AdamSettings adam;
};

struct WeightedTerm {
  std::shared_ptr<LossTerm> term;
  double weight;
};

// These two mirror their namesakes in src/engine/commands.ts, which explains each field.
struct StepResult {
  double loss = 0;
  double seconds = 0;
  double loss_seconds = 0;
  int64_t skipped_tokens = 0;
};

struct History {
  std::vector<double> losses;
  int64_t most_tokens = 0;
  int64_t overflows = 0;
  int64_t captures = 0;
  int64_t replays = 0;
};

class Trainer {
 public:
  // Without a cache, the frozen stages run in every step, with dropout.
  Trainer(const Weights& source, std::shared_ptr<const Corpus> corpus, std::shared_ptr<FeatureCache> cache,
          const TrainerSettings& settings, std::shared_ptr<const Team> team);

  // One optimiser step on a batch, of which `sequences` are this rank's share. How it is split among ranks
  // and micro-batches changes only the rounding.
  StepResult step(std::span<const int32_t> sequences, int64_t batch_size,
                  const std::vector<WeightedTerm>& terms, double learning_rate);
  // Waits for every step. Its losses are those since the last call.
  History drain();

  // All that later steps depend on, as in train/state.h. It lasts as long as the trainer.
  std::vector<at::Tensor> state();
  void after_load() const { optimizer_.refresh_halves(); }

  const std::shared_ptr<Weights>& student() const { return student_; }
  // Those of the last step.
  const Weights& gradients() const { return gradients_; }

 private:
  struct Bucket {
    BatchMemory memory;
    at::Tensor states{};  // with a cache
    std::vector<std::weak_ptr<LossTerm>> terms{};
    std::vector<at::Tensor> staged{};
    at::Tensor weights{};  // [terms]
    bool warm = false;     // whether its terms have run outside a graph
    std::optional<size_t> graph{};
  };

  Bucket& bucket_for(std::span<const int32_t> sequences, const std::vector<WeightedTerm>& terms);
  void forget_buckets();
  void run(Bucket& bucket, const std::function<void()>& work);
  void accumulate(const Bucket& bucket, const Batch& batch, const std::vector<WeightedTerm>& terms,
                  double share, bool last);
  // Takes in the steps that have ended, waiting until at most so many have not.
  void collect(size_t most_running);

  TrainerSettings settings_;
  const Backend& backend_;
  std::shared_ptr<const Corpus> corpus_;
  std::shared_ptr<FeatureCache> cache_;
  std::shared_ptr<Weights> student_;
  Weights gradients_;
  FlatBuffer flat_gradients_;
  GradientSum sum_;
  AdamW optimizer_;
  Weights working_;    // the student, with the optimiser's 16-bit copies
  at::Tensor totals_;  // of a step: [the scaled loss, the skipped tokens]
  uint32_t steps_ = 0;
  // A cap that a GPU's memory has lowered is doubled again after `patience_` steps, ever more rarely.
  int64_t most_tokens_ = 0;
  int64_t calm_steps_ = 0;
  int64_t patience_ = 16;
  int64_t largest_bucket_ = 0;        // in tokens
  std::optional<StepResult> latest_;  // with the loss of the latest step that has ended
  double loss_seconds_ = 0;
  History history_;
  std::deque<Arriving> reports_;
  std::map<std::pair<Shape, std::vector<const LossTerm*>>, Bucket> buckets_;
  std::unique_ptr<Graphs> graphs_;
};

}  // namespace acclimate
