// Cross-entropy to stored targets (BLCUFIGHT, section 2.2.2). With p = softmax(logits / τ) and H the choices
// of a sequence that have a target:   loss = −(1 / |H|) Σ_{n ∈ H} Σ_c target[n, c] · log p[n, c]
//
// A *choice* is a unit's, among its labels. Where labels are independent, each is a choice of its own between
// "it holds" and "it does not", with the scores (logit, 0). The loss is then the mean binary cross-entropy.
#pragma once

#include "infer/outputs.h"
#include "train/loss_term.h"

namespace acclimate {

struct Teaching {
  double temperature = 1;
  bool sharpen = false;  // s ∝ p² / f, where f is the class's summed probability over the units
  bool hard = false;     // all of the probability goes to the likeliest class
  double threshold = 0;  // a choice has a target if max s is greater
};

class SoftLabels final : public LossTerm {
 public:
  // From a teacher's output on this rank's sequences. f is summed over the team, all of which must call it.
  SoftLabels(const Outputs& teacher, std::span<const int32_t> sequences, const Teaching& teaching,
             const Team& team);
  // A class for each choice of the corpus, or −1 for none.
  SoftLabels(const Architecture& model, const Corpus& corpus, std::span<const int32_t> classes,
             double temperature);

  // Counts a unit by the share of its choices that have a target.
  double taught_units() const { return static_cast<double>(taught_choices_) / static_cast<double>(choices_); }

  void stage(const Weights& weights, const Batch& batch, at::Tensor& staged) override;
  void add(const LossInputs& inputs) const override;

 private:
  SoftLabels(const Architecture& model, const Corpus& corpus, double temperature);
  // targets is [the sequence's choices, classes], with zeros for a choice that has none.
  void keep(int32_t sequence, std::span<float> targets);

  double temperature_;
  int64_t choices_;  // of a unit
  int64_t classes_;
  Records<float> targets_;  // each row divided by its |H|; none for a sequence with no target
  int64_t taught_choices_ = 0;
};

// The scores [units, choices, classes] of logits [units, labels], over τ.
at::Tensor choice_scores(const Architecture& model, const at::Tensor& logits, double temperature);

// Adds −Σ targets ∘ log softmax(choice_scores) for each sequence, and its gradient.
void add_cross_entropy(const LossInputs& inputs, const at::Tensor& targets, double temperature);

}  // namespace acclimate
