#pragma once

#include <memory>
#include <vector>

#include "infer/feature_cache.h"
#include "train/adamw.h"
#include "train/gradient_sum.h"
#include "train/history.h"
#include "train/loss_term.h"

namespace acclimate {

namespace gpu {
class Stepper;
}

struct TrainerSettings {
  int frozen_depth = 0;
  int64_t most_tokens = 0;  // in a micro-batch
  bool dropout = true;
  uint32_t seed = 0;
  std::optional<ops::Precision> precision;
  // A sequence with a lower loss takes no part in the encoder's backward pass. A GPU skips none.
  double negligible_loss = 0;
  AdamSettings adam;
};

struct WeightedTerm {
  std::shared_ptr<LossTerm> term;
  double weight;
};

struct StepResult {
  double loss = 0;  // the mean over the batch's sequences; on a GPU, of the latest step that has ended
  double seconds = 0;
  double loss_seconds = 0;     // the part spent in the loss terms
  int64_t skipped_tokens = 0;  // of the sequences whose loss was negligible
};

// Fits a copy of a model, which shares the source's frozen stages.
class Trainer {
 public:
  // Without a cache, the frozen stages run in every step, with dropout.
  Trainer(const Weights& source, std::shared_ptr<const Corpus> corpus, std::shared_ptr<FeatureCache> cache,
          const TrainerSettings& settings, std::shared_ptr<const Team> team);
  ~Trainer();

  // One optimiser step on a batch, of which `sequences` are this rank's share. How it is split among ranks
  // and micro-batches changes only the rounding.
  StepResult step(std::span<const int32_t> sequences, int64_t batch_size,
                  const std::vector<WeightedTerm>& terms, double learning_rate);

  // Waits for every step. Its losses are those since the last call.
  History drain();

  // All that later steps depend on, as in train/state.h. It lasts as long as the trainer.
  std::vector<at::Tensor> state();
  void after_load();

  const std::shared_ptr<Weights>& student() const { return student_; }
  // Those of the last step.
  const Weights& gradients() const { return gradients_; }

 private:
  void accumulate(const Batch& batch, const std::vector<WeightedTerm>& terms, double share, bool last,
                  StepResult& result);

  TrainerSettings settings_;
  std::shared_ptr<const Corpus> corpus_;
  std::shared_ptr<FeatureCache> cache_;
  std::shared_ptr<Weights> student_;
  Weights gradients_;
  FlatBuffer flat_gradients_;
  GradientSum sum_;
  AdamW optimizer_;
  uint32_t steps_ = 0;
  History history_;
  std::unique_ptr<gpu::Stepper> stepper_;  // on a GPU
};

}  // namespace acclimate
