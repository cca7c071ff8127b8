#include "crf/constraints.h"

#include <algorithm>

#include "core/failure.h"

namespace acclimate::crf {
namespace {

bool may_stand(const Scheme& scheme, const Chain& chain, int unit, int tag) {
  return unit < chain.length - 1 || chain.cut_after || scheme.closes[tag] != 0;
}

}  // namespace

Chart constrained_chart(const Moves& moves, const Chain& chain, const Constraints& constraints,
                        size_t first) {
  const Scheme& scheme = moves.scheme();
  const int tags = scheme.tags;
  require(first + chain.length <= std::min(constraints.kinds.size(), constraints.joins.size()),
          "constraints for every unit");
  Chart chart;
  std::vector<uint8_t> reached(moves.states(), 1);
  for (int unit = 0; unit < chain.length; ++unit) {
    const int64_t kind = constraints.kinds[first + unit];
    require((kind + 1) * tags <= static_cast<int64_t>(constraints.sets.size()), "a set for every kind");
    const auto add_edges = [&](int join) {
      for (const Edge edge : moves.allowed(chain, unit)) {
        const bool of_kind = kind < 0 || constraints.sets[kind * tags + edge.to] != 0;
        const bool joined_so = join < 0 || unit == 0 || scheme.joins[edge.from * tags + edge.to] == join;
        if (of_kind && joined_so && reached[edge.from] != 0 && may_stand(scheme, chain, unit, edge.to)) {
          chart.edges.push_back(edge);
        }
      }
      return chart.edges.size() > chart.offsets.back();
    };
    require(add_edges(constraints.joins[first + unit]) || add_edges(-1), "constraints that some path obeys");
    chart.offsets.push_back(static_cast<uint32_t>(chart.edges.size()));
    std::ranges::fill(reached, 0);
    for (const Edge edge : chart.into(unit)) reached[edge.to] = 1;
  }
  return chart;
}

bool share_a_path(const Scheme& scheme, const Chain& chain, const Chart& one, const Chart& other) {
  require(one.length() == chain.length && other.length() == chain.length, "charts of one sentence");
  std::vector<uint8_t> reached(scheme.tags + 2, 1);
  for (int unit = 0; unit < chain.length; ++unit) {
    std::vector<uint8_t> next(reached.size());
    for (const Edge edge : other.into(unit)) {
      const auto same = [edge](Edge own) { return own.from == edge.from && own.to == edge.to; };
      if (reached[edge.from] == 0 || !may_stand(scheme, chain, unit, edge.to)) continue;
      if (std::ranges::any_of(one.into(unit), same)) next[edge.to] = 1;
    }
    reached.swap(next);
  }
  return std::ranges::max(reached) != 0;
}

}  // namespace acclimate::crf
