// The distribution over a chain's paths, by a sequential scan in O(L · T²) time and O(L · T) memory.
//
//   incoming[j, b] = Σₐ forward[j − 1, a] · move[a, b]
//   forward[j, b] = incoming[j, b] · emission[j, b]
//   P(yⱼ₋₁ = a | yⱼ = b) = forward[j − 1, a] · move[a, b] / incoming[j, b]
// The last of these carries the last unit's marginals back to the first.
#pragma once

#include <vector>

#include "crf/chain.h"

namespace acclimate::crf {

// Receives weight · (the expected number of times that each move is made), as [states, T]. May be empty.
struct MoveCounts {
  double* counts = nullptr;
  double weight = 0;
};

class Posterior {
 public:
  // Over all paths. The scan works on scaled probabilities, and starts again in log space if one underflows.
  Posterior(const Moves& moves, const Chain& chain, MoveCounts expected = {});
  // Over a chart's paths. Always in log space, since the model may find every one of them very unlikely.
  Posterior(const Moves& moves, const Chain& chain, const Chart& chart, MoveCounts expected = {});

  double log_partition() const { return log_partition_; }
  // [T]: P(y_unit = tag)
  const double* marginals(int unit) const { return &marginals_[row(unit)]; }
  // P(y_unit−1 = from | y_unit = to), for unit ≥ 1 and a move that the scan could make.
  double previous(int unit, int from, int to) const;
  double pair(int unit, int from, int to) const { return marginals(unit)[to] * previous(unit, from, to); }

 private:
  size_t row(int unit) const { return static_cast<size_t>(unit) * moves_.tags(); }
  std::span<const Edge> edges(int unit) const;
  bool scaled_forward();
  void scaled_backward(MoveCounts expected);
  void log_forward();
  void log_backward(MoveCounts expected);

  const Moves& moves_;
  Chain chain_;
  const Chart* chart_ = nullptr;
  bool scaled_ = false;
  double log_partition_ = 0;
  std::vector<double> forward_;    // [L, T], as logarithms unless scaled_
  std::vector<double> incoming_;   // the same
  std::vector<double> marginals_;  // [L, T]
};

}  // namespace acclimate::crf
