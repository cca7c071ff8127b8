#include "crf/decode.h"

#include <algorithm>

#include "core/failure.h"
#include "core/vectorize.h"
#include "crf/posterior.h"

namespace acclimate::crf {
namespace {

// out[b] ← maxₐ (before[a] + scores[a, b])
ACCLIMATE_VECTORIZED void best_incoming(const double* before, const double* scores, double* out, int size) {
  for (int a = 0; a < size; ++a, scores += size) {
    const double base = before[a];
#pragma omp simd
    for (int b = 0; b < size; ++b) out[b] = base + scores[b] > out[b] ? base + scores[b] : out[b];
  }
}

std::vector<int32_t> best_tags(const Chain& chain, int tags) {
  std::vector<int32_t> path(chain.length);
  for (int unit = 0; unit < chain.length; ++unit) {
    const float* logits = chain.logits + static_cast<size_t>(unit) * tags;
    path[unit] = static_cast<int32_t>(std::max_element(logits, logits + tags) - logits);
  }
  return path;
}

// Walks from the unit after the entity to the one before it, keeping the paths that break at both of its ends
// and nowhere between.
double probability_of(const Entity& entity, const Scheme& scheme, const Posterior& posterior, int length) {
  const int tags = scheme.tags;
  std::vector<double> mass(tags);
  std::vector<double> earlier(tags);
  for (int tag = 0; tag < tags; ++tag) {
    if (scheme.types[tag] != entity.type) continue;
    if (entity.last == length - 1) mass[tag] = posterior.marginals(entity.last)[tag];
    for (int next = 0; next < tags && entity.last < length - 1; ++next) {
      if (scheme.joins[tag * tags + next] == 0) mass[tag] += posterior.pair(entity.last + 1, tag, next);
    }
  }
  for (int unit = entity.last; unit >= std::max(entity.first, 1); --unit) {
    const bool inside = unit > entity.first;
    std::ranges::fill(earlier, 0);
    for (int to = 0; to < tags; ++to) {
      for (int from = 0; from < tags && mass[to] > 0; ++from) {
        if ((scheme.joins[from * tags + to] != 0) == inside) {
          earlier[from] += mass[to] * posterior.previous(unit, from, to);
        }
      }
    }
    mass.swap(earlier);
  }
  double total = 0;
  for (const double part : mass) total += part;
  return std::min(total, 1.0);
}

}  // namespace

std::vector<int32_t> viterbi(const Moves& moves, const Chain& chain) {
  const int tags = moves.tags();
  std::vector<int32_t> path(chain.length);
  if (chain.length == 0) return path;
  std::vector<double> best(static_cast<size_t>(chain.length) * tags, kImpossible);
  const auto at = [&](int unit) { return &best[static_cast<size_t>(unit) * tags]; };
  std::copy_n(moves.scores(moves.origin(chain)), tags, best.begin());
  for (int unit = 0; unit < chain.length; ++unit) {
    if (unit > 0) best_incoming(at(unit - 1), moves.scores(0), at(unit), tags);
    for (int tag = 0; tag < tags; ++tag) at(unit)[tag] += moves.emission(chain, unit, tag);
  }
  // Finding each predecessor again costs T a unit; keeping back pointers would cost T².
  for (int unit = chain.length - 1; unit >= 0; --unit) {
    double* scores = at(unit);
    if (unit < chain.length - 1) {
      for (int tag = 0; tag < tags; ++tag) scores[tag] += moves.scores(tag)[path[unit + 1]];
    }
    path[unit] = static_cast<int32_t>(std::max_element(scores, scores + tags) - scores);
    require(scores[path[unit]] > kImpossible, "at least one legal tag sequence");
  }
  return path;
}

std::vector<Entity> entities_of(const Scheme& scheme, std::span<const int32_t> path) {
  const auto length = static_cast<int>(path.size());
  const auto joined = [&](int unit) { return scheme.joins[path[unit - 1] * scheme.tags + path[unit]] != 0; };
  std::vector<Entity> entities;
  for (int first = 0, last = 0; first < length; first = ++last) {
    while (last + 1 < length && joined(last + 1)) ++last;
    const int32_t type = scheme.types[path[first]];
    if (type >= 0 && scheme.opens[path[first]] != 0 && scheme.closes[path[last]] != 0) {
      entities.push_back({first, last, type, 0});
    }
  }
  return entities;
}

std::vector<Entity> decode(const Moves& moves, const Chain& chain, Decoder decoder) {
  const Scheme& scheme = moves.scheme();
  std::vector<Entity> entities = entities_of(
      scheme, decoder == Decoder::kViterbi ? viterbi(moves, chain) : best_tags(chain, scheme.tags));
  if (entities.empty()) return entities;
  const Posterior posterior(moves, chain);
  for (Entity& entity : entities)
    entity.probability = probability_of(entity, scheme, posterior, chain.length);
  return entities;
}

}  // namespace acclimate::crf
