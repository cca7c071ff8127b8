#include "crf/posterior.h"

#include <algorithm>
#include <cmath>

#include "core/failure.h"
#include "core/vectorize.h"

namespace acclimate::crf {
namespace {

// A reachable tag below this is too near underflow: later units could still make its paths the likely ones.
constexpr double kSmallestScaled = 1e-100;

// out [T] += vector [T] · matrix [T, T]
ACCLIMATE_VECTORIZED void add_vector_times(const double* vector, const double* matrix, double* out,
                                           int size) {
  for (int a = 0; a < size; ++a, matrix += size) {
    const double factor = vector[a];
#pragma omp simd
    for (int b = 0; b < size; ++b) out[b] += factor * matrix[b];
  }
}

// With pair[a, b] = forward[a] · matrix[a, b] · ratio[b]: earlier[a] ← Σ_b pair, and counts += weight · pair.
ACCLIMATE_VECTORIZED void step_back(const double* forward, const double* matrix, const double* ratio,
                                    double* earlier, MoveCounts expected, int size) {
  for (int a = 0; a < size; ++a, matrix += size) {
    double sum = 0;
#pragma omp simd reduction(+ : sum)
    for (int b = 0; b < size; ++b) sum += matrix[b] * ratio[b];
    earlier[a] = forward[a] * sum;
    if (expected.counts == nullptr) continue;
    double* counts = expected.counts + static_cast<size_t>(a) * size;
    const double factor = expected.weight * forward[a];
#pragma omp simd
    for (int b = 0; b < size; ++b) counts[b] += factor * (matrix[b] * ratio[b]);
  }
}

void count_first_moves(const Moves& moves, const Chain& chain, const double* marginals, MoveCounts expected) {
  if (expected.counts == nullptr) return;
  double* counts = expected.counts + static_cast<size_t>(moves.origin(chain)) * moves.tags();
  for (int tag = 0; tag < moves.tags(); ++tag) counts[tag] += expected.weight * marginals[tag];
}

}  // namespace

Posterior::Posterior(const Moves& moves, const Chain& chain, MoveCounts expected)
    : moves_(moves), chain_(chain) {
  if (chain.length == 0) return;
  scaled_ = moves.factors_are_safe() && scaled_forward();
  if (scaled_) {
    scaled_backward(expected);
  } else {
    log_forward();
    log_backward(expected);
  }
}

Posterior::Posterior(const Moves& moves, const Chain& chain, const Chart& chart, MoveCounts expected)
    : moves_(moves), chain_(chain), chart_(&chart) {
  require(chart.length() == chain.length, "a chart as long as its sentence");
  if (chain.length == 0) return;
  log_forward();
  log_backward(expected);
}

double Posterior::previous(int unit, int from, int to) const {
  const double before = forward_[row(unit - 1) + from];
  const double incoming = incoming_[row(unit) + to];
  if (scaled_) return incoming > 0 ? before * moves_.factors(from)[to] / incoming : 0;
  return incoming > kImpossible ? std::exp(before + moves_.scores(from)[to] - incoming) : 0;
}

std::span<const Edge> Posterior::edges(int unit) const {
  return chart_ != nullptr ? chart_->into(unit) : moves_.allowed(chain_, unit);
}

bool Posterior::scaled_forward() {
  const int tags = moves_.tags();
  forward_.assign(row(chain_.length), 0);
  incoming_.assign(row(chain_.length), 0);
  std::copy_n(moves_.factors(moves_.origin(chain_)), tags, incoming_.begin());
  for (int unit = 0; unit < chain_.length; ++unit) {
    double* forward = &forward_[row(unit)];
    double* incoming = &incoming_[row(unit)];
    if (unit > 0) add_vector_times(forward - tags, moves_.factors(0), incoming, tags);
    double highest = kImpossible;
    for (int tag = 0; tag < tags; ++tag) {
      forward[tag] = incoming[tag] > 0 ? moves_.emission(chain_, unit, tag) : kImpossible;
      highest = std::max(highest, forward[tag]);
    }
    double sum = 0;
    for (int tag = 0; tag < tags; ++tag) {
      const bool reachable = forward[tag] > kImpossible;
      forward[tag] = reachable ? incoming[tag] * std::exp(forward[tag] - highest) : 0;
      if (reachable && forward[tag] < kSmallestScaled) return false;
      sum += forward[tag];
    }
    if (sum == 0) return false;
    for (int tag = 0; tag < tags; ++tag) forward[tag] /= sum;
    log_partition_ += highest + std::log(sum);
  }
  return true;
}

void Posterior::scaled_backward(MoveCounts expected) {
  const int tags = moves_.tags();
  marginals_ = forward_;  // true of the last unit; the scan replaces the others
  std::vector<double> ratio(tags);
  for (int unit = chain_.length - 1; unit > 0; --unit) {
    for (int tag = 0; tag < tags; ++tag) {
      const double incoming = incoming_[row(unit) + tag];
      ratio[tag] = incoming > 0 ? marginals(unit)[tag] / incoming : 0;
    }
    step_back(&forward_[row(unit - 1)], moves_.factors(0), ratio.data(), &marginals_[row(unit - 1)], expected,
              tags);
  }
  count_first_moves(moves_, chain_, marginals(0), expected);
}

void Posterior::log_forward() {
  const int tags = moves_.tags();
  forward_.assign(row(chain_.length), kImpossible);
  incoming_.assign(row(chain_.length), kImpossible);
  std::vector<double> sums(tags);
  for (int unit = 0; unit < chain_.length; ++unit) {
    double* incoming = &incoming_[row(unit)];
    const auto score = [&](Edge edge) {
      return (unit > 0 ? forward_[row(unit - 1) + edge.from] : 0) + moves_.scores(edge.from)[edge.to];
    };
    std::ranges::fill(sums, 0);
    for (const Edge edge : edges(unit)) incoming[edge.to] = std::max(incoming[edge.to], score(edge));
    for (const Edge edge : edges(unit)) {
      if (incoming[edge.to] > kImpossible) sums[edge.to] += std::exp(score(edge) - incoming[edge.to]);
    }
    for (int tag = 0; tag < tags; ++tag) {
      if (sums[tag] == 0) continue;
      incoming[tag] += std::log(sums[tag]);
      forward_[row(unit) + tag] = incoming[tag] + moves_.emission(chain_, unit, tag);
    }
  }
  const std::span<const double> last(&forward_[row(chain_.length - 1)], tags);
  const double highest = std::ranges::max(last);
  require(highest > kImpossible, "at least one legal tag sequence");
  double sum = 0;
  for (const double score : last) sum += std::exp(score - highest);
  log_partition_ = highest + std::log(sum);
}

void Posterior::log_backward(MoveCounts expected) {
  const int tags = moves_.tags();
  marginals_.assign(row(chain_.length), 0);
  for (size_t at = row(chain_.length - 1); at < marginals_.size(); ++at) {
    marginals_[at] = std::exp(forward_[at] - log_partition_);
  }
  for (int unit = chain_.length - 1; unit > 0; --unit) {
    for (const Edge edge : edges(unit)) {
      if (marginals(unit)[edge.to] == 0) continue;
      const double probability = pair(unit, edge.from, edge.to);
      marginals_[row(unit - 1) + edge.from] += probability;
      if (expected.counts != nullptr)
        expected.counts[edge.from * tags + edge.to] += expected.weight * probability;
    }
  }
  count_first_moves(moves_, chain_, marginals(0), expected);
}

}  // namespace acclimate::crf
