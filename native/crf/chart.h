// Charts of likely paths, and the loss that fits a model to them (PTST, section 3.2).
#pragma once

#include "crf/chain.h"

namespace acclimate::crf {

// Into each unit, the likeliest tag pairs up to and including the one that carries their marginals past
// `threshold`, and the pair of the best path. A chain of one unit has no pairs, so the rule picks its tags.
Chart build_chart(const Moves& moves, const Chain& chain, double threshold);

// The logarithm of the number of paths in a chart. `unscored` has no learned scores.
double log_path_count(const Moves& unscored, Chain chain, const Chart& chart);

// Returns log Z(all paths) − log Z(the chart's paths). Its gradient is the difference of their marginals:
// `weight` times it is added to logit_gradient [L, T] and to move_gradient [states, T].
double chart_loss(const Moves& moves, const Chain& chain, const Chart& chart, double weight,
                  float* logit_gradient, double* move_gradient);

}  // namespace acclimate::crf
