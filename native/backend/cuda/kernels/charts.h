// The charts and the loss of crf/chart.h, from finished scans.
#pragma once

#include "backend/cuda/kernels/chain.h"

namespace acclimate::gpu {

// A block for each unit. In the order of rising probability, a pair is kept if it and those before it hold at
// least `tail` = 1 − threshold. Bisection finds the first such rank without sorting.
struct ChoosePairs {
  static constexpr int kThreads = 256;
  Chains chains;
  Scan scan;
  const int32_t* owners;  // [units] each one's chain
  const int32_t* path;    // [units]
  float tail;
  uint32_t* charts;

  int shared_floats() const { return 0; }
  ACCLIMATE_DEVICE void run(const Block& block) const {
    const Chain chain(chains, scan, owners[block.index()]);
    const int unit = block.index() - static_cast<int>(chain.first());
    const int tags = chains.tags;
    const int count = unit > 0 ? tags * tags : tags;
    const auto probability = [&](int at) {
      return unit > 0 ? chain.pair(unit, at / tags, at % tags) : chain.marginals(0)[at];
    };
    // The bits of a positive float rise with it. Of equally likely pairs, the one with lower tags ranks
    // higher.
    const auto rank = [&](float p, int at) {
      return int64_t{std::bit_cast<int32_t>(p)} * count + count - 1 - at;
    };
    const auto mass_through = [&](int64_t limit) {
      return sum_of(block, count, [&](int at) {
        const float p = probability(at);
        return rank(p, at) <= limit ? p : 0;
      });
    };
    const bool all_allowed = unit == 0 && chain.length() > 1;
    int64_t low = 0;
    int64_t high = all_allowed ? 0 : rank(2, 0);
    const float needed = tail * mass_through(high);
    while (low < high) {
      const int64_t middle = (low + high) / 2;
      if (mass_through(middle) >= needed) {
        high = middle;
      } else {
        low = middle + 1;
      }
    }
    const int best = (unit > 0 ? path[block.index() - 1] * tags : 0) + path[block.index()];
    block.each(chart_words(tags), [&](int word) {
      uint32_t bits = 0;
      for (int at = 32 * word; at < 32 * word + 32 && at < count; ++at) {
        const float p = probability(at);
        const bool kept =
            all_allowed ? chain.opening(at) > kNever : at == best || (p > 0 && rank(p, at) >= low);
        bits |= (kept ? 1U : 0U) << (at % 32);
      }
      charts[int64_t{block.index()} * chart_words(tags) + word] = bits;
    });
  }
};

// Adds *weight times each chain's loss, and times its gradient by the logits. A block for each chain.
struct AddChartLoss {
  static constexpr int kThreads = 512;
  Chains chains;
  Scan all;
  Scan charted;
  const float* weight;
  float* losses;
  float* logit_gradient;

  int shared_floats() const { return 0; }
  ACCLIMATE_DEVICE void run(const Block& block) const {
    const Chain chain(chains, all, block.index());
    const float scale = *weight * chains.inverse_temperature;
    block.each(chain.length() * chains.tags, [&](int item) {
      const int64_t at = chain.row(0) + item;
      logit_gradient[at] += scale * (all.marginals[at] - charted.marginals[at]);
      if (item > 0) return;
      const double loss = all.log_partitions[block.index()] - charted.log_partitions[block.index()];
      losses[block.index()] += *weight * static_cast<float>(loss < 0 ? 0 : loss);  // a NaN stays one
    });
  }
};

// The gradient by the moves: those between tags, then those from the start. A block for each group and each
// kThreads moves. Group g has chains g, g + groups, …, and sets row g of `partial` [groups, (T + 1) · T].
struct CountMoves {
  static constexpr int kThreads = 256;
  Chains chains;
  Scan all;
  Scan charted;
  const float* weight;
  int groups;
  float* partial;

  int shared_floats() const { return 0; }
  ACCLIMATE_DEVICE void run(const Block& block) const {
    const int group = block.index() % groups;
    const int moves = (chains.tags + 1) * chains.tags;
    block.each(kThreads, [&](int item) {
      const int at = block.index() / groups * kThreads + item;
      if (at >= moves) return;
      float sum = 0;
      for (int index = group; index < chains.count; index += groups) {
        sum += difference(index, at / chains.tags, at % chains.tags);
      }
      partial[int64_t{group} * moves + at] = *weight * sum;
    });
  }

  ACCLIMATE_DEVICE float difference(int index, int from, int to) const {
    const Chain free(chains, all, index);
    const Chain bound(chains, charted, index);
    if (from == chains.tags) {
      return free.length() == 0 || free.cut_before() ? 0 : free.marginals(0)[to] - bound.marginals(0)[to];
    }
    float sum = 0;
    for (int unit = 1; unit < free.length(); ++unit)
      sum += free.pair(unit, from, to) - bound.pair(unit, from, to);
    return sum;
  }
};

}  // namespace acclimate::gpu
