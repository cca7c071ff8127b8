// Cross-entropy to stored targets (BLCUFIGHT, section 2.2.2). With p = softmax(logits / τ) and H the units of
// a sequence that have a target:   loss = −(1 / |H|) Σ_{n ∈ H} Σ_c target[n, c] · log p[n, c]
#pragma once

#include <memory>
#include <vector>

#include "infer/outputs.h"
#include "train/loss_term.h"

namespace acclimate {

struct Teaching {
  double temperature = 1;
  bool sharpen = false;  // s ∝ p² / f, where f is the class's summed probability over the units
  bool hard = false;     // all of the probability goes to the likeliest class
  double threshold = 0;  // a unit has a target if max s is greater
};

class SoftLabels final : public LossTerm {
 public:
  // From a teacher's output on this rank's sequences. f is summed over the team, all of which must call it.
  SoftLabels(const Outputs& teacher, std::span<const int32_t> sequences, const Teaching& teaching,
             const Team& team);
  // A class for each unit of the corpus, or −1 for none.
  SoftLabels(const Corpus& corpus, std::span<const int32_t> classes, int64_t labels, double temperature);

  int64_t taught_units() const { return taught_units_; }

  void add(const Weights& weights, const Batch& batch, const at::Tensor& logits, double weight,
           const LossSums& sums) const override;
  void stage(const Weights& weights, const Batch& batch, at::Tensor& data) override;
  void add_staged(const Weights& weights, const Batch& batch, const at::Tensor& logits, const Staged& staged,
                  const LossSums& sums) const override;

 private:
  // targets is [the sequence's units, labels], with zeros for a unit that has none.
  void keep(int32_t sequence, std::span<float> targets);
  // [units, labels] on the host, with zeros for padding.
  std::vector<float> targets_of(const Batch& batch) const;

  double temperature_;
  int64_t labels_;
  Records<float> targets_;  // each row divided by its |H|; none for a sequence with no target
  int64_t taught_units_ = 0;
};

// Adds weight · −Σ targets ∘ log softmax(logits / τ) for each sequence, and its gradient.
void add_cross_entropy(const Batch& batch, const at::Tensor& logits, const at::Tensor& targets,
                       double temperature, double weight, const LossSums& sums);

}  // namespace acclimate
