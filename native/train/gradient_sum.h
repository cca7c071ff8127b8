// Sums a step's gradients over a team, while the backward pass goes on. Each rank's are already divided by
// the whole batch's size, so the sum is what one rank would have found.
//
// A *bucket* is one layer's matrices, which are final once the last micro-batch has passed that layer. The
// rest, which is small unless the embeddings train, follows at the end.
#pragma once

#include "model/weights.h"
#include "team/team.h"

namespace acclimate {

class GradientSum {
 public:
  // `flat` is behind the stages of `gradients` from `depth` up.
  GradientSum(std::shared_ptr<const Team> team, const Weights& gradients, const FlatBuffer& flat, int depth);

  void begin_step();
  // The backward pass has left this stage, in the step's `last` micro-batch or another. It may be inside a
  // graph.
  void passed(int stage, bool last);
  // Sums all that is left, and `totals`. `has_run` is false if this rank had no share of the batch.
  void end_step(const at::Tensor& totals, bool has_run);

 private:
  void send(size_t buckets);

  std::shared_ptr<const Team> team_;
  bool waits_;
  int top_stage_;
  size_t layers_ = 0;
  std::vector<at::Tensor> buckets_;  // the layers from the top down, then the rest
  size_t sent_ = 0;
};

}  // namespace acclimate
