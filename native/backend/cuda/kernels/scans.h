// The scans of crf/posterior.h and crf/decode.h.
#pragma once

#include "backend/cuda/kernels/chain.h"

namespace acclimate::gpu {

// Lays the learned scores, which may be null, over the scheme's mask. A block for each of the T + 2 states.
struct ScoreMoves {
  static constexpr int kThreads = 128;
  int tags;
  const uint8_t* follows;
  const uint8_t* opens;
  const float* transitions;
  const float* start;
  float* moves;
  float* moves_back;

  int shared_floats() const { return 0; }
  ACCLIMATE_DEVICE void run(const Block& block) const {
    const int from = block.index();
    block.each(tags, [&](int to) {
      const int at = from * tags + to;
      if (from < tags) {
        moves[at] = follows[at] == 0 ? kNever : transitions != nullptr ? transitions[at] : 0;
        moves_back[to * tags + from] = moves[at];
      } else {
        moves[at] = from > tags ? 0 : opens[to] == 0 ? kNever : start != nullptr ? start[to] : 0;
      }
    });
  }
};

// Forward and backward. A block for each chain runs the first scan; as many more run the second beside them.
struct Marginals {
  static constexpr int kThreads = kChainThreads;
  Chains chains;
  Scan scans[2];

  int shared_floats() const { return chains.shared_floats(); }
  ACCLIMATE_DEVICE void run(const Block& block) const {
    const Scan& scan = scans[block.index() / chains.count];
    const int index = block.index() % chains.count;
    const Chain chain(chains, scan, index);
    const double log_partition = chain.scan_forward<false>(block);
    block.each(1, [&](int) { scan.log_partitions[index] = log_partition; });
    for (int unit = chain.length() - 1; unit > 0; --unit) {
      chain.carry_back(block, unit, chain.marginals(unit), chain.marginals(unit - 1),
                       [](int, int) { return true; });
    }
  }
};

// path [units] ← the best legal path. Ties go to the lower tag. A block for each chain.
struct Viterbi {
  static constexpr int kThreads = kChainThreads;
  Chains chains;
  Scan scan;
  int32_t* path;

  int shared_floats() const { return chains.shared_floats(); }
  ACCLIMATE_DEVICE void run(const Block& block) const {
    const Chain chain(chains, scan, block.index());
    chain.scan_forward<true>(block);
    int tag = -1;
    for (int unit = chain.length() - 1; unit >= 0; --unit) {
      tag = argmax_of(block, chains.tags, [&, next = tag](int from) {
        return chain.forward(unit)[from] + (next < 0 ? 0 : chain.move(from, next));
      });
      block.each(1, [&](int) { path[chain.first() + unit] = tag; });
    }
  }
};

// The probability of exactly each entity: from the unit after it to the one before it, the paths that break
// at both of its ends and nowhere between. A block for each entity.
struct WeighEntities {
  static constexpr int kThreads = kChainThreads;
  Chains chains;
  Scan scan;
  const uint8_t* joins;     // [T, T]
  const int32_t* types;     // [T]
  const int32_t* entities;  // [entities, 4]: chain, first unit, last unit, type
  float* masses;            // [entities, 2, T], with any contents
  float* probabilities;

  int shared_floats() const { return chains.shared_floats(); }
  ACCLIMATE_DEVICE void run(const Block& block) const {
    const int32_t* entity = entities + 4 * int64_t{block.index()};
    const Chain chain(chains, scan, entity[0]);
    const int first = entity[1];
    const int last = entity[2];
    const int tags = chains.tags;
    const auto mass = [&](int unit) { return masses + (2 * int64_t{block.index()} + unit % 2) * tags; };
    const auto joined = [&](int from, int to) { return joins[from * tags + to] != 0; };
    if (last == chain.length() - 1) {
      block.each(
          tags, [&](int tag) { mass(last)[tag] = types[tag] == entity[3] ? chain.marginals(last)[tag] : 0; });
    } else {
      chain.carry_back(block, last + 1, chain.marginals(last + 1), mass(last),
                       [&](int from, int to) { return types[from] == entity[3] && !joined(from, to); });
    }
    int unit = last;
    for (; unit >= first && unit > 0; --unit) {
      chain.carry_back(block, unit, mass(unit), mass(unit - 1),
                       [&](int from, int to) { return joined(from, to) == (unit > first); });
    }
    const float total = sum_of(block, tags, [&](int tag) { return mass(unit)[tag]; });
    block.each(1, [&](int) { probabilities[block.index()] = fminf(total, 1); });
  }
};

}  // namespace acclimate::gpu
