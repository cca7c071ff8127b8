#include "crf/chain.h"

#include <cmath>

#include "core/failure.h"

namespace acclimate::crf {

void Scheme::check() const {
  require(tags > 0 && tags <= kMostTags, "between 1 and 4096 tags");
  const auto size = static_cast<size_t>(tags);
  require(opens.size() == size && closes.size() == size && types.size() == size &&
              follows.size() == size * size && joins.size() == size * size,
          "scheme tables of the model's size");
}

Moves::Moves(const Scheme& scheme, const float* transitions, const float* start)
    : scheme_(scheme),
      scores_(static_cast<size_t>(states()) * tags(), kImpossible),
      factors_(scores_.size()) {
  // Within e^±200, a factor times a scaled probability stays far from the ends of a double's range.
  constexpr double kSafeScore = 200;
  const auto allow = [&](std::vector<Edge>& edges, int from, int to, double score) {
    const size_t at = static_cast<size_t>(from) * tags() + to;
    edges.push_back({static_cast<uint16_t>(from), static_cast<uint16_t>(to)});
    scores_[at] = score;
    factors_[at] = std::exp(score);
    factors_are_safe_ = factors_are_safe_ && std::abs(score) < kSafeScore;
  };
  for (int from = 0; from < tags(); ++from) {
    for (int to = 0; to < tags(); ++to) {
      const int at = from * tags() + to;
      if (scheme.follows[at] != 0) allow(pairs_, from, to, transitions != nullptr ? transitions[at] : 0);
    }
  }
  for (int to = 0; to < tags(); ++to) {
    if (scheme.opens[to] != 0) allow(first_, tags(), to, start != nullptr ? start[to] : 0);
    allow(after_cut_, tags() + 1, to, 0);
  }
}

}  // namespace acclimate::crf
