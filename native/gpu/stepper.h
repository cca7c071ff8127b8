// A trainer's steps on a GPU, during which the host waits for nothing.
//
// Each micro-batch is padded to a bucket. What differs between micro-batches is first *staged* into that
// bucket's tensors: the columns with their dropout keys, the cached features, and each term's targets and
// weight. The forward pass, the loss and the backward pass read only those, so they are one graph for each
// bucket and list of terms. A bucket's first micro-batch runs directly, its second is captured, and the rest
// are replayed.
#pragma once

#include <map>

#include "gpu/graphs.h"
#include "gpu/optimizer.h"
#include "gpu/packing.h"
#include "train/trainer.h"

namespace acclimate::gpu {

class Stepper {
 public:
  // The trainer's own, which outlive this.
  struct Parts {
    const TrainerSettings& settings;
    const Corpus& corpus;
    FeatureCache* cache;
    const Weights& gradients;
    const at::Tensor& flat_gradients;
    GradientSum& sum;
    History& history;
  };

  Stepper(Weights student, const AdamW& adam, const Parts& parts);

  // Each sequence's loss counts for `share`.
  void step(std::span<const int32_t> sequences, double share, const std::vector<WeightedTerm>& terms,
            double learning_rate, std::optional<Noise> noise);
  // Waits for every step, so that the history is whole.
  void finish();

  const Optimizer& optimizer() const { return optimizer_; }

 private:
  struct Bucket {
    Columns columns;
    at::Tensor states;  // with a cache
    std::vector<std::weak_ptr<LossTerm>> terms;
    std::vector<Staged> staged;
    bool has_run = false;
    std::optional<size_t> graph;
  };

  Bucket& bucket_for(std::span<const int32_t> sequences, const std::vector<WeightedTerm>& terms);
  void stage(Bucket& bucket, const Batch& batch, const std::vector<WeightedTerm>& terms, double share);
  void run(Bucket& bucket, const std::function<void()>& work);
  void accumulate(const Bucket& bucket, const Batch& batch, const std::vector<WeightedTerm>& terms) const;
  void forget_buckets();

  Parts parts_;
  Weights student_;
  at::ScalarType type_;
  Optimizer optimizer_;
  bool has_stepped_ = false;
  std::map<std::pair<Shape, std::vector<const LossTerm*>>, Bucket> buckets_;
  std::unique_ptr<Graphs> graphs_;
};

}  // namespace acclimate::gpu
