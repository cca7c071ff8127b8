#include "crf/chart.h"

#include <algorithm>

#include "crf/decode.h"
#include "crf/posterior.h"

namespace acclimate::crf {
namespace {

struct Candidate {
  double probability;
  Edge edge;

  // Of equally likely pairs, the one with the lower tags comes out of the heap first.
  bool operator<(const Candidate& other) const {
    if (probability != other.probability) return probability < other.probability;
    return edge.from != other.edge.from ? edge.from > other.edge.from : edge.to > other.edge.to;
  }
};

void add_likeliest(std::vector<Candidate>& candidates, double threshold, Edge best,
                   std::vector<Edge>& edges) {
  bool has_best = false;
  std::make_heap(candidates.begin(), candidates.end());
  for (double sum = 0; sum <= threshold && !candidates.empty(); candidates.pop_back()) {
    std::pop_heap(candidates.begin(), candidates.end());
    const auto [probability, edge] = candidates.back();
    sum += probability;
    edges.push_back(edge);
    has_best = has_best || (edge.from == best.from && edge.to == best.to);
  }
  if (!has_best) edges.push_back(best);
}

}  // namespace

Chart build_chart(const Moves& moves, const Chain& chain, double threshold) {
  const Posterior posterior(moves, chain);
  const std::vector<int32_t> path = viterbi(moves, chain);
  Chart chart;
  std::vector<Candidate> candidates;
  for (int unit = 0; unit < chain.length; ++unit) {
    const std::span<const Edge> allowed = moves.allowed(chain, unit);
    if (unit == 0 && chain.length > 1) {
      chart.edges.assign(allowed.begin(), allowed.end());
    } else {
      // All the pairs under this together hold less than 1 − threshold, so the sum never needs them.
      const double negligible = (1 - threshold) / static_cast<double>(allowed.size());
      candidates.clear();
      for (const Edge edge : allowed) {
        const double probability =
            unit == 0 ? posterior.marginals(0)[edge.to] : posterior.pair(unit, edge.from, edge.to);
        if (probability >= negligible && probability > 0) candidates.push_back({probability, edge});
      }
      const int from = unit == 0 ? moves.origin(chain) : path[unit - 1];
      add_likeliest(candidates, threshold, {static_cast<uint16_t>(from), static_cast<uint16_t>(path[unit])},
                    chart.edges);
    }
    chart.offsets.push_back(static_cast<uint32_t>(chart.edges.size()));
  }
  chart.edges.shrink_to_fit();
  return chart;
}

double log_path_count(const Moves& unscored, Chain chain, const Chart& chart) {
  chain.inverse_temperature = 0;
  return Posterior(unscored, chain, chart).log_partition();
}

double chart_loss(const Moves& moves, const Chain& chain, const Chart& chart, double weight,
                  float* logit_gradient, double* move_gradient) {
  const Posterior all(moves, chain, {move_gradient, weight});
  const Posterior charted(moves, chain, chart, {move_gradient, -weight});
  const double scale = weight * chain.inverse_temperature;
  for (int unit = 0; unit < chain.length; ++unit) {
    for (int tag = 0; tag < moves.tags(); ++tag) {
      *logit_gradient++ +=
          static_cast<float>(scale * (all.marginals(unit)[tag] - charted.marginals(unit)[tag]));
    }
  }
  // Where the chart holds all of the probability, rounding could leave the difference just under 0.
  return std::max(all.log_partition() - charted.log_partition(), 0.0);
}

}  // namespace acclimate::crf
